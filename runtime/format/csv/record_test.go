package csv

import (
	"math/rand/v2"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
)

// Blocks are cut by one scanner and read by another, so the two must agree on any text.
func TestCutsFallBetweenRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		text := make([]byte, random.IntN(30))
		for i := range text {
			text[i] = "aa,,\"\"\" \n\r"[random.IntN(10)]
		}
		last, r := 0, record{separator: ','}
		for at := 0; at < len(text); {
			end := at + r.scan(string(text[at:]))
			if at = lines.AfterBreak(string(text), end); end < len(text) {
				last = at
			}
		}
		if got := wholeRecords(string(text), ','); got != last {
			t.Fatalf("%q is cut at %d, and its last record ends at %d", text, got, last)
		}
	}
}
