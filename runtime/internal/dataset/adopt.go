package dataset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

const adoptAdvice = "run this job with adopt, which takes the folder over"

// Adoption says how to record a dataset's folder as it is.
type Adoption struct {
	Format *connector.Format
	// Known are the columns of the job. They give the types that the files and their folders do not tell.
	Known []schema.Field
	// HasAllColumns is set if those are all of the dataset's, should its files not name them.
	HasAllColumns bool
	// Inspect returns the columns that a file names, with kind Null where it does not tell a type. It is safe for
	// concurrent use.
	Inspect  func(*tablelog.File) ([]schema.Field, error)
	IsDryRun bool
}

// Adopted is what an adoption found. It names files by their paths inside the dataset.
type Adopted struct {
	// Taken had no record, Replaced have another size than their record, and Forgotten are gone.
	Taken, Replaced, Forgotten []string
	// Dropped are the files that have lost pending changes.
	Dropped []string
	// Sparse names the columns that some files lack, and Mixed those that they hold in several types.
	Sparse, Mixed []string
	// IsChanged is set if the folder was not as its records said.
	IsChanged bool
}

// adopter works out the record of an adoption.
type adopter struct {
	*log
	Adoption
	found  Adopted
	record record
}

// Adopt records the files that are in a dataset's folder as its own, and forgets those that are gone. It changes no
// data file. Its error is a tablelog.NoFiles if the folder has neither files nor records.
func Adopt(on disk.FS, root string, how Adoption) (Adopted, error) {
	if err := checkAdoptable(on, root); err != nil {
		return Adopted{}, err
	}
	l, err := readLog(on, root)
	if err != nil {
		return Adopted{}, err
	}
	a := &adopter{log: l, Adoption: how}
	if err := a.plan(); err != nil || how.IsDryRun || !a.found.IsChanged {
		return a.found, err
	}
	return a.found, a.commit()
}

func checkAdoptable(on disk.FS, root string) error {
	if _, err := on.Stat(root); disk.IsMissing(err) {
		return tablelog.NoFiles{Err: errors.New("there is no such folder")}
	}
	if isPartition(root) {
		if err := CheckNotInside(on, root); err != nil {
			return err
		}
	}
	for _, summary := range []string{"_metadata", "_common_metadata"} {
		if exists(on, disk.Join(root, summary)) {
			return fmt.Errorf("its %s would mislead its readers once a job has changed the files; remove that first",
				summary)
		}
	}
	return NewTableGuard(on).Check(root)
}

func (a *adopter) plan() error {
	present, err := a.survey()
	if err != nil {
		return err
	}
	if present == nil && a.Last.Number == 0 {
		return tablelog.NoFiles{Err: errors.New("it holds no files")}
	}
	if err := a.checkFormat(); err != nil {
		return err
	}
	a.record.Shape, err = a.shapeOf(present)
	a.found.Sparse = a.record.Shape.Sparse
	changes := len(a.record.Adopt) + len(a.record.Forget) + len(a.record.Remove)
	a.found.IsChanged = changes > 0 || !reflect.DeepEqual(a.record.Shape, a.Last.Shape)
	return err
}

// unrecorded returns the data files that no record names. A file that the last record has removed counts if that
// record is known to be published, since it was then put back by hand.
func (a *adopter) unrecorded() ([]string, error) {
	found, err := walker{NewTableGuard(a.disk), a.Files}.walk(a.root, "", 0)
	if err != nil {
		return nil, err
	}
	if len(a.Last.Add) > 0 && !disk.IsRemote(a.disk) && !exists(a.disk, a.path(path.Dir(a.Last.Add[0].Staged))) {
		a.Last.Remove = nil
	}
	removed := slices.Sorted(slices.Values(a.Last.Remove))
	return slices.DeleteFunc(found, func(name string) bool {
		_, isLive := a.Files[name]
		_, isRemoved := slices.BinarySearch(removed, name)
		return isLive || isRemoved || a.hasComeBack(name) && !a.wasForgotten(name)
	}), nil
}

// wasForgotten reports whether the last record that took a file away only forgot it.
func (a *adopter) wasForgotten(name string) bool {
	for number := a.Last.Number; number > 0; number-- {
		var r record
		if disk.ReadSealed(a.disk, a.recordPath(number), formatVersion, &r) != nil || slices.Contains(r.Remove, name) {
			return false
		}
		if slices.Contains(r.Forget, name) {
			return true
		}
	}
	return false
}

// survey compares the folder with its records, and returns the files of rows that the dataset is to have.
func (a *adopter) survey() ([]entry, error) {
	unrecorded, err := a.unrecorded()
	if err != nil {
		return nil, err
	}
	files := maps.Clone(a.Files)
	for _, name := range unrecorded {
		files[name] = file{Path: name, Foreign: true}
	}
	for _, f := range a.Last.Add {
		files[f.Path] = f
	}
	var all []entry
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all = append(all, entry{file: files[name]})
	}
	if err := disk.ForEach(a.disk, len(all), func(i int) error { return a.see(&all[i]) }); err != nil {
		return nil, err
	}
	present := a.withPatches(a.forgetMissing(all))
	for i := range present {
		if err := a.take(&present[i]); err != nil {
			return nil, err
		}
	}
	a.found.Dropped = slices.Compact(slices.Sorted(slices.Values(a.found.Dropped)))
	return present, a.checkNoInnerDataset()
}

