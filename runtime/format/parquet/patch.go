package parquet

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// storers returns a storer for each column, after adding the missing columns to the view. If the file holds a column as
// another type, the column's storer is nil and unwritable says why. That matters only if the update changes a row of
// this file.
func (in input) storers(
	object format.Object, v *view, columns []*schema.Column,
) (storers []*storer, has []bool, unwritable, err error) {
	isEnum := in.schemas.Dictionaries(v.base.metadata(arrowSchemaKey))
	names, durations := v.root.names(), in.durations(v)
	for _, c := range columns {
		at, err := schema.Find(c.Path()[0], names)
		has = append(has, at >= 0 || format.IsSparse(object, c))
		if err == nil && at < 0 {
			at, err = len(v.root.children), in.addColumn(v, format.AsInTable(object, c))
			names = v.root.names()
		}
		if err == nil && isEnum[v.root.children[at].leaves()[0].leaf] {
			err = fmt.Errorf("column %q is a Polars Enum, which would read any new value as NULL; "+
				"make it a Categorical or a String first", c.Name)
		}
		if err != nil {
			return nil, nil, nil, fmt.Errorf("%s: %w", object.Name(), err)
		}
		s, err := newStorer(v.root.children[at], c, durations, v.calendars)
		if err != nil && unwritable == nil {
			unwritable = fmt.Errorf("%s: %w", object.Name(), err)
		}
		storers = append(storers, s)
	}
	return storers, has, unwritable, nil
}

func (in input) addColumn(v *view, c *schema.Column) error {
	table := &schema.Table{Columns: []schema.Column{{Name: c.Path()[0], Type: c.Type}}}
	arrowSchema, err := in.schemas.Encode(table)
	return cmp.Or(err, v.addColumn(newFileSchema(table).elements[1:], arrowSchema))
}

func (in input) Screen(object format.Object, columns []*schema.Column) (flow.Screen, []bool, error) {
	v, err := openView(object)
	if err != nil {
		return nil, nil, err
	}
	storers, has, _, err := in.storers(object, v, columns)
	return func(vectors []column.Vector, _ int, report func(int, error)) {
		for i, s := range storers {
			if s != nil {
				s.screen(vectors[i], report)
			}
		}
	}, has, err
}

func (in input) Patch(to io.Writer, object format.Object, columns []*schema.Column, edits *rowedit.Stream) error {
	v, err := openView(object)
	if err != nil {
		return err
	}
	storers, _, unwritable, err := in.storers(object, v, columns)
	if err := cmp.Or(err, unwritable); err != nil {
		return err
	}
	if err := v.base.checkRowsMayChange(); err != nil && len(columns) == 0 {
		return fmt.Errorf("%s: %w", object.Name(), err)
	}
	w := &writer{
		footer: meta.FileMetaData{
			Version: 2, CreatedBy: createdBy,
			KeyValueMetadata: []meta.KeyValue{{Key: baseKey, Value: v.base.identity()}},
		},
	}
	w.footer.Schema = []meta.SchemaElement{
		{Name: "schema", NumChildren: thrift.New(int32(1 + len(storers)))},
		{Name: positionName, Type: thrift.New(meta.Int64), RepetitionType: thrift.New(meta.Required)},
	}
	names := v.root.storedNames()
	for _, s := range storers {
		w.footer.Schema = append(w.footer.Schema, s.node.elements()...)
		if added := slices.Index(names, s.node.Name) - len(v.base.root.children); added >= 0 {
			w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, meta.KeyValue{
				Key: arrowKey + s.node.Name, Value: v.added[added],
			})
		}
	}
	_, leaves, err := readTree(w.footer.Schema)
	err = cmp.Or(err, w.Begin(to))
	// The edits of one row group are encoded while those of the next are found.
	queue := inorder.New(2, nil)
	defer queue.Close()
	for next, row := edits.Peek(); next != nil && err == nil; next, row = edits.Peek() {
		g := sort.Search(len(v.patches), func(g int) bool { return v.rowsBefore[g+1] >= next.Positions[row] })
		some, from, end := edits.Take(v.rowsBefore[g+1] + 1)
		write := func() error {
			w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, meta.KeyValue{
				Key: groupsKey + strconv.Itoa(len(w.footer.RowGroups)), Value: strconv.Itoa(g),
			})
			return w.writePatch(leaves[0], storers, some, from, end)
		}
		err = queue.Go(func() (func() error, error) { return write, nil })
	}
	if err = cmp.Or(err, edits.Err(), queue.Wait()); err == nil {
		_, err = w.End()
	}
	return err
}

var sparePatchEncoders spare.Pool[groupEncoder]

func (w *writer) writePatch(position *node, storers []*storer, edits *rowedit.Edits, from, to int) (err error) {
	positions := &leafRows{leaf: position, values: &column.Fixed[int64]{Values: edits.Positions[from:to]}}
	positions.appendNulls(to - from) // a required leaf's levels are all 0
	leaves := []*leafRows{positions}
	for i, s := range storers {
		leaves = append(leaves, s.store(rowsOf(edits.Values[i], from, to), func(_ int, fault error) { err = fault })...)
	}
	e := sparePatchEncoders.Get()
	e.isPatch = true
	defer sparePatchEncoders.Put(e)
	e.compressor, e.out = compressors["snappy"], append(e.out[:0], 0)
	group := meta.RowGroup{NumRows: int64(to - from), Columns: make([]meta.ColumnChunk, len(leaves))}
	for i := 0; i < len(leaves) && err == nil; i++ {
		err = e.encodeAll(leaves[i], &group.Columns[i].MetaData)
	}
	if err != nil {
		return err
	}
	return w.write(&group, e.out[1:])
}
