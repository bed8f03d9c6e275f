package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// The job limits/FORMAT prints the length of each note in the file in.FORMAT, and limits/to-FORMAT copies in.arrow to
// out.FORMAT.
func init() {
	for _, format := range []string{"csv", "json", "avro", "parquet", "arrow"} {
		addSpec("limits/"+format,
			`{version: 1, name: l, from: s, into: t, where: note is not null, select: [length(note) as n], tables: {
  s: {file: {path: in.`+format+`, format: `+format+
				`}, columns: {note: string}}, t: {file: {path: "-", format: csv, header: false}}}}`)
	}
	for _, format := range []string{"avro", "parquet", "arrow"} {
		addSpec("limits/to-"+format, `{version: 1, name: l, from: s, into: t, tables: {
  s: {file: {path: in.arrow}, columns: {note: string not null}}, t: {file: {path: out.`+format+`}}}}`)
	}
}

// textFile prepares a file of a text format, which has notes of these lengths.
func textFile(format string, file func(size int) (text string, lengths []int)) preparer {
	return func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
		text, lengths := file(size)
		writeFile(t, dir, "in."+format, text)
		return jobCommand(dir, "limits/"+format), lengthLines(lengths)
	}
}

func lengthLines(lengths []int) string {
	var text strings.Builder
	for _, length := range lengths {
		fmt.Fprintln(&text, length)
	}
	return text.String()
}

func TestLimitsOfText(t *testing.T) {
	t.Parallel()
	const record = 64 << 20
	working, refusing := budget{4, 512}, budget{3, 384}
	tryLimits(t, []limit{
		{
			name: "CSV record", most: record, over: []int{record + 2},
			refusal: "in.csv:2: a record is longer than the limit of 64 MiB", working: working, refusing: refusing,
			prepare: textFile("csv", func(size int) (string, []int) {
				return "note\n" + strings.Repeat("x", size) + "\nab\n", []int{size, 2}
			}),
		},
		{
			name: "piped CSV record of many lines", most: record,
			refusal: ":2: a record is longer than the limit of 64 MiB", working: working, refusing: refusing,
			prepare: func(_ *testing.T, dir string, size int) (*exec.Cmd, string) {
				note := strings.Repeat("a line, quoted\n", size/15+1)[:size-len(`""`)]
				command := jobCommand(dir, "limits/csv", "--s.path", "-")
				command.Stdin = strings.NewReader("note\r\n\"" + note + "\"\r\nab\r\n")
				return command, lengthLines([]int{len(note), 2})
			},
		},
		{
			name: "line of JSON", most: record, over: []int{record + 2},
			refusal: "in.json:1: a record is longer than the limit of 64 MiB", working: working, refusing: refusing,
			prepare: textFile("json", func(size int) (string, []int) {
				length := size - len(`{"note":""}`)
				return `{"note":"` + strings.Repeat("x", length) + `"}`, []int{length}
			}),
		},
		{
			name: "lines above a header", most: 100, refusal: "there is no column note",
			prepare: textFile("csv", func(size int) (string, []int) {
				return series(size, "title #\n") + "note\nab\n", []int{2}
			}),
		},
		{
			name: "bytes to the end of a header", most: 1 << 20, refusal: "there is no column note",
			prepare: textFile("csv", func(size int) (string, []int) {
				return strings.Repeat("x", size-len("\nnote\n")) + "\nnote\nab\n", []int{2}
			}),
		},
		{
			name: "levels of JSON", most: 1000, over: []int{1001, 4 << 20},
			refusal: "the JSON nests more than 1000 deep",
			prepare: textFile("json", func(size int) (string, []int) {
				return `{"deep":` + nested(size, "[", "", "]") + `,"note":"ab"}`, []int{2}
			}),
		},
	})
}

// zeros is the text of every long note, so that files of gigabytes are mostly holes.
var zeros = make([]byte, 1<<20)

// sparseFile leaves a hole for each long run of zeros that it is given.
type sparseFile struct{ file *os.File }

