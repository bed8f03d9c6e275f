package parquet

import (
	"bytes"
	"io"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// wanted is the Format of a writer's flow.PassThrough.
type wanted struct {
	codec meta.CompressionCodec
	// leaves has the leaf of each vector that is not nested.
	leaves map[int]*leaf
}

// PassingFormat implements format.Passer.
func (w *writer) PassingFormat() any {
	all := wanted{codec: w.compressor.codec, leaves: map[int]*leaf{}}
	for i := range w.leaves {
		if l := &w.leaves[i]; len(l.steps) == 0 {
			all.leaves[l.column] = l
		}
	}
	return all
}

// verbatimGroup is the chunks of a row group that pass through. They are read once, and both decoded and copied from
// that memory, so what is copied is what was checked. It implements flow.StoredColumns.
type verbatimGroup struct {
	chunks []*verbatimChunk
	buffer *[]byte
}

type verbatimChunk struct {
	audit
	node     *node
	as       *schema.Column
	metadata *meta.ColumnMetaData
	raw      []byte
	// reloader is nil until the chunk has to be decoded a second time.
	reloader *leafLoader
}

var spareGroups spare.Pool[[]byte]

// verbatim takes over the readers of the chunks that a sink can copy. It returns nil if there are none. It must come
// before any row is read.
func (g *rowGroup) verbatim(offer *flow.PassThrough) (*flow.Verbatim, error) {
	sink, isParquet := offer.Format.(wanted)
	if !isParquet {
		return nil, nil //nolint:nilnil // nothing passes
	}
	group, rows := new(verbatimGroup), g.base.footer.RowGroups[g.group].NumRows
	v := &flow.Verbatim{Stored: group, Rows: int(rows), Next: g.rowsBefore[g.group] + 1}
	var readers []*chunkReader
	var size, inflated int64
	for _, l := range g.flat {
		at, isCopied := offer.Columns[l.as.Name]
		if !isCopied || !g.mayCopy(l, sink.leaves[at], sink.codec) {
			continue
		}
		metadata := &g.base.footer.RowGroups[g.group].Columns[l.leaf.leaf].MetaData
		group.chunks = append(group.chunks, &verbatimChunk{node: l.leaf, as: l.as, metadata: metadata})
		v.Vectors, readers = append(v.Vectors, at), append(readers, l.chunkReader)
		size, inflated = size+l.size, inflated+metadata.TotalUncompressedSize
	}
	const mostExpansion = 4
	if !offer.Takes(rows, max(size, inflated/mostExpansion)) {
		return nil, nil //nolint:nilnil // nothing passes
	}
	group.buffer = spareGroups.Get()
	*group.buffer = column.Resize(*group.buffer, int(size)+padding)
	free := *group.buffer
	for n, chunk := range group.chunks {
		read, err := io.ReadFull(readers[n].unread, free[:readers[n].size])
		if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF { // The reader finds a chunk that is cut short.
			return nil, err
		}
		chunk.raw, free = free[:read], free[read:]
		chunk.audit = audit{typ: chunk.as.Type, isOwn: g.base.footer.CreatedBy == createdBy, size: read}
		readers[n].readFrom(chunk.raw)
		readers[n].audit = &chunk.audit
	}
	return v.Retain(), nil
}

// mayCopy reports whether a chunk's values are read without any change, and would be written as they are stored.
func (g *rowGroup) mayCopy(from *leafLoader, to *leaf, codec meta.CompressionCodec) bool {
	n, as := from.leaf, from.as
	if to == nil || g.isPatched(g.group, n.leaf) || from.codec != codec || from.size <= 0 {
		return false
	}
	metadata := &g.base.footer.RowGroups[g.group].Columns[n.leaf].MetaData
	isOwn := g.base.footer.CreatedBy == createdBy
	if metadata.NumValues != g.base.footer.RowGroups[g.group].NumRows ||
		slices.ContainsFunc(metadata.Encoding, func(e meta.Encoding) bool { return !isPortable(e, isOwn) }) {
		return false
	}
	isReadAsItIs := from.stored.Equal(as.Type) && !as.HasSpelling() && from.calendar == nil
	isStoredAlike := to.typ.Equal(as.Type) && to.physical == n.Type.V && to.def == n.def
	switch {
	case to.physical == meta.Boolean || to.physical == meta.FixedLenByteArray:
		return false // An audit does not find their bounds.
	case as.Type.Kind == schema.Time || as.Type.Kind == schema.Duration || as.Type.Kind == schema.JSON:
		return false // Their types do not say whether reading changes them.
	}
	return isReadAsItIs && isStoredAlike
}

// Load implements flow.StoredColumns.
func (g *verbatimGroup) Load(n int, dst column.Vector, rows int) (err error) {
	defer columnar.Recover(&err)
	c := g.chunks[n]
	if c.reloader == nil {
		converter, err := convert.New(c.as.Type, *c.as)
		if err != nil {
			return err
		}
		reader := newChunkReader(io.NewSectionReader(bytes.NewReader(nil), 0, 0), c.metadata, c.node, c.as.Type)
		reader.readFrom(c.raw)
		c.reloader = &leafLoader{chunkReader: reader, as: c.as, converter: converter}
	}
	return c.reloader.load(dst, rows, func(int, error) {})
}

// Free implements flow.StoredColumns.
func (g *verbatimGroup) Free() {
	for _, c := range g.chunks {
		if c.reloader != nil {
			c.reloader.release()
		}
	}
	spareGroups.Put(g.buffer)
}

// passed returns the bytes of the chunk that a group has for a leaf, and describes them in chunk. If the group has no
// chunk that can be copied, it returns nil, and the group's vectors have the leaf's values.
func passed(l *leaf, group []*flow.Rows, chunk *meta.ColumnMetaData) ([]byte, error) {
	v := group[0].Verbatim
	n := v.StoredAs(l.column)
	if n < 0 {
		return nil, nil
	}
	if c := v.Stored.(*verbatimGroup).chunks[n]; c.isSound() {
		*chunk = c.describe(l, c.metadata.Codec)
		return c.raw[:c.end], nil
	}
	for _, rows := range group {
		if err := v.Stored.Load(n, rows.Vectors[l.column], rows.Len); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
