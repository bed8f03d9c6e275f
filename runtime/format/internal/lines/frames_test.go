package lines

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Where a block happens to end must not change which records a file has, however damaged it is.
func TestFramesDoNotDependOnWhereTheTextIsCut(t *testing.T) {
	pieces := []string{
		`{"a":1}`, `{"a":{"b":[true,-Infinity]}}`, "{\n  \"a\": \"}{\\u00e9\"\n}", `{"a":`, `"text"`, "12", "null", "x",
		",", ",", "\n", "\n", "\r\n", "  ", "[", "]", "}", `"`,
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 30_000 {
		var file strings.Builder
		for range random.IntN(12) {
			file.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := file.String()
		want := framer{}.frame(text, true, nil)
		got := framer{}.frame(text[:random.IntN(len(text)+1)], false, nil)
		if got.err == nil {
			rest := got.next.frame(text[got.length:], true, nil)
			for _, r := range rest.records {
				got.records = append(got.records, Record{From: got.length + r.From, To: got.length + r.To})
			}
			got.err, got.next = rest.err, rest.next
		}
		if !slices.Equal(got.records, want.records) || (got.err == nil) != (want.err == nil) || got.next != want.next {
			t.Fatalf("%q has the frames %+v, and when it is cut at %d, %+v", text, want, got.length, got)
		}
	}
}
