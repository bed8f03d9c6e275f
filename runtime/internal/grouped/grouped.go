// Package grouped gathers rows into groups in the order of the stream, encodes the groups side by side, and writes them
// in order.
package grouped

import (
	"sort"

	"math"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
)

// Gatherer is not safe for concurrent use. Several may share a queue.
type Gatherer struct {
	MaxRows, MaxBytes int
	Queue             *inorder.Queue
	// Encode must not keep group.
	Encode func(group []*flow.Rows) (write func() error, err error)

	group       []*flow.Rows
	rows, bytes int
	lastBytes   int // of the group's last piece
	passing     passing
}

// smallPiece is the size under which pieces are merged. Each holds buffers
// that may be far larger than its rows, and becomes a page of its own.
const smallPiece = 256 << 10

// Share returns the size of the groups of an output that wants this size. Each output holds some groups at once, so
// the groups of many outputs are smaller.
func Share(options flow.Options, maxBytes int) int { return options.Share(maxBytes, 12) }

// NewQueue returns a queue for groups of up to this size. It reserves room for one group that is being gathered, and
// for as many tasks as the pool allows, each of which has a group and its encoding.
func NewQueue(options flow.Options, maxBytes int) *inorder.Queue {
	// With a single thread a second task still overlaps encoding with waiting for the store.
	mostTasks := max(options.Threads, 2)
	reservation, groups := options.Memory.Reserve(maxBytes, 3, 1+2*mostTasks)
	return inorder.New((groups-1)/2, reservation)
}

// isGroupAlready reports whether a piece is so near the limit that it is not worth cutting. That holds only where
// memory alone limits a group.
func (w *Gatherer) isGroupAlready(rows *flow.Rows) bool {
	size := rows.Size(0, rows.Len)
	return w.MaxRows == math.MaxInt && size > w.MaxBytes/2 && size <= 2*w.MaxBytes
}

// Append takes rows, and releases them when they are written.
func (w *Gatherer) Append(rows *flow.Rows) error {
	if rows.Verbatim != w.passing.of {
		if err := w.giveUpPassing(); err != nil {
			return err
		}
		w.passing = passing{of: rows.Verbatim}
	}
	if rows.Verbatim != nil {
		return w.appendVerbatim(rows)
	}
	return w.appendValues(rows)
}

func (w *Gatherer) appendValues(rows *flow.Rows) error {
	if w.isGroupAlready(rows) {
		if err := w.endGroup(); err != nil {
			return err
		}
		w.group = []*flow.Rows{rows}
		return w.endGroup()
	}
	for from := 0; from < rows.Len; {
		to, size := w.fit(rows, from)
		last, adopted := to == rows.Len, to-from == rows.Len && size >= smallPiece
		if adopted {
			w.group, w.lastBytes = append(w.group, rows), size
		} else if to > from {
			w.copy(rows, from, to, size)
		}
		w.rows, w.bytes, from = w.rows+to-from, w.bytes+size, to
		var err error
		if !last || w.rows == w.MaxRows {
			err = w.endGroup()
		}
		if err != nil || adopted {
			return err
		}
	}
	rows.Release()
	return nil
}

// fit returns how far the rows after from fit in the group, and their size. An empty group takes any one row.
func (w *Gatherer) fit(rows *flow.Rows, from int) (to, size int) {
	to = from + min(rows.Len-from, w.MaxRows-w.rows)
	size = rows.Size(from, to)
	if w.bytes+size <= w.MaxBytes {
		return to, size
	}
	n := sort.Search(to-from, func(n int) bool { return w.bytes+rows.Size(from, from+n+1) > w.MaxBytes })
	if w.rows == 0 {
		n = max(n, 1)
	}
	return from + n, rows.Size(from, from+n)
}

func (w *Gatherer) copy(rows *flow.Rows, from, to, size int) {
	if len(w.group) == 0 || w.lastBytes >= smallPiece {
		w.group, w.lastBytes = append(w.group, rows.New()), 0
	}
	w.group[len(w.group)-1].AppendRange(rows, from, to)
	w.lastBytes += size
}

// Flush ends the group, if it has rows.
func (w *Gatherer) Flush() error {
	if err := w.giveUpPassing(); err != nil {
		return err
	}
	return w.endGroup()
}

func (w *Gatherer) endGroup() error {
	group, encode := w.group, w.Encode
	w.group, w.rows, w.bytes = nil, 0, 0
	if group == nil {
		return nil
	}
	return w.Queue.Go(func() (func() error, error) {
		write, err := encode(group)
		for _, rows := range group {
			rows.Release()
		}
		return write, err
	})
}
