package ipc

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
)

// FuzzArrow lets a recovered panic pass: that is how arrow-go, and the views of its buffers, refuse an offset.
func FuzzArrow(f *testing.F) {
	for i, names := range fuzzing.Groups {
		f.Add(fuzzing.ValidSeed(f, Input(), fuzzing.Written(f, Output(), "none", i%3 > 0, names...)))
	}
	for i, compression := range []string{"zstd", "lz4"} {
		f.Add(fuzzing.ValidSeed(f, Input(), fuzzing.Written(f, Output(), compression, i > 0, "int64")))
	}
	for _, seed := range foreignSeeds {
		f.Add(fuzzing.ValidSeed(f, Input(), seed.written(f, true)))
	}
	f.Add(fuzzing.ValidSeed(f, Input(), foreignSeeds[0].written(f, false)))
	// A view whose count of buffers is not in its vector, and is large.
	const oneCountOfOne = "\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00"
	const noCount = "\x00\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x00"
	f.Add(bytes.Replace(foreignSeeds[2].written(f, true), []byte(oneCountOfOne), []byte(noCount), 1))
	table := fuzzing.Table()
	f.Fuzz(func(t *testing.T, file []byte) {
		checkFile(t, file, func() { fuzzing.Read(t, Input(), fuzzing.Object(file), table).CheckCounts(t) })
	})
}

func checkFile(t *testing.T, file []byte, read func()) {
	fuzzing.Budget{Fixed: 32 << 20, PerByte: 16 << 10}.Run(t, len(file), func() {
		_, _ = input{}.Describe(fuzzing.Object(file)) // it need only return
		Schemas{}.Durations(base64.StdEncoding.EncodeToString(file))
		read()
	})
}

// A flatbuffer has its lengths and counts in aligned words, and mutations seldom make one large and leave the rest.
func TestNoWordOfAFileClaimsMuchMemory(t *testing.T) {
	table := fuzzing.Table()
	files := [][]byte{fuzzing.Written(t, Output(), "zstd", false, "int64"), foreignSeeds[0].written(t, false)}
	for _, seed := range foreignSeeds {
		files = append(files, seed.written(t, true))
	}
	for _, file := range files {
		for at := 0; at+4 <= len(file); at += 4 {
			for _, word := range []uint32{0, 60 << 20} {
				damaged := bytes.Clone(file)
				binary.LittleEndian.PutUint32(damaged[at:], word)
				checkFile(t, damaged, func() { fuzzing.Read(t, Input(), fuzzing.Object(damaged), table) })
			}
		}
	}
}

// seed is one column, with its values in JSON.
type seed struct {
	name   string
	typ    arrow.DataType
	values string
}

func dictionaryOf(values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
}

var point = arrow.StructOf(
	arrow.Field{Name: "x", Type: arrow.FixedWidthTypes.Float16, Nullable: true}, arrow.Field{
		Name: "tags", Type: arrow.ListViewOf(arrow.BinaryTypes.LargeString), Nullable: true,
	},
)

// foreignSeeds have the layouts that only other writers use.
var foreignSeeds = []seed{
	{"string", dictionaryOf(arrow.BinaryTypes.String), `["a", null, "b"]`},
	{"float64", dictionaryOf(arrow.FixedWidthTypes.Float16), `[1.5, 2]`},
	{"string", arrow.BinaryTypes.StringView, `["a", "more than twelve bytes"]`},
	{"string", dictionaryOf(arrow.BinaryTypes.StringView), `["more than twelve bytes"]`},
	{"bool", arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, arrow.FixedWidthTypes.Boolean), `[true, true, false]`},
	{"decimal", &arrow.Decimal256Type{Precision: 40, Scale: 1}, `["1.5"]`},
	{"time", arrow.FixedWidthTypes.Time32ms, `["01:02:03"]`},
	{"list", arrow.LargeListOf(arrow.Null), `[[null], null]`},
	{"list", arrow.FixedSizeListOf(1, point), `[[{"x": 1, "tags": ["a"]}], [null]]`},
}

// fromJSON gives a dictionary these values, and rows that refer to the first.
func fromJSON(t testing.TB, typ arrow.DataType, spelled string) arrow.Array {
	if coded, is := typ.(*arrow.DictionaryType); is {
		return array.NewDictionaryArray(coded, fromJSON(t, coded.IndexType, `[0, null, 0]`),
			fromJSON(t, coded.ValueType, spelled))
	}
	values, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(spelled))
	fuzzing.Must(t, err)
	return values
}

func (s seed) written(t testing.TB, seekless bool) []byte { return s.repeated(t, seekless, 1) }

func (s seed) repeated(t testing.TB, seekless bool, batches int) []byte {
	values := fromJSON(t, s.typ, s.values)
	described := arrow.NewSchema([]arrow.Field{{Name: s.name, Type: s.typ, Nullable: true}}, nil)
	file := new(bytes.Buffer)
	w := &writer{options: []ipc.Option{ipc.WithSchema(described)}, seekless: seekless}
	fuzzing.Must(t, w.Begin(file))
	for range batches {
		fuzzing.Must(t,
			w.records.Write(array.NewRecordBatchWithMetadata(described, []arrow.Array{values}, int64(values.Len()),
				arrow.NewMetadata([]string{"k"}, []string{"v"}))))
	}
	fuzzing.Must(t, w.records.Close())
	return file.Bytes()
}

func TestEveryLayoutIsReadFromManyBatches(t *testing.T) {
	for _, s := range foreignSeeds {
		for _, seekless := range []bool{false, true} {
			fuzzing.ValidSeed(t, Input(), s.repeated(t, seekless, 100))
		}
	}
}
