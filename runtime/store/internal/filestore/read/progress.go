package read

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// ledger knows which files have been read.
type ledger struct {
	checkpoint *checkpoint.Checkpoint // nil if there is none
	// These belong to whoever calls Next. known is by both paths, and has nil for a file that was ruled out.
	known   map[string]*mark
	resumed *mark
	// awaitsLineBreaks is set if a file's last line is left unread until it has a line break.
	awaitsLineBreaks bool
	// folders has the absolute path, without links, of each that has been met since the last listing.
	folders   map[string]string
	rotations rotations

	mutex    sync.Mutex
	token    token
	finished []mark // since the last save
	// growing has the place among those of each file that may come again.
	growing map[name]int
}

type token struct {
	// Done has a mark for each file that is finished.
	Done    checkpoint.Journal `json:"done"`
	Current *mark              `json:"current,omitempty"`
}

func newLedger(awaitsLineBreaks bool) *ledger {
	return &ledger{
		known:            map[string]*mark{},
		awaitsLineBreaks: awaitsLineBreaks,
		folders:          map[string]string{},
		rotations:        newRotations(),
		growing:          map[name]int{},
	}
}

func (l *ledger) restore(from *checkpoint.Checkpoint, prefix string, saved []byte) error {
	l.checkpoint, l.token.Done.Name = from, prefix+".files"
	if saved != nil {
		if err := json.Unmarshal(saved, &l.token); err != nil {
			return err
		}
	}
	err := from.Replay(l.token.Done, func(journal *io.SectionReader) error {
		for decoder := json.NewDecoder(journal); decoder.More(); {
			m := new(mark)
			if err := decoder.Decode(m); err != nil {
				return err
			}
			l.know(m)
		}
		return nil
	})
	// It comes last, as the journal may have the same file as it was before it grew.
	if current := l.token.Current; current != nil {
		l.resumed = new(*current)
		l.know(l.resumed)
	}
	return err
}

func (l *ledger) know(m *mark) {
	l.rotations.forget(l.known[string(m.Path)])
	l.rotations.watch(m)
	for _, path := range []string{string(m.Path), string(m.Absolute), l.absolute(string(m.Path))} {
		l.known[path] = m
	}
}

func (l *ledger) find(path string) (m *mark, found bool) {
	if m, found = l.known[disk.Clean(path)]; !found && len(l.known) > 0 {
		m, found = l.known[l.absolute(path)]
	}
	return m, found
}

func (l *ledger) absolute(path string) string {
	folder := disk.Dir(path)
	whole, isKnown := l.folders[folder]
	if !isKnown {
		plain, err := filepath.EvalSymlinks(folder)
		if err != nil {
			plain = folder
		}
		whole, _ = disk.Abs(plain) // without a working directory, nothing could have been opened
		l.folders[folder] = whole
	}
	return disk.Join(whole, filepath.Base(path))
}

// unread returns the entries that have rows to read, starting with the one that was begun. One that has changed is an
// error.
func (l *ledger) unread(entries []entry) (left []entry, err error) {
	clear(l.folders)
	listed, inPlace := map[*mark]bool{}, map[*mark]bool{}
	for _, e := range entries {
		m, isKnown := l.find(e.Path)
		listed[m] = true
		if inPlace[m], err = l.rotations.checkListed(e.Path, m); err != nil {
			return nil, err
		}
		if !isKnown {
			left = append(left, e)
		}
		if m == nil {
			continue
		}
		hasGrown, err := m.check(e)
		switch {
		case err != nil:
			return nil, err
		case m == l.resumed:
			left = slices.Insert(left, 0, e)
		case hasGrown || m.isUnended() && !l.awaitsLineBreaks:
			left = append(left, e)
		}
	}
	if err := l.rotations.checkLeft(inPlace); err != nil {
		return nil, err
	}
	if l.resumed != nil && !listed[l.resumed] {
		return nil, l.resumed.lost()
	}
	for _, m := range l.known {
		if m.isUnended() && !listed[m] {
			return nil, m.lostLine()
		}
		if m != nil && m.Committed && !listed[m] {
			return nil, fmt.Errorf("%s was read, and its dataset has since been rewritten, or this is another, "+
				"so its rows could come a second time; start again with a new checkpoint and output", m.Path)
		}
	}
	return left, nil
}

// pass notes a file that this run need not read. It is not saved, as another run may have another where.
func (l *ledger) pass(e entry) { l.known[disk.Clean(e.Path)] = nil }

// begin returns the mark of a file that is about to be read, and gives one that may grow its tail.
func (l *ledger) begin(o *Object, listed entry) (_ mark, err error) {
	m, _ := l.find(o.name)
	if l.resumed != nil && m != l.resumed {
		return mark{}, l.resumed.lost()
	}
	l.resumed = nil
	if o.info == nil {
		return mark{}, nil
	}
	identity := ""
	if listed.isWatched {
		identity = disk.IdentityOf(o.file)
	}
	if err := l.rotations.checkOpened(o, identity, m); err != nil {
		return mark{}, err
	}
	if m == nil {
		m = &mark{
			Path: name(disk.Clean(o.name)), Absolute: name(l.absolute(o.name)), Committed: listed.IsCommitted(),
			Patches: listed.Changes(),
		}
		l.know(m)
		if l.checkpoint != nil && o.size <= mostDigested && !disk.IsRemote(listed.FS) {
			m.Digest, err = digest(io.NewSectionReader(o.file, 0, o.size))
		}
	} else if m.Size != o.size || m.isUnended() {
		m.Digest = ""
	}
	l.rotations.forget(m)
	m.Identity = identity
	l.rotations.watch(m)
	m.Size, m.Modified = o.size, o.info.ModTime().UnixNano()
	if err != nil || !listed.isGrowing {
		return *m, err
	}
	var g growth
	if m.Growth != nil {
		// It may have been replaced since it was listed.
		if err := m.Growth.checkStart(o.file, o.name); err != nil {
			return mark{}, err
		}
		g = growth{Line: m.Growth.Line, Offset: m.Growth.Offset, InArray: m.Growth.InArray}
	}
	o.tail = &format.Tail{Line: g.Line, Offset: g.Offset, InArray: g.InArray, Waits: l.awaitsLineBreaks}
	err = g.fix(o.file, o.size)
	m.Growth, m.Next = &g, max(m.Next, g.Line)
	return *m, err
}

// end returns the mark of a file whose last split has been cut.
func (l *ledger) end(o *Object) (_ mark, err error) {
	m, _ := l.find(o.name)
	if m == nil {
		return mark{}, nil
	}
	m.Next = 0
	if o.tail != nil {
		m.Growth, err = after(o)
	}
	return *m, err
}

// checkUnchanged refuses a file that was written to while it was read, as its last row may have been cut.
func (l *ledger) checkUnchanged(o *Object) error {
	if o.info == nil || o.file == os.Stdin {
		return nil
	}
	if now, err := o.file.Stat(); err != nil || now.Size() == o.size ||
		now.Size() > o.size && (o.tail != nil || l.checkpoint == nil) {
		return err
	}
	return fmt.Errorf("%s changed while it was read; write a file under another name, and rename it once it is whole",
		o.name)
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
	l.token.Current = nil
	if l.checkpoint == nil {
		return
	}
	// Of a file that keeps growing, a commit needs only the last mark.
	if at, isThere := l.growing[m.Path]; isThere {
		l.finished[at] = m
		return
	}
	if m.Growth != nil {
		l.growing[m.Path] = len(l.finished)
	}
	l.finished = append(l.finished, m)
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
	clear(l.growing)
	return l.token, err
}
