package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sort"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
)

// The ids of the fields that a copy changes.
const (
	fileSchemaID, fileRowsID, fileGroupsID, fileMetadataID, fileOrdersID   = 2, 3, 4, 5, 7
	elementChildrenID, elementFieldID                                      = 5, 9
	groupColumnsID, groupBytesID, groupRowsID, groupSortingID              = 1, 2, 3, 4
	groupOffsetID, groupStoredBytesID, groupOrdinalID                      = 5, 6, 7
	chunkOffsetID, chunkMetadataID                                         = 2, 3
	offsetIndexID, offsetIndexLengthID, columnIndexID, columnIndexLengthID = 4, 5, 6, 7
	dataOffsetID, indexOffsetID, dictionaryOffsetID, bloomOffsetID         = 9, 10, 11, 14
)

// copier writes plain files from a view. A chunk that keeps its rows and values is copied as bytes.
type copier struct {
	*view
	raw     rawStruct
	groups  []rawStruct
	encoder groupEncoder
	buffer  []byte
	encoded []string
	indexed indexKinds
	// dictionaries has the leaves that the Arrow schema declares as dictionaries. Polars reads such a leaf only if it
	// is dictionary-encoded.
	dictionaries map[int]bool
}

// copied is a file that is being written.
type copied struct {
	*format.Copy
	offset int64
	groups []copiedGroup
	// rows are the rows that the file takes from the current group. chunks are the group's chunks that have been
	// written.
	rows         []int32
	chunks       []*copiedChunk
	start, bytes int64
}

// copiedGroup is a row group that has been written. Its chunks join raw once their page indexes have a place.
type copiedGroup struct {
	raw    rawStruct
	chunks []*copiedChunk
}

type copiedChunk struct {
	raw     rawStruct
	indexes pageIndexes
}

func (c *copied) Write(p []byte) (int, error) {
	c.offset += int64(len(p))
	return c.To.Write(p)
}

func (in input) Copy(object format.Object, to []*format.Copy) ([]string, error) {
	v, err := openView(object)
	if err != nil {
		return nil, err
	}
	c := &copier{
		view: v, buffer: make([]byte, 256<<10), dictionaries: in.schemas.Dictionaries(v.base.metadata(arrowSchemaKey)),
	}
	c.encoder.withoutDeltas = v.fields != nil
	c.encoder.plainArrays = v.base.footer.CreatedBy != createdBy
	if err := c.copyTo(in.schemas, to); err != nil {
		return nil, fmt.Errorf("%s: %w", object.Name(), err)
	}
	return c.encoded, nil
}

func (c *copier) copyTo(schemas ArrowSchemas, to []*format.Copy) (err error) {
	defer columnar.Recover(&err)
	c.raw, _ = cutStruct(c.base.encoded)
	c.groups = c.raw.structs(fileGroupsID)
	c.indexed = indexKindsOf(c.base.footer)
	var files []*copied
	for i := 0; i < len(to) && err == nil; i++ {
		files = append(files, &copied{Copy: to[i]})
		to[i].Of = c.rowsBefore[len(c.groups)]
		_, err = io.WriteString(files[i], magic)
	}
	for g := 0; g < len(c.groups) && err == nil; g++ {
		err = c.copyGroup(g, files)
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = files[i].end(c.extended(schemas))
	}
	return err
}

// end writes the page indexes, and then a footer with the file's own row groups.
func (f *copied) end(footer rawStruct) error {
	if err := f.writeIndexes(); err != nil {
		return err
	}
	var groups []rawStruct
	for _, group := range f.groups {
		var chunks []rawStruct
		for _, chunk := range group.chunks {
			chunks = append(chunks, chunk.raw)
		}
		groups = append(groups, group.raw.withStructs(groupColumnsID, chunks))
	}
	encoded := footer.withNumber(fileRowsID, thriftI64, f.Rows).withStructs(fileGroupsID, groups).encode(nil)
	_, err := f.Write(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...))
	return err
}

// extended returns the footer with the columns that patches add.
func (c *copier) extended(schemas ArrowSchemas) rawStruct {
	var assigned []string
	for leaf := range c.dictionaries {
		if leaf < len(c.leaves) && c.isAssigned(leaf) {
			assigned = append(assigned, c.leaves[leaf].path[0])
		}
	}
	if c.added == nil && assigned == nil && c.fields == nil {
		return c.raw
	}
	elements, orders := c.raw.structs(fileSchemaID), c.raw.structs(fileOrdersID)
	elements[0] = elements[0].withNumber(elementChildrenID, thriftI32, int64(len(c.root.children)))
	for i := len(elements); i < len(c.elements); i++ {
		elements = append(elements, rawOf(&c.elements[i]))
	}
	// Iceberg's readers take a name mapping only for a file without any id.
	for i, n := range c.root.all() {
		if n.field != nil && n.FieldID == 0 {
			elements[i] = elements[i].withNumber(elementFieldID, thriftI32, int64(n.field.ID))
		}
	}
	var metadata []rawStruct
	for i, pair := range c.raw.structs(fileMetadataID) {
		// A reader that finds its own schema in the metadata trusts that schema. Otherwise it reads the Parquet schema.
		switch known := c.base.footer.KeyValueMetadata[i]; known.Key {
		case arrowSchemaKey:
			known.Value = schemas.Concat(append([]string{known.Value}, c.added...), assigned)
			if known.Value != "" {
				metadata = append(metadata, rawOf(&known))
			}
		case sparkSchemaKey:
			if c.added != nil {
				known.Value = c.extendedSparkSchema()
			}
			if known.Value != "" {
				metadata = append(metadata, rawOf(&known))
			}
		case "parquet.avro.schema", "avro.schema", "iceberg.schema":
			if c.added == nil {
				metadata = append(metadata, pair)
			}
		default:
			metadata = append(metadata, pair)
		}
	}
	footer := c.raw.withStructs(fileSchemaID, elements).withStructs(fileMetadataID, metadata)
	for orders != nil && len(orders) < len(c.leaves) {
		orders = append(orders, rawOf(&meta.ColumnOrder{Value: new(meta.TypeDefinedOrder)}))
		footer = footer.withStructs(fileOrdersID, orders)
	}
	return footer
}

