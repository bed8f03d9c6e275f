package text

import (
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

const document = ` {"n": 1.50E+1, "n": 2, "\u0061": "\u00e9", "a/b": { "c" : [ 1, [], 3 ] }, "1": null, "q\"": true} `

func TestExtractionKeepsTheTextAsWritten(t *testing.T) {
	for path, want := range map[string]string{
		"n": "1.50E+1", "$.a": `"\u00e9"`, "a/b": `{ "c" : [ 1, [], 3 ] }`, "/a~1b/c/2": "3", `$."a/b".c[#-2]`: "[]",
		"/1": "null", `$."q\""`: "true", "$": strings.TrimSpace(document),

		"N": "", "$[1]": "", "$.n.x": "", "/a~1b/c/02": "", "$.a/b.c[3]": "", "$.a/b.c[-4]": "", "$.a/b.c[#]": "",
		"$.a/b.c[-99999999999999999999]": "",
	} {
		var e value.Eval
		if got, known := Extract(&e, document, path); got != want || known != (want != "") || e.Failed() {
			t.Errorf("%s finds %q, not %q: %v", path, got, want, e.Finish())
		}
	}
}

func TestABadPathOrDocumentFailsTheRow(t *testing.T) {
	for _, c := range [][2]string{
		{document, "$n"}, {document, "$."}, {document, "$.missing["}, {document, `$."n`}, {document, "$[+1]"},
		{document, "$.*"}, {`{"a": 1`, "b"}, {`{"a" 1}`, "a"}, {strings.Repeat("[", 2*MaxDepth), "$[0]"},
	} {
		var e value.Eval
		Extract(&e, c[0], c[1])
		if !e.Failed() {
			t.Errorf("%s of %.20s does not fail", c[1], c[0])
		}
	}
}

func TestExtractionAllocatesNothingForARow(t *testing.T) {
	var e value.Eval
	var found column.List[column.Bytes]
	if allocations := testing.AllocsPerRun(100, func() {
		json, _ := Extract(&e, document, `$."a"`)
		Unquote(&e, json)
		found.Reset()
		ExtractAll(&e, &found, document, "$..c[*]")
		_ = e.Finish()
	}); allocations > 0 || found.Elems.Len() != 3 {
		t.Errorf("a row allocates %v times, and finds %d values", allocations, found.Elems.Len())
	}
}

func FuzzExtract(f *testing.F) {
	for _, path := range []string{"n", "/a~1b/c/2", `$."a/b".c[#-2]`, "$..c[*]", "$.**"} {
		f.Add(document, path)
	}
	f.Fuzz(func(t *testing.T, json, path string) {
		var e value.Eval
		found, known := Extract(&e, json, path)
		if known && !e.Failed() && checkJSON(json) == nil && checkJSON(found) != nil {
			t.Errorf("%q is not JSON", found)
		}
		if known {
			Unquote(&e, found)
		}
		if _, err := CheckPath(path); err == nil {
			ExtractAll(new(value.Eval), new(column.List[column.Bytes]), json, path)
		}
		Compact(&e, json)
	})
}
