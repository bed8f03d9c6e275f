package iceberg

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// writer implements tablelog.Writer.
type writer struct {
	*store
	run *tablelog.Run
	// base is the table as the commit under way found it.
	base *table.Table
	// originals are the data files of base, the oldest first, and versions has the version of each by its location.
	// Both are empty if the run only adds rows.
	originals []*dataFile
	versions  map[string]string
	// newest has the location of the last of the originals, by partitionKey.
	newest map[string]string
	// columns is the schema of base, with the newColumns.
	columns    *iceberg.Schema
	newColumns []*schema.Column
	// written has the locations that earlier commits of this run have added, under overwrite_partitions.
	written map[string]bool
	// selector is nil unless the run has a selection.
	selector *selector
	// update is zero for a write, and updateLayout is for base.
	update       tablelog.Update
	updateLayout tablelog.Layout

	manifests   manifestCache
	deleteFiles deleteFiles
	// notes has the names of the table's oldest notes. resting counts the commits until history is next looked at.
	notes   []string
	resting int
	lasting lastingHistory
	// lacksNotes is set once a note could not be written, and leavesFiles once one could not be collected.
	lacksNotes, leavesFiles bool

	partitions *partitions
	// creator makes the files of a write, by partitionKey.
	creator disk.Creator
	// prefix starts the name of each file, and count ends it, so that files sort in the order of their rows.
	prefix string
	count  int
	// staged has the location of each new file, until a commit may name it. folders has those that have been made.
	// mutex guards them and count.
	staged  map[*tablelog.NewFile]string
	folders map[string]bool
	mutex   sync.Mutex

	// These have been prepared, and not yet committed.
	epoch                   uint64
	added, removed, deletes []iceberg.DataFile
	inserts                 bool
}

func checkWritable(t *table.Table) error {
	if version := t.Metadata().Version(); version > 2 {
		return fmt.Errorf("it has Iceberg's format version %d, which is read but not written", version)
	}
	return nil
}

// newWriter also returns the progress that the run resumes from.
func (s *store) newWriter(t *table.Table, run *tablelog.Run) (_ *writer, stored tablelog.Progress, err error) {
	if err := checkWritable(t); err != nil {
		return nil, stored, err
	}
	stored, err = readProgress(t, run)
	if err != nil {
		return nil, stored, err
	}
	run.Resume(stored)
	return &writer{
		store:      s,
		run:        run,
		base:       t,
		columns:    t.Schema(),
		written:    map[string]bool{},
		staged:     map[*tablelog.NewFile]string{},
		folders:    map[string]bool{},
		manifests:  manifestCache{io: fileIO{s}},
		partitions: newPartitions(t.Spec()),
		prefix:     time.Now().UTC().Format("20060102T150405") + "-" + strings.ToLower(rand.Text()[:10]),
	}, stored, nil
}

// OpenWrite implements tablelog.Log.
func (s *store) OpenWrite(run *tablelog.Run, _ tablelog.Write) (_ tablelog.Writer, layout tablelog.Layout, err error) {
	t, err := s.load()
	if err == nil && t == nil {
		if err = s.checkCreatable(run.Selection); err == nil {
			t, err = s.createUnlessDry(run, s.table)
		}
	}
	if err != nil {
		return nil, layout, err
	}
	w, stored, err := s.newWriter(t, run)
	if err != nil {
		return nil, layout, err
	}
	if err := w.addLacking(s.table); err != nil {
		return nil, layout, err
	}
	layout, err = w.layout(s.table)
	if err != nil {
		return nil, layout, err
	}
	if (run.Mode.Overwrites() || run.NeedsEmptyTable(stored)) && !w.isImagined() {
		if _, err := w.listOriginals(); err != nil {
			return nil, layout, err
		}
	}
	if run.NeedsEmptyTable(stored) && len(w.originals) > 0 {
		return nil, layout, tablelog.ErrHoldsData
	}
	if err := w.selectOriginals(layout); err != nil {
		return nil, layout, err
	}
	if err := w.findCreator(); err != nil {
		return nil, layout, err
	}
	return w, layout, nil
}

// listOriginals returns the files of base, and keeps them for the commit to compare with.
func (w *writer) listOriginals() ([]*tablelog.File, error) {
	files, err := w.listCached(w.base, w.columns)
	w.originals = nil
	w.versions, w.newest = map[string]string{}, map[string]string{}
	for _, listed := range files {
		f := dataFileOf(listed)
		w.originals = append(w.originals, f)
		w.versions[f.FilePath()] = f.version
		w.newest[f.partition.key] = f.FilePath()
	}
	return files, err
}

// reload returns the table as it is now. It refuses another table that has taken its name.
func (w *writer) reload() (*table.Table, error) {
	t, err := w.loadExisting()
	if err != nil {
		return nil, err
	}
	if t.Metadata().TableUUID() != w.base.Metadata().TableUUID() {
		return nil, errors.New("it was dropped and made again meanwhile")
	}
	return t, checkWritable(t)
}
