package param

import (
	"maps"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/native"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestAZeroFieldIsAValueOnlyWhereTheCallerMeansIt(t *testing.T) {
	number := func(name string, field int64) *Param {
		return Of(Definition{Name: name, Type: schema.Of(schema.Int64)}, new(column.Fixed[int64]),
			native.Fixed(native.Plain[int64]()), field)
	}
	for name, c := range map[string]struct {
		a         int64
		flag      string
		isCommand bool
		// want is nil if b is missing.
		want map[string]string
	}{
		"only zeros":            {want: map[string]string{"a": "0", "b": "0"}},
		"beside a field":        {a: 1, want: map[string]string{"a": "1", "b": "0"}},
		"beside field and flag": {a: 1, flag: "a=+02", want: map[string]string{"a": "2", "b": "0"}},
		"beside a flag":         {flag: "a=2"},
		"in a command":          {a: 1, isCommand: true},
	} {
		set := Set{number("a", c.a), number("b", 0)}
		if c.flag != "" && set.Give(c.flag) != nil {
			t.Fatalf("%s: the flag is refused", name)
		}
		err := set.Resolve(c.isCommand)
		if (err == nil) != (c.want != nil) || err == nil && !maps.Equal(set.Texts(), c.want) {
			t.Errorf("%s: %v, %v", name, set.Texts(), err)
		}
	}
}

func TestAnEmptyFieldOfTextIsMissing(t *testing.T) {
	word := Of(Definition{Name: "word", Type: schema.Of(schema.String)}, new(column.Bytes),
		native.Text(native.String()), "")
	if err := (Set{word}).Resolve(false); err == nil {
		t.Error("the parameter has a value")
	}
}

func TestCheckReadsNestedValues(t *testing.T) {
	point := schema.StructOf(schema.Field{Name: "x", Type: schema.Of(schema.Int8)})
	points := schema.MapOf(schema.Of(schema.Date), schema.ListOf(point))
	for text, isValid := range map[string]bool{
		`{"2026-04-03": [{"x": 1}, null], "2026-04-04": []}`: true,
		`{"2026-04-03": [{"x": 1}, {"x": 128}]}`:             false,
		`{"soon": []}`:                                       false,
		`[`:                                                  false,
		``:                                                   false,
	} {
		if err := Check(points, text); (err == nil) != isValid {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheHelpQuotesADescriptionWithControlCharacters(t *testing.T) {
	var help strings.Builder
	about := Definition{Name: "day", Type: schema.Of(schema.Date), Description: "The\n day\x1b[2J"}
	Set{{Definition: about}}.Describe(&help)
	if want := `date, required: "The day\x1b[2J"` + "\n"; !strings.HasSuffix(help.String(), want) {
		t.Errorf("the help is %q", help.String())
	}
}
