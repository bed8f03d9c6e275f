package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/big"
	"strings"
	"syscall"
	"testing"
	"time"

	"os/exec"
	"path/filepath"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

// The oracle is github.com/twmb/avro, which shares no code with the product.

const (
	olderSale = `{"type":"record","name":"Sale","fields":[{"name":"id","type":"int"},{"name":"gone",` +
		`"type":{"type":"map","values":"double"}}]}`
	newerSale = `{"type":"record","name":"Sale","fields":[
		{"name":"tags","type":{"type":"array","items":{"type":"enum","name":"Tag","symbols":["new","used"]}}},
		{"name":"price","type":["null",{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}]},
		{"name":"shop","type":{"type":"record","name":"Shop","fields":[{"name":"city","type":"string"}]}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},{"name":"id","type":"long"}]}`
	saleColumns = `columns: {id: int64 not null, tags: "list<string>", price: "decimal(9,2)", city: {type: string, ` +
		`field: [shop, city], default: "'none'"}, at: timestamptz}`
	readNewer = `{"id":2,"tags":["used","new"],"price":-12.50,"city":"Tromsø","at":"2026-01-02T03:04:05.000006Z"}` +
		"\n"
)

type object = map[string]any

var (
	newer = object{
		"id": int64(2), "tags": []string{"used", "new"}, "price": big.NewRat(-25, 2), "shop": object{"city": "Tromsø"},
		"at": time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC),
	}

	avroFileJob = addSpec("avro/file", `{version: 1, name: a, from: s, into: t, tables: {s: {file: {path: in.avro}, `+
		saleColumns+`}, t: {file: {path: "-", format: json}}}}`)
	avroCopyJob = addSpec("avro/copy", `{version: 1, name: a, from: s, into: t, tables: {s: {file: {path: in.avro}, `+
		saleColumns+`}, t: {file: {path: out.avro}}}}`)
	avroTopicJob = addSpec("avro/topic", `{version: 1, name: a, from: s, into: t, rejects: {path: rejects}, tables: {
  s: {`+topic("in", `, format: avro, registry: "${R:-}"`)+`, `+saleColumns+`}, t: {`+topic("out",
		`, format: avro, registry: "${R:-}"`)+`}}}`)
)

func avroSchema(t *testing.T, text string) *avro.Schema {
	t.Helper()
	parsed, err := avro.Parse(text)
	must(t, err)
	return parsed
}

func spellSale(sale object) string {
	price, _ := sale["price"].(*big.Rat)
	return fmt.Sprintln(sale["id"], sale["tags"], price, sale["city"], sale["at"])
}

const spelledNewer = "2 [used new] -25/2 Tromsø 2026-01-02 03:04:05.000006 +0000 UTC\n"

func TestAvroFilesAgreeWithAnotherLibrary(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	zstd, err := ocf.ZstdCodec(nil, nil)
	must(t, err)
	for name, codec := range map[string]ocf.Codec{
		"gzip": ocf.DeflateCodec(1), "snappy": ocf.SnappyCodec(), "zstd": zstd,
	} {
		var file bytes.Buffer
		writer, err := ocf.NewWriter(&file, avroSchema(t, newerSale), ocf.WithCodec(codec))
		for i := 0; i < 5000 && err == nil; i++ {
			err = writer.Encode(newer)
		}
		must(t, err)
		must(t, writer.Close())
		writeFile(t, dir, "in.avro", file.String())
		if runJob(t, dir, avroFileJob) != strings.Repeat(readNewer, 5000) {
			t.Fatalf("%s: it reads %s", name, runJob(t, dir, avroFileJob, "--limit", "1"))
		}
		if guessed, err := exec.Command(toolPath(t), "init", filepath.Join(dir, "in.avro")).
			CombinedOutput(); err != nil || !strings.Contains(string(guessed), "decimal(9,2)") {
			t.Fatalf("init: %v: %s", err, guessed)
		}
		runJob(t, dir, avroCopyJob, "--t.layout.compression", name)
		reader, err := ocf.NewReader(strings.NewReader(readFile(t, dir, "out.avro")))
		must(t, err)
		for range 5000 {
			var sale object
			must(t, reader.Decode(&sale))
			if spellSale(sale) != spelledNewer {
				t.Fatalf("%s: it wrote %s", name, spellSale(sale))
			}
		}
	}
}

func TestAvroMessagesAreResolvedThroughTheRegistry(t *testing.T) {
	t.Parallel()
	c, s := kafka(t), ownServer(t, "registry")
	c.create(1, "in", "out")
	registry, err := sr.NewClient(sr.URLs(s.URL))
	must(t, err)
	framed := func(subject, schema string, sale object) *kgo.Record {
		registered, err := registry.CreateSchema(t.Context(), subject, sr.Schema{Schema: schema})
		must(t, err)
		encoded, err := avroSchema(t, schema).
			AppendEncode(binary.BigEndian.AppendUint32([]byte{0}, uint32(registered.ID)), sale)
		must(t, err)
		return &kgo.Record{Value: encoded}
	}
	first := framed("a", olderSale, object{"id": int32(1), "gone": map[string]float64{"x": 1}})
	second := framed("b", newerSale, newer)
	job := c.start(avroTopicJob, "--s.registry", s.URL, "--t.registry", s.URL, "--s.timeout", "1s")
	c.send("in", first, message("", `{"id":3}`), message("", "\x00\x00\x00\x01\x00"),
		&kgo.Record{Value: first.Value[:7]})
	job.await("rows_rejected_total", 3)
	must(t, s.Process.Signal(syscall.SIGSTOP))
	eventually(t, "all of the registry's threads have stopped", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := registry.Subjects(ctx)
		return err != nil
	})
	c.send("in", second)
	eventually(t, "it waits for the registry", func() bool { return strings.Contains(job.log(), "trying again") })
	must(t, s.Process.Signal(syscall.SIGCONT))
	job.await("rows_written_total", 2)

	written, err := registry.SchemaByVersion(t.Context(), c.prefix+"out-value", 1)
	must(t, err)
	var got string
	for rest := []byte(c.kcat("out", "%s")); len(rest) > 0; {
		var sale object
		if int(binary.BigEndian.Uint32(rest[1:])) != written.ID {
			t.Fatalf("a message starts with %q", rest[:5])
		}
		rest, err = avroSchema(t, written.Schema.Schema).Decode(rest[5:], &sale)
		must(t, err)
		got += spellSale(sale)
	}
	if got != "1 <nil> <nil> none <nil>\n"+spelledNewer || job.metric("lookupgen_rows_rejected_total") != 3 {
		t.Errorf("the rows are\n%s", got)
	}
}
