package files

import "github.com/lookupgen/lookupgen/runtime/internal/tablelog"

// entry is a file to read, and how to read it.
type entry struct {
	*tablelog.File
	// isGrowing is set if it is read only as far as it goes when it is opened, and read on later.
	isGrowing bool
	// mayBeEmpty is set if it has no rows should it hold no bytes.
	mayBeEmpty bool
	// isWatched is set if its mark keeps its identity, so that a renaming is found.
	isWatched bool
}

func entriesOf(files []*tablelog.File) (entries []entry) {
	for _, f := range files {
		entries = append(entries, entry{File: f})
	}
	return entries
}
