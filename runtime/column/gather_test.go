package column

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The interleaved copy is only made of large tables, which the other tests' are not.
func TestInterleavingChangesNoGather(t *testing.T) {
	const rows = 70_000
	random := rand.New(rand.NewPCG(1, 2))
	numbers, dictionary := new(Fixed[int64]), &Bytes{Data: []byte("abc"), Ends: []int{1, 3}}
	coded := &Bytes{Dict: dictionary}
	vectors := []Vector{numbers, coded}
	for row := range rows {
		numbers.Put(random.Int64(), row%7 > 0)
		coded.Codes = append(coded.Codes, random.Int32N(2))
	}
	for _, distinct := range []int32{256, 257, 1 << 16, 1<<16 + 1} {
		wide := &Bytes{Dict: new(Bytes)}
		for row := range int32(rows) {
			wide.Codes = append(wide.Codes, (rows-1-row+distinct-1)%distinct)
			if row < distinct {
				wide.Dict.Append(fmt.Sprint(row))
			}
		}
		vectors = append(vectors, wide)
	}
	for _, longest := range []int{15, 23, 31, 32} {
		words := new(Bytes)
		for row := range rows {
			words.Put(fmt.Sprint(row, strings.Repeat("x", longest))[:random.IntN(longest+1)], row%5 > 0)
		}
		vectors = append(vectors, words)
	}
	picked := []int32{-1, 0, rows - 1}
	for range 5000 {
		picked = append(picked, random.Int32N(rows+5000)-5000)
	}
	for _, interleaved := range []bool{false, true} {
		if interleaved && Interleave(vectors, 0) == nil {
			t.Fatal("the table is too small to be interleaved")
		}
		for n, source := range vectors {
			gathered := source.New()
			gathered.Gather(source, picked)
			for i, row := range picked {
				if got, want := show(gathered, i), show(source, int(row)); got != want {
					t.Fatalf("interleaved %t, vector %d, row %d: %s, not %s", interleaved, n, row, got, want)
				}
			}
		}
	}
}

func show(v Vector, row int) string {
	if row < 0 || v.IsNull(row) {
		return "NULL"
	}
	if words, ok := v.(*Bytes); ok {
		return words.At(row)
	}
	return fmt.Sprint(v.(*Fixed[int64]).At(row))
}

func TestAGatherFromNoRowsIsAllNull(t *testing.T) {
	for _, n := range []int{0, 1, 63, 64, 65, 200} {
		gathered := new(Fixed[int64])
		for row := range 300 {
			gathered.Put(7, row%2 == 0)
		}
		gathered.Gather(new(Fixed[int64]), slices.Repeat([]int32{-1}, n))
		gathered.Put(5, true)
		want := append(slices.Repeat([]string{"NULL"}, n), "5")
		var got []string
		for row := range gathered.Len() {
			got = append(got, show(gathered, row))
		}
		if !slices.Equal(got, want) || slices.Contains(gathered.Values, 7) {
			t.Errorf("%d rows: %v, holding %v", n, got, gathered.Values)
		}
	}
}

// One vector of strings outgrows its lane, and later all of them outgrow the spare rows.
func TestInterleavedVectorsMayGrow(t *testing.T) {
	const rows, spare = 300_000, 10
	numbers, steady, growing := new(Fixed[int64]), new(Bytes), new(Bytes)
	vectors := []Vector{numbers, steady, growing}
	add := func(row int) {
		numbers.Put(int64(row), row%3 > 0)
		steady.Put(fmt.Sprint(row), row%4 > 0)
		growing.Append(strings.Repeat("x", max(row%5, row-rows)))
	}
	for row := range rows {
		add(row)
	}
	lanes := Interleave(vectors, spare)
	for row := rows; row < rows+2*spare; row++ {
		add(row)
		lanes.Extend()
		if hasLane := steady.lane.data != nil; hasLane != (row < rows+spare) {
			t.Fatalf("whether row %d has a lane: %t", row, hasLane)
		}
		picked := []int32{int32(row), 7, -1, int32(row - 1)}
		for n, source := range vectors {
			gathered := source.New()
			gathered.Gather(source, picked)
			for i, row := range picked {
				if got, want := show(gathered, i), show(source, int(row)); got != want {
					t.Fatalf("vector %d, row %d: %s, not %s", n, row, got, want)
				}
			}
		}
	}
}
