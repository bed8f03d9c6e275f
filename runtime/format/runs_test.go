package format_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

type columns struct {
	small   column.Fixed[int8]
	count   column.Fixed[uint64]
	price   column.Fixed[float64]
	label   column.Bytes
	at      column.Fixed[int64]
	instant column.Fixed[int64]
	flag    column.Fixed[bool]
}

func (c *columns) Vectors() []column.Vector {
	return []column.Vector{&c.small, &c.count, &c.price, &c.label, &c.at, &c.instant, &c.flag}
}

var declared = []schema.Column{
	{Name: "small", Type: schema.Of(schema.Int8)}, {Name: "count", Type: schema.Of(schema.Uint64)},
	{Name: "price", Type: schema.Of(schema.Float64)},
	{Name: "label", Type: schema.Of(schema.String)}, {Name: "at", Type: schema.TimestampOf(3)},
	{Name: "an_instant_with_a_long_name", Type: schema.TimestamptzOf(6)}, {Name: "flag", Type: schema.Of(schema.Bool)},
}

type reader interface {
	Next() bool
	Cell() *text.Cell
	NextRun() bool
	Column() *text.Column
}

func byRows[R reader](c *columns, r R) {
	for r.Next() {
		c.small.Put(text.Int[int8](r.Cell()))
		c.count.Put(text.Int[uint64](r.Cell()))
		c.price.Put(text.Float[float64](r.Cell()))
		c.label.Put(text.String(r.Cell()))
		c.at.Put(text.Timestamp(r.Cell()))
		c.instant.Put(text.Timestamptz(r.Cell()))
		c.flag.Put(text.Bool(r.Cell()))
	}
}

func byRuns[R reader](c *columns, r R) {
	for r.NextRun() {
		text.Ints(&c.small, r.Column())
		text.Ints(&c.count, r.Column())
		text.Floats(&c.price, r.Column())
		text.Strings(&c.label, r.Column())
		text.Timestamps(&c.at, r.Column())
		text.Timestamptzs(&c.instant, r.Column())
		for cell := range r.Column().Cells {
			c.flag.Put(text.Bool(cell))
		}
	}
}

// transcript returns all that reading a file gives: its rows, its rejects, its counts and its error.
func transcript[S any, P column.SetOf[S]](
	t *testing.T, declared []schema.Column, input format.Input, settings setting.Values, batchRows int,
) string {
	table, told := &schema.Table{Name: "t", Columns: declared, Settings: settings}, new(strings.Builder)
	options := flow.Options{Workers: 1, BatchRows: batchRows, Memory: memory.NewPool(0)}
	reading, err := file.Source(table, input).Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	config := exec.Config{Options: options, Limit: exec.NoLimit, KeepOrigins: true,
		NewPipeline: func() *flow.Pipeline {
			return flow.Passing(new(flow.Batch), P(new(S)), func() column.Set { return P(new(S)) })
		}}
	consume := func(p exec.Piece) error {
		for row := 0; p.Rows != nil && row < p.Rows.Len; row++ {
			fmt.Fprintln(told, p.Rows.Positions[row], text.RowJSON(table.Read(), p.Rows.Vectors, row))
		}
		_, err := fmt.Fprintln(told, p.Tally)
		return err
	}
	err = exec.Run(t.Context(), config, exec.Read(reading), consume, nil)
	return fmt.Sprint(told, err)
}

var spellings = [][]string{
	{"0", "7", "-7", "127", "-128", "128", "-0", "1e1", "1.0"},
	{"5", "12345678", "123456789", "1234567890123456", "18446744073709551615", "-1", "007", "1:"},
	{"318.22", "-0.0", "0.5", "1234567.8", "12345678.9", "0.0000001", "1.", ".5", "1.2.3", "-", "2.5E3", "3"},
	{
		`"a"`, `""`, `"a,b"`, `"é"`, `"say \"so\""`, `"say ""so"""`, `"` + strings.Repeat("long ", 30) + `"`, "NA",
		`"NA"`, "12", `[1, {"a": 2}]`, strings.Repeat("w", 70),
	},
	{
		`"2026-01-02 03:04:05"`, `"2026-01-02T03:04:05.25"`, `"2026-02-30 00:00:00"`, `"2026-01-02"`,
		`"2026-01-02 03:04:05Z"`,
	},
	{`"2026-01-02 03:04:05Z"`, `"1969-12-31 23:59:59.999999"`, `"2026-01-02 03:04:05+01"`, `"Z"`},
	{"true", "false", `"no"`, "tru"},
}

func drawRecord(t *rapid.T, isJSON bool) string {
	seldom := func() bool { return rapid.IntRange(0, 11).Draw(t, "seldom") == 5 }
	var fields []string
	for i, c := range declared {
		field := spellings[i][0]
		if seldom() {
			field = rapid.SampledFrom(append([]string{"", "null", " 1", `"12"`}, spellings[i]...)).Draw(t, "value")
		}
		if key := `"` + c.Name + `":`; isJSON && seldom() {
			field = rapid.SampledFrom([]string{
				key + " ", " " + key, `"other":`, `"small" :`, `"\u0061t":`, key, key, key, key, `"LABEL":`,
			}).Draw(t, "key") + field
		} else if isJSON {
			field = key + field
		}
		fields = append(fields, field)
	}
	if seldom() {
		fields = rapid.Permutation(fields).Draw(t, "order")[:rapid.IntRange(0, len(fields)).Draw(t, "fields")]
	}
	record := strings.Join(fields, ",")
	if isJSON {
		record = "{" + record + "}"
	}
	if seldom() {
		at := rapid.IntRange(0, len(record)).Draw(t, "at")
		record = record[:at] + rapid.SampledFrom([]string{
			"\n", "\r", " ", "\t", "\v", ",", "}", "{", "[", `\`, `""`, "\n,,,,,,\n",
		}).Draw(t, "damage") + record[at:]
	}
	return record
}

func TestRunsReadWhatRowsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "records")
	for isJSON, inputs := range map[bool][2]format.Input{
		true:  {json.Input(byRows[*json.Reader]), json.Input(byRuns[*json.Reader])},
		false: {csv.Input(',', byRows[*csv.Reader]), csv.Input(',', byRuns[*csv.Reader])},
	} {
		rapid.Check(t, func(r *rapid.T) {
			records := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return drawRecord(t, isJSON) }), 30, 60).
				Draw(r, "records")
			records[0] = "small,count,price,label,at,an_instant_with_a_long_name,flag"
			if isJSON {
				records[0] = "{}"
			}
			records[9] = records[0]
			batchRows := rapid.IntRange(1, 70).Draw(r, "batch")
			if batchRows > 60 { // several runs in a batch
				records, batchRows = append(records, slices.Repeat(records[10:], 40)...), 4096
			}
			if err := os.WriteFile(path,
				[]byte(strings.Join(records, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "break"))),
				0o666); err != nil {
				t.Fatal(err)
			}
			settings := setting.Values{
				"path": {path}, "nulls": rapid.SampledFrom([][]string{nil, {"NA", "7"}}).Draw(r, "nulls"),
			}
			want := transcript[columns](t, declared, inputs[0], settings, batchRows)
			got := transcript[columns](t, declared, inputs[1], settings, batchRows)
			if got != want || !strings.Contains(want, "\n") {
				r.Fatalf("by runs:\n%s\nby rows:\n%s", got, want)
			}
		})
	}
}
