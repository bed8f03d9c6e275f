package csv

import (
	"errors"
	"math/rand/v2"
	"slices"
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

// Text that ends with the record is too short for the vector instructions, and text that goes on is not.
func TestWhatFollowsARecordDoesNotChangeIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const alphabet = "aaaaaaaaaaaaaaaaaaaa\xa2\xbb,;;;; \"\r\n"
	for range 20_000 {
		text := make([]byte, 200)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		long, short := record{separator: ';'}, record{separator: ';'}
		length := long.scan(string(text))
		if short.scan(string(text[:length])) != length || !slices.Equal(long.fields, short.fields) || !errors.Is(long.fault, short.fault) {
			t.Fatalf("%q has the fields %v, and alone %v", text, long.fields, short.fields)
		}
	}
}
