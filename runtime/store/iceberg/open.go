package iceberg

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
)

// writing is a table that is written or updated.
type writing struct {
	options flow.Options
	// mode is that of a write, or empty for an update.
	mode string
	// base is the table as the commit under way found it, and before has the version of each of its files, unless rows
	// are only added.
	base   *table.Table
	before map[string]string
	// originals are those same files, whose access the files that replace them take.
	originals []iceberg.DataFile
	// creator makes the files of a write, by partitionKey.
	creator disk.Creator
	// latest is the table that a commit is being tried on.
	latest *table.Table
	// columns are the table's, with the adds of an update.
	columns *iceberg.Schema
	adds    []*schema.Column
	// epoch is the checkpoint's last. own has the files that this run has added, if it overwrites.
	epoch        uint64
	own          map[string]bool
	hasCommitted bool

	partitions
	staging
}

func (w *writing) remember(listed []*files.Listed) {
	w.before, w.originals = map[string]string{}, nil
	for _, l := range listed {
		f := l.Object.(*dataFile)
		w.before[f.FilePath()] = f.version
		w.originals = append(w.originals, f.DataFile)
	}
}

func (s *store) open(t *table.Table, options flow.Options, mode string) (err error) {
	if t.Metadata().Version() > 2 {
		return fmt.Errorf("it has Iceberg's format version %d, which is read but not written", t.Metadata().Version())
	}
	s.writing = &writing{options: options, mode: mode, base: t, columns: t.Schema(), own: map[string]bool{}}
	s.run = time.Now().UTC().Format("20060102T150405") + "-" + strings.ToLower(rand.Text()[:10])
	if s.epoch, err = s.epochOf(t); err == nil && options.Assignment != nil {
		options.Assignment.Keeper = flow.SinkItself
		options.Assignment.Committed, err = s.positionsOf(t)
	}
	return err
}

func (s *store) OpenWrite(options flow.Options) (layout files.Layout, epoch uint64, err error) {
	s.writing = nil
	t, err := s.load()
	if err == nil && t == nil {
		t, err = s.create()
	}
	if err == nil {
		err = s.open(t, options, cmp.Or(connector.Write.In(s.table.Settings), dataset.Create))
	}
	if err == nil {
		layout, err = s.layoutOf(t)
	}
	if err != nil {
		return layout, 0, err
	} else if s.mode == dataset.Append || s.mode == dataset.Create && !s.isCreating(t) {
		return layout, s.epoch, s.findCreator()
	}
	listed, err := s.list(t, s.columns)
	s.remember(listed)
	if err == nil && s.mode == dataset.Create && listed != nil {
		err = errors.New("it holds data, and write is create; set write to append, overwrite or overwrite_partitions")
	}
	if err == nil {
		err = s.findCreator()
	}
	return layout, s.epoch, err
}

// isCreating reports whether the table must be without rows.
func (s *store) isCreating(t *table.Table) bool {
	positions, _ := s.positionsOf(t) // opening it has reported that
	return s.mode == dataset.Create && !s.hasCommitted && s.epoch == 0 && len(positions) == 0
}
