package column

import (
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/invariants"
)

func TestPoisonReachesNestedValuesAndSparesDictionaries(t *testing.T) {
	var counts List[Struct[Entry[Bytes, Fixed[int16]]]]
	entries := &counts.Elems.Fields
	entries.Key.Append("key")
	entries.Value.Append(1)
	counts.Elems.Extend(1)
	counts.EndAt(1, Known)

	var words Bytes
	words.Append("first")
	words.Append("last")
	coded := Bytes{Dict: &words, Codes: []int32{0}}

	type values struct {
		key, coded, inDictionary string
		count                    int16
	}
	want := values{key: "key", coded: "first", inDictionary: "first", count: 1}
	if invariants.Enabled {
		want = values{key: "ZZZ", coded: "last", inDictionary: "first", count: 0x5a5a}
	}
	Poison(&counts, &coded)
	got := values{key: entries.Key.At(0), coded: coded.At(0), inDictionary: words.At(0), count: entries.Value.At(0)}
	if got != want {
		t.Errorf("the values are %+v, not %+v", got, want)
	}
}
