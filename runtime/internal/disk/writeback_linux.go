package disk

import (
	"cmp"
	"errors"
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

const sentAtOnce = 16 << 20

type descriptor interface {
	io.Writer
	Fd() uintptr
}

type writingBack struct {
	file          descriptor
	sent, written int64
}

func (w *writingBack) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.wrote(n)
	return n, err
}

// Splice implements Splicer. The kernel copies the bytes once, or lets the two files share them.
func (w *writingBack) Splice(file io.ReaderAt, from, length int64) (can bool, err error) {
	source, isFile := file.(descriptor)
	for isFile && length > 0 {
		n, err := unix.CopyFileRange(int(source.Fd()), &from, int(w.file.Fd()), nil, int(min(length, sentAtOnce)), 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 && !can {
			return false, nil // the files are on two file systems, for example
		}
		if n <= 0 {
			return true, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		can, length = true, length-int64(n)
		w.wrote(n)
	}
	return can, nil
}

func (w *writingBack) wrote(n int) {
	w.written += int64(n)
	if w.written-w.sent >= sentAtOnce {
		// It does not wait, and so leaves any error for Sync to report.
		_ = unix.SyncFileRange(int(w.file.Fd()), w.sent, w.written-w.sent, unix.SYNC_FILE_RANGE_WRITE)
		w.sent = w.written
	}
}
