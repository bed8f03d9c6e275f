package read

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// A file is known by its name. If a followed log is rotated by renaming it, its rows would come again under a new name
// that the glob matches, and under any other its last rows would never come. Both stop the job.
// Reading on under the new name would not be safe either, as a rotated log is then often compressed into a new file.

const renameBack = "move any newer file of its old name to a name of its own, and then rename it back; " +
	"to rotate a log, have the writer start each file under a new name"

// rotations finds followed files that have been renamed.
type rotations struct {
	// marks has theirs by identity.
	marks map[string]*mark
	// growing has those that are read on, and may still be in their folders. Each has the new path that it was last
	// found at, if any.
	growing map[string]string
}

func newRotations() rotations { return rotations{map[string]*mark{}, map[string]string{}} }

// watch takes a mark that is new, or whose file is about to be read.
func (r rotations) watch(m *mark) {
	if m.Identity != "" {
		r.marks[m.Identity] = m
		r.growing[m.Identity] = ""
	}
}

// forget takes a mark, or nil, that is about to be replaced. Its name may now be that of a longer copy.
func (r rotations) forget(m *mark) {
	if m != nil {
		delete(r.marks, m.Identity)
		delete(r.growing, m.Identity)
	}
}

// checkListed refuses a file that was read under another name. own is the mark of its present name, or nil.
// It reports whether the file is still the one that was read under that name.
func (r rotations) checkListed(path string, own *mark) (isInPlace bool, err error) {
	if len(r.marks) == 0 {
		return false, nil
	}
	identity := disk.Identity(path)
	if own != nil && own.Identity == identity {
		return true, nil
	}
	if m := r.marks[identity]; m != nil && m.isStartAt(path) {
		return false, m.readAs(path)
	}
	return false, nil
}

// checkOpened refuses what a listing would, for a file that was renamed between its listing and its opening.
// own is the mark of its present name, or nil.
func (r rotations) checkOpened(o *Object, identity string, own *mark) error {
	if identity == "" || own != nil && own.Identity == identity {
		return nil
	}
	if m := r.marks[identity]; m != nil && m.isStartOf(o.file) {
		return m.readAs(o.name)
	}
	if own == nil || own.Growth == nil {
		return nil
	}
	if _, mayBeInFolder := r.growing[own.Identity]; !mayBeInFolder {
		return nil
	}
	return r.checkMoved(own, identities{})
}

func (m *mark) readAs(path string) error {
	return fmt.Errorf("%s was read as %s, so its rows would come a second time; %s", path, m.Path, renameBack)
}

// checkLeft refuses a file that has rows to read, and has been given another name in its folder.
// inPlace has what checkListed reported of each mark.
func (r rotations) checkLeft(inPlace map[*mark]bool) error {
	folders := identities{}
	for identity := range r.growing {
		m := r.marks[identity]
		if m.Growth == nil {
			delete(r.growing, identity)
			continue
		}
		if inPlace[m] {
			continue
		}
		if err := r.checkMoved(m, folders); err != nil {
			return err
		}
	}
	return nil
}

// checkMoved looks for a growing file that is no longer under its name, and refuses it if it has rows to read.
func (r rotations) checkMoved(m *mark, folders identities) error {
	path := r.growing[m.Identity]
	if disk.Identity(path) != m.Identity {
		path = cmp.Or(folders.beside(m.Path)[m.Identity], folders.beside(m.Absolute)[m.Identity])
	}
	// Under its own name it has only left the glob, as when the job is given another.
	if path == "" || filepath.Base(path) == filepath.Base(string(m.Path)) {
		delete(r.growing, m.Identity)
		return nil
	}
	r.growing[m.Identity] = path
	if info, err := os.Stat(path); err == nil && info.Size() > m.Size && m.isStartAt(path) {
		return fmt.Errorf("%s was renamed to %s before its last rows were read; %s", m.Path, path, renameBack)
	}
	return nil
}

// identities has the paths of files by folder and identity.
type identities map[string]map[string]string

// beside returns those of a file's folder.
func (all identities) beside(file name) map[string]string {
	folder := filepath.Dir(string(file))
	if all[folder] == nil {
		all[folder] = map[string]string{}
		names, _ := disk.Local.List(folder) // one that is gone has none
		for _, name := range names {
			path := filepath.Join(folder, name)
			all[folder][disk.Identity(path)] = path
		}
	}
	return all[folder]
}

// isStartAt is isStartOf for the file at a path.
func (m *mark) isStartAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it is only read
	return m.isStartOf(file)
}

// isStartOf reports whether a file starts with what was read of the mark's.
func (m *mark) isStartOf(file disk.File) bool {
	if m.Growth == nil {
		info, err := file.Stat()
		return err == nil && m.isOf(info)
	}
	return m.Growth.checkStart(file, string(m.Path)) == nil
}
