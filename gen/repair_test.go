package gen

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

const pricedOrders = `
version: 1
name: orders
params: {rate: {type: int32, default: 2}, day: {type: date, default: 2026-01-01}}
tables:
  orders:
    file: {path: "orders-*.csv"}
    columns: {id: int64 not null, sku: string, qty: int32, at: timestamp, weight: float64, doc: json,
      tags: list<string>}
  products:
    file: {path: products.csv}
    key: [code]
    columns: {code: string not null, maker: string, price: "decimal(9,2)", since: timestamp}
  makers:
    file: {path: makers.csv}
    key: [name]
    columns: {name: string not null, country: string}
  out:
    file: {path: out/, format: parquet}
from: orders
joins:
  - {left: products, on: products.code = orders.sku}
  - {left: makers, on: makers.name = products.maker}
select: [orders.id, orders.sku, orders.qty, orders.qty * products.price as total, makers.country]
into: out
`

// edited returns the job of pricedOrders after some replacements, each a pair of texts.
func edited(t *testing.T, edits ...string) *Job {
	t.Helper()
	text := pricedOrders
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("the spec has no %q", edit[0])
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	job, err := Read("spec.yaml", strings.NewReader(text))
	check(t, err)
	return job
}

func expectAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if unwanted, isUnwanted := strings.CutPrefix(part, "!"); isUnwanted == strings.Contains(text, unwanted) {
			t.Errorf("expected %q of\n%s", part, text)
		}
	}
}

const (
	total      = "orders.qty * products.price as total"
	outStore   = "file: {path: out/, format: parquet}"
	appended   = "file: {path: out/, format: parquet, write: append}"
	inPostgres = `postgres: {url: "${DB}", table: out, write: append}`
	replacing  = `file: {path: out/, format: parquet, write: overwrite}
    layout: {partition_by: [day]}
    replace_where: `
	withReject = "into: out\nrejects: {path: bad.jsonl}"
)

var waiting = []string{
	`"orders-*.csv"}`, `"orders-*.csv"}` + "\n    time: {column: at, lateness: 1m}",
	"key: [code]", "key: [code]\n    time: {column: since, lateness: 0s}",
	"= orders.sku}", "= orders.sku, as_of: orders.at}",
}

