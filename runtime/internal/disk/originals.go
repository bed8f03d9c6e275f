package disk

import (
	"maps"
	"slices"
	"sync"
)

// Replacing returns the file system in which to create a file that stands for others, and must be no more readable than
// they are. A Remote protects it as it does them. On this machine it is private, until it is given their Access.
func Replacing(on FS, originals ...string) (FS, error) {
	if remote := on.Remote(); remote != nil {
		return remote.Like(originals...)
	}
	return Private(on), nil
}

// Creator returns the file system in which to create a file of a partition. It is safe for concurrent use.
type Creator func(partition string) (FS, error)

// Overwriting returns the Creator of a write that replaces some files, which are given by partition. With isWhole,
// each new file replaces them all. Otherwise it replaces its partition's files, which are not looked at before then.
func Overwriting(on FS, originals map[string][]string, isWhole bool) (Creator, error) {
	if len(originals) == 0 {
		return func(string) (FS, error) { return on, nil }, nil
	}
	if isWhole {
		all := slices.Concat(slices.Collect(maps.Values(originals))...)
		slices.Sort(all)
		replacing, err := Replacing(on, all...)
		return func(string) (FS, error) { return replacing, nil }, err
	}
	replacing := map[string]func() (FS, error){}
	for partition, paths := range originals {
		replacing[partition] = sync.OnceValues(func() (FS, error) { return Replacing(on, paths...) })
	}
	return func(partition string) (FS, error) {
		if find, hasFiles := replacing[partition]; hasFiles {
			return find()
		}
		return Private(on), nil
	}, nil
}
