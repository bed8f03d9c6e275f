package storetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

func (t *table) newSource() flow.Source {
	t.Helper()
	source := t.store.Source(t.describe(connector.Source))
	t.resolve(source)
	return source
}

// scan reads a source from start to end.
func (t *table) scan(source flow.Source) ([]Row, error) {
	reader, err := source.Open(t.Context(), t.options())
	if err != nil {
		return nil, err
	}
	rows, err := t.readRest(reader)
	return rows, errors.Join(err, reader.Close())
}

// readRest reads and releases every split that a reader has left.
func (t *table) readRest(reader flow.Reader) (rows []Row, err error) {
	for {
		split, err := reader.Next(t.Context())
		if err == io.EOF {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		rows = append(rows, t.readSplit(split, math.MaxInt64)...)
		split.Release()
	}
}

// readSplit decodes the first rows of a split, and holds each batch to the contract of Split.Read.
func (t *table) readSplit(split flow.Split, limit int64) (rows []Row) {
	t.Helper()
	columns := new(Columns)
	b := &flow.Batch{MaxRows: batchRows, Columns: columns.Vectors()}
	var positions []int64
	t.must(split.Read(b, columns, limit, func() error {
		for i, vector := range b.Columns {
			if vector.Len() != b.Len {
				return fmt.Errorf("vector %d has %d rows in a batch of %d", i, vector.Len(), b.Len)
			}
		}
		for i := range b.Len {
			rows = append(rows, columns.at(i))
		}
		positions = append(positions, b.Positions...)
		return nil
	}))
	if len(b.Tally.Rejects) > 0 {
		t.Fatalf("a row was rejected: %s", b.Tally.Rejects[0].Message)
	}
	if want := min(limit, split.Count()); int64(len(rows)) != want || b.Tally.Read != want {
		t.Fatalf("the split gave %d rows and counted %d as read, want %d", len(rows), b.Tally.Read, want)
	}
	if !slices.IsSorted(positions) || len(slices.Compact(positions)) != len(rows) {
		t.Fatalf("the %d rows of a split do not each have a rising position: %v", len(rows), positions)
	}
	return rows
}

// nextWithRows returns the next split that has rows, and releases those before it.
func (t *table) nextWithRows(reader flow.Reader) flow.Split {
	t.Helper()
	for {
		split, err := reader.Next(t.Context())
		t.must(err)
		if split.Count() > 0 {
			return split
		}
		split.Release()
	}
}

func testSourceReadsAgain(t *table) {
	rows := newRows(1, 0, 300)
	t.load(rows)
	source := t.newSource()
	for _, pass := range []string{"the first pass", "the second pass"} {
		got, err := t.scan(source)
		t.must(err)
		t.compare(pass, got, rows)
	}
}

func testSourceHonoursLimit(t *table) {
	t.load(newRows(1, 0, 300))
	reader, err := t.newSource().Open(t.Context(), t.options())
	t.must(err)
	split := t.nextWithRows(reader)
	t.readSplit(split, (split.Count()+1)/2)
	split.Release()
	t.must(reader.Close())
}

// testSourceResumes stops after one split, with a second in use if there is one. More rows then arrive.
func testSourceResumes(t *table) {
	rows := newRows(1, 0, 300)
	t.load(rows[:100])
	t.load(rows[100:200])
	if !t.newSource().Caps().Replayable {
		t.Skip("the source cannot have a checkpoint")
	}
	saved, err := checkpoint.Open(disk.Local, t.TempDir())
	t.must(err)
	defer func() { t.must(saved.Close()) }()

	reader := t.resume(saved, nil)
	first := t.nextWithRows(reader)
	got := t.readSplit(first, math.MaxInt64)
	if second, err := reader.Next(t.Context()); err != io.EOF {
		t.must(err)
		t.readSplit(second, math.MaxInt64)
	}
	first.Release()
	token := t.saveAndClose(reader)

	t.load(rows[200:])
	for _, run := range []string{"after one restart", "after a restart at the end"} {
		reader = t.resume(saved, token)
		rest, err := t.readRest(reader)
		t.must(err)
		got = append(got, rest...)
		token = t.saveAndClose(reader)
		t.compare(run, got, rows)
	}
}

func (t *table) resume(saved *checkpoint.Checkpoint, token []byte) flow.Reader {
	t.Helper()
	options := t.options()
	options.CheckpointID = saved.ID()
	reader, err := t.newSource().Open(t.Context(), options)
	t.must(err)
	if t.newSource().Caps().SupportsGroups && reader.Caps().Positions == nil {
		t.Fatal("the source supports groups, but its reader has no Positions")
	}
	if reader.Caps().Resumable == nil {
		t.Fatal("the source is replayable, but its reader cannot resume")
	}
	t.must(reader.Caps().Resumable.Resume(saved, "stream", token))
	return reader
}

func (t *table) saveAndClose(reader flow.Reader) (token []byte) {
	t.Helper()
	position, err := reader.Caps().Resumable.Save()
	t.must(err)
	token, err = json.Marshal(position)
	t.must(errors.Join(err, reader.Close()))
	return token
}
