// Package blank makes the model for the new rows of a table that has no file yet.
package blank

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Model returns a file without rows that has a table's declared columns.
func Model(output format.Output, table *schema.Table) (format.Object, error) {
	stored := &schema.Table{Name: table.Name, Settings: table.Settings}
	for _, c := range table.InFiles() {
		if c.Required() && !format.IsStored(c) {
			return nil, fmt.Errorf("column %q is a part of a nested field, so the table needs a first file that "+
				"shows the whole of that field", c.Name)
		}
		isTaken := slices.ContainsFunc(stored.Columns, func(other schema.Column) bool {
			return other.Path()[0] == c.Path()[0]
		})
		if format.IsStored(c) && !isTaken {
			stored.Columns = append(stored.Columns, *c)
		}
	}
	var content bytes.Buffer
	writer, err := output.Open(stored, false)
	if err == nil {
		err = writer.Begin(&content)
	}
	if err == nil {
		_, err = writer.End()
	}
	return Of(content.Bytes(), table), err
}

// Of returns some bytes as a file of a table, in the partition where every column of PartitionBy is NULL.
func Of(content []byte, table *schema.Table) format.Object {
	o := &object{Reader: bytes.NewReader(content), content: content, folders: map[string]*string{}}
	for _, name := range table.PartitionBy {
		o.folders[name] = nil
	}
	return o
}

type object struct {
	*bytes.Reader
	content []byte
	folders map[string]*string
}

func (*object) Name() string                          { return "the new file" }
func (o *object) Folders() map[string]*string         { return o.folders }
func (o *object) Partition() map[string]*string       { return o.folders }
func (*object) IsPipe() bool                          { return false }
func (*object) Patches() ([]*io.SectionReader, error) { return nil, nil }
func (*object) Advance(float64)                       {}
func (*object) Tail() *format.Tail                    { return nil }
func (*object) IsOwn() bool                           { return true }
func (*object) Sparse() []schema.Field                { return nil }

func (*object) IsNullFolder(*schema.Column) bool { return false }
func (*object) Catalog() format.Catalog          { return nil }

func (o *object) Peek(n int) ([]byte, error) { return o.content[:min(n, len(o.content))], nil }

func (o *object) Random() (*io.SectionReader, error) {
	return io.NewSectionReader(o.Reader, 0, o.Size()), nil
}

func (*object) Local() *io.SectionReader { return nil }
