package dataset

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// The modes of a write.
const (
	Create              = "create"
	Append              = "append"
	Overwrite           = "overwrite"
	OverwritePartitions = "overwrite_partitions"
	Update              = "update"
	Compact             = "compact"
)

// Write is what a run does to a dataset.
type Write struct {
	Mode  string
	Shape Shape
	// Extension ends the name of each file.
	Extension string
	// Checkpoint is the id of the run's checkpoint, if it has one.
	Checkpoint string
	// Share is nil unless the run is in a group.
	Assignment *flow.Assignment
}

// Writer makes a run's commits. It must be closed.
type Writer struct {
	*log
	Write
	// run is in the name of each file that it writes, and staging is its own folder.
	run, staging string
	lock         io.Closer
	staged       atomic.Int64
	committed    bool
	// published is the last record that is known to be. owed is set while one of this run's may not be.
	published uint64
	owed      bool
	// originals has, by folder, the access of the files that an overwrite replaces.
	originals map[string]*disk.Access
	creator   disk.Creator
}

// OpenWriter finishes what a crashed run left, and refuses a write that the folder does not allow.
func OpenWriter(on disk.FS, root string, write Write) (_ *Writer, err error) {
	w := &Writer{Write: write, run: strings.ToLower(rand.Text()[:10])}
	err = NewTableGuard(on).Check(root)
	if err == nil {
		err = on.MkdirAll(root)
	}
	var others []string
	if err == nil {
		w.log, others, err = open(on, root)
	}
	if err == nil {
		err = w.finishLast()
	}
	if err == nil {
		err = w.checkStart(others)
	}
	if err == nil {
		err = w.findOriginals()
	}
	if err == nil {
		err = w.findCreator()
	}
	if err == nil {
		err = w.claimStaging()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	w.keepPositions()
	return w, nil
}

// Epoch returns that of the checkpoint's last commit.
func (w *Writer) Epoch() uint64 { return w.Epochs[w.Checkpoint] }

// IsEmpty reports whether the dataset would have no file after a commit that adds none.
func (w *Writer) IsEmpty() bool { return len(w.Files) == 0 || w.Mode == Overwrite && !w.committed }

func (w *Writer) overwrites() bool { return w.Mode == Overwrite || w.Mode == OverwritePartitions }

// HoldsOthersRows reports whether the dataset has rows that this run did not write.
func (w *Writer) HoldsOthersRows() bool {
	return w.holdsRows(func(f File) bool { return !w.wrote(f) })
}

// Replaces reports whether a commit of these files, as Commit takes them, would remove rows.
func (w *Writer) Replaces(files []File) bool { return w.holdsRows(w.replacedBy(files)) }

func (w *Writer) holdsRows(among func(File) bool) bool {
	for _, f := range w.Files {
		if f.Rows != 0 && among(f) {
			return true
		}
	}
	return false
}

func (w *Writer) wrote(f File) bool { return strings.Contains(path.Base(f.Path), w.run) }

// replacedBy returns a test for the files that a commit of these removes.
// A run replaces only what was there before it, however many commits it makes.
func (w *Writer) replacedBy(files []File) func(File) bool {
	folders := map[string]bool{}
	for _, f := range files {
		folders[hive.Canonical(path.Clean(f.Path))] = true
	}
	return func(f File) bool {
		return !w.wrote(f) &&
			(w.Mode == Overwrite && !w.committed ||
				w.Mode == OverwritePartitions && folders[hive.Canonical(path.Dir(f.Logical()))])
	}
}

func (w *Writer) checkStart(others []string) error {
	switch {
	case w.Mode == Update || w.Mode == Compact:
		return nil
	case w.Mode == Create && len(w.Files)+len(others) > 0 && w.Epoch() == 0 && !w.hasGroup():
		return errors.New("it holds data, and write is create; set write to append, overwrite or overwrite_partitions")
	case len(others) > 0 && w.overwrites():
		return fmt.Errorf("it holds %s, which lookupgen did not write and so does not overwrite; remove such files, "+
			"or write elsewhere", others[0])
	}
	if w.Last.Shape.Format == "" && !w.IsEmpty() { // another tool's files that an update has written again
		for _, f := range w.Files {
			others = append(others, f.Logical())
		}
	}
	for _, other := range others {
		var columns []string
		for folder := range strings.SplitSeq(path.Dir(other), "/") {
			if name, _, found := strings.Cut(folder, "="); found {
				columns = append(columns, name)
			}
		}
		if !slices.EqualFunc(columns, w.Shape.PartitionBy, func(a, b string) bool { return a == hive.Escape(b) }) {
			return fmt.Errorf("it holds %s, which is not partitioned as this job's %s would be", other, w.Shape)
		}
	}
	return w.checkShape()
}

func (w *Writer) checkShape() error {
	if !w.IsEmpty() && w.Last.Shape.Format != "" && w.Last.Shape.String() != w.Shape.String() {
		return fmt.Errorf("it holds %s, and this job writes %s; write elsewhere, or set write to overwrite",
			w.Last.Shape, w.Shape)
	}
	return nil
}

// Commit adds staged files, which are synced. The Path of each is that of its folder, in which they sort in their order
// here.
func (w *Writer) Commit(epoch uint64, files []File) error {
	if err := w.inheritAccess(files); err != nil {
		return err
	}
	return w.commit(epoch, func(r *record, news []record) error { return w.fillWrite(r, news, files) })
}

// commit lets fill complete the record that follows all others, or refuse those that are new since this run last
// looked.
func (w *Writer) commit(epoch uint64, fill func(r *record, news []record) error) error {
	if err := w.disk.SyncFolder(w.Folder()); err != nil {
		return err
	} else if lease, isLeased := w.lock.(disk.Lease); isLeased {
		if err := lease.Renew(); err != nil {
			return err
		}
	}
	for {
		news, err := w.catchUp()
		r := record{Number: w.Last.Number + 1, Mode: w.Mode, Shape: w.Shape}
		if w.Checkpoint != "" {
			r.Checkpoint, r.Epoch = w.Checkpoint, epoch
		}
		if err == nil {
			err = w.claimPositions(&r)
		}
		if err == nil {
			err = fill(&r, news)
		}
		if err == nil {
			err = w.checkPaths(r.Add)
		}
		if err == nil {
			err = w.finishLast()
		}
		if err == nil {
			err = w.create(r)
		}
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		w.apply(r)
		w.committed = true
		if r.Number%summaryEvery == 0 {
			w.summarize()
		}
		if err := w.finishLast(); err != nil {
			return flow.Committed{
				Err: fmt.Errorf(
					"commit %d is recorded, and the next run that writes here will finish moving its files: %w",
					r.Number, err),
			}
		}
		w.owed = false
		return nil
	}
}

func (w *Writer) fillWrite(r *record, news []record, files []File) error {
	for i, f := range files {
		f.Path = path.Join(f.Path, w.name(r.Number, int64(i), w.Extension))
		r.Add = append(r.Add, f)
	}
	replaces := w.replacedBy(files)
	for _, other := range news {
		isFirst := w.Mode == Create && !w.committed && w.Epoch() == 0 && !w.hasGroup()
		if isFirst || w.isOwn(other) || slices.ContainsFunc(other.Add, replaces) {
			return w.conflict(other)
		}
	}
	r.Remove = slices.DeleteFunc(slices.Sorted(maps.Keys(w.Files)), func(file string) bool {
		return !replaces(w.Files[file])
	})
	return w.checkShape()
}

func (w *Writer) name(commit uint64, n int64, extension string) string {
	return fmt.Sprintf("part-%010d-%06d-%s%s", commit, n, w.run, extension)
}

// isOwn reports whether a commit was made with a copy of this run's checkpoint.
func (w *Writer) isOwn(r record) bool { return r.Checkpoint != "" && r.Checkpoint == w.Checkpoint }

func (w *Writer) conflict(other record) error {
	err := fmt.Errorf(
		"another job made commit %d (%s) meanwhile, which conflicts with this %s; nothing of this commit was written",
		other.Number, other.Mode, w.Mode)
	if w.Assignment != nil && w.Mode == Update { // it can be made again, on top of the other
		return flow.Lost{Err: err}
	}
	return err
}

// create is the step that commits. Its error is fs.ErrExist if another job took the number.
func (w *Writer) create(r record) error {
	temporary := w.path(w.staging + "/record")
	encoded, err := disk.Seal(r.Groups.version(), r)
	if err == nil {
		// An earlier record is a link to this name, and must not be written through it.
		err = disk.UnlessMissing(w.disk.Remove(temporary))
	}
	if err == nil {
		err = disk.WriteFile(w.disk, temporary, encoded)
	}
	if err != nil {
		return err
	}
	w.owed = true
	if err = w.disk.Link(temporary, w.recordPath(r.Number)); err == nil {
		return nil
	}
	// A link that reports a failure may have been made, as over a network.
	stored, unread := disk.ReadFile(w.disk, w.recordPath(r.Number))
	mayYetLand := disk.IsRemote(w.disk) && unread != nil // as a request that is still on its way does
	w.owed = mayYetLand || disk.UnlessMissing(unread) != nil || slices.Equal(stored, encoded)
	if w.owed && unread != nil {
		return fmt.Errorf("it is not known whether commit %d was made; the next run that writes here will find out: %s",
			r.Number, err.Error())
	} else if w.owed {
		return nil
	}
	return err
}

// summarize may fail unseen, as it only saves time.
func (w *Writer) summarize() {
	if encoded, err := disk.Seal(w.Groups.version(), w.state); err == nil &&
		w.disk.SyncFolder(w.path(commitsFolder)) == nil {
		_ = disk.Replace(w.disk, w.path(summaryPath), w.path(w.staging+"/summary"), encoded)
	}
}
