package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"

	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// entry is a file to read.
type entry struct {
	on   disk.FS
	path string
	// inside is the part of path below the dataset, if it is in one.
	inside string
	// staged is where it may still be, and recorded the size that its commit says.
	staged   string
	recorded int64
	// at is where it is, if that is not path. seen is how a dataset's listing found it.
	at      string
	seen    fs.FileInfo
	patches []entry
	// isOwn is set if a job wrote it to its dataset.
	isOwn bool
	// isGrowing is set if it is read only as far as it goes when it is opened, and read on later.
	isGrowing bool
	// mayBeEmpty is set if it has no rows should it hold no bytes.
	mayBeEmpty bool
	// isWatched is set if its mark keeps its identity, so that a renaming is found.
	isWatched bool
	// numbered is nil, and deletes 0, unless it is under a catalog.
	numbered catalog.Object
	deletes  int
}

// changes counts the files beside it that change its rows.
func (e entry) changes() int { return len(e.patches) + e.deletes }

func (e entry) open() (disk.File, error) {
	if e.staged != "" {
		if file, err := e.on.OpenFile(e.staged, os.O_RDONLY); !disk.IsMissing(err) {
			if follower, must := file.(disk.Follower); must {
				follower.Follow(cmp.Or(e.at, e.path))
			}
			return file, err
		}
	}
	file, err := e.on.OpenFile(cmp.Or(e.at, e.path), os.O_RDONLY)
	if disk.IsMissing(err) && e.recorded > 0 {
		err = fmt.Errorf("%s was committed and is gone: a job has just overwritten it, or it was removed by hand; "+
			"a glob reads the files that are left", e.path)
	}
	return file, err
}

func entryOf(on disk.FS, root string, listed dataset.Entry) entry {
	e := entry{
		on: on, path: disk.Join(root, listed.Logical()), at: disk.Join(root, listed.Path), inside: listed.Logical(),
		recorded: listed.Bytes, seen: listed.Seen,
	}
	e.isOwn = listed.Bytes > 0 && !listed.Foreign
	if listed.Staged != "" {
		e.staged = disk.Join(root, listed.Staged)
	}
	for _, patch := range listed.Patches {
		e.patches = append(e.patches, entryOf(on, root, dataset.Entry{File: patch}))
	}
	return e
}
