package expr

import (
	"reflect"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// everyType has the columns that the seeds name, and one of each other type.
var everyType = []string{
	"a int32", "b int64", "tiny int8", "small uint16", "big_u uint64", "f float64", "g float32", "d decimal(9,2)",
	"wide decimal(30,10)",
	"w string", "ok bool", "born date", "clock time", "seen timestamp", "sent timestamptz", "id uuid",
	"numbers list<int32>",
	"point struct<x int32, label string>", "points list<struct<x int32, label string>>", "counts map<string, int64>",
	"i int16 not null", "u uint8", "v uint32", "h decimal(38,0)", "k decimal(38,38)",
	"n string collate nocase not null", "y bytes", "j json",
	"p ip", "c cidr", "l duration", "o timestamp(0)", "z timestamp(9) with time zone", "m map<date, list<double>>",
}

func FuzzExpression(f *testing.F) {
	table := &Relation{Alias: "s", Table: "s"}
	for i, declared := range everyType {
		name, text, _ := strings.Cut(declared, " ")
		t, notNull, mistake := ParseColumnType(text)
		if mistake != nil {
			f.Fatal(mistake)
		}
		table.Columns = append(table.Columns, Named{
			Path: []string{name}, Expr: ColumnOf(Ref{Relation: "s", Column: name}, t, !notNull),
		})
		f.Add(text, uint8(i))
		f.Add("cast("+name+" as string) || try_cast('1' as "+strings.Fields(text)[0]+")", uint8(i))
	}
	for i, line := range strings.Split(string(fuzzing.Files(f, "../../../e2e/testdata/expressions.sql")[0]), "\n") {
		f.Add(line, uint8(i))
	}
	for _, text := range []string{
		"s.* exclude (a, b)", "n desc nulls first", "a as b.c", "p <<= c and c >>= '10.0.0.0/8'", "z - o + l",
		"m['2024-01-01'][1]", "h * k",
	} {
		f.Add(text, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, assignedTo uint8) {
		fuzzing.Budget{Fixed: 64 << 20, PerByte: 16 << 10}.Run(t, len(text), func() {
			checkType(t, text)
			checkExpression(t, text, table, table.Columns[int(assignedTo)%len(table.Columns)].Expr.Type)
		})
	})
}

// accepted reports whether there is no mistake. One must have a message, and point into the text.
func accepted(t *testing.T, text string, mistakes ...*Error) bool {
	t.Helper()
	for _, m := range mistakes {
		if m != nil && (m.Offset < 0 || m.Offset > len(text) || m.Message == "") {
			t.Fatalf("the mistake %q is at %d of %d bytes", m.Message, m.Offset, len(text))
		}
	}
	return len(mistakes) == 0 || mistakes[0] == nil
}

func checkType(t *testing.T, text string) {
	declared, _, mistake := ParseColumnType(text)
	if !accepted(t, text, mistake) {
		return
	}
	again, _, mistake := ParseColumnType(declared.String())
	again.Nocase = declared.Nocase
	if mistake != nil || !reflect.DeepEqual(declared, again) {
		t.Fatalf("%s is read back as %s: %v", declared, again, mistake)
	}
}

func checkExpression(t *testing.T, text string, table *Relation, assignedTo schema.Type) {
	scope := Scope{table}
	if _, mistake := Selection(text, scope); !accepted(t, text, mistake) {
		_, mistake = Sorting(text, scope)
		accepted(t, text, mistake)
		return
	}
	e, mistake := Value(text, scope)
	if !accepted(t, text, mistake) {
		return
	}
	if again, mistake := Value(e.SQL, scope); mistake != nil || again.Type.String() != e.Type.String() {
		t.Fatalf("its text %q does not compile to %s again: %v", e.SQL, e.Type, mistake)
	}
	if e.Type.Kind == schema.Bool {
		_, mistakes := Condition(text, scope)
		accepted(t, text, mistakes...)
	}
	_, mistake = Keyed(e)
	accepted(t, text, mistake)
	_, mistake = Assign(e, &schema.Column{Name: "to", Type: assignedTo, NotNull: true})
	accepted(t, text, mistake)
}
