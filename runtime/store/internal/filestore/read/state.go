package read

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// mark is a file as it was when it was read, and how far that got.
type mark struct {
	// A file is known by either path, so that it stays known when the pattern is spelled another way, or the folders
	// move together.
	Path     name   `json:"path"`
	Absolute name   `json:"absolute"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified_ns"`
	Digest   string `json:"xxh3,omitempty"`
	// Committed is set for a file that a dataset's record names.
	Committed bool `json:"committed,omitempty"`
	// Patches counts the changes that were pending for it.
	Patches int `json:"patches,omitempty"`
	// Next is the position of the first row that is not consumed.
	Next int64 `json:"next,omitempty"`
	// Identity is empty unless it is a file of this machine that is followed. It is its disk.Identity.
	Identity string `json:"identity,omitempty"`
	// Growth is nil unless the file is read on when it grows. It is replaced, and never changed.
	Growth *growth `json:"growth,omitempty"`
}

// name is a path. It is stored with Go's escapes, as JSON would lose the bytes that are not UTF-8.
type name string

func (n name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (n *name) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = name(plain)
	return err
}

// mostDigested is the size up to which a file may be touched or copied without counting as changed. A larger one is not
// read twice for that.
const mostDigested = 256 << 20

func (m *mark) lost() error {
	return fmt.Errorf("%s was read in part, and is no longer among the files; put it back", m.Path)
}

// countLike makes Next, which may be a plain line, comparable with a position of the file's format.
func (m *mark) countLike(position int64) {
	if m.Next > 0 && flow.IsInLine(position) {
		m.Next = flow.InLine(flow.LineOf(m.Next))
	}
}

// isUnended reports whether the file has a last line that is still to be read. The mark may be nil.
func (m *mark) isUnended() bool { return m != nil && m.Growth != nil && m.Growth.Unended }

// check returns an error if the file has changed, other than by growing where it may.
func (m *mark) check(e entry) (hasGrown bool, err error) {
	if e.Changes() != m.Patches {
		return false, fmt.Errorf("%s has changed since its rows were read, by an update or a delete; "+
			"start again with a new checkpoint and output", e.Path)
	}
	if e.Metadata != nil { // whose files never change
		return false, nil
	}
	info, err := e.Stat()
	switch {
	case err != nil || m.isOf(info):
		return false, disk.UnlessMissing(err)
	case info.Size() == m.Size && m.Digest != "" && !m.isUnended():
		return false, m.checkContent(e, info)
	case m.Growth != nil:
		return true, nil // begin checks that it starts as it did
	}
	return false, changed(e.Path)
}

// checkContent accepts a file that was only touched or copied.
func (m *mark) checkContent(e entry, info fs.FileInfo) error {
	file, err := e.Open()
	if err != nil {
		return err
	}
	sum, err := digest(io.NewSectionReader(file, 0, m.Size))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if sum != m.Digest {
		return changed(e.Path)
	}
	m.Modified = info.ModTime().UnixNano()
	return nil
}

func (m *mark) isOf(info fs.FileInfo) bool {
	return info.Size() == m.Size && info.ModTime().UnixNano() == m.Modified
}

func changed(path string) error {
	return fmt.Errorf("%s has changed since its rows were read; put it back as it was, or move it away, "+
		"and give new rows a new file, which is renamed into place once it is whole", path)
}

func digest(content io.Reader) (string, error) {
	sum := xxh3.New()
	_, err := io.Copy(sum, content)
	return fmt.Sprintf("%016x", sum.Sum64()), err
}
