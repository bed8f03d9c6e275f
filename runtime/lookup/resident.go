package lookup

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// resident is a copy in memory of a store that is Whole. It is made once the lookups have cost about as much as it
// will, so a job that asks for few keys never pays for it, and one that asks for many pays at most twice.
//
// The copy changes no result. If it cannot be made, because memory has no room or a row cannot be read, the lookups go
// on, and meet that row only if they ask for it.
type resident struct {
	// whole is asked of the store only after fewKeys, as that may read a part of each of its files. It may return nil.
	whole func() *Whole
	pool  *memory.Pool
	asked atomic.Int64

	once sync.Once
	// rows is nil until once has run, and if that failed.
	rows  *rowset
	index key.Index
	// wordBytes is the length of every key if they are indexed as words, or else 0.
	wordBytes int
}

// A lookup costs about as much as copying rowsPerKey rows. Fewer than fewKeys take too little time to matter.
const rowsPerKey, fewKeys = 16, 50_000

func newResident(store Store, pool *memory.Pool) *resident {
	caps := store.LookupCaps()
	if caps.Whole == nil {
		return nil
	}
	return &resident{whole: sync.OnceValue(caps.Whole), pool: pool}
}

// isReady counts some more keys, and reports whether the copy can answer for them. It may be nil.
func (r *resident) isReady(ctx context.Context, t *remoteTable, keys int) bool {
	if r == nil {
		return false
	}
	asked := r.asked.Add(int64(keys))
	if asked < fewKeys {
		return false
	}
	whole := r.whole()
	if whole == nil || asked < int64(whole.Rows/rowsPerKey) {
		return false
	}
	r.once.Do(func() { r.load(ctx, t, whole) })
	return r.rows != nil
}

func (r *resident) load(ctx context.Context, t *remoteTable, whole *Whole) {
	rows := &rowset{columns: t.newSet(), room: r.pool.NewTableReservation()}
	rows.vectors = rows.columns.Vectors()
	// The size that the store gives only spares a vain attempt. The rows are measured as they come.
	if !rows.room.TryResize(whole.Bytes) {
		return
	}
	l := &residentLoad{table: t, room: rows.room}
	parts := make([]residentPart, len(whole.Parts))
	machine.InStretches(len(parts), 1, func(n, _ int) { parts[n].read(ctx, l, whole.Parts[n]) })
	in := &intake{rows: rows, parts: make([][]column.Vector, len(rows.vectors))}
	var keys []*column.Bytes
	for _, part := range parts {
		for _, piece := range part.pieces {
			in.addParts(piece.columns.Vectors(), piece.keys.Len())
			keys = append(keys, &piece.keys)
		}
	}
	if l.hasFailed.Load() || rows.length == 0 || rows.length >= mostRows {
		rows.close()
		return
	}
	in.finish(true)
	r.buildIndex(keys, rows.length)
	column.Interleave(rows.vectors, 0)
	r.rows = rows
}

func (r *resident) buildIndex(pieces []*column.Bytes, rows int) {
	for _, piece := range pieces {
		for row := range piece.Len() {
			if length := len(piece.At(row)); r.wordBytes == 0 {
				r.wordBytes = length
			} else if length != r.wordBytes {
				r.wordBytes = math.MaxInt
			}
		}
	}
	if r.wordBytes > 8 {
		r.wordBytes = 0
	}
	keys := new(key.Batch)
	keys.Grow(rows)
	for _, piece := range pieces {
		for row := range piece.Len() {
			r.addKey(keys, value.Raw(piece.At(row)))
		}
	}
	r.index.Build(keys, nil)
}

// addKey makes a word of a key if all are short, so that ids which lie close together are ranked.
func (r *resident) addKey(to *key.Batch, k []byte) {
	switch {
	case r.wordBytes == 0:
		to.End(append(to.Begin(), k...))
	case len(k) != r.wordBytes:
		to.Skip()
	case len(k) == 8:
		to.Word(binary.BigEndian.Uint64(k))
	default:
		to.Word(leadOf(k) >> (64 - 8*len(k)))
	}
}

// close may be called on nil.
func (r *resident) close() {
	if r != nil {
		r.rows.close()
	}
}

// residentLoad is what the parts of one load share.
type residentLoad struct {
	table     *remoteTable
	room      *memory.Reservation
	bytes     atomic.Int64
	hasFailed atomic.Bool
}

type residentPart struct{ pieces []*residentPiece }

type residentPiece struct {
	columns column.Set
	keys    column.Bytes
}

var errNoCopy = errors.New("the table cannot be copied to memory")

func (p *residentPart) read(ctx context.Context, l *residentLoad, part Part) {
	const pieceRows, pieceBytes = 1 << 14, 4 << 20
	filling := &residentPiece{columns: l.table.newSet()}
	vectors := filling.columns.Vectors()
	err := part(ctx, func(k []byte) (_ []column.Vector, err error) {
		if rows := filling.keys.Len(); rows == pieceRows || rows%64 == 1 && bytesOf(vectors, rows) > pieceBytes {
			err = p.add(ctx, l, filling)
		}
		filling.keys.Append(value.View(k))
		return vectors, err
	})
	if err != nil || p.add(ctx, l, filling) != nil {
		l.hasFailed.Store(true)
	}
}

// add copies the rows of a piece that pass the table's where, and empties it.
func (p *residentPart) add(ctx context.Context, l *residentLoad, from *residentPiece) error {
	b := &flow.Batch{Columns: append(from.columns.Vectors(), &from.keys)}
	defer column.ResetAll(b.Columns)
	b.Number(from.keys.Len())
	if where := l.table.where; where != nil {
		b.Origin.Text = func(int64, int) string { return "" }
		b.Keep(where(from.columns, b, nil))
	}
	bytes := l.bytes.Add(int64(bytesOf(b.Columns, b.Len)))
	if len(b.Tally.Rejects) > 0 || l.hasFailed.Load() || ctx.Err() != nil || !l.room.TryResize(int(bytes)) {
		return errNoCopy
	}
	piece := &residentPiece{columns: l.table.newSet()}
	column.AppendRanges(append(piece.columns.Vectors(), &piece.keys), b.Columns, 0, b.Len)
	p.pieces = append(p.pieces, piece)
	return nil
}

// findResident is find in the table's copy. Each batch counts as a request, though nothing is sent.
func (f *remoteFinder) findResident(b *flow.Batch, keys *key.Batch, found *candidates) column.Set {
	found.answers, found.groups, found.parked = keys.Keyed(found.answers), nil, nil
	f.wanted = f.wanted[:0]
	for row, answer := range found.answers {
		if answer == 0 && b.Failed(row) {
			found.answers[row] = key.Miss
		} else if answer == 0 {
			f.wanted = append(f.wanted, int32(row))
		}
	}
	column.ResetAll(f.params.Vectors())
	f.fill(f.wanted)
	r, appendKey := f.resident, f.resident.whole().AppendKey
	f.stored.Reset()
	for n := range f.wanted {
		f.key = appendKey(f.params, f.key[:0], n)
		r.addKey(&f.stored, f.key)
	}
	f.firsts = r.index.Find(&f.stored, f.firsts)
	var hits int64
	for n, row := range f.wanted {
		found.answers[row] = f.firsts[n]
		hits += int64(1 + f.firsts[n]>>31)
	}
	found.counts.Requests++
	found.counts.KeysSent += int64(len(f.wanted))
	found.counts.RowsFetched += hits
	return r.rows.columns
}