func (f sparseFile) Write(content []byte) (n int, err error) {
	for piece := range slices.Chunk(content, len(zeros)) {
		if len(piece) > 4096 && bytes.Equal(piece, zeros[:len(piece)]) {
			_, err = f.file.Seek(int64(len(piece)), io.SeekCurrent)
		} else {
			_, err = f.file.Write(piece)
		}
		if err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func createSparse(t *testing.T, dir, name string) sparseFile {
	t.Helper()
	file, err := os.Create(filepath.Join(dir, name))
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return sparseFile{file}
}

func writeAll(t *testing.T, to io.Writer, pieces ...[]byte) {
	t.Helper()
	for _, piece := range pieces {
		_, err := to.Write(piece)
		must(t, err)
	}
}

// noteLengths returns the lengths of count notes that take size bytes, if each takes overhead more than its length.
func noteLengths(count, size, overhead int) []int {
	lengths := slices.Repeat([]int{size/count - overhead}, count)
	lengths[0] += size % count
	return lengths
}

// writeAvro writes a container of one block, whose records have a note and then these fields.
func writeAvro(t *testing.T, dir, codec, fields string, records int, block [][]byte) {
	t.Helper()
	if codec == "zstandard" {
		var stored bytes.Buffer
		compressor, err := zstd.NewWriter(&stored, zstd.WithEncoderLevel(zstd.SpeedFastest))
		must(t, err)
		writeAll(t, compressor, block...)
		must(t, compressor.Close())
		block = [][]byte{stored.Bytes()}
	}
	const marker = "sixteen bytes..."
	head := binary.AppendVarint([]byte("Obj\x01"), 2)
	for _, text := range []string{
		"avro.codec", codec, "avro.schema",
		`{"type":"record","name":"Row","fields":[{"name":"note","type":"string"}` + fields + `]}`,
	} {
		head = append(binary.AppendVarint(head, int64(len(text))), text...)
	}
	head = binary.AppendVarint(append(head, "\x00"+marker...), int64(records))
	writeAll(t, createSparse(t, dir, "in.avro"),
		slices.Concat([][]byte{binary.AppendVarint(head, int64(sizeOf(block)))}, block, [][]byte{[]byte(marker)})...)
}

func sizeOf(pieces [][]byte) (size int) {
	for _, piece := range pieces {
		size += len(piece)
	}
	return size
}

func avroBlock(codec string) preparer {
	return func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
		const bytesOfLength = 3
		lengths := noteLengths(4096, size, bytesOfLength)
		var block [][]byte
		for _, length := range lengths {
			block = append(block, binary.AppendVarint(nil, int64(length)), zeros[:length])
		}
		writeAvro(t, dir, codec, "", len(lengths), block)
		return jobCommand(dir, "limits/avro"), lengthLines(lengths)
	}
}

// writeParquet writes a file whose note is one page, with an unread column inside this many groups.
func writeParquet(t *testing.T, dir string, groups, values int, repetition meta.FieldRepetitionType, page [][]byte) {
	t.Helper()
	encode := func(structure any) []byte {
		encoded, err := thrift.Marshal(new(thrift.CompactProtocol), structure)
		must(t, err)
		return encoded
	}
	header := meta.PageHeader{
		Type: meta.DataPage, UncompressedPageSize: int32(sizeOf(page)), CompressedPageSize: int32(sizeOf(page)),
	}
	header.DataPageHeader.Set(meta.DataPageHeader{
		NumValues: int32(values), DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
	})
	page = append([][]byte{encode(&header)}, page...)
	root := meta.SchemaElement{Name: "root"}
	group := meta.SchemaElement{Name: "group"}
	leaf := meta.SchemaElement{Name: "note"}
	root.NumChildren.Set(2)
	group.NumChildren.Set(1)
	group.RepetitionType.Set(meta.Required)
	leaf.Type.Set(meta.ByteArray)
	leaf.RepetitionType.Set(repetition)
	chunk := meta.ColumnChunk{MetaData: meta.ColumnMetaData{
		Type: meta.ByteArray, Encoding: []meta.Encoding{meta.Plain}, PathInSchema: []string{"note"},
		NumValues:             int64(values),
		TotalUncompressedSize: int64(sizeOf(page)), TotalCompressedSize: int64(sizeOf(page)), DataPageOffset: 4,
	}}
	footer := encode(&meta.FileMetaData{
		Version: 1, NumRows: int64(values),
		Schema: slices.Concat([]meta.SchemaElement{root, leaf}, slices.Repeat([]meta.SchemaElement{group}, groups),
			[]meta.SchemaElement{leaf}),
		RowGroups: []meta.RowGroup{
			{Columns: []meta.ColumnChunk{chunk, chunk}, NumRows: int64(values), TotalByteSize: int64(sizeOf(page))},
		},
	})
	magic := []byte("PAR1")
	writeAll(t, createSparse(t, dir, "in.parquet"),
		slices.Concat([][]byte{magic}, page, [][]byte{footer, uint32Bytes(len(footer)), magic})...)
}

func uint32Bytes(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }

// writeArrow writes a stream of one record batch, whose body is the notes and eight bytes for each, and eight more.
func writeArrow(t *testing.T, dir string, lengths []int) {
	t.Helper()
	offsets := []int64{0}
	for i, length := range lengths {
		offsets = append(offsets, offsets[i]+int64(length))
	}
	buffers := []*memory.Buffer{
		nil, memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(offsets)),
		memory.NewBufferBytes(make([]byte, offsets[len(lengths)])),
	}
	notes := array.MakeFromData(array.NewData(arrow.BinaryTypes.LargeString, len(lengths), buffers, nil, 0, 0))
	fields := arrow.NewSchema([]arrow.Field{{Name: "note", Type: notes.DataType()}}, nil)
	writer := ipc.NewWriter(createSparse(t, dir, "in.arrow"), ipc.WithSchema(fields))
	must(t, writer.Write(array.NewRecordBatch(fields, []arrow.Array{notes}, int64(len(lengths)))))
	must(t, writer.Close())
}

