package formattest

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// file is what a writer wrote, with the rows that it was given, in JSON.
type file struct {
	content []byte
	rows    []string
}

func compressed(table *schema.Table, compression string) *schema.Table {
	copied := *table
	copied.Settings = map[string][]string{connector.Compression.Name: {compression}}
	return &copied
}

// write returns a file with groups of these sizes.
func (s *suite) write(t *testing.T, table *schema.Table, sizes ...int) file {
	t.Helper()
	groups, rows := drawGroups(t, table, sizes...)
	writer := s.open(t, table)
	return file{fileOf(t, writer, encode(t, writer, groups)), rows}
}

func (s *suite) open(t *testing.T, table *schema.Table) format.Writer {
	t.Helper()
	writer, err := s.Output(table).Open(table, s.Seekless)
	fuzzing.Must(t, err)
	return writer
}

// encode encodes all groups at once, as a job does.
func encode(t *testing.T, writer format.Writer, groups [][]*flow.Rows) []format.Chunk {
	t.Helper()
	chunks, failures := make([]format.Chunk, len(groups)), make([]error, len(groups))
	var workers sync.WaitGroup
	for i, group := range groups {
		workers.Go(func() { chunks[i], failures[i] = writer.Encode(group) })
	}
	workers.Wait()
	fuzzing.Must(t, errors.Join(failures...))
	return chunks
}

func fileOf(t *testing.T, writer format.Writer, chunks []format.Chunk) []byte {
	t.Helper()
	var content bytes.Buffer
	fuzzing.Must(t, writeChunks(&content, writer, chunks))
	return content.Bytes()
}

func writeChunks(to io.Writer, writer format.Writer, chunks []format.Chunk) error {
	if err := writer.Begin(to); err != nil {
		return err
	}
	for _, chunk := range chunks {
		if err := chunk.Write(); err != nil {
			return err
		}
	}
	_, err := writer.End()
	return err
}

const fileName = "under-test.data"

// named is an object whose name cannot occur in a message by chance.
type named struct{ format.Object }

func (named) Name() string { return fileName }

func newObject(content []byte) format.Object { return named{fuzzing.Object(content)} }

// trickling is an object whose reads are short.
type trickling struct{ format.Object }

func (o trickling) Read(buffer []byte) (int, error) {
	return o.Object.Read(buffer[:min(len(buffer), 509)])
}

// splits cuts a whole object before any of it is decoded. The splits are released when the test ends.
func (s *suite) splits(t *testing.T, object format.Object, table *schema.Table) (all []format.Split) {
	t.Helper()
	next, err := s.Input(table).Open(object, table)
	fuzzing.Must(t, err)
	for {
		split, err := next()
		if err == io.EOF {
			return all
		}
		fuzzing.Must(t, err)
		t.Cleanup(split.Release)
		all = append(all, split)
	}
}

// part is some rows that were read, in JSON.
type part struct {
	rows      []string
	positions []int64
}

func (p *part) add(more part) {
	p.rows = append(p.rows, more.rows...)
	p.positions = append(p.positions, more.positions...)
}

// readSplit reads a split that has no fault. It may run on any goroutine.
func readSplit(t *testing.T, split format.Split, table *schema.Table, batchRows int, limit int64) (read part) {
	t.Helper()
	set := fuzzing.NewSet(table)
	b := &flow.Batch{MaxRows: batchRows, Columns: *set}
	err := split.Read(b, set, limit, func() error {
		if b.Len > batchRows || b.Len != len(b.Positions) {
			t.Errorf("a batch for %d rows has %d, and %d positions", batchRows, b.Len, len(b.Positions))
		}
		read.add(part{spell(table, &flow.Rows{Vectors: *set, Len: b.Len}), b.Positions})
		b.Keep(nil) // A stage may do anything to the batch.
		return nil
	})
	switch {
	case err != nil:
		t.Error(err)
	case len(b.Tally.Rejects) > 0:
		t.Errorf("%s is rejected: %s", b.Tally.Rejects[0].At, b.Tally.Rejects[0].Message)
	case b.Tally.Read != int64(len(read.rows)):
		t.Errorf("a split gave %d rows and counted %d", len(read.rows), b.Tally.Read)
	}
	return read
}

func (s *suite) readAll(t *testing.T, content []byte, table *schema.Table) (rows []string) {
	t.Helper()
	for _, split := range s.splits(t, newObject(content), table) {
		rows = append(rows, readSplit(t, split, table, 1024, noLimit).rows...)
	}
	return rows
}

func sameRows(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is\n%s\nand not\n%s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("there are %d rows, not %d", len(got), len(want))
	}
}
