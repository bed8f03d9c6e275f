package files

import (
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
)

// Spark and Hadoop leave a file of no bytes, or an archive of none, for a task that had no rows. Among other files it
// has no rows, whatever its format. Alone, or with only its like, it is more likely a failed export, and is left to its
// format.

// allowEmpty lets those of a dataset's or a glob's files be empty that nothing says have content.
func allowEmpty(entries []entry, areFollowed bool) {
	if !areFollowed && !slices.ContainsFunc(entries, func(e entry) bool { return e.IsCommitted() || !e.isEmpty() }) {
		return
	}
	for i, e := range entries {
		entries[i].mayBeEmpty = !e.IsCommitted() && e.Changes() == 0
	}
}

// isEmpty reports whether a file is known to hold no bytes. Whoever reads it reports any error.
func (e entry) isEmpty() bool {
	const largestEmptyArchive = 1 << 10 // gzip's header may have a name
	info := e.Seen
	if info == nil {
		info, _ = e.Stat()
	}
	if info == nil || !info.Mode().IsRegular() {
		return false
	}
	_, archive := connector.Extensions(e.Path)
	if archive == "" || info.Size() == 0 || info.Size() > largestEmptyArchive {
		return info.Size() == 0
	}
	isEmpty := false
	_ = with(e.File, func(o *object) error {
		isEmpty = o.isEmpty()
		return nil
	})
	return isEmpty
}

// isEmpty reports whether an open file holds no bytes. It leaves them all to be read.
func (o *object) isEmpty() bool {
	if o.IsPipe() {
		return false
	}
	if o.direct {
		return o.size == 0
	}
	_, err := o.Reader.Peek(1) // a decompressor gives any other error again
	return err == io.EOF
}
