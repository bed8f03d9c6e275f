package lines

import (
	"io"
	"runtime"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// ahead reads the next few windows of a file side by side, and counts their lines. Those two are nearly all the work of
// cutting a file, which one goroutine does, so on many cores they would hold every worker back.
type ahead struct {
	object format.Object
	file   *io.SectionReader
	// offset is where the next window to start on begins. pending has those that were started, in order.
	offset  int64
	pending []chan window
	// partial is the window that Read has begun on, if any.
	partial window
}

// window is up to BlockSize bytes of a file. Its buffer has room before them for the end of the window before.
type window struct {
	buffer *[]byte
	data   []byte
	// lineFeeds is negative if the window has a carriage return.
	lineFeeds int64
	err       error
}

const (
	headroom = 16 << 10
	// A file under leastAhead is done before it would gain.
	leastAhead  = 8 * BlockSize
	mostWindows = 8
)

// newAhead returns nil unless an object is a large plain file on this machine. It has been read up to an offset.
func newAhead(object format.Object, offset int64) *ahead {
	file := object.Local()
	if file == nil || file.Size() < leastAhead {
		return nil
	}
	return &ahead{object: object, file: file, offset: offset}
}

// next returns the next window. At the file's end its error is io.EOF.
func (a *ahead) next() window {
	for len(a.pending) < min(runtime.GOMAXPROCS(0), mostWindows) && a.offset < a.file.Size() {
		done, offset := make(chan window, 1), a.offset
		go func() { done <- a.read(offset) }()
		a.pending, a.offset = append(a.pending, done), offset+BlockSize
	}
	if len(a.pending) == 0 {
		return window{err: io.EOF}
	}
	a.object.Advance(BlockSize / float64(max(a.file.Size()-a.offset+int64(len(a.pending))*BlockSize, BlockSize)))
	done := a.pending[0]
	a.pending = a.pending[1:]
	return <-done
}

func (a *ahead) read(offset int64) window {
	w := window{buffer: buffers.Get(), lineFeeds: -1}
	*w.buffer = column.Resize(*w.buffer, headroom+int(min(BlockSize, a.file.Size()-offset)))
	w.data = (*w.buffer)[headroom:]
	n, err := a.file.ReadAt(w.data, offset)
	if n < len(w.data) {
		w.err = err
	}
	if w.err == io.EOF { // The file has shrunk since it was opened.
		w.err = io.ErrUnexpectedEOF
	}
	if text := value.View(w.data); !strings.Contains(text, "\r") {
		w.lineFeeds = int64(strings.Count(text, "\n"))
	}
	return w
}

// Read implements io.Reader, for a record that is longer than a window.
func (a *ahead) Read(p []byte) (int, error) {
	if len(a.partial.data) == 0 && a.partial.err == nil {
		a.partial = a.next()
	}
	if a.partial.err != nil {
		return 0, a.partial.err
	}
	n := copy(p, a.partial.data)
	a.partial.data = a.partial.data[n:]
	if len(a.partial.data) == 0 {
		buffers.Put(a.partial.buffer)
	}
	return n, nil
}

// take returns the next window with carry before it, and without a copy of the window. It reports false if the caller
// must Read instead. a may be nil.
func (a *ahead) take(carry []byte) (w window, isTaken bool) {
	if a == nil || len(carry) > headroom || len(a.partial.data) > 0 || a.partial.err != nil {
		return w, false
	}
	w = a.next()
	if w.err != nil {
		a.partial = w
		return w, false
	}
	w.data = (*w.buffer)[headroom-len(carry):]
	copy(w.data, carry)
	if text := value.View(carry); w.lineFeeds >= 0 && !strings.Contains(text, "\r") {
		w.lineFeeds += int64(strings.Count(text, "\n"))
	} else {
		w.lineFeeds = -1
	}
	return w, true
}
