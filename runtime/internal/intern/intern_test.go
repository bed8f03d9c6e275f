package intern

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
)

func TestStringsThatDifferInOneByteOrInLengthDiffer(t *testing.T) {
	var texts column.Bytes
	var distinct Strings
	for length := range 40 {
		zeros := strings.Repeat("\x00", length)
		texts.Append(zeros)
		for at := range length {
			texts.Append(zeros[:at] + "x" + zeros[at+1:])
		}
	}
	for row := range texts.Len() {
		if row%2 == 0 && distinct.Add(texts.At(row)) != int32(row/2) {
			t.Fatalf("%q has the code of another", texts.At(row))
		}
	}
	for row, got := range new(Finder).FindAll(&distinct, nil, &texts) {
		if want := [2]int32{int32(row / 2), -1}[row%2]; got != want || distinct.Find(texts.At(row)) != want {
			t.Errorf("%q has the code %d, not %d", texts.At(row), got, want)
		}
	}
}

func TestADictionaryMeetsStringsThatAreAddedLater(t *testing.T) {
	var distinct Strings
	coded := column.Bytes{Dict: new(column.Bytes), Codes: []int32{1, 0, 1}}
	coded.Dict.Append("late")
	coded.Dict.Append("early")
	distinct.Add("early")
	var finder Finder
	before := finder.FindAll(&distinct, nil, &coded)
	for n := range 100 {
		distinct.Add(strconv.Itoa(n))
	}
	distinct.Add("late")
	got := append(before, finder.FindAll(&distinct, nil, &coded)...)
	if !slices.Equal(got, []int32{0, -1, 0, 0, 101, 0}) {
		t.Errorf("the codes are %v", got)
	}
}
