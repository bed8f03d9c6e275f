// Package parquet reads and writes Parquet. Pages go straight to and from typed
// vectors; parquet-go supplies the file's structures and some of its encodings.
package parquet

import (
	"fmt"
	"io"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// ArrowSchemas reads and writes the Arrow schema that a file may carry. Parquet has
// no type for a duration, so only that tells its unit. It is a parameter so that
// jobs without durations need not link Arrow.
type ArrowSchemas interface {
	// Durations returns the digits of a second of each leaf that is a duration.
	Durations(encoded string) map[int]int
	Encode(table *schema.Table) (string, error)
}

const arrowSchemaKey = "ARROW:schema"

// Input returns the format for reading. schemas may be nil if no column holds a duration.
func Input(schemas ArrowSchemas) format.Input { return input{schemas} }

type input struct{ schemas ArrowSchemas }

func (input) Settings() []*setting.Setting { return nil }

func (in input) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	file, groups, err := in.open(object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object.Name(), err)
	}
	if _, err := columnar.Bind(&file, object, table, 0); err != nil {
		return nil, err
	}
	var rowsBefore int64
	return func() (format.Split, error) {
		if len(groups) == 0 {
			return nil, io.EOF
		}
		s := &rowGroup{file, object, table, rowsBefore}
		s.group, groups = &groups[0], groups[1:]
		rowsBefore += s.group.NumRows
		object.Advance(1 / float64(len(groups)+1))
		return s, nil
	}, nil
}

func (in input) open(object format.Object) (a assembler, groups []meta.RowGroup, err error) {
	if a.file, err = object.Random(); err != nil {
		return a, nil, err
	}
	footer, err := readFooter(a.file)
	if err != nil {
		return a, nil, err
	}
	tree := treeReader{elements: footer.Schema}
	if a.root, err = tree.read(levels{}, 0); err != nil {
		return a, nil, err
	}
	for _, group := range footer.RowGroups {
		if len(group.Columns) != tree.leaves || group.NumRows < 0 {
			return a, nil, damaged("a row group does not match its schema")
		}
	}
	for _, pair := range footer.KeyValueMetadata {
		if pair.Key == arrowSchemaKey && in.schemas != nil {
			a.durations = in.schemas.Durations(pair.Value)
		}
	}
	a.orders = footer.ColumnOrders
	return a, footer.RowGroups, nil
}

// rowGroup is a split.
type rowGroup struct {
	assembler
	object     format.Object
	table      *schema.Table
	rowsBefore int64
}

func (g *rowGroup) Count() int64 { return g.group.NumRows }

func (g *rowGroup) End() int64 { return g.rowsBefore + g.Count() + 1 }

func (g *rowGroup) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	defer g.release()
	columns, err := columnar.Bind(&g.assembler, g.object, g.table, g.rowsBefore)
	if err != nil {
		return err
	}
	var size int64
	for _, reader := range g.readers {
		size += g.group.Columns[reader.leaf.leaf].MetaData.TotalUncompressedSize
	}
	return columns.Read(b, set, min(limit, g.Count()), size/max(g.Count(), 1), emit)
}

func (*rowGroup) Release() {}
