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
	// The range of the values is cut into buckets, each 1<<shift wide. starts has the first value of each, and then the
	// number of values.
	starts []int32
	shift  int
}

func (s *steps) reset() { s.values = s.values[:0] }

// add takes more values, which are in ascending order.
func (s *steps) add(more []int64) {
	old := s.values
	merged := slices.Grow(s.spare[:0], len(old)+len(more))
	for len(old) > 0 && len(more) > 0 {
		if old[0] <= more[0] {
			merged, old = append(merged, old[0]), old[1:]
		} else {
			merged, more = append(merged, more[0]), more[1:]
		}
	}
	merged = append(append(merged, old...), more...)
	s.values, s.spare = merged, s.values
}

// between keeps the steps that are past one watermark and before another, and readies rank.
func (s *steps) between(from, to int64) {
	end, _ := slices.BinarySearch(s.values, to)
	start, _ := slices.BinarySearch(s.values[:end], from+1)
	s.values = s.values[:copy(s.values, s.values[start:end])]
	if len(s.values) == 0 {
		return
	}
	first := s.values[0]
	width := uint64(s.values[len(s.values)-1] - first)
	s.shift = max(bits.Len64(width)-bits.Len(uint(len(s.values)))-1, 0)
	s.starts = column.Resize(s.starts, int(width>>s.shift)+2)
	clear(s.starts)
	for _, value := range s.values {
		s.starts[uint64(value-first)>>s.shift+1]++
	}
	for bucket := 1; bucket < len(s.starts); bucket++ {
		s.starts[bucket] += s.starts[bucket-1]
	}
}

// rank returns how many steps come before a time.
func (s *steps) rank(t int64) int32 {
	if len(s.values) == 0 || t <= s.values[0] {
		return 0
	} else if t > s.values[len(s.values)-1] {
		return int32(len(s.values))
	}
	bucket := uint64(t-s.values[0]) >> s.shift
	from, to := s.starts[bucket], s.starts[bucket+1]
	if to-from > 1 {
		within, _ := slices.BinarySearch(s.values[from:to], t)
		return from + int32(within)
	}
	// If the bucket is empty, this is a value of a later one.
	if s.values[from] < t {
		from++
	}
	return from
}
