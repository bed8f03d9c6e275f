package dataset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// inserting is what a writer keeps for an update that inserts rows.
type inserting struct {
	update tablelog.Update
	// hasOthersFiles is set if the dataset had a file that no job wrote, when it was last listed.
	hasOthersFiles bool
	// byFolder has the files of the snapshot by their folder.
	byFolder map[string][]*tablelog.File
	// accessOf has the access of inserted rows by their folder, as far as it has been found since the snapshot.
	accessOf map[string]*disk.Access
}

// startInserting refuses an upsert as an append of its columns would be refused, except that it may lack some.
func (w *writer) startInserting(update tablelog.Update) error {
	w.update = update
	w.creator = w.creatorOfInserted
	if update.NeedsOneRun {
		if err := w.checkOneRun(); err != nil {
			return err
		}
	}
	if update.Inserted == nil {
		return nil
	}
	unrecorded, err := w.survey()
	w.unrecorded = slices.Clone(unrecorded)
	w.hasOthersFiles = len(unrecorded) > 0
	if err = disk.UnlessMissing(err); err != nil || update.Upsert == nil {
		return err
	}
	written := shapeOf(*update.Upsert)
	for _, f := range w.Files {
		unrecorded = append(unrecorded, f.Logical())
	}
	slices.Sort(unrecorded)
	for _, name := range unrecorded {
		if written.PartitionBy != nil && !written.hasFoldersOf(name) {
			return fmt.Errorf("it holds %s, which is not partitioned as this job's %s would be", name, written)
		}
	}
	if w.hasUnrecordedShape() {
		return w.startUpsertOfUnrecorded(written)
	}
	if !w.startsEmpty() { // A dataset keeps its partitions if the spec states none.
		written.PartitionBy = w.Last.Shape.PartitionBy
	}
	w.shape = written
	return w.checkShape()
}

// openDryRun returns a writer for an update that changes nothing, and does not even make the folder.
func (d *dataset) openDryRun(run *tablelog.Run, update tablelog.Update) (tablelog.Writer, error) {
	w := &writer{log: &log{disk: d.disk, root: d.root}, run: run}
	if _, err := w.survey(); disk.UnlessMissing(err) != nil {
		return nil, err
	}
	run.Resume(w.progress())
	if err := w.startInserting(update); err != nil {
		return nil, err
	}
	return tablelog.NewDryRun(func() ([]*tablelog.File, error) {
		files, err := d.Files()
		if update.Inserted != nil && (errors.As(err, new(tablelog.NoFiles)) || disk.IsMissing(err)) {
			return nil, nil
		}
		return files, err
	}, w.Layout)
}

// noteSnapshot takes the files that a commit starts from.
func (w *writer) noteSnapshot(files []*tablelog.File) {
	w.hasOthersFiles = slices.ContainsFunc(files, func(f *tablelog.File) bool { return !f.IsOwn })
	w.byFolder, w.accessOf = map[string][]*tablelog.File{}, map[string]*disk.Access{}
	for _, f := range files {
		w.byFolder[f.Partition] = append(w.byFolder[f.Partition], f)
	}
}

// Layout has a Table only if the dataset has no file, or is as an append of the upsert's rows would have made it.
func (w *writer) Layout() (layout tablelog.Layout, _ error) {
	stored, upsert := w.Last.Shape, w.update.Upsert
	isEmpty := w.startsEmpty() && !w.hasOthersFiles
	if upsert != nil && !disk.IsRemote(w.disk) {
		layout.SpillFolder = w.stagingPath()
	}
	switch {
	case upsert != nil && (isEmpty || !w.hasOthersFiles && stored.String() == shapeOf(*upsert).String()):
		layout.Table = stored.nullableWhereSparse(upsert.Table)
		layout.NeedsFile = isEmpty && upsert.Table.PartitionBy == nil
	case isEmpty && stored.Format != "":
		layout.Table = &schema.Table{Name: w.update.Inserted.Name, PartitionBy: stored.PartitionBy}
		for _, f := range stored.fields() {
			if !f.Type.Holds(schema.Null) || slices.Contains(stored.PartitionBy, f.Name) {
				layout.Table.Columns = append(layout.Table.Columns, schema.Column{Name: f.Name, Type: f.Type})
			}
		}
	}
	return layout, nil
}

// neighbours returns the files of a folder, or if it has none, all files.
func (w *writer) neighbours(folder string) (files []*tablelog.File) {
	if own := w.byFolder[folder]; own != nil {
		return own
	}
	for f := range w.snapshot {
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b *tablelog.File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

// creatorOfInserted protects inserted rows as the first of their neighbours is protected.
func (w *writer) creatorOfInserted(folder string) (disk.FS, error) {
	if len(w.snapshot) == 0 {
		return w.disk, nil
	} else if !disk.IsRemote(w.disk) {
		return disk.Private(w.disk), nil
	}
	return disk.Replacing(w.disk, w.neighbours(folder)[0].Location)
}

// syncInserted makes a file of inserted rows durable, with no more access than each of its neighbours and their folders
// allow.
func (w *writer) syncInserted(f *tablelog.NewFile) error {
	folder := path.Clean(f.Partition)
	if w.byFolder[folder] == nil {
		folder = newFolder
	}
	shared, isKnown := w.accessOf[folder]
	if isKnown || disk.IsRemote(w.disk) {
		return f.Sync(shared)
	}
	for _, neighbour := range w.neighbours(folder) {
		access, err := disk.ReadAccess(w.disk, neighbour.Location)
		if err == nil {
			access, err = w.behind(access, neighbour.Partition)
		}
		if err != nil {
			return err
		}
		shared = shared.Shared(access)
	}
	w.accessOf[folder] = shared
	return f.Sync(shared)
}

// checkNothingAdded refuses inserts if the folder has rows that the snapshot lacked, even from a tool that makes no
// record, since those may have the same keys.
func (w *writer) checkNothingAdded() error {
	isListed := map[string]bool{}
	for f, e := range w.snapshot {
		isListed[e.Path] = true
		if !e.Foreign {
			continue
		}
		if err := f.CheckUnchanged(); err != nil {
			return err
		}
	}
	found, err := walker{NewTableGuard(w.disk), w.Files}.walk(w.root, "", 0)
	for _, name := range found {
		if !isListed[name] && !w.hasComeBack(name) {
			return fmt.Errorf("another writer has added %s meanwhile, which conflicts with the rows that this job "+
				"inserts; nothing of this commit was written", w.path(name))
		}
	}
	return err
}
