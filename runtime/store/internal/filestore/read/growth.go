package read

import (
	"cmp"
	"fmt"
	"io"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// growth is how far a followed file of text was read, so that it is read on when more is appended.
type growth struct {
	// Line, Offset and InArray are the format.Tail at which the last whole reading stopped.
	Line    int64 `json:"line,omitempty"`
	Offset  int64 `json:"offset,omitempty"`
	InArray bool  `json:"in_array,omitempty"`
	// Unended is set if a last line that is not whole is still to be read.
	Unended bool `json:"unended,omitempty"`
	// The first Fixed bytes must not change. Edges is a digest of their start and their end, as a digest of them all
	// would take longer each time that the file grew.
	Fixed int64  `json:"fixed"`
	Edges string `json:"edges"`
}

// readsText reports whether the source's format has a record on each line.
func (s *source) readsText() bool {
	return s.Input.Format().IsText
}

// follows reports whether the source waits for more files, and for more lines in them.
func (s *source) follows() bool { return connector.Follow.In(s.Table().Settings) }

// awaitsLineBreaks reports whether a last line without a line break may be only half written.
func (s *source) awaitsLineBreaks() bool {
	return s.follows() && !connector.ArrivesWhole.In(s.Table().Settings)
}

// mayGrow reports whether a file is read on when it grows. An object, an archive and a committed file appear whole.
func (s *source) mayGrow(e entry) bool {
	_, archive := connector.Extensions(e.Path)
	return s.IsLocal() && s.readsText() && archive == "" && !e.IsCommitted()
}

// fix makes the first bytes of a file the ones that must not change.
func (g *growth) fix(file io.ReaderAt, length int64) (err error) {
	g.Fixed = length
	g.Edges, err = edges(file, length)
	return err
}

func edges(file io.ReaderAt, length int64) (string, error) {
	const most = 4 << 10
	width := min(length, most)
	return digest(io.MultiReader(io.NewSectionReader(file, 0, width), io.NewSectionReader(file, length-width, width)))
}

// checkStart returns an error unless the file still starts with the bytes that were read.
func (g *growth) checkStart(file io.ReaderAt, path string) error {
	sum, err := edges(file, g.Fixed)
	if err == nil && sum != g.Edges {
		return errChanged(path)
	}
	return err
}

// growthAtEnd returns the growth of a file that has been read to its present end. It is nil if a last line was taken
// without its line break, as anything more would then change that row.
func growthAtEnd(o *Object) (*growth, error) {
	tail := o.tail
	if tail.Unended && !tail.Waits {
		return nil, nil
	}
	g := &growth{Line: tail.Line, Offset: tail.Offset, InArray: tail.InArray, Unended: tail.Unended}
	if tail.Line == 0 {
		return g, g.fix(o.file, 0)
	}
	return g, g.fix(o.file, cmp.Or(tail.Offset, o.size))
}

// Tail implements format.Object.
func (o *Object) Tail() *format.Tail { return o.tail }

func (state *fileState) errLineGone() error {
	return fmt.Errorf("%s is gone, and its last line was never read, as it had no line break; put the file back, "+
		"and end that line or remove it, or set arrives_whole", state.Path)
}
