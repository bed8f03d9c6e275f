package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// looseHome stages in a folder of its own. It serves one file, which is replaced by a rename, and the dry run of anything.
type looseHome struct {
	source *source
	folder string
	lock   io.Closer
	file   *listed
}

func openLoose(s *source, isDry bool) (_ home, err error) {
	h := &looseHome{source: s}
	if isDry {
		h.folder, err = os.MkdirTemp("", "lookupgen-dry-run-")
		return h, err
	}
	h.file = &listed{entry: entry{path: s.path()}}
	if h.file.entry.at, err = filepath.EvalSymlinks(s.path()); err != nil {
		return nil, err
	}
	// The lock's file stays, as one that is removed could be held twice.
	hidden := filepath.Join(filepath.Dir(h.file.entry.at), fmt.Sprintf(".%.100s", filepath.Base(h.file.entry.at)))
	if h.lock, err = disk.Local.TryLock(hidden + ".lock"); errors.Is(err, disk.ErrLocked) {
		return nil, errors.New("another job is updating it")
	} else if err != nil {
		return nil, err
	}
	h.folder = hidden + ".update"
	if err = disk.RemoveFolder(disk.Local, h.folder); err == nil {
		err = disk.Local.MkdirAll(h.folder)
	}
	if err != nil {
		return nil, errors.Join(err, h.lock.Close())
	}
	return h, nil
}

func (*looseHome) epoch() uint64 { return 0 }

func (*looseHome) newName(folder string) string { return path.Join(folder, "new.parquet") }

func (h *looseHome) list() (files []*listed, err error) {
	if h.file != nil {
		h.file.Seen, err = disk.Local.Stat(h.file.entry.at)
		h.file.entry.seen = h.file.Seen
		return []*listed{h.file}, err
	}
	entries, err := h.source.list()
	for _, e := range entries {
		files = append(files, &listed{entry: e})
	}
	return files, err
}

func (h *looseHome) stage() (disk.File, string, string, error) {
	at := filepath.Join(h.folder, rand.Text())
	file, err := disk.Create(disk.Local, at)
	return file, at, "", err
}

func (h *looseHome) prepare(members []*member, _ *update.Work) error {
	if h.file == nil || members[0].written == nil {
		return nil
	}
	return syncDraft(disk.Local, members[0].written, h.file.Seen)
}

func (h *looseHome) commit(_ uint64, members []*member) error {
	if members[0].written == nil {
		return nil
	}
	err := checkUnchanged(disk.Local, h.file)
	if err == nil {
		err = disk.UnlessMissing(disk.Local.Remove(checksumOf(h.file.entry.at)))
	}
	if err == nil {
		err = disk.Local.Rename(members[0].written.at, h.file.entry.at)
	}
	if err != nil {
		return err
	} else if err := disk.Local.SyncFolder(filepath.Dir(h.file.entry.at)); err != nil {
		return flow.Committed{Err: err}
	}
	return nil
}

// close drops errors, as the next update removes what stays.
func (h *looseHome) close() {
	if _ = disk.RemoveFolder(disk.Local, h.folder); h.lock != nil {
		_ = h.lock.Close()
	}
}
