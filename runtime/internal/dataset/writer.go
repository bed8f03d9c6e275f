package dataset

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// writer implements tablelog.Writer.
type writer struct {
	*log
	run *tablelog.Run
	// shape describes the files of a write. It is empty for an update.
	shape     shape
	extension string
	// unrecorded has the data files that no record named when the run started.
	unrecorded []string
	// found is empty unless the run has read the columns of the dataset's files.
	found foundShape
	// id is in the name of each file that the run writes.
	id string
	// counter numbers staged files, and the files that an update names.
	counter atomic.Int64

	// staging is the run's own folder, which it holds by lock.
	staging string
	lock    disk.Lock
	// staged has the files that were created there since the last Prepare. mutex guards it.
	staged []*tablelog.NewFile
	mutex  sync.Mutex

	// snapshot has the entry of each file that the last Snapshot returned.
	snapshot map[*tablelog.File]entry
	// unlisted has the appends that the log has read since it listed those files.
	unlisted []record
	// retired has the commits whose removed files are still kept, the oldest first. It is nil until they are listed.
	retired []uint64
	// listedAt is the last record whose files it has.
	listedAt uint64
	// change has been prepared, and not yet committed.
	change tablelog.Change
	// published is the number of the last record that is known to be published.
	published uint64
	// mayBeUnpublished is set while a record of this run may name files that are still staged.
	mayBeUnpublished bool

	// isSelected says, by folder, whether the run's selection holds for it.
	isSelected map[string]bool
	// originals has, by folder, the access of the files that an overwrite replaces.
	originals map[string]*disk.Access
	creator   disk.Creator

	inserting
}

// newWriter returns a writer with an id of its own.
func newWriter(l *log, run *tablelog.Run, written shape, extension string) *writer {
	return &writer{log: l, run: run, shape: written, extension: extension, id: strings.ToLower(rand.Text()[:10])}
}

// openWriter finishes what a crashed run left, and refuses a write that the folder does not allow.
func (d *dataset) openWriter(run *tablelog.Run, written shape, extension string) (*writer, error) {
	if err := d.guard.Check(d.root); err != nil {
		return nil, err
	}
	if err := d.disk.MkdirAll(d.root); err != nil {
		return nil, err
	}
	l, unrecorded, err := open(d.disk, d.root)
	if err != nil {
		return nil, err
	}
	w := newWriter(l, run, written, extension)
	w.unrecorded = unrecorded
	if err := w.finishLast(); err != nil {
		return nil, err
	}
	if !run.Mode.Updates() {
		if err := w.startWrite(); err != nil {
			return nil, err
		}
	}
	if err := w.claimStaging(); err != nil {
		w.Close()
		return nil, err
	}
	run.Resume(w.progress())
	return w, nil
}

// inspectWrite is openWriter for a dry run. It refuses the same writes, and changes nothing.
func (d *dataset) inspectWrite(run *tablelog.Run, written shape, extension string) (*writer, error) {
	if err := d.guard.Check(d.root); err != nil {
		return nil, err
	}
	l, unrecorded, err := open(d.disk, d.root)
	if err = disk.UnlessMissing(err); err != nil {
		return nil, err
	}
	w := newWriter(l, run, written, extension)
	w.unrecorded = unrecorded
	run.Resume(w.progress())
	return w, w.startWrite()
}

// progress returns what the records that have been read store of the run's checkpoint and group.
func (w *writer) progress() tablelog.Progress {
	stored := tablelog.Progress{Epoch: w.Epochs[w.run.Checkpoint]}
	if w.run.Group != nil {
		stored.Offsets = w.Groups[w.run.GroupKey()]
	}
	return stored
}

func (w *writer) Prepare(change tablelog.Change) error {
	w.change = change
	if err := w.checkGains(change); err != nil {
		return err
	}
	for _, file := range change.Add {
		giveAccess := w.inheritAccess
		if file.Source != nil {
			giveAccess = w.syncCopy
		} else if w.run.Mode.Updates() {
			giveAccess = w.syncInserted
		}
		if err := giveAccess(file); err != nil {
			return err
		}
	}
	return w.unstageExcept(change.Add)
}

