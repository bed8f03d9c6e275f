// Package grouped feeds a format's writer. It gathers rows into groups in the
// order of the stream, encodes the groups side by side, and writes them in order.
package grouped

import (
	"sort"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// Writer is not safe for concurrent use.
type Writer struct {
	format            format.Writer
	maxRows, maxBytes int

	group       []*flow.Rows
	rows, bytes int
	lastBytes   int // of the group's last piece

	queue  chan chan encoded
	failed chan struct{}
	done   chan struct{}
	err    error // set before failed is closed
}

type encoded struct {
	write func() error
	err   error
}

// smallPiece is the size under which pieces are merged. Each holds buffers
// that may be far larger than its rows, and becomes a page of its own.
const smallPiece = 256 << 10

// New starts a writer. It must be ended with Finish or Abandon.
func New(to format.Writer, options flow.Options) *Writer {
	w := &Writer{format: to, failed: make(chan struct{}), done: make(chan struct{})}
	w.maxRows, w.maxBytes = to.Limits()
	// One group more than the queue holds is being written.
	w.queue = make(chan chan encoded, max(min(options.Threads-1, options.Memory/4/w.maxBytes), 1))
	go w.writeInOrder()
	return w
}

func (w *Writer) writeInOrder() {
	defer close(w.done)
	for result := range w.queue {
		group := <-result
		if w.err != nil {
			continue
		}
		if group.err == nil {
			group.err = group.write()
		}
		if group.err != nil {
			w.err = group.err
			close(w.failed)
		}
	}
}

// Append takes rows, and releases them when they are written.
func (w *Writer) Append(rows *flow.Rows) error {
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
		if !last || w.rows == w.maxRows {
			err = w.flush()
		}
		if err != nil || adopted {
			return err
		}
	}
	rows.Release()
	return nil
}

// fit returns how far the rows after from fit in the group, and their size. An empty group takes any one row.
func (w *Writer) fit(rows *flow.Rows, from int) (to, size int) {
	to = from + min(rows.Len-from, w.maxRows-w.rows)
	if size = rows.Size(from, to); w.bytes+size <= w.maxBytes {
		return to, size
	}
	n := sort.Search(to-from, func(n int) bool { return w.bytes+rows.Size(from, from+n+1) > w.maxBytes })
	if w.rows == 0 {
		n = max(n, 1)
	}
	return from + n, rows.Size(from, from+n)
}

func (w *Writer) copy(rows *flow.Rows, from, to, size int) {
	if len(w.group) == 0 || w.lastBytes >= smallPiece {
		w.group, w.lastBytes = append(w.group, rows.New()), 0
	}
	w.group[len(w.group)-1].AppendRange(rows, from, to)
	w.lastBytes += size
}

func (w *Writer) flush() error {
	group, result := w.group, make(chan encoded, 1)
	w.group, w.rows, w.bytes = nil, 0, 0
	select {
	case w.queue <- result:
	case <-w.failed:
		return w.err
	}
	go func() {
		write, err := w.format.Encode(group)
		for _, rows := range group {
			rows.Release()
		}
		result <- encoded{write, err}
	}()
	return nil
}

// Finish writes what is left and ends the file. It returns the format's warning, if any.
func (w *Writer) Finish() (warning string, err error) {
	if w.rows > 0 {
		_ = w.flush() // its error is w.err
	}
	if w.Abandon(); w.err != nil {
		return "", w.err
	}
	return w.format.Close()
}

// Abandon waits for the groups under way, and drops the rest. It may follow Finish.
func (w *Writer) Abandon() {
	select {
	case <-w.done:
	default:
		close(w.queue)
		<-w.done
	}
}