func TestLimitsOfBinaryFormats(t *testing.T) {
	t.Parallel()
	tryLimits(t, []limit{
		{
			name: "stored Avro block", most: 256 << 20, prepare: avroBlock("null"), refusal: "limit of 256 MiB",
			working: budget{6, 1536},
		},
		{
			name: "inflated Avro block", most: 256 << 20, prepare: avroBlock("zstandard"), refusal: "limit of 256 MiB",
			working: budget{6, 1536}, refusing: budget{6, 1536},
		},
		{
			name: "levels of Avro", most: 1000, over: []int{1001, 4 << 20}, refusal: "nests too deeply",
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				const emptyNoteAndRow, emptyNoteAndNull = "\x00\x02", "\x00\x00"
				writeAvro(t, dir, "null", `,{"name":"next","type":["null","Row"]}`, 1, [][]byte{
					[]byte(strings.Repeat(emptyNoteAndRow, size) + emptyNoteAndNull),
				})
				return jobCommand(dir, "limits/avro"), "0\n"
			},
		},
		{
			name: "bytes of a Parquet page", most: 1 << 30, refusal: "limit of 1 GiB", working: budget{30, 3072},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				lengths := noteLengths(4096, size, 4)
				var page [][]byte
				for _, length := range lengths {
					page = append(page, uint32Bytes(length), zeros[:length])
				}
				writeParquet(t, dir, 1, len(lengths), meta.Required, page)
				return jobCommand(dir, "limits/parquet"), lengthLines(lengths)
			},
		},
		{
			name: "values of a Parquet page", most: 1 << 27, refusal: "than the limit", working: budget{10, 1024},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				nullsAndOneValue := append(binary.AppendUvarint(nil, uint64(size-1)<<1), 0, 1<<1, 1)
				writeParquet(t, dir, 1, size, meta.Optional, [][]byte{
					uint32Bytes(len(nullsAndOneValue)), nullsAndOneValue, uint32Bytes(2), []byte("ab"),
				})
				return jobCommand(dir, "limits/parquet"), "2\n"
			},
		},
		{
			name: "levels of a Parquet schema", most: 200, refusal: "nests too deeply",
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				writeParquet(t, dir, size-1, 1, meta.Required, [][]byte{uint32Bytes(2), []byte("ab")})
				return jobCommand(dir, "limits/parquet"), "2\n"
			},
		},
		{
			name: "levels of an Arrow schema", most: 200, refusal: "nests too deeply",
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				note := arrow.Field{Name: "note", Type: arrow.BinaryTypes.String}
				deep := note
				for range size - 1 {
					deep = arrow.Field{Name: "group", Type: arrow.StructOf(deep)}
				}
				must(t, ipc.NewWriter(createSparse(t, dir, "in.arrow"),
					ipc.WithSchema(arrow.NewSchema([]arrow.Field{note, deep}, nil))).Close())
				return jobCommand(dir, "limits/arrow"), ""
			},
		},
		{
			name: "Arrow record batch", most: 4 << 30, refusal: "limit of 4 GiB", working: budget{60, 6144},
			costly: true,
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				lengths := noteLengths(1<<16, size-8, 8)
				writeArrow(t, dir, lengths)
				return jobCommand(dir, "limits/arrow"), lengthLines(lengths)
			},
		},
	})
}

// The longest value that a format takes must also be read back.
func TestLimitsOfWrittenValues(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format, refusal string
		most            int
		budget
	}{
		{"avro", "limit of 256 MiB", 256<<20 - 5, budget{20, 3072}},
		{"parquet", "limit of 1 GiB", 1<<30 - 4, budget{60, 8192}},
		{"arrow", "limit of 2 GiB", 2<<30 - 1, budget{60, 12288}},
	} {
		t.Run(c.format, func(t *testing.T) {
			needLarge(t, true)
			dir := t.TempDir()
			writeArrow(t, dir, []int{c.most})
			expectOutput(t, jobCommand(dir, "limits/to-"+c.format), c.budget, "")
			expectOutput(t, jobCommand(dir, "limits/"+c.format, "--s.path", "out."+c.format), c.budget,
				lengthLines([]int{c.most}))
			writeArrow(t, dir, []int{c.most + 1})
			expectRefusal(t, jobCommand(dir, "limits/to-"+c.format), c.budget, c.refusal)
		})
	}
}
