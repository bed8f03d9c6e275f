package temporal

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// coded returns a vector with a dictionary of its own, which has the numbers from first on in a random order.
func coded(random *rand.Rand, first, count int) (v *column.Bytes, want []string) {
	v = &column.Bytes{Dict: new(column.Bytes)}
	for _, n := range random.Perm(count) {
		v.Dict.Append(fmt.Sprint(first + n))
	}
	for row := range 50 {
		v.Codes = append(v.Codes, random.Int32N(int32(count)))
		want = append(want, v.At(row))
	}
	return v, want
}

func TestBatchesShareADictionaryAndKeepTheirStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	var shared sharedDictionary
	var vectors []*column.Bytes
	var wants [][]string
	// The same strings twice, a few new ones, a part of them, and then other strings every time.
	for _, numbers := range [][2]int{{0, 20}, {0, 20}, {2, 20}, {5, 5}, {100, 9}, {200, 9}, {300, 9}, {400, 9}} {
		v, want := coded(random, numbers[0], numbers[1])
		shared.recode(v)
		vectors, wants = append(vectors, v), append(wants, want)
	}
	for n, v := range vectors {
		for row, want := range wants[n] {
			if v.At(row) != want {
				t.Fatalf("row %d of batch %d is %q, not %q", row, n, v.At(row), want)
			}
		}
	}
	if vectors[0].Dict != vectors[1].Dict || vectors[2].Dict != vectors[3].Dict {
		t.Error("batches with the same strings have different dictionaries")
	}
	if vectors[4].Dict.Len() != 9 || vectors[7].Dict == shared.dictionary {
		t.Error("dictionaries with nothing in common are shared")
	}
}
