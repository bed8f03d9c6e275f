package read

import (
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// Spark and Hadoop leave a file of no bytes, or an archive of none, for a task that had no rows. Among other files it
// has no rows, whatever its format. Alone, or among only empty files, it is more likely a failed export, and is left to
// its format.

// WithoutEmpty returns the files of a table, less the empty files that are taken to have no rows.
func WithoutEmpty(files []*tablelog.File) []*tablelog.File {
	if !someHasContent(files) {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *tablelog.File) bool { return mayBeEmpty(f) && isEmpty(f) })
}

func someHasContent(files []*tablelog.File) bool {
	return slices.ContainsFunc(files, func(f *tablelog.File) bool { return f.IsCommitted() || !isEmpty(f) })
}

// mayBeEmpty reports whether neither a commit nor a patch says that a file has content.
func mayBeEmpty(f *tablelog.File) bool { return !f.IsCommitted() && f.Changes() == 0 }

// isEmpty reports whether a file is known to hold no bytes. Whoever reads it reports any error.
func isEmpty(f *tablelog.File) bool {
	const largestEmptyArchive = 1 << 10 // gzip's header may have a name
	info := f.Seen
	if info == nil {
		info, _ = f.Stat()
	}
	if info == nil || !info.Mode().IsRegular() {
		return false
	}
	_, archive := connector.Extensions(f.Path)
	if archive == "" || info.Size() == 0 || info.Size() > largestEmptyArchive {
		return info.Size() == 0
	}
	holdsNothing := false
	_ = With(f, func(o *Object) error {
		holdsNothing = o.isEmpty()
		return nil
	})
	return holdsNothing
}

// isEmpty reports whether an open file holds no bytes. It leaves them all to be read.
func (o *Object) isEmpty() bool {
	if o.IsPipe() {
		return false
	}
	if o.isSeekable {
		return o.size == 0
	}
	_, err := o.Reader.Peek(1) // a decompressor gives any other error again
	return err == io.EOF
}
