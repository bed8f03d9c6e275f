package temporal

import (
	"context"
	"encoding/binary"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/state"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A waiting row's entry has the key rowsPrefix, time, arrival. Its value is its place, its columns, and any text that
// it was read from.
const rowsPrefix = 0xFF

// spilledRows is what the queue knows of its rows in Pebble.
type spilledRows struct {
	// least is at most their least time, and from the least that has not been let out. Entries before that are removed
	// in bulk.
	least, from int64
	count, dead int64
}

func rowKey(dst []byte, t int64) []byte { return key.AppendInt(append(dst, rowsPrefix), t) }

func timeAt(k []byte) int64 { return int64(binary.BigEndian.Uint64(k) ^ 1<<63) }

// chunkEntries yields the entry of each row of a chunk.
func (q *queue) chunkEntries(c *chunk, yield state.EntryFunc) error {
	packer := q.stream.packerOf(c.rows.Set)
	var k, v []byte
	for _, row := range c.left {
		k = key.AppendInt(rowKey(k[:0], c.times[row]), c.arrival(row))
		at, source := c.origin(row)
		v = packer.Pack(appendPlace(v[:0], at), int(row))
		v = append(v, source...)
		if err := yield(k, v); err != nil {
			return err
		}
	}
	return nil
}

func appendPlace(dst []byte, at flow.Place) []byte {
	dst = binary.AppendUvarint(dst, uint64(at.Position))
	dst = binary.AppendUvarint(dst, uint64(len(at.Prefix)))
	return append(dst, at.Prefix...)
}

// cutPlace returns the place that a value starts with, which shares its memory, and the rest.
func cutPlace(v []byte) (flow.Place, []byte) {
	position, n := binary.Uvarint(v)
	length, m := binary.Uvarint(v[n:])
	return flow.Place{Prefix: value.View(v[n+m:][:length]), Position: int64(position)}, v[n+m+int(length):]
}

// entries yields the entry of every row that waits.
func (q *queue) entries(yield state.EntryFunc) (err error) {
	if q.spilled.count > 0 {
		err = q.spill.Scan(rowKey(nil, q.spilled.from), nil, yield)
	}
	for i := 0; i < len(q.chunks) && err == nil; i++ {
		err = q.chunkEntries(q.chunks[i], yield)
	}
	if err != nil {
		return err
	}
	return q.shelvedEntries(yield)
}

func (q *queue) putSpilled(k, v []byte) error {
	q.spilled.least = min(q.spilled.least, timeAt(k[1:]))
	q.spilled.count++
	return q.spill.Put(k, v)
}

func (q *queue) spillAll() error {
	for _, c := range q.chunks {
		if err := q.chunkEntries(c, q.putSpilled); err != nil {
			return err
		}
		q.drop(c)
	}
	q.chunks = nil
	return q.spill.Flush()
}

func (q *queue) startSorting(steps []int64) {
	if q.sorter == nil {
		q.sorter = sorter.New(q.options, q.shelf.folder)
	}
	q.ranker.reset(steps)
}

// sortSpilled gives the sorter the spilled rows up to a watermark, and reads no further. It reports whether there were
// any.
func (q *queue) sortSpilled(watermark int64, steps []int64) (found bool, err error) {
	if q.spilled.count == 0 || q.spilled.least > watermark {
		return false, nil
	}
	q.startSorting(steps)
	const pieceRows, pieceBytes = 4096, 256 << 10
	rows, bytes := q.pool.Get(), 0
	// With a bound Pebble opens none of the files that hold only later rows.
	var past []byte
	q.spilled.least = ticks.End
	if watermark < ticks.End {
		q.spilled.least, past = watermark+1, rowKey(nil, watermark+1)
	}
	err = q.spill.Scan(rowKey(nil, q.spilled.from), past, func(k, v []byte) error {
		q.appendEntry(rows, q.ranker.rank(timeAt(k[1:])), k, v)
		q.rows--
		q.spilled.count--
		q.spilled.dead++
		found = true
		bytes += len(v)
		if rows.Len < pieceRows && bytes < pieceBytes {
			return nil
		}
		full := rows
		rows, bytes = q.pool.Get(), 0
		return q.sorter.Add(full)
	})
	if err == nil {
		err = q.sorter.Add(rows)
	}
	if err != nil || watermark == ticks.End {
		return found, err
	}
	const mostDead = 1 << 16
	q.spilled.from = watermark + 1
	if q.spilled.dead < mostDead {
		return found, nil
	}
	q.spilled.dead = 0
	return found, q.spill.RemoveRange([]byte{rowsPrefix}, rowKey(nil, q.spilled.from))
}

// sortPortion gives the sorter rows that are in memory.
func (q *queue) sortPortion(p portion) error {
	rows := q.pool.Get()
	for i, vector := range rows.Vectors {
		vector.Gather(p.rows.Vectors[i], p.due)
	}
	for _, row := range p.due {
		at, source := p.origin(row)
		k := appendOrder(rows.Keys.Data, q.ranker.rank(p.times[row]), p.arrival(row), p.times[row])
		rows.Keys.Extend(append(appendPlace(k, at), source...))
	}
	rows.Len = len(p.due)
	return q.sorter.Add(rows)
}

// releaseSorted adds the rows that are due in memory and on the shelf to those in the sorter, and releases them all.
func (q *queue) releaseSorted(
	ctx context.Context, watermark int64, portions []portion, due []*shelved, to *output,
) error {
	for _, p := range portions {
		if err := q.sortPortion(p); err != nil {
			return err
		}
	}
	for _, from := range due {
		if err := q.passShelved(from, watermark, q.sortPortion); err != nil {
			return err
		}
	}
	pieces := sortedPieces{to: to}
	if err := q.sorter.Drain(ctx, pieces.add); err != nil {
		q.closeSorter() // so that the sorter's goroutine is done with the output
		return err
	}
	return pieces.flush()
}

// An entry's key has the arrival at arrivalAt. In the sorter a row's key is its step and its arrival, which decide the
// order, and then the time that it was queued under, its place and its text.
const arrivalAt, arrivalBytes, stepBytes, timeBytes = 9, 8, 4, 8

func appendOrder(dst []byte, step int32, arrival, t int64) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(step))
	return key.AppendInt(key.AppendInt(dst, arrival), t)
}

// appendEntry appends a waiting row for the sorter.
func (q *queue) appendEntry(rows *flow.Rows, step int32, k, v []byte) {
	at, packed := cutPlace(v)
	source := q.stream.packerOf(rows.Set).Unpack(packed)
	order := appendOrder(rows.Keys.Data, step, timeAt(k[arrivalAt:]), timeAt(k[1:]))
	rows.Keys.Extend(append(appendPlace(order, at), source...))
	rows.Len++
}

// sortedArrival returns the arrival of a waiting row that comes from a sorter.
func sortedArrival(sorted *flow.Rows, row int32) int64 {
	return timeAt(value.Raw(sorted.Keys.At(int(row)))[stepBytes:])
}

// sortedTime returns the time that such a row was queued under.
func sortedTime(sorted *flow.Rows, row int32) int64 {
	return timeAt(value.Raw(sorted.Keys.At(int(row)))[stepBytes+arrivalBytes:])
}

// sortedOrigin returns the place and the text of such a row.
func sortedOrigin(sorted *flow.Rows, row int32) (flow.Place, string) {
	at, source := cutPlace(value.Raw(sorted.Keys.At(int(row)))[stepBytes+arrivalBytes+timeBytes:])
	return at, value.View(source)
}
