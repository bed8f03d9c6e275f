package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// home is where the files of an update are, and how new ones take their place.
type home interface {
	epoch() uint64
	list() ([]*committedFile, error)
	// stage creates the file of a draft that is made from a member. It is safe for concurrent use.
	stage(d *draft, of *member) error
	newName(folder string) string
	prepare(members []*member, work *update.Work) error
	commit(epoch uint64, members []*member) error
	close()
}

// committedFile is a file as it was committed.
type committedFile struct {
	dataset.Entry
	entry     entry
	inCatalog *Listed
}

func openHome(s *source, options flow.Options, plan *update.Plan) (home, error) {
	root, on := s.path(), s.enter(options)
	if s.catalog != nil {
		epoch, err := s.catalog.OpenUpdate(options, plan)
		if err == nil && options.DryRun {
			return openLoose(s, true)
		}
		return &catalogHome{s.catalog, epoch}, err
	}
	info, err := on.Stat(root)
	switch {
	case s.isPipe() || err != nil && strings.ContainsAny(root, "*?[{"):
		return nil, setting.Misusef("an update takes one file, or a dataset, whose path ends in /")
	case err != nil:
		return nil, err
	case info.IsDir() != connector.IsDataset(root):
		return nil, setting.Misusef("it is a folder; end the path in /")
	case strings.Contains(filepath.Base(root), "=") || !info.IsDir():
		if err := dataset.CheckNotInside(on, root); err != nil {
			return nil, err
		}
	}
	for _, summary := range []string{"_metadata", "_common_metadata"} {
		if info.IsDir() && exists(on, disk.Join(root, summary)) {
			return nil, fmt.Errorf(
				"its %s describes the files as they are, and would mislead its readers afterwards; remove that first",
				summary)
		}
	}
	if options.DryRun || !info.IsDir() {
		return openLoose(s, options.DryRun)
	}
	mode := dataset.Update
	if options.Compact {
		mode = dataset.Compact
	}
	writer, err := dataset.OpenWriter(on, root, dataset.Write{
		Mode: mode, Extension: ".parquet", Checkpoint: options.CheckpointID, Assignment: options.Assignment,
	})
	if err != nil {
		return nil, err
	}
	return &datasetHome{Writer: writer, disk: on, readFrom: s.on, root: root}, nil
}

// checkUnchanged refuses a file that another tool has written since the update read it.
func checkUnchanged(on disk.FS, file *committedFile) error {
	now, err := on.Stat(file.entry.at)
	if err == nil && (now.Size() != file.Seen.Size() || !now.ModTime().Equal(file.Seen.ModTime())) ||
		disk.IsMissing(err) {
		return file.conflict()
	}
	return err
}

func (file *committedFile) conflict() error {
	return fmt.Errorf(
		"another writer has changed %s meanwhile, which conflicts with this update; nothing of this commit was written",
		file.entry.path)
}

// syncDraft makes a draft durable, and gives it the access of the file that it was made from.
func syncDraft(d *draft, access *disk.Access) error {
	if disk.IsRemote(d.on) {
		return nil
	}
	file, err := d.on.OpenFile(d.at, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	return errors.Join(access.GiveTo(d.at), file.Sync(), file.Close())
}

func notePending(members []*member, work *update.Work) {
	work.Leaves("")
	if slices.ContainsFunc(members, func(m *member) bool {
		return !m.isPlain && (m.patches != nil || m.written != nil || m.listed.As != "")
	}) {
		work.Leaves(
			"changes are pending: lookupgen reads them now, and other readers after this job is run with compact")
	}
}

func exists(on disk.FS, path string) bool {
	_, err := on.Stat(path)
	return err == nil
}

// checksumOf returns where Hadoop keeps that of a file. Spark refuses a file that it does not match.
func checksumOf(path string) string {
	return disk.Join(disk.Dir(path), "."+filepath.Base(path)+".crc")
}
