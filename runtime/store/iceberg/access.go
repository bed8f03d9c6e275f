package iceberg

import (
	"errors"
	"path/filepath"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
)

// Iceberg never changes a file, but writes another in its place. On this machine the new file gets the
// owner, group and mode of the one that it replaces, and if it replaces several, only what they all allow.
// In S3 it gets their protection as it is created.

// pathsIn returns the paths of those of some locations that are in a file system.
func (s *store) pathsIn(on disk.FS, locations ...string) (paths []string) {
	for _, location := range locations {
		if at, path, err := s.locate(location); err == nil && at == on {
			paths = append(paths, path)
		}
	}
	return paths
}

// findCreator prepares a write to stage files that are no more readable than the originals.
func (s *store) findCreator() error {
	on, _, err := s.locate(s.dataFolder())
	if err != nil {
		return err
	}
	replaced := map[string][]string{}
	for _, f := range s.originals {
		replaced[partitionKey(f)] = append(replaced[partitionKey(f)], s.pathsIn(on, f.FilePath())...)
	}
	s.creator, err = disk.Overwriting(on, replaced, s.mode == dataset.Overwrite)
	return err
}

// creatorOf returns the file system in which to create a data file.
func (s *store) creatorOf(added files.Added) (disk.FS, error) {
	if added.Like == nil {
		return s.creator(s.keyOf(added.Partition))
	}
	on, _, err := s.locate(s.dataFolder())
	if err != nil {
		return nil, err
	}
	return disk.Replacing(on, s.pathsIn(on, added.Like.Path)...)
}

// protectedLike returns the file system in which to write metadata that follows on from the file at a location, which
// may be empty.
func (s *store) protectedLike(on disk.FS, original string) (disk.FS, error) {
	if remote, is := on.(disk.Remote); is {
		return remote.Like(s.pathsIn(on, original)...)
	}
	return on, nil
}

// accessOf returns the access for a file in a folder that replaces those at some locations.
// It is nil if the folder is not on this machine, or none of the originals is.
func (s *store) accessOf(folder string, originals ...string) (*disk.Access, error) {
	on, folder, err := s.locate(folder)
	if err != nil || on != disk.Local {
		return nil, err
	}
	var shared *disk.Access
	for _, name := range s.pathsIn(on, originals...) {
		access, err := accessFrom(folder, name)
		if err != nil {
			return nil, err
		}
		shared = shared.Shared(access)
	}
	return shared, nil
}

// accessFrom returns a file's access, less what is denied by those of its folders that do not also hold another folder.
func accessFrom(folder, name string) (*disk.Access, error) {
	access, err := disk.ReadAccess(disk.Local, name)
	for above := filepath.Dir(name); err == nil && above != filepath.Dir(above) &&
		!holds(above, folder); above = filepath.Dir(above) {
		var guard *disk.Access
		guard, err = disk.ReadAccess(disk.Local, above)
		access = access.Behind(guard)
	}
	return access, err
}

func holds(folder, path string) bool {
	inside, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(inside)
}

// writeLike writes and syncs a file that never has more access than like, which may be nil.
func writeLike(on disk.FS, name string, content []byte, like *disk.Access) error {
	if like == nil {
		return disk.WriteFile(on, name, content)
	}
	file, err := disk.Create(disk.Private(on), name)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, like.GiveTo(name), file.Sync(), file.Close())
}

// manifestAccess returns the access for a new manifest or manifest list in a folder, which holds what a table's present
// ones do.
func (s *store) manifestAccess(folder string, t *table.Table) (*disk.Access, error) {
	if on, _, err := s.locate(folder); err != nil || on != disk.Local {
		return nil, err
	}
	originals := []string{t.MetadataLocation()}
	if head := t.CurrentSnapshot(); head != nil {
		manifests, err := head.Manifests(fileIO{s})
		if err != nil {
			return nil, err
		}
		originals = append(originals, head.ManifestList)
		for _, manifest := range manifests {
			originals = append(originals, manifest.FilePath())
		}
	}
	return s.accessOf(folder, originals...)
}

// publishLike gives a staged file, which was created private, the access of the files that it replaces.
func (s *store) publishLike(name string, originals ...string) error {
	like, err := s.accessOf(s.dataFolder(), originals...)
	if err != nil {
		return err
	}
	return like.GiveTo(name)
}

// publishOverwrites does the same for the new files of an overwrite, which are given by their paths. Under
// overwrite_partitions a file replaces those of its own partition, and otherwise, or if that is new, it is like them
// all.
func (s *store) publishOverwrites(added map[string]iceberg.DataFile) error {
	const all = ""
	originals := map[string][]string{}
	for _, f := range s.originals {
		originals[all] = append(originals[all], f.FilePath())
		if s.mode == dataset.OverwritePartitions {
			originals[partitionKey(f)] = append(originals[partitionKey(f)], f.FilePath())
		}
	}
	replacements := map[string][]string{}
	for name, f := range added {
		partition := partitionKey(f)
		if originals[partition] == nil {
			partition = all
		}
		replacements[partition] = append(replacements[partition], name)
	}
	for partition, names := range replacements {
		like, err := s.accessOf(s.dataFolder(), originals[partition]...)
		for i := 0; i < len(names) && err == nil; i++ {
			err = like.GiveTo(names[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
