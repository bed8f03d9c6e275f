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
	// states has the state of each followed file by its identity.
	states map[string]*fileState
	// growing has the identities of the files that are read on, and may still be in their folders. Each has the new
	// path that it was last found at, if any.
	growing map[string]string
}

func newRotations() rotations { return rotations{map[string]*fileState{}, map[string]string{}} }

// watch takes a state that is new, or whose file is about to be read.
func (r rotations) watch(state *fileState) {
	if state.Identity != "" {
		r.states[state.Identity] = state
		r.growing[state.Identity] = ""
	}
}

// forget takes a state, or nil, that is about to be replaced. Its name may now belong to a longer copy.
func (r rotations) forget(state *fileState) {
	if state != nil {
		delete(r.states, state.Identity)
		delete(r.growing, state.Identity)
	}
}

// checkListed refuses a file that was read under another name. own is the state of its present name, or nil.
// It reports whether the file is still the one that was read under that name.
func (r rotations) checkListed(path string, own *fileState) (isInPlace bool, err error) {
	if len(r.states) == 0 {
		return false, nil
	}
	identity := disk.Identity(path)
	if own != nil && own.Identity == identity {
		return true, nil
	}
	if state := r.states[identity]; state != nil && state.isStartAt(path) {
		return false, state.errRenamed(path)
	}
	return false, nil
}

// checkOpened refuses what a listing would, for a file that was renamed between its listing and its opening.
// own is the state of its present name, or nil.
func (r rotations) checkOpened(o *Object, identity string, own *fileState) error {
	if identity == "" || own != nil && own.Identity == identity {
		return nil
	}
	if state := r.states[identity]; state != nil && state.isStartOf(o.file) {
		return state.errRenamed(o.name)
	}
	if own == nil || own.Growth == nil {
		return nil
	}
	if _, mayBeInFolder := r.growing[own.Identity]; !mayBeInFolder {
		return nil
	}
	return r.checkMoved(own, identities{})
}

func (state *fileState) errRenamed(path string) error {
	return fmt.Errorf("%s was read as %s, so its rows would come a second time; %s", path, state.Path, renameBack)
}

// checkLeft refuses a file that has rows to read, and has been given another name in its folder.
// inPlace has what checkListed reported of each state.
func (r rotations) checkLeft(inPlace map[*fileState]bool) error {
	folders := identities{}
	for identity := range r.growing {
		state := r.states[identity]
		if state.Growth == nil {
			delete(r.growing, identity)
			continue
		}
		if inPlace[state] {
			continue
		}
		if err := r.checkMoved(state, folders); err != nil {
			return err
		}
	}
	return nil
}

// checkMoved looks for a growing file that is no longer under its name, and refuses it if it has rows to read.
func (r rotations) checkMoved(state *fileState, folders identities) error {
	path := r.growing[state.Identity]
	if disk.Identity(path) != state.Identity {
		path = cmp.Or(folders.beside(state.Path)[state.Identity], folders.beside(state.Absolute)[state.Identity])
	}
	// Under its own name it has only left the glob, as when the job is given another.
	if path == "" || filepath.Base(path) == filepath.Base(string(state.Path)) {
		delete(r.growing, state.Identity)
		return nil
	}
	r.growing[state.Identity] = path
	if info, err := os.Stat(path); err == nil && info.Size() > state.Size && state.isStartAt(path) {
		return fmt.Errorf("%s was renamed to %s before its last rows were read; %s", state.Path, path, renameBack)
	}
	return nil
}

// identities has the paths of files by folder and identity.
type identities map[string]map[string]string

// beside returns the paths in a file's folder, by identity.
func (all identities) beside(file storedPath) map[string]string {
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
func (state *fileState) isStartAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it is only read
	return state.isStartOf(file)
}

// isStartOf reports whether a file starts with what was read of the file that has this state.
func (state *fileState) isStartOf(file disk.File) bool {
	if state.Growth == nil {
		info, err := file.Stat()
		return err == nil && state.matches(info)
	}
	return state.Growth.checkStart(file, string(state.Path)) == nil
}
