package iceberg

import (
	"errors"
	"fmt"
	"path"

	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// OpenUpdate implements tablelog.Log.
func (s *store) OpenUpdate(run *tablelog.Run, update tablelog.Update) (tablelog.Writer, error) {
	t, err := s.loadUpdated(run, update)
	if err != nil {
		return nil, err
	}
	w, _, err := s.newWriter(t, run)
	if err != nil {
		return nil, err
	}
	w.update = update
	if update.DeletesRows && t.Metadata().Version() < 2 {
		return nil, errors.New("it has Iceberg's format version 1, which has no deletes; use copy_on_write")
	}
	if update.Upsert != nil {
		err = w.addLacking(update.Upsert.Table)
	} else {
		err = w.addAssigned()
	}
	if err == nil {
		err = w.startFrom(t)
	}
	if err != nil {
		return nil, err
	}
	if run.IsDryRun {
		return tablelog.NewDryRun(w.Snapshot, w.Layout)
	}
	return w, nil
}

// loadUpdated returns the table that an update changes. An upsert makes one that is missing.
func (s *store) loadUpdated(run *tablelog.Run, update tablelog.Update) (*table.Table, error) {
	if update.Upsert == nil {
		return s.loadExisting()
	}
	t, err := s.load()
	if t != nil || err != nil {
		return t, err
	}
	return s.createUnlessDry(run, update.Upsert.Table)
}

// addAssigned notes the columns that an update adds, and refuses any other that the table lacks.
func (w *writer) addAssigned() error {
	for _, c := range w.update.Columns {
		if _, isThere := fieldOf(w.base.Schema(), c); isThere {
			continue
		}
		if !c.HasDefault {
			return fmt.Errorf("it has no column %q", c.Name)
		}
		if err := connector.Iceberg.CheckColumn(c.Name, c.Type); err != nil {
			return err
		}
		w.newColumns = append(w.newColumns, c)
	}
	return nil
}

// startFrom makes a state of the table the base of an update's next commit, and refuses one that cannot take its rows.
func (w *writer) startFrom(t *table.Table) error {
	change, err := w.addColumns(t)
	if err != nil {
		return err
	}
	w.base, w.columns, w.partitions = t, change.columns, newPartitions(t.Spec())
	w.updateLayout = tablelog.Layout{}
	if w.update.Inserted != nil {
		w.updateLayout, err = w.layout(w.update.Inserted)
		if err != nil {
			return err
		}
		w.updateLayout.Output = parquet.NumberedOutput(w.updateLayout.Fields)
		w.updateLayout.Catalog = &dataFile{fields: fieldsOf(w.columns.Fields(), nil)}
	}
	mover, err := w.newMover(w.update.Columns)
	if mover != nil {
		w.updateLayout.Move = mover.move
	}
	return err
}

// Snapshot numbers the files' columns as the table will have them after the commit.
func (w *writer) Snapshot() ([]*tablelog.File, error) {
	if w.isImagined() {
		return nil, nil
	}
	t, err := w.reload()
	if err == nil {
		err = w.startFrom(t)
	}
	if err != nil {
		return nil, err
	}
	return w.listOriginals()
}

func (w *writer) Layout() (tablelog.Layout, error) { return w.updateLayout, nil }

func (*writer) NewName(folder string) string { return path.Join(folder, anyName) }
