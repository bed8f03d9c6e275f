package temporal

import (
	"math/bits"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// steps are the values that the join's watermark takes on its way through one round. A row leaves at the first that
// reaches its time.
type steps struct {
	// values is in ascending order, and spare is room for merging more into it.
	values, spare []int64
}

func (s *steps) reset() { s.values = s.values[:0] }

// add takes more values, which are in ascending order.
func (s *steps) add(more ...int64) {
	old := s.values
	merged := slices.Grow(s.spare[:0], len(old)+len(more))
	for len(old) > 0 && len(more) > 0 {
		if old[0] <= more[0] {
			merged, old = append(merged, old[0]), old[1:]
		} else {
			merged, more = append(merged, more[0]), more[1:]
		}
	}
	merged = append(merged, old...)
	merged = append(merged, more...)
	s.values, s.spare = merged, s.values
}

// between returns the steps that are past one watermark and before another.
func (s *steps) between(from, to int64) []int64 {
	end, _ := slices.BinarySearch(s.values, to)
	start, _ := slices.BinarySearch(s.values[:end], from+1)
	return s.values[start:end]
}

// ranker tells how many of some steps come before a time.
type ranker struct {
	steps []int64
	// The range of the steps is cut into buckets, each 1<<shift wide. starts has the first step of each, and then the
	// number of steps.
	starts []int32
	shift  int
}

// reset takes steps in ascending order, which must not change while it is in use.
func (r *ranker) reset(steps []int64) {
	r.steps = steps
	if len(steps) == 0 {
		return
	}
	width := uint64(steps[len(steps)-1] - steps[0])
	r.shift = max(bits.Len64(width)-bits.Len(uint(len(steps)))-1, 0)
	r.starts = column.Resize(r.starts, int(width>>r.shift)+2)
	clear(r.starts)
	for _, step := range steps {
		r.starts[uint64(step-steps[0])>>r.shift+1]++
	}
	for bucket := 1; bucket < len(r.starts); bucket++ {
		r.starts[bucket] += r.starts[bucket-1]
	}
}

// appendRanks appends the rank of the time of each of some rows.
func (r *ranker) appendRanks(ranks []int32, times []int64, rows []int32) []int32 {
	for _, row := range rows {
		ranks = append(ranks, r.rank(times[row]))
	}
	return ranks
}

func (r *ranker) rank(t int64) int32 {
	steps := r.steps
	if len(steps) == 0 || t <= steps[0] {
		return 0
	} else if t > steps[len(steps)-1] {
		return int32(len(steps))
	}
	bucket := uint64(t-steps[0]) >> r.shift
	from, to := r.starts[bucket], r.starts[bucket+1]
	if to-from > 1 {
		within, _ := slices.BinarySearch(steps[from:to], t)
		return from + int32(within)
	}
	// If the bucket is empty, this is a step of a later one.
	if steps[from] < t {
		from++
	}
	return from
}
