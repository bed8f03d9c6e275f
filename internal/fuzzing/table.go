package fuzzing

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

type point struct {
	x    column.Fixed[int32]
	tags column.List[column.Bytes]
}

func (p *point) Vectors() []column.Vector { return []column.Vector{&p.x, &p.tags} }

var pointType = schema.StructOf(schema.Field{Name: "x", Type: schema.Of(schema.Int32)}, schema.Field{
	Name: "tags", Type: schema.ListOf(schema.Of(schema.String)),
})

// nested has a type and a vector for each kind that needs them generated.
var nested = map[schema.Kind]struct {
	schema.Type
	column.Vector
}{
	schema.List:   {schema.ListOf(pointType), new(column.List[column.Struct[point]])},
	schema.Struct: {pointType, new(column.Struct[point])},
	schema.Map: {
		schema.MapOf(schema.Of(schema.String), schema.Of(schema.Int64)),
		new(column.List[column.Struct[column.Entry[column.Bytes, column.Fixed[int64]]]]),
	},
}

// Table returns a table with an optional column of each kind, which is named after the kind, followed by more.
func Table(more ...schema.Column) *schema.Table {
	table := &schema.Table{Name: "t", Settings: setting.Values{}}
	for kind := schema.Bool; kind <= schema.Map; kind++ {
		t := schema.Of(kind)
		switch {
		case t.IsNested():
			t = nested[kind].Type
		case t.IsTimestamp():
			t.Precision = 6
		case kind == schema.Decimal:
			t = schema.DecimalOf(20, 2)
		}
		table.Columns = append(table.Columns, schema.Column{Name: kind.String(), Type: t, HasDefault: true})
	}
	table.Columns = append(table.Columns, more...)
	return table
}

// Only returns a copy of a table with just these columns.
func Only(table *schema.Table, names ...string) *schema.Table {
	narrow := *table
	narrow.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(c schema.Column) bool {
		return !slices.Contains(names, c.Name)
	})
	return &narrow
}

// Groups has the names of every kind, in groups that make small seeds.
var Groups = [][]string{
	{"bool", "int8", "int16"}, {"int32", "int64", "uint8"}, {"uint16", "uint32", "uint64"},
	{"float32", "float64", "decimal"}, {"string", "bytes"},
	{"date", "time", "duration"}, {"timestamp", "timestamptz"}, {"uuid", "ip"}, {"cidr", "json"}, {"list"},
	{"struct"}, {"map"},
}

// Values has two values of each kind, in JSON.
var Values = map[string][2]string{
	"bool": {"true", "false"}, "int8": {"-128", "7"}, "int16": {"300", "-1"}, "int32": {"2147483647", "5"},
	"int64": {"-9007199254740993", "12"},
	"uint8": {"255", "0"}, "uint16": {"65535", "1"}, "uint32": {"4000000000", "2"},
	"uint64":  {"18446744073709551615", "3"},
	"float32": {"0.1", `"NaN"`}, "float64": {"-318.25", "1e300"}, "decimal": {"123456789012345678.90", "-0.5"},
	"string": {`"café, \"au\" lait\n"`, `"\ud83d\ude00"`}, "bytes": {`"\\x00\\xFFa"`, `""`},
	"date": {`"2024-02-29"`, `"0001-01-01"`}, "time": {`"23:59:59.999999"`, `"01:02"`},
	"duration":    {`"-100:00:00.5"`, `"1 day 2 hours"`},
	"timestamp":   {`"2026-01-02 03:04:05"`, `"1969-12-31T23:59:59.25"`},
	"timestamptz": {`"2026-01-02 03:04:05Z"`, `"2026-01-02T03:04:05.5+01:30"`},
	"uuid":        {`"ffffffff-0000-4000-8000-000000000001"`, `"00000000000040008000000000000002"`},
	"ip":          {`"10.1.2.3"`, `"2001:db8::1"`},
	"cidr":        {`"10.0.0.0/8"`, `"2001:db8::/32"`}, "json": {`{"a":[1,null]}`, `1.5e3`},
	"list": {`[{"x":1,"tags":["a",null]},null,{"tags":[]}]`, `[]`}, "struct": {`{"x":1,"tags":["a","b"]}`, `{}`},
	"map": {`{"a":1,"b":null}`, `{}`},
}

// Lines returns objects with these columns: one for each of the Values, one of NULLs, and the first again.
func Lines(names ...string) (lines []string) {
	for _, n := range []int{0, 1, -1, 0} {
		line := ""
		for _, name := range names {
			line += `,"` + name + `":`
			if n < 0 {
				line += "null"
			} else {
				line += Values[name][n]
			}
		}
		lines = append(lines, "{"+line[1:]+"}")
	}
	return lines
}

// Set takes the place of a generated struct of vectors.
type Set []column.Vector

// Vectors implements column.Set.
func (s *Set) Vectors() []column.Vector { return *s }

// NewSet returns empty vectors for a Table.
func NewSet(table *schema.Table) *Set {
	var set Set
	for _, c := range table.Read() {
		if c.Type.IsNested() {
			set = append(set, nested[c.Type.Kind].New())
		} else {
			set = append(set, column.Of(c.Type))
		}
	}
	return &set
}
