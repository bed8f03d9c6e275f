package pebble

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// makeGeneration makes the folder of the next commit. If it will replace another, it is private until inheritAccess.
func (s *sink) makeGeneration() error {
	mode := fs.ModePerm
	if s.stored != nil {
		mode = 0o700
	}
	if err := os.Mkdir(s.generationPath(), mode); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.generationPath(), readersLock), nil, 0o666)
}

// inheritAccess gives the finished generation the owners, groups and modes of the one that it replaces, if there is
// one.
func (s *sink) inheritAccess() error {
	if s.stored == nil {
		return nil
	}
	oldPath := filepath.Join(s.folder, s.stored.Generation)
	oldFiles, err := describeFiles(oldPath)
	if disk.IsMissing(err) { // A table that is damaged may still be overwritten.
		oldPath, err = s.folder, nil
	}
	if err != nil {
		return err
	}
	folder, err := disk.ReadAccess(disk.Local, oldPath)
	if err != nil {
		return err
	}
	manifest, err := disk.ReadAccess(disk.Local, filepath.Join(s.folder, manifestName))
	if err != nil {
		return err
	}
	shared, err := sharedAccess(oldPath, oldFiles)
	if err != nil {
		return err
	}
	newFiles, err := describeFiles(s.generationPath())
	if err != nil {
		return err
	}
	for name, file := range newFiles {
		access := cmp.Or(shared, manifest)
		switch {
		case name == manifestName:
			access = manifest
		case os.SameFile(file, oldFiles[name]):
			continue
		}
		if err := access.GiveTo(filepath.Join(s.generationPath(), name)); err != nil {
			return err
		}
	}
	return folder.GiveTo(s.generationPath())
}

func describeFiles(folder string) (map[string]fs.FileInfo, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	files := map[string]fs.FileInfo{}
	for _, entry := range entries {
		files[entry.Name()], err = entry.Info()
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// sharedAccess returns what all of a folder's files allow, as a new file may hold the rows of any. Empty files hold
// none.
func sharedAccess(folder string, files map[string]fs.FileInfo) (shared *disk.Access, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name].Size() == 0 {
			continue
		}
		access, err := disk.ReadAccess(disk.Local, filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		shared = shared.Shared(access)
	}
	return shared, nil
}
