package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

func (w *writer) dataFolder() string {
	return strings.TrimSuffix(cmp.Or(w.base.Properties()[table.WriteDataPathKey],
		strings.TrimSuffix(w.base.Location(), "/")+"/data"), "/")
}

// Stage creates a file in its final place, where it is nothing to the table until a commit adds it.
func (w *writer) Stage(f *tablelog.NewFile) (disk.File, error) {
	creator, err := w.creatorOf(f)
	if err != nil {
		return nil, err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.count++
	location := fmt.Sprintf("%s/%s-%09d.parquet", w.dataFolder(), w.prefix, w.count)
	f.FS, f.Location, err = w.locate(location)
	if err != nil {
		return nil, err
	}
	if w.staged == nil {
		w.staged = map[*tablelog.NewFile]string{}
		if err := disk.MakeFolder(f.FS, disk.Dir(f.Location)); err != nil {
			return nil, err
		}
	}
	w.staged[f] = location
	return disk.Create(creator, f.Location)
}

func (w *writer) Prepare(change tablelog.Change) error {
	w.epoch = change.Epoch
	w.added, w.removed, w.deletes = nil, nil, nil
	if err := w.prepareAdded(change.Add); err != nil {
		return err
	}
	needed := map[*tablelog.NewFile]bool{}
	for _, f := range change.Add {
		needed[f] = true
	}
	for from, positions := range change.Delete {
		f, err := w.stageDeletes(from, positions)
		if err != nil {
			return err
		}
		needed[f] = true
	}
	for _, f := range change.Remove {
		w.removed = append(w.removed, dataFileOf(f).DataFile)
	}
	clear(w.names)
	clear(w.values)
	w.unstageExcept(needed)
	on, folder, err := w.locate(w.dataFolder())
	if err != nil || len(needed) == 0 {
		return err
	}
	return on.SyncFolder(folder)
}

// prepareAdded makes the manifest's entry for each new data file, and gives the file its access.
func (w *writer) prepareAdded(files []*tablelog.NewFile) error {
	fields := fieldsOf(w.columns.Fields(), w.base.NameMapping())
	// byPartition has the paths of a write's files by partitionKey.
	byPartition := map[string][]string{}
	for _, f := range files {
		builder, err := w.describe(f, iceberg.EntryContentData, fields)
		if err != nil {
			return err
		}
		added := builder.Build()
		w.added = append(w.added, added)
		if f.Source == nil {
			byPartition[partitionKey(added)] = append(byPartition[partitionKey(added)], f.Location)
		} else if err := w.syncCopy(f); err != nil {
			return err
		}
	}
	return w.inheritAccess(byPartition)
}

func (w *writer) Replaces() bool {
	if w.run.ReplacesSelected() {
		return slices.ContainsFunc(w.originals, func(f *dataFile) bool { return w.selector.holdsFor[partitionKey(f)] })
	}
	if w.run.ReplacesAll() || w.run.TargetsAnyPartition() {
		return len(w.originals) > 0
	}
	if w.run.Mode != tablelog.ModeOverwritePartitions {
		return false
	}
	written := w.addedPartitions()
	return slices.ContainsFunc(w.originals, func(f *dataFile) bool { return written[partitionKey(f)] })
}

// addedPartitions returns the partitionKey of each file that the commit under way adds.
func (w *writer) addedPartitions() map[string]bool {
	keys := map[string]bool{}
	for _, f := range w.added {
		keys[partitionKey(f)] = true
	}
	return keys
}

// partitionOf returns the spec that a new file is written under, and its values by partition field.
func (w *writer) partitionOf(f *tablelog.NewFile) (iceberg.PartitionSpec, map[int]any) {
	if f.Source == nil {
		return w.spec, w.values[f.Partition]
	}
	source := dataFileOf(f.Source)
	return *w.base.Metadata().PartitionSpecByID(int(source.SpecID())), source.Partition()
}

// unstageExcept ignores errors, as a file that no snapshot names is only litter.
func (w *writer) unstageExcept(needed map[*tablelog.NewFile]bool) {
	for f := range w.staged {
		if !needed[f] {
			_ = f.FS.Remove(f.Location)
			delete(w.staged, f)
		}
	}
}

func (w *writer) Close() { w.unstageExcept(nil) }
