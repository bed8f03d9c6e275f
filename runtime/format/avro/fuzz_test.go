package avro

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// registry has one schema, as number 1. Those that it refers to come before it, a line each.
type registry struct {
	format.Registry
	texts string
}

func (r registry) Schema(_ context.Context, id int) ([]string, error) {
	if id != 1 {
		return nil, format.ErrNoSchema
	}
	return strings.Split(r.texts, "\n"), nil
}

// What an input is read as. Any greater number is a block of one record in the next of blockCodecs.
const (
	asFile = iota
	asTopic
	asBlock
)

var blockCodecs = []string{"null", "snappy", "zstandard", "deflate", "bzip2"}

// framed returns a container, whose lengths are right whatever the schema and the block are.
func framed(writers, codec string, block []byte) []byte {
	header, marker := appendLong([]byte(magic), int64(2)), make([]byte, markerBytes)
	for _, part := range []string{schemaKey, writers, codecKey, codec} {
		header = appendBytes(header, part)
	}
	return append(appendBytes(appendLong(append(append(header, 0), marker...), int64(1)), string(block)), marker...)
}

func recordOf(fields ...string) string {
	var spelled []string
	for _, field := range fields {
		name, t, _ := strings.Cut(field, " ")
		spelled = append(spelled, fmt.Sprintf(`{"name":%q,"type":%s}`, name, t))
	}
	return `{"type":"record","name":"n.R","fields":[` + strings.Join(spelled, ",") + `]}`
}

func FuzzAvro(f *testing.F) {
	input := Input(fuzzing.ByRows[*Reader])
	for i, names := range fuzzing.Groups {
		f.Add(uint8(asFile), "", fuzzing.ValidSeed(f, input,
			fuzzing.Written(f, Output(), []string{"none", "snappy", "gzip", "zstd"}[i%4], false, names...)))
		table := fuzzing.Only(fuzzing.Table(), names...)
		e := newEncoder(table)
		f.Add(uint8(asBlock), e.schema, e.append(nil, fuzzing.Rows(f, table, fuzzing.Lines(names...)...).Vectors, 0))
	}
	addForeignSeeds(f)
	addOverclaimingSeeds(f)
	table := fuzzing.Table(schema.Column{
		Name: "x", Type: schema.Of(schema.JSON), Field: []string{"struct", "x"}, HasDefault: true,
	})
	replayed := fuzzing.Table(schema.Column{Name: "change", Type: schema.Of(schema.Bytes), Meta: schema.Change})
	replayed.Key = []string{"int8"}
	f.Fuzz(func(t *testing.T, as uint8, writers string, content []byte) {
		fuzzing.Budget{Fixed: 64 << 20, PerByte: 16 << 10}.Run(t, len(writers)+len(content), func() {
			if as == asTopic {
				result := new(fuzzing.Result)
				result.Add(t, Messages(fuzzing.ByRows[*Reader]).OpenMessages(t.Context(), replayed,
					registry{texts: writers})(fuzzing.Messages(content)), replayed)
				result.CheckCounts(t)
				return
			} else if as >= asBlock {
				content = framed(writers, blockCodecs[int(as-asBlock)%len(blockCodecs)], content)
			}
			_, _ = input.Caps().Describe(fuzzing.Object(content)) // it need only return
			fuzzing.Read(t, input, fuzzing.Object(content), table).CheckCounts(t)
		})
	})
}

// addForeignSeeds adds what only other writers write.
func addForeignSeeds(f *testing.F) {
	f.Add(uint8(asBlock), recordOf(
		`uuid {"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`,
		`string {"type":"enum","name":"E","symbols":["a","b"]}`, `time {"type":"int","logicalType":"time-millis"}`,
		`decimal {"type":"fixed","name":"D","size":2,"logicalType":"decimal","precision":4,"scale":2}`,
	), []byte("0123456789abcdef\x02\x08\x01\x02"))
	f.Add(uint8(asBlock), recordOf(`json ["null","R"]`, `other {"type":"map","values":["long","double"]}`),
		[]byte("\x02\x00\x00\x01\x08\x02k\x00\x02\x00"))
	const header = "\x00\x00\x00\x00\x01"
	f.Add(uint8(asTopic), recordOf(`int8 "int"`),
		[]byte("k\n=\n"+header+"\x02\n--\n"+header+"\x04\n--\n7\n--\nk\n=\n\x00\x00\x00\x00\x02"))
	f.Add(uint8(asTopic), `{"type":"enum","name":"E","symbols":["a"]}`+"\n"+`["null","E"]`, []byte(header+"\x02\x00"))
}

// addOverclaimingSeeds adds small inputs that ask for much memory.
func addOverclaimingSeeds(f *testing.F) {
	plain, long := recordOf(`int8 "int"`), strings.Repeat("n", 4000)
	f.Add(uint8(asBlock+1), plain, []byte("\xff\xff\xff\x7f\x00\x00\x00\x00\x00"))
	f.Add(uint8(asBlock+2), plain, []byte("\x28\xb5\x2f\xfd\x00\x88\x09\x00\x00\x02"))
	f.Add(uint8(asBlock+2), plain, []byte("\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x0f\x09\x00\x00\x02"))
	f.Add(uint8(asBlock),
		recordOf(`json {"type":"array","items":{"type":"record","name":"I","fields":[{"name":"`+long+
			`","type":"null"}]}}`), []byte("\xff\xff\x07\x00"))
	f.Add(uint8(asBlock),
		recordOf(`json {"type":"array","items":{"type":"enum","name":"E","symbols":["`+strings.Repeat(long, 5)+`"]}}`),
		append([]byte("\xc0\xb8\x02"), bytes.Repeat([]byte{0}, 20001)...))
	f.Add(uint8(asBlock),
		recordOf(`a ["null","R"]`, `b ["null","R"]`, `c ["null","R"]`, `d ["null","R"]`, `e ["null","R"]`), []byte{})
}
