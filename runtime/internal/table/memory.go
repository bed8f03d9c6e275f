package table

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// version is one version of a key.
type version struct {
	time int64
	// row has the version's values. It is negative for a delete: key.Miss, or a hidden row.
	row int32
	// sequence is how many versions the memory had been given before this one.
	sequence int32
}

func compareVersions(a, b version) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.sequence, b.sequence))
}

// noVersion is what a key has before its first version.
var noVersion = version{time: ticks.Beginning, row: key.Miss}

// hide turns a row into the negative number of a delete that keeps its values, as a change log may bring them back, and
// the other way round. It leaves key.Miss as it is.
func hide(row int32) int32 { return -2 - row }

// stored returns the row that has a version's values, hidden or not, or key.Miss.
func (v version) stored() int32 { return max(v.row, hide(v.row)) }

// isTooLate returns 1 if the version holds only after a time, or came after a snapshot, and otherwise 0.
func (v *version) isTooLate(t int64, visible int32) int {
	return int(value.IntFromBool(v.time > t) | value.IntFromBool(v.sequence >= visible))
}

// memory is the versions of a table that are not spilled. They arrived after all that are.
type memory struct {
	// columns is the generated struct that joins gather from. It may have rows that no version has.
	columns column.Set
	vectors []column.Vector
	packer  Packer
	// rows counts the rows of the columns, and size their bytes.
	rows, size int

	// keys gives each key a code. It is nil in a table that was read whole, where the code is the key's first row.
	keys *intern.Strings
	// spans has, by code, where a key's list of versions is. A list is in the order of time, and then of sequence. A
	// version that was replaced stays in it, as an earlier snapshot may need it.
	spans    []span
	versions []version
	// heads has, by code, a copy of the last two versions of the key's list, which answer nearly every row of a stream
	// with one cache miss. It is nil in a table that was read whole, whose rows may ask for any time.
	heads []head
	// strays has, by code, the versions that came far out of order and are not yet in their list. None is a key's
	// newest.
	strays map[int32][]version

	// puts is the next sequence number, and count how many versions have not been replaced.
	puts  int32
	count int
}

// span is a key's part of the versions, of which the first length are in use.
type span struct {
	start        int
	length, room int32
}

// head is a key's newest version and the one before it. Where the key has none, it has one that no snapshot sees.
type head [2]version

var (
	unseen    = version{sequence: math.MaxInt32}
	emptyHead = head{unseen, unseen}
)

func headOf(list []version) head {
	switch len(list) {
	case 0:
		return emptyHead
	case 1:
		return head{list[0], unseen}
	}
	return head{list[len(list)-1], list[len(list)-2]}
}

func (t *Table) newMemory(keys *intern.Strings) *memory {
	columns := t.definition.NewSet()
	m := &memory{columns: columns, vectors: columns.Vectors(), keys: keys}
	if t.storage.PackerOf != nil {
		m.packer = t.storage.PackerOf(columns)
	}
	return m
}

func (m *memory) bytes() int {
	// The versions count twice, as they lie in one array that is copied when it grows.
	const bytesOfKey, bytesOfVersion = 144, 2 * 16
	return m.size + len(m.keys.Values.Data) + bytesOfKey*len(m.spans) + bytesOfVersion*len(m.versions)
}

// grew notes rows that were appended to the vectors, and returns the first.
func (m *memory) grew(rows int) (first int32) {
	for _, v := range m.vectors {
		m.size += v.Size(m.rows, m.rows+rows)
	}
	m.rows += rows
	return int32(m.rows - rows)
}

// coverKeys gives each new key an empty list.
func (m *memory) coverKeys() {
	for len(m.spans) < m.keys.Values.Len() {
		m.spans = append(m.spans, span{})
		m.heads = append(m.heads, emptyHead)
	}
}

// tailsOf replaces tails with where in versions the newest of each of some keys is. A negative code gives any place.
func (m *memory) tailsOf(tails, codes []int32) []int32 {
	tails = column.Resize(tails, len(codes))
	ahead := machine.AheadIn(m.spans, codes)
	for n, code := range codes {
		ahead.Of(n)
		if code >= 0 {
			tails[n] = int32(m.spans[code].start) + m.spans[code].length - 1
		}
	}
	return tails
}

// list returns a key's versions, without its strays.
func (m *memory) list(code int32) []version {
	s := m.spans[code]
	return m.versions[s.start : s.start+int(s.length)]
}

// lengthen adds places to the end of a key's list, and returns the list. A list that has no room moves.
func (m *memory) lengthen(code int32, more int) []version {
	s := &m.spans[code]
	if needed := int(s.length) + more; needed > int(s.room) {
		start := len(m.versions)
		room := max(needed, 2*int(s.room))
		m.versions = slices.Grow(m.versions, room)[:start+room]
		copy(m.versions[start:], m.list(code))
		s.start, s.room = start, int32(room)
	}
	s.length += int32(more)
	return m.list(code)
}

// after returns the position of the first version past a time. That is mostly near the end, so it looks back in
// doubling steps.
func after(versions []version, t int64) int {
	from, to := len(versions), len(versions)
	for step := 1; from > 0 && versions[from-1].time > t; step *= 2 {
		from, to = max(from-step, 0), from-1
	}
	if from == to {
		return from
	}
	return from + sort.Search(to-from, func(i int) bool { return versions[from+i].time > t })
}

func (m *memory) put(code int32, v version) {
	v.sequence = m.puts
	m.puts++
	m.count++

	const mostMoved = 64
	list := m.list(code)
	at := after(list, v.time)
	if moved := len(list) - at; moved > mostMoved || moved > 0 && m.strays[code] != nil {
		if m.strays == nil {
			m.strays = map[int32][]version{}
		}
		m.strays[code] = append(m.strays[code], v)
		return
	}
	if at > 0 && list[at-1].time == v.time {
		m.count--
	}
	list = m.lengthen(code, 1)
	if at+1 < len(list) {
		copy(list[at+1:], list[at:])
	}
	list[at] = v
	m.noteHead(code, list)
}

func (m *memory) noteHead(code int32, list []version) {
	if m.heads != nil {
		m.heads[code] = headOf(list)
	}
}

// merged returns all of a key's versions, after moving its strays to its list.
func (m *memory) merged(code int32) []version {
	strays := m.strays[code]
	if strays == nil {
		return m.list(code)
	}
	delete(m.strays, code)
	slices.SortFunc(strays, compareVersions)
	list := m.lengthen(code, len(strays))
	end := len(list) - len(strays)
	for i, v := range slices.Backward(strays) {
		at := after(list[:end], v.time)
		if at > 0 && list[at-1].time == v.time || i > 0 && strays[i-1].time == v.time {
			m.count--
		}
		copy(list[at+i+1:], list[at:end])
		list[at+i] = v
		end = at
	}
	m.noteHead(code, list)
	return list
}

func (m *memory) mergeStrays() {
	for code := range m.strays {
		m.merged(code)
	}
}

// isReplaced reports whether the next version of a list has the same time.
func isReplaced(list []version, at int) bool {
	return at+1 < len(list) && list[at+1].time == list[at].time
}
