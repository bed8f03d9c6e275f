package ipc

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// arrow-go allocates whatever lengths a schema or a batch's header claims, so a damaged one
// would end the process. These walk it first, and panic as the library does on a fault.

// maxMetadataBytes is the most that a schema, a batch's header or a file's footer may take.
const maxMetadataBytes = 64 << 20

// Positions of fields in the tables of Arrow's flatbuffers.
const (
	footerSchema, footerDictionaries, footerBatches, rootMetadata = 1, 2, 3, 4
	messageKind, messageHeader, messageBodyLength                 = 1, 2, 3
	schemaFields, schemaMetadata                                  = 1, 2
	fieldName, fieldKind, fieldDictionary                         = 0, 2, 4
	fieldChildren, fieldMetadata                                  = 5, 6
	pairKey, pairValue                                            = 0, 1
	batchRows, batchNodes, batchBuffers, batchVariadicCounts      = 0, 1, 2, 4
	dictionaryID, dictionaryBatch                                 = 0, 1
)

// The sizes of the structs in their vectors.
const blockBytes, nodeBytes, bufferBytes, countBytes = 24, 16, 16, 8

// The kinds of field that have any number of buffers.
const binaryView, stringView = 23, 24

// verifier checks the messages of one file or stream.
type verifier struct {
	// buffers is the allocator, whose limit grows by what each message may need.
	buffers *recycler
	// views counts the string and binary view arrays in a record batch, and dictionaryViews counts them in each
	// dictionary.
	views           int
	dictionaryViews map[int64]int
	// room counts down the bytes of vectors that a flatbuffer can hold. textRoom does the same for strings, which
	// tables may share and the library copies.
	room, textRoom int
	// rows is the length of the last batch.
	rows int64
}

func newVerifier() *verifier {
	return &verifier{buffers: newLimitedRecycler(), dictionaryViews: map[int64]int{}}
}

// footer verifies a file's footer and dictionaries, and returns the blocks of its record batches.
func (v *verifier) footer(file *io.SectionReader) (batches [][]byte, err error) {
	var length [4]byte
	end := file.Size() - int64(len(length)+len(ipc.Magic))
	if _, err := file.ReadAt(length[:], end); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(length[:]))
	if size > min(end, maxMetadataBytes) {
		panic("its end is cut off")
	}
	footer := make([]byte, size)
	if _, err := file.ReadAt(footer, end-size); err != nil {
		return nil, err
	}
	root := v.root(footer)
	v.schema(child(root, footerSchema))
	batches = v.structs(root, footerBatches, blockBytes) // while room is still the footer's
	for _, block := range v.structs(root, footerDictionaries, blockBytes) {
		if err := v.block(file, block); err != nil {
			return nil, err
		}
	}
	return batches, nil
}

// block verifies the message that a footer's block points to. A block starts with the message's offset and the length
// of its metadata.
func (v *verifier) block(file *io.SectionReader, block []byte) error {
	offset, size := flatbuffers.GetInt64(block), int64(flatbuffers.GetUint32(block[8:]))
	if offset < 0 || size > min(file.Size()-offset, maxMetadataBytes) {
		panic("a batch lies outside it")
	}
	framed := make([]byte, size)
	if _, err := file.ReadAt(framed, offset); err != nil {
		return err
	}
	metadata, err := readMetadata(bytes.NewReader(framed))
	if err != nil {
		panic("a batch is not where its footer says")
	}
	v.buffers.allow(len(framed))
	v.buffers.allowInflated(min(v.message(metadata), int(file.Size())))
	return nil
}

// message verifies a message's metadata, and returns the length of its body.
func (v *verifier) message(metadata []byte) int {
	root := v.root(metadata)
	switch header := child(root, messageHeader); ipc.MessageType(root.GetByteSlot(slot(messageKind), 0)) {
	case ipc.MessageSchema:
		v.schema(header)
	case ipc.MessageRecordBatch:
		v.batch(header, v.views)
	case ipc.MessageDictionaryBatch:
		v.batch(child(header, dictionaryBatch), v.dictionaryViews[header.GetInt64Slot(slot(dictionaryID), 0)])
	default:
		panic("a message is neither a schema nor a batch")
	}
	size := root.GetInt64Slot(slot(messageBodyLength), 0)
	if size < 0 || size > maxRecordBytes {
		panic("a record batch is over the limit of 4 GiB")
	}
	return int(size)
}

