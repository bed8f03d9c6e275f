package text

import (
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
)

func TestAShortStringIsWrittenAsAnyOtherIs(t *testing.T) {
	var v column.Bytes
	for length := range 27 {
		for at := range length {
			for _, odd := range []string{"x", `"`, `\`, "\n", "é"} {
				v.Append(strings.Repeat("a", at) + odd + strings.Repeat("b", length-at-1))
				v.Append(`"`) // What follows a string must not count.
			}
		}
	}
	v.Append("")
	w := NewWriter(make([]byte, 0, 64), nil)
	for row := range v.Len() {
		w.Buffer = w.Buffer[:0]
		PutString(w, &v, row)
		if want := string(AppendJSONString(nil, v.At(row))) + ","; string(w.Buffer) != want {
			t.Fatalf("%q is written as %s, not %s", v.At(row), w.Buffer, want)
		}
	}
}
