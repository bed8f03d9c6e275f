package disk

import (
	"io"

	"golang.org/x/sys/unix"
)

// WritingBack returns a writer that sends what it writes to a file on its way to the disk, which keeps the file's Sync
// short.
func WritingBack(to io.Writer) io.Writer {
	if file, isFile := to.(descriptor); isFile {
		return &writingBack{file: file}
	}
	return to
}

type descriptor interface {
	io.Writer
	Fd() uintptr
}

type writingBack struct {
	file          descriptor
	sent, written int64
}

func (w *writingBack) Write(p []byte) (int, error) {
	const sentAtOnce = 16 << 20
	n, err := w.file.Write(p)
	w.written += int64(n)
	if w.written-w.sent >= sentAtOnce {
		// It does not wait, and so leaves any error for Sync to report.
		_ = unix.SyncFileRange(int(w.file.Fd()), w.sent, w.written-w.sent, unix.SYNC_FILE_RANGE_WRITE)
		w.sent = w.written
	}
	return n, err
}