// chooseRows returns the files that take some of a group's rows.
func (c *copier) chooseRows(g int, files []*copied) (taking []*copied, err error) {
	if err := checkRows(&c.base.footer.RowGroups[g]); err != nil {
		return nil, err
	}
	deleted, err := c.deleted(g)
	for _, f := range files {
		f.rows, f.chunks, f.start, f.bytes = f.rows[:0], nil, f.offset, 0
		if f.Positions == nil && err == nil {
			f.rows = slices.DeleteFunc(counting(int(c.rowsBefore[g+1]-c.rowsBefore[g])), func(row int32) bool {
				return deleted.IsNull(int(row))
			})
		}
		for i := sort.Search(len(f.Positions), func(i int) bool {
			return f.Positions[i] > c.rowsBefore[g]
		}); i < len(f.Positions) && f.Positions[i] <= c.rowsBefore[g+1]; i++ {
			f.rows = append(f.rows, int32(f.Positions[i]-c.rowsBefore[g]-1))
		}
		if len(f.rows) > 0 {
			taking = append(taking, f)
		}
	}
	return taking, err
}

func (c *copier) copyGroup(g int, files []*copied) error {
	files, err := c.chooseRows(g, files)
	group, chunks := &c.base.footer.RowGroups[g], c.groups[g].structs(groupColumnsID)
	trustsSizes := !oldWriter.MatchString(c.base.footer.CreatedBy)
	isCopied := func(f *copied, leaf int) bool {
		return trustsSizes && int64(len(f.rows)) == group.NumRows && !c.isPatched(g, leaf)
	}
	for leaf := 0; leaf < len(c.leaves) && err == nil; leaf++ {
		var states *leafRows
		var latest []int32
		for i := 0; i < len(files) && err == nil; i++ {
			if isCopied(files[i], leaf) {
				err = c.copyChunk(files[i], chunks[leaf], &group.Columns[leaf])
				continue
			}
			if states == nil {
				states, latest, err = c.merge(g, leaf)
			}
			if err == nil {
				err = c.encodeChunk(files[i], states, latest, group.Columns[min(leaf, len(chunks)-1)].MetaData.Codec)
			}
		}
	}
	for _, f := range files {
		raw := c.groups[g].without(groupOrdinalID, groupSortingID).withNumber(groupRowsID, thriftI64,
			int64(len(f.rows))).withNumber(groupBytesID, thriftI64, f.bytes).
			withNumber(groupOffsetID, thriftI64, f.start).withNumber(groupStoredBytesID, thriftI64, f.offset-f.start)
		for leaf := 0; leaf < len(chunks) && err == nil; leaf++ {
			if isCopied(f, leaf) {
				err = c.copyBloomFilter(f, f.chunks[leaf], group.Columns[leaf].MetaData.BloomFilterOffset)
			}
		}
		if sorting := c.sorting(g); len(sorting) > 0 {
			raw = raw.withStructs(groupSortingID, sorting)
		}
		f.groups = append(f.groups, copiedGroup{raw, f.chunks})
		f.Rows += int64(len(f.rows))
	}
	return err
}

// isAssigned reports whether a leaf has new values anywhere in the file.
func (c *copier) isAssigned(leaf int) bool {
	for g := range c.patches {
		if c.isPatched(g, leaf) {
			return true
		}
	}
	return false
}

// sorting returns a group's sort columns, up to the first that is assigned.
func (c *copier) sorting(g int) []rawStruct {
	sorting := c.groups[g].structs(groupSortingID)
	if at := slices.IndexFunc(c.base.footer.RowGroups[g].SortingColumns, func(by meta.SortingColumn) bool {
		return c.isAssigned(int(by.ColumnIdx))
	}); at >= 0 {
		return sorting[:at]
	}
	return sorting
}

func (c *copier) encodeChunk(to *copied, states *leafRows, latest []int32, codec meta.CompressionCodec) error {
	rows, chunk, e := make([]int32, len(to.rows)), new(meta.ColumnChunk), &c.encoder
	for i, row := range to.rows {
		rows[i] = latest[row]
	}
	_, e.alwaysCoded = c.dictionaries[states.leaf.leaf]
	e.compressor, e.out = compressorOf(codec), append(e.out[:0], 0)
	if err := e.encodeRows(states, rows, &chunk.MetaData); err != nil {
		return err
	}
	indexes, err := e.indexes(c.indexed, to.offset-1)
	if err != nil {
		return err
	}
	place(&chunk.MetaData, to.offset)
	if !slices.Contains(c.encoded, states.leaf.path[0]) {
		c.encoded = append(c.encoded, states.leaf.path[0])
	}
	to.chunks = append(to.chunks, &copiedChunk{rawOf(chunk), indexes})
	to.bytes += chunk.MetaData.TotalUncompressedSize
	_, err = to.Write(e.out[1:])
	return err
}