func (v *verifier) root(buffer []byte) flatbuffers.Table {
	const timesShared = 64
	root := flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	v.room, v.textRoom = len(buffer), timesShared*len(buffer)
	v.pairs(root, rootMetadata)
	return root
}

func slot(position int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*position) }

func fieldOffset(table flatbuffers.Table, position int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(table.Offset(slot(position)))
}

func child(parent flatbuffers.Table, position int) flatbuffers.Table {
	offset := fieldOffset(parent, position)
	if offset == 0 {
		panic("it lacks a schema, or a batch its header")
	}
	return flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(parent.Pos + offset)}
}

// vector returns the start and the item count of a flatbuffer vector, and subtracts its bytes from room.
func vector(parent flatbuffers.Table, position, itemBytes int, room *int) (start flatbuffers.UOffsetT, items int) {
	offset := fieldOffset(parent, position)
	if offset == 0 {
		return 0, 0
	}
	items = parent.VectorLen(offset)
	*room -= items * itemBytes
	if *room < 0 {
		panic("its metadata claims more than it holds")
	}
	return parent.Vector(offset), items
}

func (v *verifier) tables(parent flatbuffers.Table, position int) (tables []flatbuffers.Table) {
	start, items := vector(parent, position, flatbuffers.SizeUOffsetT, &v.room)
	for i := range flatbuffers.UOffsetT(items) {
		tables = append(tables, flatbuffers.Table{
			Bytes: parent.Bytes, Pos: parent.Indirect(start + i*flatbuffers.SizeUOffsetT),
		})
	}
	return tables
}

func (v *verifier) structs(parent flatbuffers.Table, position, size int) [][]byte {
	start, items := vector(parent, position, size, &v.room)
	return slices.Collect(slices.Chunk(parent.Bytes[start:][:items*size], size))
}

func (v *verifier) pairs(parent flatbuffers.Table, position int) {
	for _, pair := range v.tables(parent, position) {
		vector(pair, pairKey, 1, &v.textRoom)
		vector(pair, pairValue, 1, &v.textRoom)
	}
}

func (v *verifier) schema(schema flatbuffers.Table) {
	v.pairs(schema, schemaMetadata)
	v.views = v.fields(v.tables(schema, schemaFields), 0)
}

// fields verifies fields, and returns how many view arrays they hold outside dictionaries.
func (v *verifier) fields(fields []flatbuffers.Table, depth int) (views int) {
	const deepest = 200
	if depth > deepest {
		panic("its schema nests too deeply")
	}
	for _, field := range fields {
		vector(field, fieldName, 1, &v.textRoom)
		v.pairs(field, fieldMetadata)
		own := v.fields(v.tables(field, fieldChildren), depth+1)
		if kind := field.GetByteSlot(slot(fieldKind), 0); kind == binaryView || kind == stringView {
			own++
		}
		if fieldOffset(field, fieldDictionary) == 0 {
			views += own
			continue
		}
		encoding := child(field, fieldDictionary)
		id := encoding.GetInt64Slot(slot(dictionaryID), 0)
		v.dictionaryViews[id] = max(v.dictionaryViews[id], own)
	}
	return views
}

func (v *verifier) batch(batch flatbuffers.Table, views int) {
	isNegative := func(node []byte) bool { return flatbuffers.GetInt64(node) < 0 }
	v.rows = batch.GetInt64Slot(slot(batchRows), 0)
	if v.rows < 0 || slices.ContainsFunc(v.structs(batch, batchNodes, nodeBytes), isNegative) {
		panic("a batch has a negative length")
	}
	_, buffers := vector(batch, batchBuffers, bufferBytes, &v.room)
	counts := v.structs(batch, batchVariadicCounts, countBytes)
	if len(counts) < views && fieldOffset(batch, batchVariadicCounts) != 0 { // the library would read on past their end
		panic("a column does not say how many buffers it has")
	}
	for _, count := range counts {
		if flatbuffers.GetUint64(count) > uint64(buffers) {
			panic("a column claims more buffers than its batch has")
		}
	}
}
