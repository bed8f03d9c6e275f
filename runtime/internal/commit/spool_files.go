package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// spoolFiles keeps spools in a checkpoint's folder. The place of each is its name there.
type spoolFiles struct{ *checkpoint.Checkpoint }

const spoolPrefix = "spool-"

func (spoolFiles) Check(context.Context) error { return nil }

func (s spoolFiles) Create(context.Context) (group.SpoolWriter, error) {
	name := fmt.Sprint(spoolPrefix, s.Last().Number+1)
	file, err := disk.Create(s.Disk, s.Path(name))
	if err != nil {
		return nil, err
	}
	return spoolFile{disk.WritingBack(file), file, s, name}, nil
}

func (s spoolFiles) Open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := s.Disk.OpenFile(s.Path(filepath.Base(name)), os.O_RDONLY)
	if disk.IsMissing(err) {
		return nil, group.ErrGone
	}
	return file, err
}

func (s spoolFiles) Drop(_ context.Context, name string) error { return s.Disk.Remove(s.Path(name)) }

func (spoolFiles) Close() {}

// dropAll removes the spools of commits that are complete, or that were never made.
func (s spoolFiles) dropAll() error {
	names, err := s.Disk.List(s.Folder)
	for _, name := range names {
		if strings.HasPrefix(name, spoolPrefix) {
			err = errors.Join(err, s.Disk.Remove(s.Path(name)))
		}
	}
	return err
}

type spoolFile struct {
	io.Writer
	file   disk.File
	folder spoolFiles
	name   string
}

// Seal leaves it to the checkpoint's record to make the name durable.
func (f spoolFile) Seal() (string, error) { return f.name, errors.Join(f.file.Sync(), f.file.Close()) }

// Abandon drops errors, as the next run removes what stays.
func (f spoolFile) Abandon() {
	_ = f.file.Close()
	_ = f.folder.Disk.Remove(f.folder.Path(f.name))
}
