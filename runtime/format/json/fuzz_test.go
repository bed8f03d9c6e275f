package json

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/debezium"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// The bits that choose what an input is read as. padded follows it with the blank lines that let its records into runs.
const (
	padded = 1 << iota
	withRest
	withPaths
	asTopic
	asChanges
	replayed
)

const describedChange = `{"schema":{"fields":[{"field":"after","fields":[
{"field":"date","name":"io.debezium.time.Date"},{"field":"time","name":"io.debezium.time.NanoTime"},
{"field":"timestamp","name":"io.debezium.time.MicroTimestamp"},
{"field":"decimal","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
{"field":"float64","name":"io.debezium.data.VariableScaleDecimal"},
{"field":"bytes","type":"bytes"},{"field":"json","name":"io.debezium.data.Json"}]}]},
"payload":{"op":"c","after":{"date":19000,"time":5000,"timestamp":1,"decimal":"MDk=",
"float64":{"scale":1,"value":"MDk="},"bytes":"AAE=","json":"[1]"}}}`

func FuzzJSON(f *testing.F) {
	for _, names := range fuzzing.Groups {
		file := fuzzing.ValidSeed(f, Input(fuzzing.ByRows[*Reader]),
			[]byte(strings.Join(fuzzing.Lines(names...), "\n")))
		f.Add(file, uint8(padded))
	}
	for _, options := range []uint8{0, padded, withRest, withPaths | padded, withRest | withPaths} {
		f.Add([]byte(`{ "INT8": 1, "a": {"b": "x", "c": [2], "at": 1e3}, "list": [{"X": 1, "y": 2}], `+
			`"\u0069p": "::1" }`+
			"\r\n\n{}\r[]"), options)
	}
	f.Add([]byte("[\n {\"int8\": 1},\n {\n  \"float64\": NaN\n }, 5, {\"int8\":\n {\"json\": [Infinity]}\n]{}{}"),
		uint8(padded))
	f.Add([]byte("1\n=\n{\"int8\":\n1}\n--\n\"2\"\n--\n{\"int8\":3}\n--\n4\n=\n"), uint8(asTopic|replayed))
	f.Add([]byte("0"), uint8(asTopic|replayed|withRest))
	f.Add([]byte(strings.Repeat("k\n=\n{\"int8\":1,\"string\":\"a\"}\n--\n", 30)), uint8(asTopic))
	for _, change := range []string{
		strings.ReplaceAll(describedChange, "\n", ""),
		`{"op":"u","before":{"int8":1},"after":{"int8":2,"string":"__debezium_unavailable_value"},` +
			`"source":{"ts_ms":1700000000000,"snapshot":"true"}}`,
		`{"op":"d","before":{"int8":1}}` + "\nnull\n" + `{"payload":null}` + "\n" + `{"op":"t"}`,
	} {
		f.Add([]byte(change), uint8(asChanges))
		f.Add([]byte(change), uint8(asChanges|replayed))
		f.Add([]byte("k\n=\n"+change), uint8(asChanges|replayed|asTopic))
	}
	f.Fuzz(func(t *testing.T, content []byte, options uint8) {
		table := fuzzedTable(options)
		read := func(input format.Input) *fuzzing.Result {
			if options&asTopic != 0 {
				result := new(fuzzing.Result)
				result.Add(t,
					input.(format.MessageInput).OpenMessages(t.Context(), table, nil)(fuzzing.Messages(content)), table)
				return result
			}
			return fuzzing.Read(t, input,
				fuzzing.Object(append(bytes.Clone(content), strings.Repeat("\n", 520*int(options&padded))...)), table)
		}
		fuzzing.Budget{Fixed: 16 << 20, PerByte: 4 << 10}.Run(t, len(content), func() {
			if options&asChanges != 0 {
				read(debezium.Input(fuzzing.ByRows[*debezium.Reader]))
				return
			}
			byRows := read(Input(fuzzing.ByRows[*Reader]))
			byRows.CheckCounts(t)
			byRows.CheckReadsBack(t, table)
			fuzzing.CheckSame(t, byRows, read(Input(fuzzing.ByRuns[*Reader](table))))
			checkSyntax(t, content)
		})
	})
}

func fuzzedTable(options uint8) *schema.Table {
	var more []schema.Column
	for _, optional := range []struct {
		bits uint8
		schema.Column
	}{
		{withRest, schema.Column{Name: "rest", Type: schema.Of(schema.JSON), Meta: schema.Rest}},
		{withPaths, schema.Column{Name: "b", Type: schema.Of(schema.String), Field: []string{"a", "b"}}},
		{
			withPaths,
			schema.Column{Name: "at", Type: schema.TimestamptzOf(3), Field: []string{"a", "at"}, Format: "epoch_ms"},
		},
		{asTopic | withPaths, schema.Column{Name: "key", Type: schema.Of(schema.String), Meta: schema.MessageKey}},
		{
			asTopic | withPaths,
			schema.Column{Name: "headers", Type: fuzzing.Table().Column("map").Type, Meta: schema.MessageHeaders},
		},
		{asChanges, schema.Column{Name: "op", Type: schema.Of(schema.String), Meta: schema.Operation}},
		{asChanges, schema.Column{Name: "changed", Type: schema.TimestamptzOf(6), Meta: schema.ChangeTime}},
		{replayed, schema.Column{Name: "change", Type: schema.Of(schema.Bytes), Meta: schema.Change}},
	} {
		if options&optional.bits == optional.bits {
			more = append(more, optional.Column)
		}
	}
	table := fuzzing.Table(more...)
	table.Key = []string{"int8"}
	return table
}

// checkSyntax holds what is taken for an object to encoding/json, which allows deeper ones.
func checkSyntax(t *testing.T, content []byte) {
	line, _, _ := bytes.Cut(content, []byte("\n"))
	if bytes.Contains(line, []byte("NaN")) || bytes.Contains(line, []byte("Infinity")) { // which it does not allow
		return
	}
	isObject := json.Valid(line) && bytes.TrimSpace(line)[0] == '{'
	if err := text.NewRow(nil, nil).Scan(string(line)); (err == nil) != isObject && len(line) < 2*text.MaxDepth {
		t.Fatalf("encoding/json disagrees with the fault %v", err)
	}
}
