package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// mark is a file as it was when it was read, and how far that got.
type mark struct {
	// A file is known by either path, so that it stays known when the pattern is spelled another way, or the folders move together.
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

// mostDigested is the size up to which a file may be touched or copied without counting as changed. A larger one is not read twice for that.
const mostDigested = 256 << 20

// ledger knows which files have been read.
type ledger struct {
	checkpoint *checkpoint.Checkpoint // nil if there is none
	// These belong to whoever calls Next. known is by both paths, and has nil for a file that was ruled out.
	known   map[string]*mark
	resumed *mark

	mutex    sync.Mutex
	token    token
	finished []mark // since the last save
}

type token struct {
	// Done has a mark for each file that is finished.
	Done    checkpoint.Journal `json:"done"`
	Current *mark              `json:"current,omitempty"`
}

func newLedger() *ledger { return &ledger{known: map[string]*mark{}} }

func (l *ledger) restore(from *checkpoint.Checkpoint, prefix string, saved []byte) error {
	l.checkpoint, l.token.Done.Name = from, prefix+".files"
	if saved != nil {
		if err := json.Unmarshal(saved, &l.token); err != nil {
			return err
		}
	}
	if l.resumed = l.token.Current; l.resumed != nil {
		l.know(l.resumed)
	}
	return from.Replay(l.token.Done, func(journal *io.SectionReader) error {
		for decoder := json.NewDecoder(journal); decoder.More(); {
			m := new(mark)
			if err := decoder.Decode(m); err != nil {
				return err
			}
			l.know(m)
		}
		return nil
	})
}

func (l *ledger) know(m *mark) {
	for _, path := range []string{string(m.Path), string(m.Absolute), absolute(string(m.Path))} {
		l.known[path] = m
	}
}

func (l *ledger) find(path string) (m *mark, found bool) {
	if m, found = l.known[disk.Clean(path)]; !found && len(l.known) > 0 {
		m, found = l.known[absolute(path)]
	}
	return m, found
}

func absolute(path string) string {
	if folder, err := filepath.EvalSymlinks(disk.Dir(path)); err == nil {
		path = disk.Join(folder, filepath.Base(path))
	}
	whole, _ := disk.Abs(path) // without a working directory, nothing could have been opened
	return whole
}

// unread returns the entries that are not finished, starting with the one that was begun. One that has changed is an error.
func (l *ledger) unread(entries []entry) (left []entry, err error) {
	listed := map[*mark]bool{}
	for _, e := range entries {
		m, isKnown := l.find(e.path)
		switch listed[m] = true; {
		case !isKnown:
			left = append(left, e)
		case m == nil:
		case m == l.resumed:
			left, err = slices.Insert(left, 0, e), m.check(e)
		default:
			err = m.check(e)
		}
		if err != nil {
			return nil, err
		}
	}
	if l.resumed != nil && !listed[l.resumed] {
		return nil, l.resumed.lost()
	}
	for _, m := range l.known {
		if m != nil && m.Committed && !listed[m] {
			return nil, fmt.Errorf("%s was read, and its dataset has since been rewritten, or this is another, so its rows could come a second time; start again with a new checkpoint and output", m.Path)
		}
	}
	return left, nil
}

func (m *mark) lost() error {
	return fmt.Errorf("%s was read in part, and is no longer among the files; put it back", m.Path)
}

// check returns an error if the file has changed.
func (m *mark) check(e entry) error {
	if e.changes() != m.Patches {
		return fmt.Errorf("%s has changed since its rows were read, by an update or a delete; start again with a new checkpoint and output", e.path)
	}
	if e.numbered != nil { // whose files never change
		return nil
	}
	info, err := e.on.Stat(cmp.Or(e.at, e.path))
	if err != nil || m.isOf(info) {
		return disk.UnlessMissing(err)
	}
	if info.Size() == m.Size && m.Digest != "" {
		file, err := e.open()
		if err != nil {
			return err
		}
		sum, err := digest(file, m.Size)
		if err = errors.Join(err, file.Close()); err != nil || sum == m.Digest {
			m.Modified = info.ModTime().UnixNano()
			return err
		}
	}
	return changed(e.path)
}

func (m *mark) isOf(info fs.FileInfo) bool {
	return info.Size() == m.Size && info.ModTime().UnixNano() == m.Modified
}

func changed(path string) error {
	return fmt.Errorf("%s has changed since its rows were read; put it back as it was, or move it away, and give new rows a new file, which is renamed into place once it is whole", path)
}

func digest(file io.ReaderAt, size int64) (string, error) {
	sum := xxh3.New()
	_, err := io.Copy(sum, io.NewSectionReader(file, 0, size))
	return fmt.Sprintf("%016x", sum.Sum64()), err
}

// pass notes a file that this run need not read. It is not saved, as another run may have another where.
func (l *ledger) pass(e entry) { l.known[disk.Clean(e.path)] = nil }

// begin returns the mark of a file that is about to be read.
func (l *ledger) begin(o *object, listed entry) (_ mark, err error) {
	m := l.resumed
	if l.resumed = nil; m != nil {
		if opened, _ := l.find(o.name); opened != m {
			return mark{}, m.lost()
		}
		return *m, nil
	} else if o.info == nil {
		return mark{}, nil
	}
	m = &mark{Path: name(disk.Clean(o.name)), Absolute: name(absolute(o.name)), Size: o.size, Modified: o.info.ModTime().UnixNano()}
	m.Committed, m.Patches = listed.recorded > 0, listed.changes()
	if l.know(m); l.checkpoint != nil && m.Size <= mostDigested && !disk.IsRemote(listed.on) {
		m.Digest, err = digest(o.file, m.Size)
	}
	return *m, err
}

// checkUnchanged refuses a file that was written to while it was read, as its last row may have been cut.
func (l *ledger) checkUnchanged(o *object) error {
	if o.info == nil || o.file == os.Stdin {
		return nil
	}
	if now, err := o.file.Stat(); err != nil || now.Size() >= o.size && (l.checkpoint == nil || now.Size() == o.size) {
		return err
	}
	return fmt.Errorf("%s changed while it was read; write a file under another name, and rename it once it is whole", o.name)
}

func (l *ledger) advance(m mark, position int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	m.Next = max(m.Next, position)
	l.token.Current = &m
}

func (l *ledger) finish(m mark) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.token.Current, m.Next = nil, 0; l.checkpoint != nil {
		l.finished = append(l.finished, m)
	}
}

func (l *ledger) save() (_ token, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.finished != nil {
		err = l.checkpoint.Append(&l.token.Done, func(journal io.Writer) (err error) {
			for i := 0; i < len(l.finished) && err == nil; i++ {
				err = json.NewEncoder(journal).Encode(l.finished[i])
			}
			return err
		})
	}
	l.finished = nil
	return l.token, err
}
