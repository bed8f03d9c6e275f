package parquet

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
)

// folder writes few patches that do what the newest patches of a view do. One deletes rows, and each of the others sets
// the columns that were always set together, so that it has no row in which one of them was left alone.
type folder struct {
	*view
	// newest has each row group's patches that are folded.
	newest [][]groupPatch
	// columnsBefore counts the columns that the view has without them.
	columnsBefore int
}

// withPatches is an object with other patches than its own.
type withPatches struct {
	format.Object
	patches []*io.SectionReader
}

func (o withPatches) Patches() ([]*io.SectionReader, error) { return o.patches, nil }

func (input) Fold(object format.Object, first int) (format.Folding, error) {
	patches, err := object.Patches()
	if err != nil {
		return format.Folding{}, fmt.Errorf("%s: %w", object.Name(), err)
	}
	v, err := openView(withPatches{object, patches[:first]})
	if err != nil {
		return format.Folding{}, err
	}
	f := &folder{view: v, columnsBefore: len(v.root.children)}
	folding, err := f.plan(patches[first:])
	if err != nil {
		return format.Folding{}, fmt.Errorf("%s: %w", object.Name(), err)
	}
	return folding, nil
}

// plan applies the patches that are folded to the view, and returns what writes those that take their place.
func (f *folder) plan(patches []*io.SectionReader) (folding format.Folding, err error) {
	defer columnar.Recover(&err)
	older := slices.Clone(f.patches)
	for _, patch := range patches {
		if err := f.apply(patch); err != nil {
			return folding, err
		}
	}
	for g := range f.patches {
		f.newest = append(f.newest, f.patches[g][len(older[g]):])
		deleted, err := f.deleted(g)
		if err != nil {
			return folding, err
		}
		folding.Deleted += int64(deleted.Count())
	}
	folding.Rows = f.rowsBefore[len(f.patches)]
	sets := f.columnSets()
	if slices.Contains(f.presence(nil), true) {
		sets = append(sets, nil)
	}
	for _, columns := range sets {
		folding.Patches = append(folding.Patches, func(to io.Writer) error { return f.write(to, columns) })
	}
	return folding, nil
}

// has reports whether a patch sets a column, or for nil, whether it deletes.
func (p groupPatch) has(c *node) bool {
	if c == nil {
		return len(p.leafOf) == 0
	}
	return len(c.leaves()) > 0 && p.leafOf[c.leaf] > 0
}

// presence returns what has reports of each of the row groups that are folded.
func (f *folder) presence(c *node) (found []bool) {
	for _, patches := range f.newest {
		for _, p := range patches {
			found = append(found, p.has(c))
		}
	}
	return found
}

// columnSets returns the columns of each patch of values. Those that the patches add still come in the same order.
func (f *folder) columnSets() (sets [][]*node) {
	var presences [][]bool
	lastAdding := 0
	for i, c := range f.root.children {
		presence, isAdded := f.presence(c), i >= f.columnsBefore
		if !isAdded && !slices.Contains(presence, true) {
			continue
		}
		at := lastAdding
		for at < len(sets) && !slices.Equal(presences[at], presence) {
			at++
		}
		if at == len(sets) {
			sets = append(sets, nil)
			presences = append(presences, presence)
		}
		sets[at] = append(sets[at], c)
		if isAdded {
			lastAdding = at
		}
	}
	return sets
}

// write writes the patch of some columns, or without any, the one that deletes.
func (f *folder) write(to io.Writer, columns []*node) (err error) {
	defer columnar.Recover(&err)
	w := &writer{footer: f.footerOf(columns)}
	_, leaves, err := readTree(w.footer.Schema)
	if err != nil {
		return err
	}
	if err := w.Begin(to); err != nil {
		return err
	}
	for g := range f.newest {
		if err := f.writeGroup(w, leaves[0], g, columns); err != nil {
			return err
		}
	}
	_, err = w.End()
	return err
}

func (f *folder) footerOf(columns []*node) meta.FileMetaData {
	footer := meta.FileMetaData{
		Version: 2, CreatedBy: createdBy,
		KeyValueMetadata: []meta.KeyValue{{Key: baseKey, Value: f.base.identity()}},
		Schema: []meta.SchemaElement{
			{Name: "schema", NumChildren: thrift.New(int32(1 + len(columns)))},
			{Name: positionName, Type: thrift.New(meta.Int64), RepetitionType: thrift.New(meta.Required)},
		},
	}
	for _, c := range columns {
		footer.Schema = append(footer.Schema, c.elements()...)
		if added := slices.Index(f.root.children, c) - len(f.base.root.children); added >= 0 {
			pair := meta.KeyValue{Key: arrowKey + c.Name, Value: f.added[added]}
			footer.KeyValueMetadata = append(footer.KeyValueMetadata, pair)
		}
	}
	return footer
}

// writeGroup writes what a patch does to a row group of the base, if anything.
func (f *folder) writeGroup(w *writer, position *node, g int, columns []*node) error {
	var first *node
	var leaves []*node
	for _, c := range columns {
		first = cmp.Or(first, c)
		leaves = append(leaves, c.leaves()...)
	}
	patches := slices.DeleteFunc(slices.Clone(f.newest[g]), func(p groupPatch) bool { return !p.has(first) })
	positions, latest, err := f.latestRows(g, patches, columns != nil)
	if err != nil || positions == nil {
		return err
	}
	e := spareEncoders.Get()
	defer spareEncoders.Put(e)
	e.compressor, e.out = compressors["snappy"], append(e.out[:0], 0)
	group := meta.RowGroup{NumRows: int64(len(positions)), Columns: make([]meta.ColumnChunk, 1+len(leaves))}
	numbers := &leafRows{leaf: position, values: &column.Fixed[int64]{Values: positions}}
	numbers.appendNulls(len(positions)) // a required leaf's levels are all 0
	if err := e.encodeRows(numbers, counting(len(positions)), &group.Columns[0].MetaData); err != nil {
		return err
	}
	for i, leaf := range leaves {
		states := newLeafRows(leaf)
		for _, p := range patches {
			if err := states.read(p.file, &p.group.Columns[p.leafOf[leaf.leaf]], p.group.NumRows); err != nil {
				return err
			}
		}
		if err := e.encodeRows(states, latest, &group.Columns[1+i].MetaData); err != nil {
			return err
		}
	}
	w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, meta.KeyValue{
		Key: groupsKey + strconv.Itoa(len(w.footer.RowGroups)), Value: strconv.Itoa(g),
	})
	return w.write(&group, e.out[1:])
}

// latestRows returns the positions that some patches of a row group name, in order, and for each, the last of the
// patches' rows that does. With onlyLive it leaves out those that are deleted.
func (f *folder) latestRows(g int, patches []groupPatch, onlyLive bool) (positions []int64, latest []int32, _ error) {
	const half = 32
	var versions []int64 // each a row of the group, and below that its place among the patches' rows
	for _, p := range patches {
		rows, err := f.rows(g, p)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			versions = append(versions, int64(row)<<half|int64(len(versions)))
		}
	}
	deleted := new(column.Nulls)
	if onlyLive && versions != nil {
		var err error
		deleted, err = f.deleted(g)
		if err != nil {
			return nil, nil, err
		}
	}
	slices.Sort(versions)
	for i, version := range versions {
		row := version >> half
		if i+1 < len(versions) && versions[i+1]>>half == row || deleted.IsNull(int(row)) {
			continue
		}
		positions = append(positions, f.rowsBefore[g]+row+1)
		latest = append(latest, int32(version))
	}
	return positions, latest, nil
}
