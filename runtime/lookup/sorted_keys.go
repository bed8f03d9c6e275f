package lookup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// sortedKeys is the keys of some rows, with eight bytes of each at hand: the bytes after the prefix that all
// share, which for IPv4 is long.
type sortedKeys struct {
	keys   *key.Batch
	rows   []int32
	shared []byte
	leads  []uint64
	// directory is nil unless the leads are many, and all in order. It has the first position of each bucket of leads.
	directory []int32
	shift     int
}

func sharedStart(keys *key.Batch, rows []int32) (shared []byte) {
	for i, row := range rows {
		if i == 0 {
			shared = keys.Bytes(int(row))
		}
		for !bytes.HasPrefix(keys.Bytes(int(row)), shared) {
			shared = shared[:len(shared)-1]
		}
	}
	return shared
}

func leadOf(k []byte) uint64 {
	if cap(k) >= 8 { // This is quicker than a copy.
		return binary.BigEndian.Uint64(k[:8]) &^ (math.MaxUint64 >> (8 * uint(len(k))))
	}
	var lead [8]byte
	copy(lead[:], k)
	return binary.BigEndian.Uint64(lead[:])
}

// sortRuns sorts each run of rows, given by its end, in place.
func sortRuns(keys *key.Batch, rows, ends []int32, in, scratch *arena.Arena) sortedKeys {
	leads, shared := arena.Make[uint64](scratch, keys.Len()), sharedStart(keys, rows)
	for _, row := range rows {
		leads[row] = leadOf(keys.Bytes(int(row))[len(shared):])
	}
	var start int32
	for _, end := range ends {
		slices.SortFunc(rows[start:end], func(a, b int32) int {
			if leads[a] != leads[b] {
				return cmp.Compare(leads[a], leads[b])
			}
			return cmp.Or(bytes.Compare(keys.Bytes(int(a)), keys.Bytes(int(b))), cmp.Compare(a, b))
		})
		start = end
	}
	s := sortedKeys{keys: keys, rows: rows, shared: shared, leads: arena.Make[uint64](in, len(rows))}
	for i, row := range rows {
		s.leads[i] = leads[row]
	}
	return s
}

func (s *sortedKeys) at(position int) []byte { return s.keys.Bytes(int(s.rows[position])) }

func (s *sortedKeys) same(a, b int) bool {
	return s.leads[a] == s.leads[b] && bytes.Equal(s.at(a), s.at(b))
}

// after returns the first position from from up to to whose key is above k, or to. No key is above one that failed.
func (s *sortedKeys) after(from, to int, k []byte) int {
	if len(k) == 0 {
		return to
	}
	rest, sharesStart := bytes.CutPrefix(k, s.shared)
	if !sharesStart && bytes.Compare(k, s.shared) < 0 {
		return from
	} else if !sharesStart {
		return to
	}
	lead := leadOf(rest)
	return from + sort.Search(to-from, func(i int) bool {
		if s.leads[from+i] != lead {
			return s.leads[from+i] > lead
		}
		return bytes.Compare(s.at(from+i), k) > 0
	})
}

// addDirectory cuts the range of the leads into about as many buckets as there are leads, so that a search starts
// close to its end.
func (s *sortedKeys) addDirectory(in *arena.Arena) {
	const fewLeads = 256
	if len(s.leads) < fewLeads || !slices.IsSorted(s.leads) {
		return
	}
	least, width := s.leads[0], s.leads[len(s.leads)-1]-s.leads[0]
	s.shift = max(bits.Len64(width)-bits.Len(uint(len(s.leads))), 0)
	s.directory = arena.Make[int32](in, int(width>>s.shift)+2)
	for _, lead := range s.leads {
		s.directory[(lead-least)>>s.shift+1]++
	}
	for bucket := 1; bucket < len(s.directory); bucket++ {
		s.directory[bucket] += s.directory[bucket-1]
	}
}

// leadIn returns the lead of a key. It reports false if the key lacks the start that the others share, or has failed.
func (s *sortedKeys) leadIn(k []byte) (lead uint64, isAlike bool) {
	if len(k) == 0 || len(k) < len(s.shared) || string(k[:len(s.shared)]) != string(s.shared) {
		return 0, false
	}
	return leadOf(k[len(s.shared):]), true
}

// probe is a search for the first position whose lead is above one. That is among the count+1 from from on.
type probe struct {
	lead        uint64
	from, count int32
}

// narrow keeps a probe to the bucket of its lead.
func (s *sortedKeys) narrow(p *probe) {
	bucket := min((max(p.lead, s.leads[0])-s.leads[0])>>s.shift, uint64(len(s.directory)-2))
	end := p.from + p.count
	from := min(max(s.directory[bucket], p.from), end)
	p.from, p.count = from, min(max(s.directory[bucket+1], from), end)-from
}

// searchAll leaves each probe's result in its from. The probes take each step together and without a branch, so their
// cache misses overlap. open is room for as many numbers.
func (s *sortedKeys) searchAll(probes []probe, open []int32) {
	count := 0
	for i := range probes {
		if s.directory != nil {
			s.narrow(&probes[i])
		}
		open[count] = int32(i)
		count += int(uint32(-probes[i].count) >> 31)
	}
	for count > 0 {
		open, count = open[:count], 0
		for _, i := range open {
			p := &probes[i]
			half := p.count >> 1
			_, isAbove := bits.Sub64(p.lead, s.leads[p.from+half], 0)
			passed := int32(isAbove - 1)
			p.from += (half + 1) & passed
			p.count = half + (p.count&1-1)&passed
			open[count] = i
			count += int(uint32(-p.count) >> 31)
		}
	}
}
