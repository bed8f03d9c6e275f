package intern

import (
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
)

func TestStringsThatDifferInOneByteOrInLengthDiffer(t *testing.T) {
	var texts column.Bytes
	var hashes []uint64
	var distinct Strings
	for length := range 40 {
		zeros := strings.Repeat("\x00", length)
		texts.Append(zeros)
		for at := range length {
			texts.Append(zeros[:at] + "x" + zeros[at+1:])
		}
	}
	for row := range texts.Len() {
		if hashes = append(hashes, Hash(texts.At(row))); row%2 == 0 && distinct.Add(texts.At(row)) != int32(row/2) {
			t.Fatalf("%q has the code of another", texts.At(row))
		}
	}
	for row, got := range distinct.FindAll(nil, &texts, hashes) {
		if want := [2]int32{int32(row / 2), -1}[row%2]; got != want || distinct.Find(texts.At(row)) != want {
			t.Errorf("%q has the code %d, not %d", texts.At(row), got, want)
		}
	}
}
