package format_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

type item struct {
	count column.Fixed[int8]
	label column.Bytes
}

func (i *item) Vectors() []column.Vector { return []column.Vector{&i.count, &i.label} }

type nestedColumns struct {
	one     column.Struct[item]
	numbers column.List[column.Fixed[int8]]
	items   column.List[column.Struct[item]]
}

func (c *nestedColumns) Vectors() []column.Vector {
	return []column.Vector{&c.one, &c.numbers, &c.items}
}

func nestedDeclared() []schema.Column {
	fields := schema.Type{Kind: schema.Struct, Fields: []schema.Field{
		{Name: "count", Type: schema.Of(schema.Int8)}, {Name: "label", Type: schema.Of(schema.String)},
	}}
	listOf := func(t schema.Type) schema.Type {
		return schema.Type{Kind: schema.List, Fields: []schema.Field{{Name: "element", Type: t}}}
	}
	return []schema.Column{
		{Name: "one", Type: fields}, {Name: "numbers", Type: listOf(schema.Of(schema.Int8))},
		{Name: "items", Type: listOf(fields)},
	}
}

func decodeItems(v *column.Struct[item], parts *text.Parts) {
	text.Ints(&v.Fields.count, parts.Column())
	text.Strings(&v.Fields.label, parts.Column())
	v.Extend(parts.Len())
}

// byParts decodes as generated code does, and counts the elements that came as parts.
func byParts(c *nestedColumns, r *json.Reader, elements *int) {
	decoders := []func(*text.Parts){
		func(parts *text.Parts) { decodeItems(&c.one, parts) },
		func(parts *text.Parts) {
			text.Ints(&c.numbers.Elems, parts.Column())
			c.numbers.Ends = parts.AppendEnds(c.numbers.Ends, c.numbers.Elems.Len())
		},
		func(parts *text.Parts) {
			decodeItems(&c.items.Elems, parts)
			c.items.Ends = parts.AppendEnds(c.items.Ends, c.items.Elems.Len())
		},
	}
	for r.NextRun() {
		for i, vector := range c.Vectors() {
			for parts, cell := range r.Column().Nested {
				if parts == nil {
					cell.AppendTo(vector)
					continue
				}
				decoders[i](parts)
				*elements += parts.Len()
			}
		}
	}
}

func byCells(c *nestedColumns, r *json.Reader) {
	for r.Next() {
		for _, vector := range c.Vectors() {
			r.Cell().AppendTo(vector)
		}
	}
}

// drawNestedRecord returns a record that is mostly regular, with now and then any part spelled in some other way.
func drawNestedRecord(random *rand.Rand) string {
	pick := func(usual string, others ...string) string {
		if random.IntN(40) > 0 {
			return usual
		}
		return others[random.IntN(len(others))]
	}
	number := func() string { return pick("7", "-3", "300", "null", `"12"`, "1.5", "[]", "{}", "01", " 8 ") }
	object := func() string {
		count := pick(`"count":`, `"Count":`, `"other":`, ` "count" : `, `"c\u006funt":`, `"label":`) + number()
		label := `"label":` + pick(`"a"`, `"a\"b"`, "5", "null", `"`+strings.Repeat("long", 20)+`"`, `{"count":1}`)
		return pick("{"+count+","+label+"}", "{"+label+", "+count+"}", "{"+count+"}", "{}", "null", "3",
			"{"+count+","+label+`,"count":1,"a key that is longer than two words":2}`)
	}
	list := func(element func() string) string {
		elements := make([]string, random.IntN(4))
		for i := range elements {
			elements[i] = element()
		}
		return pick("["+strings.Join(elements, pick(",", ", "))+"]", "null", "[ ]", "{}", "[[]]", `"[1]"`, "[1,]")
	}
	return `{"one":` + object() + `,"numbers":` + list(number) + pick(`,"items":`, `,"numbers":`, `,"ITEMS":`) +
		list(object) + pick("}", `,"items":`+list(object)+"}", "", "} ")
}

func TestPartsReadWhatCellsRead(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "records"), rand.New(rand.NewPCG(1, 2))
	elements := 0
	inParts := json.Input(func(c *nestedColumns, r *json.Reader) { byParts(c, r, &elements) })
	for trial := range 100 {
		records := "{}\n{}\n"
		for range 300 {
			records += drawNestedRecord(random) + "\n"
		}
		if trial == 2 { // It has more elements than parts have room for.
			records = `{"numbers":[` + strings.Repeat("1,", 200_000) + "2]}\n" + records
		}
		if err := os.WriteFile(path, []byte(strings.Repeat("{}\n", 16)+records), 0o666); err != nil {
			t.Fatal(err)
		}
		settings, batchRows := setting.Values{"path": {path}}, []int{1, 9, 4096}[trial%3]
		linesOf := func(input format.Input) []string {
			return strings.Split(transcript[nestedColumns](t, nestedDeclared(), input, settings, batchRows), "\n")
		}
		want, got := linesOf(json.Input(byCells)), linesOf(inParts)
		for n := range want {
			if n >= len(got) || got[n] != want[n] {
				t.Fatalf("trial %d: by parts:\n%s\nby cells:\n%s", trial, got[min(n, len(got)-1)], want[n])
			}
		}
	}
	if elements < 10_000 {
		t.Errorf("only %d elements came as parts", elements)
	}
}