// forgetMissing returns the files that are left. The pending rows of a folder go with the last of its plain files.
func (a *adopter) forgetMissing(all []entry) (left []entry) {
	hasLost, hasKept := map[string]bool{}, map[string]bool{}
	for _, e := range all {
		if folder := path.Dir(e.Path); e.As == "" {
			hasKept[folder] = hasKept[folder] || e.Seen != nil
			hasLost[folder] = hasLost[folder] || e.Seen == nil
		}
	}
	for _, e := range all {
		folder := path.Dir(e.Logical())
		switch {
		case e.As != "" && (e.Seen == nil || hasLost[folder] && !hasKept[folder]):
			a.drop(e.file)
		case e.Seen != nil:
			left = append(left, e)
		case !e.Foreign:
			a.record.Forget = append(a.record.Forget, e.Path)
			a.found.Forgotten = append(a.found.Forgotten, e.Path)
		}
	}
	return left
}

func (a *adopter) drop(pending file) {
	a.record.Remove = append(a.record.Remove, pending.Path)
	a.found.Dropped = append(a.found.Dropped, pending.As)
}

// withPatches returns the files of rows, each with its patches. It drops a patch whose file is gone.
func (a *adopter) withPatches(all []entry) (rows []entry) {
	patches := map[string][]file{}
	for _, e := range all {
		if e.As != "" && path.Ext(e.Path) == patchExtension {
			patches[e.As] = append(patches[e.As], e.file)
		} else {
			rows = append(rows, e)
		}
	}
	for i := range rows {
		rows[i].Patches = patches[rows[i].Logical()]
		delete(patches, rows[i].Logical())
	}
	for _, name := range slices.Sorted(maps.Keys(patches)) {
		for _, patch := range patches[name] {
			a.drop(patch)
		}
	}
	return rows
}

// take records a file that is new, or that has another size.
func (a *adopter) take(e *entry) error {
	switch {
	case e.Foreign:
		a.found.Taken = append(a.found.Taken, e.Path)
	case e.Seen.Size() == e.Bytes:
		return nil
	case e.As != "" || e.Patches != nil:
		return fmt.Errorf("%s was replaced, and its pending changes would be lost; put it back as it was and run "+
			"compact, or move it away, adopt, and put it there again", e.Path)
	default:
		a.found.Replaced = append(a.found.Replaced, e.Path)
	}
	e.file = file{Path: e.Path, Bytes: e.Seen.Size(), Rows: tablelog.UnknownRows, Adopted: true}
	a.record.Adopt = append(a.record.Adopt, e.file)
	return nil
}

// checkNoInnerDataset refuses files that the records of a dataset in a folder further down may name.
func (a *adopter) checkNoInnerDataset() error {
	checked := map[string]bool{".": true}
	for _, name := range a.found.Taken {
		for folder := path.Dir(name); !checked[folder]; folder = path.Dir(folder) {
			checked[folder] = true
			if hasCommits(a.disk, a.path(folder)) {
				return fmt.Errorf("it holds the dataset %s, whose files are its own", a.path(folder))
			}
		}
	}
	return nil
}

// checkFormat refuses a file that an overwrite would remove although it is no data of the job's format.
func (a *adopter) checkFormat() error {
	for _, f := range a.record.Adopt {
		named, _ := connector.Extensions(f.Path)
		other := connector.FormatNamed(named)
		if other != nil && other != a.Format && (!other.IsSeparated || !a.Format.IsSeparated) {
			return fmt.Errorf("it holds %s, and the job's format is %s; move that file away", f.Path, a.Format.Name)
		}
	}
	return nil
}

func (a *adopter) commit() error {
	planned := a.Last.Number
	w := newWriter(a.log, &tablelog.Run{Mode: tablelog.ModeAdopt}, shape{}, "")
	defer w.Close()
	if err := w.finishLast(); err != nil {
		return err
	}
	if err := w.claimStaging(); err != nil {
		return err
	}
	return w.commit(0, func(r *record, _ []record) error {
		if w.Last.Number != planned {
			return w.conflict(w.Last)
		}
		r.Shape, r.Remove = a.record.Shape, a.record.Remove
		r.Adopt, r.Forget = a.record.Adopt, a.record.Forget
		return nil
	})
}

func (f file) isAdopted() bool { return f.Adopted }

var ownName = regexp.MustCompile(`^part-\d{10,}-\d{6,}-[a-z2-7]{10}\b`)

// namesOthersFiles reports whether another tool may put a new file under a name that the record has replaced or
// removed. Such a record is marked once it is published, so that it is not published again.
func (r record) namesOthersFiles() bool {
	return r.Mode.Updates() || slices.ContainsFunc(r.Remove, func(name string) bool {
		return !isInPending(name) && !ownName.MatchString(path.Base(name))
	})
}

// checksumsOf returns the checksums that Hadoop has put beside those of some files that were adopted.
func (w *writer) checksumsOf(names []string) (checksums []string) {
	for _, name := range names {
		if checksum := ChecksumPath(name); w.Files[name].Adopted && exists(w.disk, w.path(checksum)) {
			checksums = append(checksums, filepath.ToSlash(checksum))
		}
	}
	return checksums
}
