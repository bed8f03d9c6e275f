package iceberg

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// overwritten returns the files that a write removes from the table as it is now. Another writer's new file among them
// is a conflict.
func (w *writer) overwritten(t *table.Table, stored tablelog.Progress) (removed []iceberg.DataFile, err error) {
	if w.run.ReplacesSelected() {
		return w.selected(t)
	}
	replacesAll := w.run.ReplacesAll() || w.run.NeedsEmptyTable(stored)
	if !replacesAll && w.run.Mode != tablelog.ModeOverwritePartitions {
		return nil, nil
	}
	files, err := w.list(t, t.Schema())
	if err != nil {
		return nil, err
	}
	partitions := w.addedPartitions()
	for _, listed := range files {
		f := dataFileOf(listed)
		_, wasThere := w.versions[f.FilePath()]
		switch {
		case w.written[f.FilePath()]:
		case !replacesAll && int(f.SpecID()) != w.spec.ID():
			return nil, errors.New("it has files that are partitioned in an earlier way, " +
				"so overwrite_partitions cannot tell which to replace")
		case !replacesAll && !partitions[partitionKey(f)]:
		case !wasThere:
			return nil, w.conflict()
		default:
			removed = append(removed, f.DataFile)
		}
	}
	return removed, nil
}

// rebaseUpdate puts an update's new columns in a transaction on the table as it is now. It refuses a table that has
// changed since the snapshot, other than by appends, whose rows are as if they had come after.
func (w *writer) rebaseUpdate(t *table.Table, txn *table.Transaction) error {
	if len(w.added)+len(w.removed)+len(w.deletes) > 0 {
		if err := w.checkOriginals(t); err != nil {
			return err
		}
	}
	if w.newColumns == nil || w.run.Mode == tablelog.ModeCompact {
		return nil
	}
	columns, err := w.addColumns(txn)
	if err == nil && !columns.Equals(w.columns) {
		return w.conflict()
	}
	return err
}

// checkOriginals refuses a table that has lost a file of the snapshot, or has other deletes for one.
func (w *writer) checkOriginals(t *table.Table) error {
	files, err := w.list(t, t.Schema())
	if err != nil {
		return err
	}
	unchanged := 0
	for _, listed := range files {
		f := dataFileOf(listed)
		if version, wasThere := w.versions[f.FilePath()]; wasThere && version == f.version {
			unchanged++
		}
	}
	if unchanged < len(w.versions) {
		return w.conflict()
	}
	return nil
}

func (w *writer) conflict() error {
	return w.run.Conflict(errors.New(
		"another writer has changed it meanwhile, which conflicts with this job; nothing of this commit was written"))
}

// partitionKey is the same for files of one partition.
func partitionKey(f iceberg.DataFile) string { return keyOfValues(int(f.SpecID()), f.Partition()) }

func keyOfValues(specID int, partition map[int]any) string {
	key := fmt.Sprint(specID)
	for _, id := range slices.Sorted(maps.Keys(partition)) {
		if held := normalize(partition[id]); held != nil {
			key += fmt.Sprintf(" %d=%q", id, fmt.Sprint(held))
		}
	}
	return key
}
