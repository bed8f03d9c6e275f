package column

import (
	"math/rand/v2"
	"testing"
)

func TestNullsAreCopiedAndGatheredAsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		var src, copied, gathered Fixed[int8]
		for range 1 + random.IntN(300) {
			src.Put(0, random.IntN(1+trial%100) > 0)
		}
		before, from := random.IntN(130), random.IntN(src.Len())
		copied.Values = make([]int8, before)
		copied.AppendRange(&src, from, from+random.IntN(src.Len()-from+1))
		rows := make([]int32, random.IntN(200))
		for i := range rows {
			rows[i] = max(int32(random.IntN(src.Len()+9))-9, -2)
		}
		gathered.Gather(&src, rows)
		for row := range 500 {
			isCopied := row >= before && row < copied.Len() && src.IsNull(from+row-before)
			isGathered := row < len(rows) && (rows[row] < 0 || src.IsNull(int(rows[row])))
			if copied.IsNull(row) != isCopied || gathered.IsNull(row) != isGathered {
				t.Fatalf("trial %d: row %d is wrong", trial, row)
			}
		}
		if copied.Any() != (copied.Count() > 0) || gathered.Any() != (gathered.Count() > 0) {
			t.Fatalf("trial %d: a mask does not end at its last NULL", trial)
		}
	}
}
