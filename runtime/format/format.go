// Package format holds the contracts between stores, which move bytes, and formats, which turn them into rows.
package format

import (
	"io"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Object is a file to read. The store closes it once its splits are released.
type Object interface {
	// Name is the object's name in messages.
	Name() string
	// Folders returns the values of the Hive folders that the object is in, such as month=3. NULL is nil.
	Folders() map[string]*string
	// Partition returns the Folders that are inside a dataset. Their values override the file's own columns.
	Partition() map[string]*string
	// IsPipe reports whether a read may wait for long.
	IsPipe() bool
	// Peek returns the first n bytes, or fewer if the object is shorter. A pipe may give only one line. After Peek, a
	// format uses either Read or Random.
	Peek(n int) ([]byte, error)
	io.Reader
	// Random gives access at any offset, from any goroutine.
	Random() (*io.SectionReader, error)
	// Local is Random for a file on this machine that is not an archive, and otherwise returns nil. It may follow Read,
	// whose place it then takes.
	Local() *io.SectionReader
	// Patches returns the object's pending changes, the oldest first.
	Patches() ([]*io.SectionReader, error)
	// Advance reports the progress of a format that uses Random: the format has handed out this share of what was left.
	Advance(share float64)
	// Tail returns nil unless the object is followed as it grows.
	Tail() *Tail
	// IsOwn reports whether a job is known to have written the object, which then cannot be in another tool's dialect.
	IsOwn() bool
	// IsNullFolder reports whether a column's folder is spelled as one of the column's nulls.
	IsNullFolder(of *schema.Column) bool
	// Sparse returns the columns of the object's table that some of its files lack. They are NULL in such a file.
	Sparse() []schema.Field
	// Catalog returns nil unless the object belongs to a table that has a catalog.
	Catalog() Catalog
}

// Catalog is what a table's catalog says about one of the table's files.
type Catalog interface {
	// Fields returns the table's current columns.
	Fields() []catalog.Field
	// Deleted returns the positions of the file's deleted rows, in order and counting from 1.
	Deleted() ([]int64, error)
}

// Tail is how far a file that may still grow has been read. A text format starts reading there, and advances the Tail.
type Tail struct {
	// Line is the number of the first unread line, or 0 if nothing has been read. In JSON that is not read by lines, it
	// is a linepos.Of position.
	Line int64
	// Offset is where that line starts in the file. It is 0 if it is not known, as in an encoding other than UTF-8.
	Offset int64
	// InArray is set if the position is between the elements of an array.
	InArray bool
	// Waits tells the format to leave a last line unread until the line is complete. The format sets Unended if the
	// file's last line was incomplete.
	Waits, Unended bool
}

// Input is a format to read.
type Input interface {
	// Format returns the descriptor, which has the format's name and settings.
	Format() *connector.Format
	Caps() InputCaps
	// Open returns a function that gives the object's splits in order, and then io.EOF.
	Open(object Object, table *schema.Table) (next func() (Split, error), err error)
}

// InputCaps declares what an Input can do besides reading rows. A nil field is a capability that the format lacks.
type InputCaps struct {
	// Describe returns the columns that an object says it has. A part of a type has kind Null if no type of a spec can
	// hold its values.
	Describe func(object Object) ([]schema.Field, error)
	// Survey is for a format whose writers guess the type of a column in which they see only NULLs. It is Describe,
	// except that a part also has kind Null if no value was seen, so that another file can supply the type.
	Survey func(object Object) ([]schema.Field, error)
	// Header is for a format whose files name their columns, and tell no types. It returns nil if the table's settings
	// say that they have no header. Such a format also has Arrange.
	Header  func(object Object, table *schema.Table) ([]schema.Field, error)
	Arrange Arrange
	// Required returns the columns in which an object allows no NULL.
	Required func(object Object) ([]string, error)
	// A format that can be updated has either Rewrite or Patcher, and has Inserter.
	Rewrite  Rewrite
	Patcher  Patcher
	Inserter Inserter
	// Gatherer is nil unless the small files of inserted rows can be made into one.
	Gatherer Gatherer
}

// Split is a part of an object.
type Split interface {
	flow.Split
	// End returns a position that is greater than every position in this split, and no greater than the first position
	// in the next split.
	End() int64
	// Bounds returns nil unless the split has statistics.
	Bounds() Bounds
}

// Bounds appends the least and the greatest value of a column in a split, or two NULLs if they are not known.
type Bounds func(of *schema.Column, to column.Vector)

// Output is a format to write.
type Output interface {
	// Format returns the descriptor, which has the format's name and settings.
	Format() *connector.Format
	Caps() OutputCaps
	// Open returns a writer. If seekless is set, the file must be readable as a stream, without a footer.
	Open(table *schema.Table, seekless bool) (Writer, error)
}

// OutputCaps declares what an Output can do besides writing plain files. A nil field is a capability that the format
// lacks.
type OutputCaps struct {
	// Stored is never nil. It returns an Input that has the format's Caps for the files that are written, but that may
	// be unable to Open them.
	Stored func() Input
	// Numbered returns the Output for a table that has a catalog. It takes a field for each column written.
	Numbered func(fields []catalog.Field) Output
}

// Writer writes files one after another, a group of rows at a time.
type Writer interface {
	// Limits returns the most rows and bytes that a group should have.
	Limits() (rows, bytes int)
	// Encode may run for several groups at once, and beside the other methods. It must not keep group. If a Passer's
	// rows have a Verbatim, they are all of its rows.
	Encode(group []*flow.Rows) (Chunk, error)
	// Begin starts a file, which chunks are then written to.
	Begin(to io.Writer) error
	// End ends the file, and returns what its user should know about it, if anything.
	End() (warning string, err error)
}

// Passer is a Writer that can copy columns as a file of its own format stores them.
type Passer interface {
	// PassingFormat returns the Format of a flow.PassThrough.
	PassingFormat() any
}

// Chunk is an encoded group.
type Chunk struct {
	// Size is roughly how many bytes the chunk adds to a file. Footer is how many of those bytes come at the file's
	// end.
	Size, Footer int
	// Write is called once.
	Write func() error
}

// FolderValue returns what a Hive folder of the object says of a column.
func FolderValue(object Object, of *schema.Column) (text *string, found bool) {
	if object.IsNullFolder(of) {
		return nil, true
	}
	return FindFolder(object.Folders(), of)
}

// FindFolder returns a column's value from the values of Hive folders.
func FindFolder(folders map[string]*string, of *schema.Column) (text *string, found bool) {
	if path := of.Path(); len(path) == 1 {
		for name, text := range folders {
			if name == path[0] || schema.Fold(name) == schema.Fold(path[0]) {
				return text, true
			}
		}
	}
	return nil, false
}

// IsPartition reports whether the object's folders alone supply a column.
func IsPartition(object Object, of *schema.Column) bool {
	_, found := FindFolder(object.Partition(), of)
	return found
}
