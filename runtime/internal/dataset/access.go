package dataset

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// newFolder is the key in originals of a folder that has no files yet.
const newFolder = ""

// findOriginals notes, for each folder that an overwrite may replace, what all of its files allow.
// The files that take their place get that, and a file in a new folder gets what all of the dataset's allow.
func (w *writer) findOriginals() error {
	if !w.run.Mode.Overwrites() {
		return nil
	}
	w.originals = map[string]*disk.Access{}
	for _, name := range slices.Sorted(maps.Keys(w.Files)) {
		if w.Files[name].As != "" {
			continue
		}
		access, err := disk.ReadAccess(w.disk, w.path(name))
		if err != nil {
			return err
		}
		for _, folder := range []string{path.Dir(name), newFolder} {
			w.originals[folder] = w.originals[folder].Shared(access)
		}
	}
	return nil
}

// findCreator prepares to stage files that are no more readable than those which they replace.
func (w *writer) findCreator() (err error) {
	replaced := map[string][]string{}
	// Here a file is staged privately only if inheritAccess has something to give it.
	if w.originals[newFolder] != nil || w.run.Mode.Overwrites() && disk.IsRemote(w.disk) {
		for _, name := range slices.Sorted(maps.Keys(w.Files)) {
			folder := path.Dir(w.Files[name].Logical())
			replaced[folder] = append(replaced[folder], w.path(name))
		}
	}
	w.creator, err = disk.Overwriting(w.disk, replaced, w.run.ReplacesAll())
	return err
}

// inheritAccess gives a file of a write the access of the files that it replaces.
func (w *writer) inheritAccess(f *tablelog.NewFile) error {
	folder := path.Clean(f.Partition)
	access := cmp.Or(w.originals[folder], w.originals[newFolder])
	if access == nil {
		return nil
	}
	if err := w.guardStaging(folder); err != nil {
		return err
	}
	return access.GiveTo(f.Location)
}

// guardStaging closes the run's own folder to whoever cannot enter a folder of the dataset,
// as a file for that folder gets its final mode while it is still staged.
func (w *writer) guardStaging(folder string) error {
	access, err := disk.ReadAccess(w.disk, w.stagingPath())
	if err == nil {
		access, err = w.behind(access, folder)
	}
	if err != nil {
		return err
	}
	return access.GiveTo(w.stagingPath())
}

// behind takes from an access what a folder denies, and those between it and the dataset's.
func (w *writer) behind(access *disk.Access, folder string) (*disk.Access, error) {
	for ; folder != "."; folder = path.Dir(folder) {
		guard, err := disk.ReadAccess(w.disk, w.path(folder))
		if err != nil {
			return nil, err
		}
		access = access.Behind(guard)
	}
	return access, nil
}

// syncCopy makes a file of an update durable, with the access of its source. Pending changes and moved rows lie outside
// the folders that guard their source, so they get no more access than those folders allow.
func (w *writer) syncCopy(f *tablelog.NewFile) error {
	access, err := disk.ReadAccess(w.disk, f.Source.Location)
	if err != nil {
		return err
	}
	folder := path.Dir(w.snapshot[f.Source].Path)
	if takesPlace(f) {
		err = w.guardStaging(folder)
	} else {
		access, err = w.behind(access, folder)
	}
	if err != nil {
		return err
	}
	return f.Sync(access)
}
