package ipc

import (
	"encoding/binary"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// arrow-go allocates whatever lengths a schema claims, so a damaged one would
// end the process. These walk it first, and panic as the library does on a fault.

// maxSchemaBytes is the most that a schema, or a file's footer, may take.
const maxSchemaBytes = 64 << 20

// Positions of fields in the tables of Arrow's flatbuffers.
const (
	footerSchema, messageHeader, rootMetadata = 1, 2, 4
	schemaFields, schemaMetadata              = 1, 2
	fieldChildren, fieldMetadata              = 5, 6
)

func verifyFooter(file *io.SectionReader) error {
	var length [4]byte
	end := file.Size() - int64(len(length)+len(ipc.Magic))
	if _, err := file.ReadAt(length[:], end); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(length[:]))
	if size > min(end, maxSchemaBytes) {
		panic("its end is cut off")
	}
	footer := make([]byte, size)
	if _, err := file.ReadAt(footer, end-size); err != nil {
		return err
	}
	verifySchema(footer, footerSchema)
	return nil
}

// verifyFirstMessage returns what it read of a stream.
func verifyFirstMessage(stream io.Reader) ([]byte, error) {
	const continuation = 0xFFFFFFFF
	var read []byte
	size := uint32(continuation)
	for size == continuation && len(read) < 8 {
		read = append(read, 0, 0, 0, 0)
		if _, err := io.ReadFull(stream, read[len(read)-4:]); err != nil {
			return nil, err
		}
		size = binary.LittleEndian.Uint32(read[len(read)-4:])
	}
	if size > maxSchemaBytes {
		panic("it does not start with a schema")
	}
	message := make([]byte, size)
	if _, err := io.ReadFull(stream, message); err != nil {
		return nil, err
	}
	verifySchema(message, messageHeader)
	return append(read, message...), nil
}

// verifier counts down the entries that a buffer has room for.
type verifier struct{ room int }

func verifySchema(buffer []byte, position int) {
	v := verifier{len(buffer) / flatbuffers.SizeUOffsetT}
	root := flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	v.tables(root, rootMetadata)
	if offset := fieldOffset(root, position); offset != 0 {
		schema := flatbuffers.Table{Bytes: buffer, Pos: root.Indirect(root.Pos + offset)}
		v.tables(schema, schemaMetadata)
		v.fields(v.tables(schema, schemaFields), 0)
	}
}

func fieldOffset(table flatbuffers.Table, position int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(table.Offset(flatbuffers.VOffsetT(4 + 2*position)))
}

func (v *verifier) tables(parent flatbuffers.Table, position int) (tables []flatbuffers.Table) {
	offset := fieldOffset(parent, position)
	if offset == 0 {
		return nil
	}
	if v.room -= parent.VectorLen(offset); v.room < 0 {
		panic("its schema claims more than it holds")
	}
	for i := range flatbuffers.UOffsetT(parent.VectorLen(offset)) {
		tables = append(tables, flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(parent.Vector(offset) + i*flatbuffers.SizeUOffsetT)})
	}
	return tables
}

func (v *verifier) fields(fields []flatbuffers.Table, depth int) {
	const deepest = 200
	if depth > deepest {
		panic("its schema nests too deeply")
	}
	for _, field := range fields {
		v.tables(field, fieldMetadata)
		v.fields(v.tables(field, fieldChildren), depth+1)
	}
}