func TestARepairHasTheJobsExpressionsOverTheStoredColumns(t *testing.T) {
	for name, test := range map[string]struct {
		table         string
		edits, wanted []string
	}{
		"a chain": {"products", nil, []string{
			"on: products.code = out.sku", "on: makers.name = products.maker", "total: out.qty * products.price",
			"country: makers.country", "!orders-*", "!params", "! id:",
		}},
		"an earlier join is run again": {"makers", nil, []string{"left: products", "!total"}},
		"a stored column spares that": {
			"makers", []string{"orders.sku, ", "products.maker as brand, "},
			[]string{"makers.name = out.brand", "!left: products"},
		},
		"an inner join must match again": {
			"makers", []string{"left: products", "inner: products"}, []string{"inner: products", "on_miss: reject"},
		},
		"a computed column serves": {
			"products", []string{"= orders.sku}", "= upper(sku)}", "orders.sku, ", "upper(orders.sku) as code, "},
			[]string{"products.code = out.code"},
		},
		"a rounded quotient does not": {
			"products", []string{total, "qty / 3.0 as third, qty / 3.0 * price as total"},
			[]string{"total: out.qty / 3.0 * products.price"},
		},
		"an earlier name is rounded first": {
			"products", []string{total, "price / 3 as third, third * qty as total"},
			[]string{"cast(products.price / 3 as decimal(", ") * out.qty"},
		},
		"a candidate is not the stored match": {
			"makers", []string{"= orders.sku}", "= orders.sku and products.price > 0}", total, "products.price"},
			[]string{"products.price > 0"},
		},
		"a struct keeps its other fields": {
			"products", []string{total, "qty as line.qty, price as line.price"},
			[]string{"struct_pack(qty := out.line.qty, price := products.price)"},
		},
		"a widened column is read as it was": {
			"products", []string{outStore, outStore + `
    columns: {id: int64, sku: string, qty: int64, total: "decimal(30,2)", country: string}`},
			[]string{"qty: int32", "total: decimal(30,2)"},
		},
		"a collect has only the items that are needed": {
			"products", []string{"  - {left: makers,", `  - collect: tagged
    joins: [{unnest: orders.tags, as: tag}, {inner: products, as: p, on: p.code = tag}]
    select: [sum(p.price) as worth, max(orders.weight) as heaviest]
  - {left: makers,`, total, "orders.tags, tagged.worth"},
			[]string{"unnest: out.tags", "sum(p.price) as worth", "!heaviest", "worth: tagged.worth"},
		},
		"a stored parameter serves an append": {
			"products", []string{outStore, appended, total, "$rate, price * $rate as total"},
			[]string{"products.price * out.rate", "!params"},
		},
		"a parameter confines it to the rows that a run replaces": {
			"products",
			[]string{outStore, replacing + "day = $day", total, "orders.at::date as day, price * $rate as total"},
			[]string{"where: day = $day", "rate: {type: int32, default: 2}", "day: date"},
		},
		"a dataset that was created must have had one run": {
			"products", []string{total, "price * $rate as total"}, []string{"one_run: true", "!where"},
		},
		"the clock in replace_where does not confine it": {
			"products", []string{outStore, replacing + "day = current_date", total, "orders.at::date as day, " + total},
			[]string{"!where"},
		},
		"a variable of a table is named": {
			"products", []string{"makers.csv", `"${DAY}.csv"`}, []string{"depend on DAY"},
		},
		"a server must keep text and floats as they were": {
			"products", []string{total, "weight, weight * price as total", outStore, inPostgres + "\n    key: [id]"},
			[]string{"verbatim: [sku, weight]"},
		},
		"a quotient of integers stays a float": {
			"products", []string{total, "length(maker) / 100 as share, share * price as total"},
			[]string{"as float64)"},
		},
		"fields keep their names": {
			"products", []string{
				total, `qty * price as cost, "struct_pack(cost, orders.id) as total"`, "orders.id, o", "id as n, o",
			},
			[]string{"struct_pack(cost := cast(", "id := out.n)"},
		},
		"an element that is stored whole": {
			"products", []string{
				"tags: list<string>", `tags: "list<struct<sku string>>"`, "joins:",
				"joins:\n  - {unnest: orders.tags, as: tag}",
				"= orders.sku}", "= tag.sku}", "orders.sku, ", "tag, ",
			},
			[]string{"products.code = out.tag.sku"},
		},
		"two collects of one list": {
			"products", []string{"  - {left: makers,", `  - collect: a
    joins: [{unnest: orders.tags, as: t}]
    select: [max(t) as m]
  - collect: b
    joins: [{unnest: orders.tags, as: t}, {left: products, as: p, on: p.code = t}]
    select: [sum(p.price) as n]
  - {left: makers,`, total, "orders.tags, a.m, b.n"},
			[]string{"n: b.n", "!collect: a"},
		},
		"rejects do not matter if nothing can fail": {
			"makers", []string{"into: out", withReject}, []string{"country: makers.country", "!rejects:"},
		},
		"the stored value of a join that waits": {
			"makers", append([]string{"orders.sku, ", "products.maker, "}, waiting...), []string{"out.maker"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec, err := edited(t, test.edits...).Repair(test.table, "")
			check(t, err)
			expectAll(t, spec, test.wanted...)
			repair, err := Read("repair.yaml", strings.NewReader(spec))
			check(t, err)
			if repair.Warnings() != nil {
				t.Errorf("it warns: %s", repair.Warnings())
			}
		})
	}
}

