package formattest

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
)

// tryReading reads a file that may be refused. A panic, or a batch that is unfit for use, fails the test.
func (s *suite) tryReading(t *testing.T, content []byte) *fuzzing.Result {
	t.Helper()
	result := fuzzing.Read(t, s.Input(s.table), newObject(content), s.table)
	if result.Err != nil && !strings.Contains(result.Err.Error(), fileName) {
		t.Fatalf("an error does not name the file: %v", result.Err)
	}
	return result
}

func isNoticed(result *fuzzing.Result) bool {
	return result.Err != nil || len(result.Tally.Rejects) > 0
}

func (s *suite) truncatedInput(t *testing.T) {
	whole := s.write(t, s.table, 2, 1)
	// unnoticed counts the cuts that pass for a whole file, by the number of rows in that file.
	unnoticed := map[int]int{}
	for size := 1; size < len(whole.content); size++ {
		result := s.tryReading(t, whole.content[:size])
		intact := result.Rows
		if s.Truncation == MayShortenLastRow && len(intact) > 0 {
			intact = intact[:len(intact)-1]
		}
		sameRows(t, intact, whole.rows[:min(len(intact), len(whole.rows))])
		if isNoticed(result) {
			continue
		}
		unnoticed[len(result.Rows)]++
		// A record of text ends both before and after its line break.
		isInsideRecord := unnoticed[len(result.Rows)] > 2
		if s.Truncation == AlwaysNoticed || s.Truncation == NoticedInsideRecords && isInsideRecord {
			t.Fatalf("the first %d of %d bytes pass for a file of %d rows", size, len(whole.content), len(result.Rows))
		}
	}
}

// Damage may give other values where the format has no checksum.
func (s *suite) damagedInput(t *testing.T) {
	whole, random := s.write(t, s.table, 6, 4), rand.New(rand.NewPCG(7, 7))
	noticed := 0
	for range 500 {
		damaged := bytes.Clone(whole.content)
		for range 1 + random.IntN(4) {
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		}
		if isNoticed(s.tryReading(t, damaged)) {
			noticed++
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}
