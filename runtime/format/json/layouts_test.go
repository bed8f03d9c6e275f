package json

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// account lists the id of each row with its place, then each reject with its place, and then any error.
func account(t *testing.T, file string) string {
	table := &schema.Table{Columns: []schema.Column{{Name: "id", Type: schema.Of(schema.Int64)}}}
	result := fuzzing.Read(t, Input(fuzzing.ByRuns[*Reader](table)), fuzzing.Object([]byte(file)), table)
	var parts []string
	for i, row := range result.Rows {
		parts = append(parts, strings.TrimSuffix(strings.TrimPrefix(row, `{"id":`), "}")+
			flow.Place{Prefix: "@", Position: result.Positions[i]}.String())
	}
	for _, reject := range result.Tally.Rejects {
		parts = append(parts, fmt.Sprintf("<%s>%s", reject.Row, flow.Place{Prefix: "@", Position: reject.Position}))
	}
	if result.Err != nil {
		_, message, _ := strings.Cut(result.Err.Error(), " ")
		parts = append(parts, message)
	}
	return strings.Join(parts, " ")
}

func TestObjectsAreFoundInAnyLayout(t *testing.T) {
	for file, want := range map[string]string{
		`[{"id":1},{"id":2,"s":"},{\""}]`:                           "1@1 2@1#2",
		"\ufeff [\r\n {\"id\": 1},\r\n {\r\n  \"id\": 2\r\n }\r\n]": "1@2 2@3",
		"{\n \"id\": 1\n}\n{\n \"id\": 2\n}{\n \"id\": 3\n}":        "1@1 2@4 3@6",
		`{"id":1}{"id":2} {"id":3}`:                                 "1@1 2@1#2 3@1#3",
		"{\"id\":1}\n{\"id\":2}{\"id\":3}\n\n{\"id\":4}\n":          "1@1 2@2 3@2#2 4@4",
		"{\"id\":1}\n{\n \"id\": 2\n}\n":                            "1@1 2@2",
		"{\"id\":1},\n{\"id\":2},\n":                                "1@1 2@2",
		"[{\"id\":1}]\n[]\n[{\"id\":2}]\n":                          "1@1 2@3",
		" [ ]\n":                                                    "",
	} {
		if got := account(t, file); got != want {
			t.Errorf("%q gives %s, not %s", file, got, want)
		}
	}
}

func TestABadElementIsARejectIfItsEndCanBeTold(t *testing.T) {
	const lost = "the JSON is not valid here, and where its next object starts cannot be told: "
	for _, c := range []struct{ file, want string }{
		{
			`[{"id":1}, 5, null, "a,b", [{"id":9}], oops, {"id":2}]`,
			`1@1 2@1#7 <5>@1#2 <null>@1#3 <"a,b">@1#4 <[{"id":9}]>@1#5 <oops>@1#6`,
		},
		{
			`[{"id":1},{"id":x,"in":{"id":9}},{"id":"y"},{"id":2}]`,
			`1@1 2@1#4 <{"id":x,"in":{"id":9}}>@1#2 <{"id":"y"}>@1#3`,
		},
		{"[\n {\"id\":1,\n {\"id\":2},\n {\"id\":\"3},\n]", "2@3 <{\"id\":1>@2 <{\"id\":\"3}>@4"},
		{"{\n \"in\": [\n  {\"id\": 9}\n{\n \"id\": 2\n}", "2@4 <{\n \"in\": [\n  {\"id\": 9}>@1"},
		{
			"{\n\"x\": ?,\n\"in\": [\n{\n\"id\": 9\n}\n]\n}\n{\n\"id\": 2\n}",
			"2@9 <{\n\"x\": ?,\n\"in\": [\n{\n\"id\": 9\n}\n]\n}>@1",
		},
		{`{"id":1}{"id":2,"s":"cut`, `1@1 <{"id":2,"s":"cut>@1#2`},
		{
			"{\"id\":1}\n{\"id\":2}{\"id\":x}\n{\"id\":3}{\"id\":\"y\"}",
			`1@1 3@3 <{"id":2}{"id":x}>@2 <{"id":"y"}>@3#2`,
		},
		{
			`[{"id":1,"s":"6" a"},{"id":2},{"id":3,"s":"7" b"}]`,
			lost + `"{\"id\":1,\"s\":\"6\" a\"},{\"id\":2},{\"id\":3,\"s\":\"7\" b\"}]"`,
		},
		{
			"[\n{\"s\":x,\"in\":[\n{\"id\":8},\n{\"id\":9}\n]},\n{\"id\":2}]",
			"2@6 <{\"s\":x,\"in\":[\n{\"id\":8},\n{\"id\":9}\n]}>@2",
		},
		{"{\"id\":1,\"a\":{}{\"id\":2}\n\"x\":1}\n{\"id\":3}\n", `3@3 <{"id":1,"a":{}{"id":2}>@1 <"x":1}>@2`},
		{`[{"id":1},{"id":2}`, "1@1 2@1#2 is cut short: its array is never closed"},
		{`[{"id":1},"in":{"id":9}}]`, "1@1 " + lost + `"\"in\":{\"id\":9}}]"`},
		{`[{"id":1},{"id":"2},{"id":3},{"id":4}]`, "1@1 " + lost + `"{\"id\":\"2},{\"id\":3},{\"id\":4}]"`},
	} {
		if got := account(t, c.file); got != c.want {
			t.Errorf("%q gives %s, not %s", c.file, got, c.want)
		}
	}
}

func TestBareNaNIsAFloatAndLeavesJSONValid(t *testing.T) {
	table := &schema.Table{Columns: []schema.Column{
		{Name: "f", Type: schema.Of(schema.Float64)}, {Name: "j", Type: schema.Of(schema.JSON)},
	}}
	const file = `{"f": -Infinity, "j": {"NaN": [NaN, "NaN \" Infinity", -Infinity]}, "other": Infinity}`
	const want = `{"f":"-Infinity","j":{"NaN": ["NaN", "NaN \" Infinity", "-Infinity"]}}`
	if got := fuzzing.Read(t, Input(fuzzing.ByRows[*Reader]), fuzzing.Object([]byte(file)),
		table); len(got.Rows) != 1 || got.Rows[0] != want {
		t.Errorf("it is read as %s", got)
	}
}
