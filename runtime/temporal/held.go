package temporal

import (
	"cmp"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// version is one of a key. Its row is negative for a delete.
type version struct {
	time int64
	row  int32
}

// hide turns a row into the negative one of a delete that keeps its values, as a change log may bring them back, and
// the other way round. It leaves key.Miss as it is.
func hide(row int32) int32 { return -2 - row }

// stored returns the row that has a version's values, or key.Miss.
func (v version) stored() int32 { return max(v.row, hide(v.row)) }

// span is a version, which holds from one time until another, and the next, if nextUntil is later still. The zero span
// holds at no time.
type span struct {
	from, until, nextUntil int64
	row, nextRow           int32
}

// spanAt returns that of one of a key's versions. A key with one at ticks.End has none, as a span takes that time for
// no version.
func spanAt(versions []version, at int) span {
	if versions[len(versions)-1].time == ticks.End {
		return span{}
	}
	s := span{from: versions[at].time, until: ticks.End, nextUntil: ticks.End, row: versions[at].row}
	if at+1 < len(versions) {
		s.until, s.nextRow = versions[at+1].time, versions[at+1].row
	}
	if at+2 < len(versions) {
		s.nextUntil = versions[at+2].time
	}
	return s
}

// admit keeps the span true as a version is put.
func (s *span) admit(v version) {
	switch {
	case v.time <= s.from || v.time == ticks.End:
		*s = span{}
	case v.time < s.until:
		s.until, s.nextUntil, s.nextRow = v.time, s.until, v.row
	case v.time == s.until:
		s.nextRow = v.row
	default:
		s.nextUntil = min(s.nextUntil, v.time)
	}
}

// held is the versions of a table that are in memory. They arrived after all that are spilled.
type held struct {
	// vectors are those of the generated struct that joins gather from. They also hold rows that no version has, until
	// they are compacted.
	vectors []column.Vector
	rows    int
	keys    intern.Strings
	// versions has those of each key, in the order of time.
	versions [][]version
	// strays has, by key, those that came far out of order. They are merged in when the key is next read.
	strays map[int32][]version
	// recent has the version that each key was last asked for, which is nearly always the next answer too.
	recent []span
	count  int
	// size is that of the vectors, and fetched how much of it was read back from the spill.
	size, fetched int
	codes         []int32
}

func (h *held) bytes() int {
	const bytesOfKey, bytesOfVersion = 144, 24
	return h.size + len(h.keys.Values.Data) + bytesOfKey*len(h.versions) + bytesOfVersion*h.count
}

// grew notes rows that were appended to the vectors, and returns the first.
func (h *held) grew(rows int) (first int32) {
	for _, v := range h.vectors {
		h.size += v.Size(h.rows, h.rows+rows)
	}
	h.rows += rows
	return int32(h.rows - rows)
}

// after returns the position of the first version past a time. That is mostly near the end, so it looks back in
// doubling steps.
func after(versions []version, t int64) int {
	from, to := len(versions), len(versions)
	for step := 1; from > 0 && versions[from-1].time > t; step *= 2 {
		from, to = max(from-step, 0), from-1
	}
	return from + sort.Search(to-from, func(i int) bool { return versions[from+i].time > t })
}

// put replaces any version of the same key and time.
func (h *held) put(k string, v version) {
	code := h.keys.Add(k)
	h.coverKeys()
	h.putAt(int(code), v)
}

// putAll is put for many, whose cache misses then overlap.
func (h *held) putAll(keys *column.Bytes, versions []version) {
	h.codes = column.Resize(h.codes, len(versions))
	h.keys.CodeAll(h.codes, keys, nil, 0)
	h.coverKeys()
	recent, lists := machine.AheadIn(h.recent, h.codes), machine.AheadIn(h.versions, h.codes)
	for n, code := range h.codes {
		recent.Of(n)
		lists.Of(n)
		h.putAt(int(code), versions[n])
	}
}

// coverKeys makes room for the versions of new keys.
func (h *held) coverKeys() {
	for len(h.versions) < h.keys.Values.Len() {
		h.versions, h.recent = append(h.versions, nil), append(h.recent, span{})
	}
}

func (h *held) putAt(code int, v version) {
	recent := &h.recent[code]
	isNewest := recent.nextUntil == ticks.End && v.time > recent.from &&
		(recent.until == ticks.End || v.time > recent.until) && len(h.strays) == 0
	recent.admit(v)
	if isNewest { // which spares a cache miss
		h.versions[code], h.count = append(h.versions[code], v), h.count+1
		return
	}
	const mostMoved = 64
	versions := h.versions[code]
	if at := after(versions, v.time); len(versions)-at > mostMoved || h.strays[int32(code)] != nil {
		if h.strays == nil {
			h.strays = map[int32][]version{}
		}
		h.strays[int32(code)], h.count = append(h.strays[int32(code)], v), h.count+1
	} else if at > 0 && versions[at-1].time == v.time {
		versions[at-1] = v
	} else {
		h.versions[code], h.count = slices.Insert(versions, at, v), h.count+1
	}
}

// of returns the versions of a key.
func (h *held) of(code int32) []version {
	if len(h.strays) == 0 || h.strays[code] == nil {
		return h.versions[code]
	}
	earlier, strays := h.versions[code], h.strays[code]
	slices.SortStableFunc(strays, func(a, b version) int { return cmp.Compare(a.time, b.time) })
	merged := make([]version, 0, len(earlier)+len(strays))
	for _, v := range strays {
		at := after(earlier, v.time)
		merged, earlier = append(merged, earlier[:at]...), earlier[at:]
		if len(merged) > 0 && merged[len(merged)-1].time == v.time {
			merged, h.count = merged[:len(merged)-1], h.count-1
		}
		merged = append(merged, v)
	}
	h.versions[code] = append(merged, earlier...)
	delete(h.strays, code)
	return h.versions[code]
}

// find returns the version at a time of the key that has a code, which may be negative.
func (h *held) find(code int32, t int64) (v version, found bool) {
	if code < 0 {
		return v, false
	}
	recent := &h.recent[code]
	if t >= recent.until && t < recent.nextUntil {
		recent.from, recent.until, recent.row = recent.until, recent.nextUntil, recent.nextRow
	}
	if t >= recent.from && t < recent.until {
		return version{recent.from, recent.row}, true
	}
	versions := h.of(code)
	at := after(versions, t)
	if at == 0 {
		return v, false
	}
	*recent = spanAt(versions, at-1)
	return versions[at-1], true
}

// compact keeps, of each key's versions up to a time, only the newest.
func (h *held) compact(t int64) {
	var live []int32
	count := 0
	for code := range h.versions {
		versions := h.of(int32(code))
		versions = slices.Delete(versions, 0, max(after(versions, t)-1, 0))
		if cap(versions) > 4*len(versions)+8 {
			versions = slices.Clone(versions)
		}
		for i, v := range versions {
			if v.stored() >= 0 {
				versions[i].row, live = int32(len(live)), append(live, v.stored())
				if v.row < 0 {
					versions[i].row = hide(versions[i].row)
				}
			}
		}
		h.versions[code], count, h.recent[code] = versions, count+len(versions), (span{})
		if len(versions) > 0 {
			h.recent[code] = spanAt(versions, 0) // while they are in the cache
		}
	}
	h.count = count
	h.keepRows(live)
}

func (h *held) keepRows(rows []int32) {
	for _, v := range h.vectors {
		kept := v.New()
		kept.Gather(v, rows)
		v.Swap(kept)
	}
	h.rows, h.size, h.fetched = 0, 0, 0
	h.grew(len(rows))
}

func (h *held) clear() {
	h.keys, h.versions, h.strays, h.recent, h.count = intern.Strings{}, nil, nil, nil, 0
	h.keepRows(nil)
}
