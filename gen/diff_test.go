package gen

import (
	"slices"
	"testing"
)

func TestDiffComparesMeaningsAndNotText(t *testing.T) {
	const same = "columns     are the same\nrows        are the same\n" +
		"checkpoint  resumes\nsink        out takes an append\n"
	before := edited(t, "select:", "where: orders.qty > 0 and orders.id <> 7\nselect:")
	for name, edits := range map[string][]string{
		"spelling": {total, "(price)*qty AS total", "products.code = orders.sku", "sku = code"},
		"an alias": {
			"left: products,", "left: products, as: p,", "products.code", "p.code", "products.price", "p.price",
			"products.maker", "p.maker",
		},
		"a column": {
			"country: string}", "nation: {type: string, field: country}, unused: date}", "makers.country",
			"makers.nation as country",
		},
		"a setting": {"key: [code]", "key: [code]\n    refresh: 1m"},
	} {
		after := edited(t, append(edits, "select:", "where: 7 <> id and 0 < qty\nselect:")...)
		if report := before.Diff(after).String(); report != same {
			t.Errorf("after %s:\n%s", name, report)
		}
	}
}

func TestDiffNamesWhatDiffers(t *testing.T) {
	dedupe := []string{"joins:\n", "joins:\n  - {dedupe: [orders.id]}\n"}
	for name, test := range map[string]struct {
		both, edits, wanted []string
		isCompatible        bool
	}{
		"a join behind a column": {
			nil, []string{"makers.name = products.maker", "makers.name = lower(products.maker)"},
			[]string{"country is computed otherwise", "in the join of makers", "!total", "rows        are the same"},
			true,
		},
		"a join further up": {
			nil, []string{"products.csv", "other.csv"}, []string{"country is computed", "total is computed", "!qty is"},
			true,
		},
		"the kind of a join": {
			nil, []string{"left: makers", "inner: makers"},
			[]string{"columns     are the same", "new: inner join makers"}, true,
		},
		"a parameter's default": {
			[]string{total, "qty * $rate as total"}, []string{"default: 2}", "default: 3}"},
			[]string{"total is computed"}, true,
		},
		"a default in a table's path": {
			[]string{"makers.csv", `"${day}.csv"`}, []string{"2026-01-01", "2026-01-02"},
			[]string{"in the table makers"}, true,
		},
		"a default in the output's": {
			[]string{"path: out/", `path: "${day}/"`}, []string{"2026-01-01", "2026-01-02"}, []string{"another place"},
			false,
		},
		"how the stream spells numbers": {
			nil, []string{`-*.csv"`, `-*.csv", thousands: "'"`}, []string{"how orders.qty is read", "!sku is"}, true,
		},
		"what a rest column leaves out": {
			[]string{"doc: json", "doc: {type: json, rest: true}", "-*.csv", ".json", total, "doc"},
			[]string{"weight: float64, ", ""},
			[]string{"doc is computed"},
			true,
		},
		"the key of a change log": {
			[]string{`-*.csv"}`, `.json", format: debezium}`}, []string{"debezium}", "debezium}\n    key: [id]"},
			[]string{"changed: the stream"}, true,
		},
		"create after overwrite": {
			[]string{"parquet}", "parquet, write: overwrite}"}, []string{", write: overwrite", ""},
			[]string{"now create"}, false,
		},
		"another spelling of a dataset": {
			[]string{"parquet}", "csv}"}, []string{"format: csv}", "format: csv, header: false}"},
			[]string{"both spellings"}, true,
		},
		"what may be rejected": {
			[]string{"into: out", withReject}, []string{"orders.qty,", "orders.sku::int as qty,"},
			[]string{"rejected if orders.sku::int fails"}, true,
		},
		"the order of columns": {
			nil, []string{"orders.id, orders.sku", "orders.sku, orders.id"}, []string{"another order"}, false,
		},
		"a column that is not null is lacked": {
			[]string{"parquet}", "parquet, write: append, new_columns: add}"}, []string{"orders.id, ", ""},
			[]string{"id is removed", "not null"}, false,
		},
		"an overwrite takes any columns": {
			[]string{"parquet}", "parquet, write: overwrite}"}, []string{"orders.id, ", ""},
			[]string{"replaced whole", "none is kept"}, true,
		},
		"partitions": {
			nil, []string{outStore, outStore + "\n    layout: {partition_by: [qty]}"}, []string{"partitioned"}, false,
		},
		"a server takes a wider integer": {
			[]string{outStore, inPostgres}, []string{"orders.qty,", "orders.qty::int64 as qty,"},
			[]string{"stays integer"}, true,
		},
		"but no float": {
			[]string{outStore, inPostgres}, []string{"orders.qty,", "orders.qty::float64 as qty,"}, []string{"cast it"},
			false,
		},
		"another place": {
			nil, []string{"path: out/", "path: new/"}, []string{"does not resume", "another place"}, false,
		},
		"a renamed output": {nil, []string{"  out:", "  sold:", "into: out", "into: sold"}, []string{"resumes"}, true},
		"a new dedupe":     {nil, dedupe, []string{"knows no key", "new: the dedupe"}, true},
		"another dedupe":   {dedupe, []string{"[orders.id]", "[orders.sku]"}, []string{"keys of a dedupe"}, false},
		"a join now waits": {nil, waiting, []string{"resumes", "watermark"}, true},
		"one more that waits": {
			waiting, []string{"qty * products", "qty * weight::int * products"},
			[]string{"only the job has column weight"}, false,
		},
		"the same state": {
			waiting, []string{"lateness: 1m", "lateness: 2m"}, []string{"resumes", "watermark of orders"}, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			difference := edited(t, test.both...).Diff(edited(t, slices.Concat(test.both, test.edits)...))
			expectAll(t, difference.String(), test.wanted...)
			if difference.IsCompatible() != test.isCompatible {
				t.Errorf("it is compatible: %t\n%s", difference.IsCompatible(), difference)
			}
		})
	}
}
