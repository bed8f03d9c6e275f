package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"io/fs"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// looseHome stages in a folder of its own. It serves one file, which is replaced by a rename, and the dry run of
// anything.
type looseHome struct {
	source *source
	on     disk.FS
	folder string
	lock   io.Closer
	file   *committedFile
}

func openLoose(s *source, isDry bool) (_ home, err error) {
	h := &looseHome{source: s, on: disk.Local}
	if isDry {
		h.folder, err = os.MkdirTemp(disk.TempFolder(), "lookupgen-dry-run-")
		return h, err
	}
	h.on, h.file = s.on, &committedFile{entry: entry{on: s.on, path: s.path(), at: s.path()}}
	if !s.isHere() { // where the rename itself refuses a file that has changed
		h.folder = disk.Join(disk.Dir(s.path()), fmt.Sprintf(".%.100s.%s", path.Base(s.path()), rand.Text()))
		return h, nil
	}
	if h.file.entry.at, err = filepath.EvalSymlinks(s.path()); err != nil {
		return nil, err
	}
	// The lock's file stays, as one that is removed could be held twice.
	hidden := disk.Join(disk.Dir(h.file.entry.at), fmt.Sprintf(".%.100s", filepath.Base(h.file.entry.at)))
	if h.lock, err = disk.Local.TryLock(hidden + ".lock"); errors.Is(err, disk.ErrLocked) {
		return nil, errors.New("another job is updating it")
	} else if err != nil {
		return nil, err
	}
	h.folder = hidden + ".update"
	if err = disk.RemoveFolder(disk.Local, h.folder); err == nil {
		err = disk.Private(disk.Local).MkdirAll(h.folder)
	}
	if err != nil {
		return nil, errors.Join(err, h.lock.Close())
	}
	return h, nil
}

func (*looseHome) epoch() uint64 { return 0 }

func (*looseHome) newName(folder string) string { return path.Join(folder, "new.parquet") }

func (h *looseHome) list() (files []*committedFile, err error) {
	if h.file != nil {
		h.file.Seen, err = h.on.Stat(h.file.entry.at)
		h.file.entry.seen = h.file.Seen
		return []*committedFile{h.file}, err
	}
	entries, err := h.source.list()
	for _, e := range entries {
		files = append(files, &committedFile{entry: e})
	}
	return files, err
}

func (h *looseHome) stage(d *draft, of *member) error {
	creator, err := disk.Replacing(h.on, of.like.entry.at)
	if err != nil {
		return err
	}
	d.on, d.at = h.on, disk.Join(h.folder, rand.Text())
	d.file, err = disk.Create(creator, d.at)
	return err
}

func (h *looseHome) prepare(members []*member, _ *update.Work) error {
	if h.file == nil || members[0].written == nil {
		return nil
	}
	access, err := disk.ReadAccess(h.on, h.file.entry.at)
	if err != nil {
		return err
	}
	return syncDraft(members[0].written, access)
}

func (h *looseHome) commit(_ uint64, members []*member) error {
	if members[0].written == nil {
		return nil
	}
	err := checkUnchanged(h.on, h.file)
	if err == nil {
		err = disk.UnlessMissing(h.on.Remove(checksumOf(h.file.entry.at)))
	}
	if remote, is := h.on.(disk.Remote); is && err == nil {
		if err = remote.Replace(members[0].written.at, h.file.entry.at, h.file.Seen); errors.Is(err, fs.ErrExist) {
			return h.file.conflict()
		}
	} else if err == nil {
		err = h.on.Rename(members[0].written.at, h.file.entry.at)
	}
	if err != nil {
		return err
	} else if err := h.on.SyncFolder(disk.Dir(h.file.entry.at)); err != nil {
		return flow.Committed{Err: err}
	}
	return nil
}

// close drops errors, as the next update removes what stays.
func (h *looseHome) close() {
	_ = disk.RemoveFolder(h.on, h.folder)
	if h.lock != nil {
		_ = h.lock.Close()
	}
}
