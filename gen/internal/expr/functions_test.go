package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

func TestAnUnknownFunctionIsToldOnlyWhatMakesSense(t *testing.T) {
	for name, want := range map[string]string{
		"uper": "upper", "lnegth": "length", "coalecse": "coalesce", "regex_replace": "regexp_replace",
		"strngsplit": "string_split", "nwo": "now", "nvl": "coalesce", "getdate": "now", "datediff": "date_diff",
		"get_json_object": "json_extract_string",

		"cow": "", "cot": "", "cosh": "", "lead": "", "lag": "", "rank": "", "hash": "", "make_time": "",
		"list_sort": "",
		"sha1":      "", "repeat": "", "reverse": "", "json_keys": "", "random": "",
	} {
		_, mistake := Value(name+"(1)", nil)
		_, got, _ := strings.Cut(strings.TrimSuffix(mistake.Message, "?"), "did you mean ")
		if got != want {
			t.Errorf("%s is told %q, and not of %q", name, mistake.Message, want)
		}
	}
}

func TestEverySynonymLeadsFromAnUnknownFunctionToAKnownOne(t *testing.T) {
	isUnknown := func(name string) bool {
		_, mistake := Value(name+"(1)", nil)
		return mistake != nil && strings.HasPrefix(mistake.Message, "unknown function")
	}
	for ours, theirs := range synonymsOf {
		if isUnknown(ours) {
			t.Errorf("%s is no function", ours)
		}
		for name := range strings.FieldsSeq(theirs) {
			if !isUnknown(name) {
				t.Errorf("%s is a function", name)
			}
		}
	}
}

func TestASpecsOwnFunctionReplacesOneOfTheSameName(t *testing.T) {
	text := UserType{Type: stringType}
	for _, name := range []string{"hex", "time_bucket", "list_filter"} {
		own := &UserFunction{Name: name, Wrapper: "own", Params: []UserType{text}, Result: text}
		e, mistake := Value(name+"('a')", Scope{{Functions: []*UserFunction{own}}})
		if IsBuiltIn(name) || mistake != nil || e.Func.Name != "own" {
			t.Errorf("%s is not the spec's own: %v", name, mistake)
		}
	}
}

func TestListsAndStructsTakeTheTypesOfTheirNeighbours(t *testing.T) {
	scope := scopeOf(t, "n int8", "days list<date>", "d decimal(9,2)", "folded string collate nocase")
	for text, want := range map[string]string{
		"[]":                             "list<int32>",
		"[n, 1]":                         "list<int8>",
		"[[], [null], [n]]":              "list<list<int8>>",
		"[d / 3]":                        "list<decimal(26,18)>",
		"[folded]":                       "list<string>",
		"coalesce(days, [])":             "list<date>",
		"coalesce(days, ['2026-04-03'])": "list<date>",
		"[{a: n}, {b: null, a: 300}]":    "list<struct<a int32, b int32>>",
		"null::list<list<int8>>":         "list<list<int8>>",
	} {
		if e, mistake := Value(text, scope); mistake != nil {
			t.Errorf("%s: %v", text, mistake)
		} else if got := e.Type.String(); got != want {
			t.Errorf("%s is %s, not %s", text, got, want)
		}
	}
}

func TestAWrittenStructMustHaveItsColumnsFields(t *testing.T) {
	to, _, _ := ParseColumnType("list<struct<a int64, b string>>")
	for text, fits := range map[string]bool{
		"[{b: 'x', a: 1}]": true, "[{a: 1}]": false, "[{a: 1, b: '', c: 1}]": false,
	} {
		e, _ := Value(text, nil)
		if _, mistake := Assign(e, &schema.Column{Name: "to", Type: to}); (mistake == nil) != fits {
			t.Errorf("%s: the mistake is %v", text, mistake)
		}
	}
}

// chain compiles a select in which each item uses the one before, which stands for the %[1]s of step.
func chain(t *testing.T, step string, items int) (last *Expr, mistake *Error) {
	t.Helper()
	scope := scopeOf(t, "c0 int64")
	for i := range items {
		columns, mistake := Selection(fmt.Sprintf(step+" as c%[2]d", fmt.Sprint("c", i), i+1), scope)
		if mistake != nil {
			return nil, mistake
		}
		scope, last = scope.WithEarlier(columns), columns[0].Expr
	}
	return last, nil
}

func TestAChainOfEarlierNamesGrowsWithItsLength(t *testing.T) {
	const items = 200
	last, mistake := chain(t, "%[1]s + %[1]s", items)
	if mistake != nil {
		t.Fatal(mistake)
	}
	parts := 0
	last.Any(func(*Expr) bool { parts++; return false })
	if parts > 3*items || len(last.Shape()) > 1000 {
		t.Errorf("the last item has %d parts, and a shape of %d bytes", parts, len(last.Shape()))
	}
}

func TestATypeThatKeepsGrowingMeetsALimit(t *testing.T) {
	for _, step := range []string{"[%[1]s]", "struct_pack(a := %[1]s, b := %[1]s)"} {
		if _, mistake := chain(t, step, 200); mistake == nil || !strings.Contains(mistake.Message, "limit") {
			t.Errorf("%s: the mistake is %v", step, mistake)
		}
	}
}
