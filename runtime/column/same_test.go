package column

import (
	"math"
	"slices"
	"testing"
)

func changed(before, after Vector) []bool {
	isChanged := make([]bool, before.Len())
	MarkChanged(isChanged, before, after)
	return isChanged
}

func TestFloatsAreChangedUnlessTheyWouldBeStoredAlike(t *testing.T) {
	before := &Fixed[float64]{Values: []float64{0, math.NaN(), 1, 2}}
	after := &Fixed[float64]{Values: []float64{math.Copysign(0, -1), -math.NaN(), 1, 3}}
	before.AppendNull()
	after.Append(0)
	before.AppendNull()
	after.AppendNull()
	if got := changed(before, after); !slices.Equal(got, []bool{true, false, false, true, true, false}) {
		t.Errorf("changed: %v", got)
	}
}

func TestListsAreComparedByTheirElements(t *testing.T) {
	listsOf := func(lists ...[]string) *List[Bytes] {
		v := new(List[Bytes])
		for _, list := range lists {
			for _, element := range list {
				v.Elems.Put(element, element != "NULL")
			}
			v.Ends = append(v.Ends, v.Elems.Len())
		}
		return v
	}
	before := listsOf([]string{"a"}, []string{"b", "NULL"}, []string{"c"}, []string{""}, nil)
	after := listsOf([]string{"a", "a"}, []string{"b", "NULL"}, []string{"C"}, []string{"NULL"}, nil)
	if got := changed(before, after); !slices.Equal(got, []bool{true, false, true, true, false}) {
		t.Errorf("changed: %v", got)
	}
}
