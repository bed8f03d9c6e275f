// Package format holds the contracts between stores, which move bytes, and formats, which turn them into rows.
package format

import (
	"io"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Object is a file to read. The store closes it once its splits are released.
type Object interface {
	// Name is what messages call it.
	Name() string
	// Folders returns the values of the Hive folders that it is in, such as month=3. NULL is nil.
	Folders() map[string]*string
	// Peek returns its first n bytes, or as many as it has. After that a format uses either Read or Random.
	Peek(n int) ([]byte, error)
	io.Reader
	// Random gives access at any offset, from any goroutine.
	Random() (*io.SectionReader, error)
	// Advance tells the progress of a format that uses Random: it has handed out this share of what was left.
	Advance(share float64)
}

// Input is a format to read.
type Input interface {
	Settings() []*setting.Setting
	// Open returns a function that gives the object's splits in order, and then io.EOF.
	Open(object Object, table *schema.Table) (next func() (flow.Split, error), err error)
}

// Output is a format to write.
type Output interface {
	// Name is the format's name in a spec.
	Name() string
	Settings() []*setting.Setting
	// Open starts a file. If seekless is set, its readers cannot wait for a footer.
	Open(to io.Writer, table *schema.Table, seekless bool) (Writer, error)
}

// Writer writes one file, a group of rows at a time.
type Writer interface {
	// Limits returns the most rows and bytes that a group should have.
	Limits() (rows, bytes int)
	// Encode may run for several groups at once, and must not keep group.
	// The functions that it returns are called one at a time, in order.
	Encode(group []*flow.Rows) (write func() error, err error)
	// Close ends the file, and returns what its user should know about it, if anything.
	Close() (warning string, err error)
}

// FolderValue returns what a Hive folder of the object says of a column.
func FolderValue(object Object, column *schema.Column) (text *string, found bool) {
	if path := column.Path(); len(path) == 1 {
		for name, text := range object.Folders() {
			if name == path[0] || schema.Fold(name) == schema.Fold(path[0]) {
				return text, true
			}
		}
	}
	return nil, false
}
