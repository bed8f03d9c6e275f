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
	fieldName, fieldChildren, fieldMetadata                       = 0, 5, 6
	pairKey, pairValue                                            = 0, 1
	batchRows, batchNodes, batchBuffers, batchVariadicCounts      = 0, 1, 2, 4
	dictionaryBatch                                               = 1
)

// The sizes of the structs in their vectors.
const blockBytes, nodeBytes, bufferBytes, countBytes = 24, 16, 16, 8

// verifyFooter also verifies the dictionaries of a file, and returns the blocks of its record batches.
func verifyFooter(file *io.SectionReader, buffers *recycler) (batches [][]byte, err error) {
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
	v, root := newVerifier(footer)
	v.schema(child(root, footerSchema))
	for _, block := range v.structs(root, footerDictionaries, blockBytes) {
		if err := verifyBlock(file, block, buffers); err != nil {
			return nil, err
		}
	}
	return v.structs(root, footerBatches, blockBytes), nil
}

// verifyBlock takes one of a footer, which starts with where its message is and how long the metadata of that is.
// It lets buffers give what the message may take.
func verifyBlock(file *io.SectionReader, block []byte, buffers *recycler) error {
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
	buffers.allow(len(framed))
	buffers.allowInflated(min(verifyMessage(metadata), int(file.Size())))
	return nil
}

// verifyMessage returns the length of its body.
func verifyMessage(metadata []byte) int {
	v, root := newVerifier(metadata)
	switch header := child(root, messageHeader); ipc.MessageType(root.GetByteSlot(slot(messageKind), 0)) {
	case ipc.MessageSchema:
		v.schema(header)
	case ipc.MessageRecordBatch:
		v.batch(header)
	case ipc.MessageDictionaryBatch:
		v.batch(child(header, dictionaryBatch))
	default:
		panic("a message is neither a schema nor a batch")
	}
	size := root.GetInt64Slot(slot(messageBodyLength), 0)
	if size < 0 || size > maxRecordBytes {
		panic("a record batch is over the limit of 4 GiB")
	}
	return int(size)
}

// verifier counts down the bytes of vectors, and of strings, that a buffer has room for. Tables may share one, and the library copies it for each.
type verifier struct{ room, textRoom int }

func newVerifier(buffer []byte) (*verifier, flatbuffers.Table) {
	const timesShared = 64
	v, root := &verifier{len(buffer), timesShared * len(buffer)}, flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	v.pairs(root, rootMetadata)
	return v, root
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

// vector returns where the items of one start, and how many they are, and takes their bytes from room.
func vector(parent flatbuffers.Table, position, itemBytes int, room *int) (start flatbuffers.UOffsetT, items int) {
	offset := fieldOffset(parent, position)
	if offset == 0 {
		return 0, 0
	}
	items = parent.VectorLen(offset)
	if *room -= items * itemBytes; *room < 0 {
		panic("its metadata claims more than it holds")
	}
	return parent.Vector(offset), items
}

func (v *verifier) tables(parent flatbuffers.Table, position int) (tables []flatbuffers.Table) {
	start, items := vector(parent, position, flatbuffers.SizeUOffsetT, &v.room)
	for i := range flatbuffers.UOffsetT(items) {
		tables = append(tables, flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(start + i*flatbuffers.SizeUOffsetT)})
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
	v.fields(v.tables(schema, schemaFields), 0)
}

func (v *verifier) fields(fields []flatbuffers.Table, depth int) {
	const deepest = 200
	if depth > deepest {
		panic("its schema nests too deeply")
	}
	for _, field := range fields {
		vector(field, fieldName, 1, &v.textRoom)
		v.pairs(field, fieldMetadata)
		v.fields(v.tables(field, fieldChildren), depth+1)
	}
}

func (v *verifier) batch(batch flatbuffers.Table) {
	isNegative := func(node []byte) bool { return flatbuffers.GetInt64(node) < 0 }
	if batch.GetInt64Slot(slot(batchRows), 0) < 0 || slices.ContainsFunc(v.structs(batch, batchNodes, nodeBytes), isNegative) {
		panic("a batch has a negative length")
	}
	_, buffers := vector(batch, batchBuffers, bufferBytes, &v.room)
	for _, count := range v.structs(batch, batchVariadicCounts, countBytes) {
		if flatbuffers.GetUint64(count) > uint64(buffers) {
			panic("a column claims more buffers than its batch has")
		}
	}
}