func TestARepairThatCouldDifferFromAFullRunIsRefused(t *testing.T) {
	const decides = "decides which rows exist"
	for name, test := range map[string]struct{ edits, wanted []string }{
		"inner":         {[]string{"left: products", "inner: products"}, []string{decides, "inner join"}},
		"a later inner": {[]string{"left: makers", "inner: makers"}, []string{decides, `"makers"`}},
		"a later miss":  {[]string{"maker}", "maker, on_miss: reject}"}, []string{decides, "on_miss"}},
		"fan-out":       {[]string{"    key: [code]\n", ""}, []string{decides, "several matches"}},
		"a later fan":   {[]string{"    key: [name]\n", ""}, []string{decides, `"makers"`}},
		"NULL keys":     {[]string{"code = orders", "code is not distinct from orders"}, []string{"several matches"}},
		"where":         {[]string{"select:", "where: makers.country <> 'x'\nselect:"}, []string{decides, "where"}},
		"an output's":   {[]string{"into: out", "into: [{table: out, where: price > 0}]"}, []string{decides, "price"}},
		"dedupe":        {[]string{"select:", "  - {dedupe: [products.maker]}\nselect:"}, []string{decides, "dedupe"}},
		"unnest":        {[]string{"select:", "  - {unnest: '[maker]', as: m}\nselect:"}, []string{decides, "unnest"}},
		"key": {
			[]string{"parquet}", "parquet, write: upsert}\n    key: [country]"}, []string{decides, "key"},
		},
		"rejects": {
			[]string{"into: out", withReject, "price as", "maker::int as"}, []string{decides, "can fail"},
		},
		"a server's": {
			[]string{"into: out", withReject, outStore, inPostgres + "\n    key: [id]"}, []string{decides},
		},
		"now":            {[]string{total, "products.since < now() as total"}, []string{"now()"}},
		"now in a where": {[]string{"key: [code]", "key: [code]\n    where: since < now()"}, []string{"now()"}},
		"waits":          {waiting, []string{"rows wait"}},
		"lacks":          {[]string{"orders.sku, orders.qty, ", ""}, []string{"orders.qty", "orders.sku", "select"}},
		"narrowed": {
			[]string{total, "weight, weight * price as total", outStore, outStore + `
    columns: {id: int64, sku: string, qty: int32, weight: float32, total: float64, country: string}`},
			[]string{"orders.weight", "float32"},
		},
		"JSON in text": {
			[]string{total, "doc, doc::string || maker as total", "format: parquet", "format: json"}, []string{"JSON"},
		},
		"a float on a server": {
			[]string{
				total, "weight, weight * price as total", outStore, inPostgres + "\n    key: [id]", "postgres:",
				"mysql:",
			},
			[]string{"narrower"},
		},
		"a map on a server": {
			[]string{
				"tags: list<string>", `tags: "map<string,int32>"`, total,
				"tags, to_json(tags)::string || maker as total",
				outStore, inPostgres + "\n    key: [id]",
			},
			[]string{"another order"},
		},
		"unlisted fields": {
			[]string{
				"doc: json", "doc: {type: json, rest: true}", "orders-*.csv", "orders.json", "format: parquet",
				"format: json",
				total, "doc, maker as product.maker",
			},
			[]string{"unlisted"},
		},
		"ranges that overlap": {
			[]string{outStore, replacing + "day >= $day", total, "orders.at::date as day, price * $rate as total"},
			[]string{"parameter rate"},
		},
		"a table that a checkpoint may have added to": {
			[]string{outStore, "pebble: {path: out}\n    key: [id]", total, "price * $rate as total"},
			[]string{"$rate"},
		},
		"new columns": {[]string{"parquet}", "parquet, write: append, new_columns: add}"}, []string{"new_columns"}},
		"a parameter": {[]string{outStore, appended, total, "price * $rate as total"}, []string{"$rate", "select"}},
		"in a path":   {[]string{outStore, appended, "products.csv", `"${day}.csv"`}, []string{"parameter day"}},
		"no key":      {[]string{outStore, inPostgres}, []string{"key"}},
		"a topic":     {[]string{outStore, "kafka: {brokers: 127.0.0.1, topic: out}"}, []string{"kafka"}},
		"avro":        {[]string{"format: parquet", "format: avro"}, []string{"avro"}},
		"no bearing":  {[]string{", " + total + ", makers.country", ""}, []string{"nothing to repair"}},
		"it is read":  {[]string{`"orders-*.csv"`, "products.csv"}, []string{"the stream"}},
		"another name": {
			[]string{
				"makers.csv", "products.csv", "left: makers", "semi: makers", ", makers.country", "",
				"products.maker}", "orders.sku}",
			},
			[]string{decides},
		},
		"two outputs": {
			[]string{"into: out", "into: [out, more]", "from:", "  more: {file: {path: more.csv}}\nfrom:"},
			[]string{"--output"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec, err := edited(t, test.edits...).Repair("products", "")
			if !errors.As(err, new(Mistakes)) {
				t.Fatalf("it gives %v, and\n%s", err, spec)
			}
			expectAll(t, err.Error(), test.wanted...)
		})
	}
}

func TestTheExampleOfARepairIsWhatTheCommandPrints(t *testing.T) {
	job, err := Load("../specs/sales/sales.yaml")
	check(t, err)
	spec, err := job.Repair("products", "")
	check(t, err)
	example, err := os.ReadFile("../specs/sales/repair.yaml")
	check(t, err)
	if spec != string(example) {
		t.Errorf("it prints\n%s", spec)
	}
}

func TestLineageGoesThroughChainsCollectsAndEarlierNames(t *testing.T) {
	job := edited(t, "  - {left: makers,", `  - collect: tagged
    joins: [{unnest: orders.tags, as: tag}, {semi: makers, as: m, on: m.name = tag}]
    select: [count(*) as n, max(tag) as last]
  - {left: makers,`, total, "qty * price as total, total + 1 as more, tagged.n, tagged.last, 7 as seven")
	expectAll(t, job.Explain(),
		"more from orders.qty, products.price; rows picked by products.code, orders.sku\n",
		"country from makers.country; rows picked by makers.name, products.maker, products.code, orders.sku\n",
		"n from no column; rows picked by orders.tags, makers.name\n",
		"last from orders.tags; rows picked by makers.name\n",
		"seven from no column\n")
}
