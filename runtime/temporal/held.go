package temporal

import (
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
)

// version is one of a key. Its row is negative for a delete.
type version struct {
	time int64
	row  int32
}

// held is the versions of a table that are in memory. They arrived after all that are spilled.
type held struct {
	// vectors are those of the generated struct that joins gather from. They also hold rows that no version has, until they are compacted.
	vectors []column.Vector
	rows    int
	keys    intern.Strings
	// versions has those of each key, in the order of time.
	versions [][]version
	count    int
	size     int // of vectors
}

func (h *held) bytes() int {
	const bytesOfKey, bytesOfVersion = 64, 24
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

// after returns the position of the first version past a time.
func after(versions []version, t int64) int {
	if n := len(versions); n == 0 || versions[n-1].time <= t {
		return n
	}
	return sort.Search(len(versions), func(i int) bool { return versions[i].time > t })
}

// put replaces any version of the same key and time.
func (h *held) put(k string, v version) {
	code := int(h.keys.Add(k))
	if code == len(h.versions) {
		h.versions = append(h.versions, nil)
	}
	versions := h.versions[code]
	if at := after(versions, v.time); at > 0 && versions[at-1].time == v.time {
		versions[at-1] = v
	} else {
		h.versions[code], h.count = slices.Insert(versions, at, v), h.count+1
	}
}

func (h *held) find(k string, t int64) (v version, found bool) {
	if code := h.keys.Find(k); code >= 0 {
		if at := after(h.versions[code], t); at > 0 {
			return h.versions[code][at-1], true
		}
	}
	return v, false
}

// compact keeps, of each key's versions up to a time, only the newest.
func (h *held) compact(t int64) {
	var live []int32
	h.count = 0
	for code, versions := range h.versions {
		versions = slices.Delete(versions, 0, max(after(versions, t)-1, 0))
		if cap(versions) > 4*len(versions)+8 {
			versions = slices.Clone(versions)
		}
		for i, v := range versions {
			if v.row >= 0 {
				versions[i].row, live = int32(len(live)), append(live, v.row)
			}
		}
		h.versions[code], h.count = versions, h.count+len(versions)
	}
	h.keepRows(live)
}

func (h *held) keepRows(rows []int32) {
	for _, v := range h.vectors {
		kept := v.New()
		kept.Gather(v, rows)
		v.Swap(kept)
	}
	h.rows, h.size = 0, 0
	h.grew(len(rows))
}

func (h *held) clear() {
	h.keys, h.versions, h.count = intern.Strings{}, nil, 0
	h.keepRows(nil)
}