func (w *writer) Commit() error {
	change := w.change
	w.change = tablelog.Change{}
	if w.run.Mode.Updates() {
		return w.commitUpdate(change)
	}
	return w.commit(change.Epoch, func(r *record, others []record) error { return w.fillWrite(r, others, change.Add) })
}

// filler completes a record with its files. It refuses the commit if that conflicts with the records that other runs
// have made since this one last looked.
type filler func(r *record, others []record) error

// commit creates and publishes the record that follows all others.
func (w *writer) commit(epoch uint64, fill filler) error {
	if err := w.disk.SyncFolder(w.stagingPath()); err != nil {
		return err
	}
	if err := w.lock.Renew(); err != nil {
		return err
	}
	r, err := w.tryCommit(epoch, fill)
	for errors.Is(err, fs.ErrExist) {
		r, err = w.tryCommit(epoch, fill)
	}
	if err != nil {
		return err
	}
	w.apply(r)
	w.run.Advance(epoch)
	if r.Number%w.summaryInterval() == 0 {
		w.summarize()
	}
	if err := w.finishLast(); err != nil {
		return flow.Committed{Err: fmt.Errorf(
			"commit %d is recorded, and the next run that writes here will finish moving its files: %w", r.Number, err)}
	}
	w.mayBeUnpublished = false
	if r.isPendingOnly() {
		w.dropExpired()
	}
	return nil
}

// tryCommit creates the next record. Its error is fs.ErrExist if another job took the number.
func (w *writer) tryCommit(epoch uint64, fill filler) (record, error) {
	others, err := w.catchUp()
	if err != nil {
		return record{}, err
	}
	others = slices.Concat(w.unlisted, others)
	w.unlisted = nil
	if err := w.run.Check(w.progress()); err != nil {
		return record{}, err
	}
	r := record{Number: w.Last.Number + 1, Mode: w.run.Mode}
	if w.run.Checkpoint != "" {
		r.Checkpoint, r.Epoch = w.run.Checkpoint, epoch
	}
	if w.run.Group != nil {
		r.Groups = groups{w.run.GroupKey(): maps.Clone(w.run.Move.To)}
	}
	if err := fill(&r, others); err != nil {
		return record{}, err
	}
	if err := w.checkLengths(r.Add); err != nil {
		return record{}, err
	}
	if err := w.finishLast(); err != nil {
		return record{}, err
	}
	return r, w.create(r)
}

func (w *writer) fileName(commit uint64, n int64) string {
	return fmt.Sprintf("part-%010d-%06d-%s%s", commit, n, w.id, w.extension)
}

func (w *writer) conflict(other record) error {
	return w.run.Conflict(fmt.Errorf(
		"another job made commit %d (%s) meanwhile, which conflicts with this %s; nothing of this commit was written",
		other.Number, other.Mode, w.run.Mode))
}

// create is the step that commits. Its error is fs.ErrExist if another job took the number.
func (w *writer) create(r record) error {
	encoded, err := disk.Seal(r.version(), r)
	if err != nil {
		return err
	}
	// An earlier record is a link to this name, and must not be written through it.
	temporary := w.path(w.staging + "/record")
	if err := disk.UnlessMissing(w.disk.Remove(temporary)); err != nil {
		return err
	}
	if err := disk.WriteFile(w.disk, temporary, encoded); err != nil {
		return err
	}
	w.mayBeUnpublished = true
	linkErr := w.disk.Link(temporary, w.recordPath(r.Number))
	if linkErr == nil {
		return nil
	}
	// A link that reports a failure may have been made, as over a network. In a bucket it may even be on its way.
	stored, readErr := disk.ReadFile(w.disk, w.recordPath(r.Number))
	if readErr != nil && (disk.IsRemote(w.disk) || !disk.IsMissing(readErr)) {
		return fmt.Errorf("it is not known whether commit %d was made; the next run that writes here will find out: %s",
			r.Number, linkErr.Error())
	}
	if slices.Equal(stored, encoded) {
		return nil
	}
	w.mayBeUnpublished = false
	return linkErr
}
