package temporal

import (
	"context"
	"encoding/binary"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A waiting row's entry has the key rowsPrefix, time, arrival. Its value is its place, and then its columns.
const rowsPrefix = 0xFF

// spilledRows is what the queue knows of its rows in Pebble.
type spilledRows struct {
	// least is at most their least time, and from the least that has not been let out. Entries before that are removed in bulk.
	least, from int64
	count, dead int64
}

func rowKey(dst []byte, t int64) []byte { return key.AppendInt(append(dst, rowsPrefix), t) }

func timeAt(k []byte) int64 { return int64(binary.BigEndian.Uint64(k) ^ 1<<63) }

// entries yields those of a chunk.
func (c *chunk) entries(yield entryFunc) error {
	var k, v []byte
	for _, row := range c.left {
		k = key.AppendInt(rowKey(k[:0], c.times[row]), c.arrival(row))
		v = append(binary.AppendUvarint(binary.AppendUvarint(v[:0], uint64(c.rows.Positions[row])), uint64(len(c.prefix))), c.prefix...)
		v = c.rows.Set.(packer).Pack(v, int(row))
		if err := yield(k, v); err != nil {
			return err
		}
	}
	return nil
}

// cutPlace returns the place that a value starts with, which shares its memory, and the rest.
func cutPlace(v []byte) (flow.Place, []byte) {
	position, n := binary.Uvarint(v)
	length, m := binary.Uvarint(v[n:])
	return flow.Place{Prefix: value.View(v[n+m:][:length]), Position: int64(position)}, v[n+m+int(length):]
}

// entries yields those of every row that waits.
func (q *queue) entries(yield entryFunc) (err error) {
	if q.spilled.count > 0 {
		err = q.spill.scan(rowKey(nil, q.spilled.from), nil, yield)
	}
	for i := 0; i < len(q.chunks) && err == nil; i++ {
		err = q.chunks[i].entries(yield)
	}
	return err
}

func (q *queue) putSpilled(k, v []byte) error {
	q.spilled.least, q.spilled.count = min(q.spilled.least, timeAt(k[1:])), q.spilled.count+1
	return q.spill.put(k, v)
}

func (q *queue) spillAll() error {
	for _, c := range q.chunks {
		if err := c.entries(q.putSpilled); err != nil {
			return err
		}
		q.drop(c)
	}
	q.chunks = nil
	return q.spill.flush()
}

// releaseSpilled reads the entries up to a watermark and no further, and sorts them back into the order of their arrival.
func (q *queue) releaseSpilled(ctx context.Context, watermark int64, to *output) error {
	if q.spilled.count == 0 || q.spilled.least > watermark {
		return nil
	}
	if q.sorter == nil {
		options := q.options
		options.Memory /= 2 // the output's buffers are full meanwhile
		q.sorter = sorter.New(options, q.spill.folder)
	}
	const pieceRows, pieceBytes = 4096, 256 << 10
	rows, bytes := q.pool.Get(), 0
	// With a bound Pebble opens none of the files that hold only later rows.
	var past []byte
	if q.spilled.least = ticks.End; watermark < ticks.End {
		q.spilled.least, past = watermark+1, rowKey(nil, watermark+1)
	}
	err := q.spill.scan(rowKey(nil, q.spilled.from), past, func(k, v []byte) error {
		appendEntry(rows, k, v)
		q.rows, q.spilled.count, q.spilled.dead = q.rows-1, q.spilled.count-1, q.spilled.dead+1
		if bytes += len(v); rows.Len < pieceRows && bytes < pieceBytes {
			return nil
		}
		full := rows
		rows, bytes = q.pool.Get(), 0
		return q.sorter.Add(full)
	})
	if err == nil {
		err = q.sorter.Add(rows)
	}
	if err == nil {
		err = q.sorter.Drain(ctx, func(sorted *flow.Rows) error { return emitSorted(sorted, to) })
	}
	if err != nil || watermark == ticks.End {
		return err
	}
	const mostDead = 1 << 16
	if q.spilled.from = watermark + 1; q.spilled.dead < mostDead {
		return nil
	}
	q.spilled.dead = 0
	return q.spill.removeRange([]byte{rowsPrefix}, rowKey(nil, q.spilled.from))
}

const arrivalAt, arrivalBytes = 9, 8

// appendEntry appends a waiting row for the sorter. In its key the place rides behind the arrival, which alone decides the order.
func appendEntry(rows *flow.Rows, k, v []byte) {
	_, packed := cutPlace(v)
	rows.Set.(packer).Unpack(packed)
	rows.Keys.Extend(append(append(rows.Keys.Data, k[arrivalAt:]...), v[:len(v)-len(packed)]...))
	rows.Len++
}

func emitSorted(sorted *flow.Rows, to *output) (err error) {
	defer sorted.Release()
	var last flow.Place
	locate := func(row int32) flow.Place {
		at, _ := cutPlace(value.Raw(sorted.Keys.At(int(row)))[arrivalBytes:])
		if last.Position = at.Position; at.Prefix != last.Prefix {
			last.Prefix = strings.Clone(at.Prefix)
		}
		return last
	}
	some := make([]int32, 0, min(sorted.Len, to.batch.MaxRows))
	for row := 0; row < sorted.Len && err == nil; row++ {
		if some = append(some, int32(row)); len(some) == cap(some) || row == sorted.Len-1 {
			err, some = to.add(sorted.Vectors, some, locate), some[:0]
		}
	}
	return err
}
