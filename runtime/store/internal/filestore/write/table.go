package write

import (
	"context"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// tableWriter is the target of a table that has a log.
//
// The first few partitions of a commit each have a file open. The rows of any others are sorted by
// partition, and written one partition after another. Either way a partition gets the same files.
type tableWriter struct {
	sink    *sink
	options flow.Options
	writer  tablelog.Writer
	layout  tablelog.Layout
	// output is the sink's, with the table's field ids if it has any.
	output format.Output
	queue  *inorder.Queue

	// buffers has room for a group of rows for each opened partition. isFull is set once a partition was refused.
	buffers  *memory.Reservation
	isFull   bool
	opened   map[string]*rollingWriter // by the key of their partition
	overflow *sorter.Sorter
	// sequential takes the rows that come ordered by partition, and sequentialKey is the key of its current partition.
	sequential    *rollingWriter
	sequentialKey string

	// files has this commit's ended files. The queue's tasks finish into it.
	files []*tablelog.NewFile

	// These are the scratch space of scatter.
	distinct intern.Strings
	rowsOf   [][]int32
}

func (t *tableWriter) open(run *tablelog.Run, options flow.Options) (err error) {
	s := t.sink
	t.writer, t.layout, err = s.NewLog(s.Attach(options)).OpenWrite(run, s.describe())
	if err != nil {
		return err
	}
	t.options, t.output = options, s.output
	if t.layout.Fields != nil {
		t.output = s.output.Caps().Numbered(t.layout.Fields)
	}
	t.opened = map[string]*rollingWriter{}
	t.overflow = sorter.New(options, t.spillFolder())
	t.sequential, err = t.newRollingWriter()
	if err != nil {
		return err
	}
	t.queue = grouped.NewQueue(options, t.sequential.groups.MaxBytes)
	t.buffers = options.Memory.NewReservation()
	t.sequential.setPartition(".")
	return nil
}

func (t *tableWriter) spillFolder() string { return t.layout.SpillFolder }

func (t *tableWriter) screen() flow.Screen { return t.layout.Screen }

// passThrough offers nothing for a catalog's table, whose files have the catalog's types and not the spec's.
func (t *tableWriter) passThrough() *flow.PassThrough {
	if t.sink.HasCatalog() {
		return nil
	}
	w := t.sequential
	return offerOf(w.writer, t.layout.Table, &w.groups, t.options, int(w.maxBytes/4))
}

// partitionOf returns the partition that a row's key starts with, and that start.
func (t *tableWriter) partitionOf(k string) (partition, prefix string) {
	if t.layout.Partition != nil {
		name := strings.Clone(k)
		return name, name
	}
	rest := k
	for _, name := range t.layout.Table.PartitionBy {
		var text string
		var known bool
		text, known, rest = key.CutString(rest)
		partition = path.Join(partition, hive.Folder(t.layout.Table.Column(name).Path()[0], text, known))
	}
	return partition, strings.Clone(k[:len(k)-len(rest)])
}

func (t *tableWriter) append(rows *flow.Rows) error {
	switch {
	case t.layout.Partition != nil:
		rows.Keys.Reset()
		t.layout.Partition(&rows.Keys, rows)
		return t.scatter(rows)
	case t.layout.Table.PartitionBy == nil:
		return t.sequential.groups.Append(rows)
	case t.layout.Table.Sorted:
		return t.appendSequential(rows)
	}
	return t.scatter(rows)
}

// appendSequential takes rows that are ordered by partition.
func (t *tableWriter) appendSequential(rows *flow.Rows) error {
	for from := 0; from < rows.Len; {
		if first := rows.Keys.At(from); t.sequentialKey == "" || !strings.HasPrefix(first, t.sequentialKey) {
			if err := t.sequential.end(); err != nil {
				return err
			}
			var partition string
			partition, t.sequentialKey = t.partitionOf(first)
			t.sequential.setPartition(partition)
		}
		length := sort.Search(rows.Len-from, func(n int) bool {
			return !strings.HasPrefix(rows.Keys.At(from+n), t.sequentialKey)
		})
		if length == rows.Len {
			return t.sequential.groups.Append(rows)
		}
		some := rows.New()
		some.AppendRange(rows, from, from+length)
		if err := t.sequential.groups.Append(some); err != nil {
			return err
		}
		from += length
	}
	rows.Release()
	return nil
}

// scatter takes rows whose keys are their partitions, in any order.
func (t *tableWriter) scatter(rows *flow.Rows) error {
	defer rows.Release()
	t.distinct.Reset(rows.Len)
	for row := range rows.Len {
		code := int(t.distinct.Code(rows.Keys.At(row)))
		if code == len(t.rowsOf) {
			t.rowsOf = append(t.rowsOf, nil)
		}
		t.rowsOf[code] = append(t.rowsOf[code], int32(row))
	}
	var others []int32
	for code := range t.distinct.Values.Len() {
		picked := t.rowsOf[code]
		t.rowsOf[code] = picked[:0]
		s, err := t.writerOf(t.distinct.Values.At(code))
		if s == nil {
			others = append(others, picked...)
		} else {
			err = s.groups.Append(rows.Gather(picked))
		}
		if err != nil {
			return err
		}
	}
	if others == nil {
		return nil
	}
	return t.overflow.Add(rows.Gather(others))
}

// writerOf returns nil for a partition that has no file open, and can get none.
func (t *tableWriter) writerOf(k string) (*rollingWriter, error) {
	if t.opened[k] != nil || !t.reserveFile() {
		return t.opened[k], nil
	}
	s, err := t.newRollingWriter()
	if err != nil {
		return nil, err
	}
	partition, k := t.partitionOf(k)
	s.setPartition(partition)
	t.opened[k] = s
	return s, nil
}

// reserveFile reports whether there is room for one more open file. After a refusal there is none until the next
// commit, because a partition that has rows in the overflow must send its later rows there too.
func (t *tableWriter) reserveFile() bool {
	needed := (len(t.opened) + 1) * t.sequential.groups.MaxBytes
	t.isFull = t.isFull || len(t.opened) == filestore.MaxOpenFiles || !t.buffers.TryResize(needed)
	return !t.isFull
}

func (t *tableWriter) prepare(ctx context.Context, epoch uint64) error {
	if err := t.endFiles(ctx); err != nil {
		return err
	}
	if t.files == nil && t.layout.NeedsFile {
		if err := t.sequential.beginFile("."); err != nil {
			return err
		}
		if err := t.sequential.endFile(); err != nil {
			return err
		}
	}
	change := tablelog.Change{Epoch: epoch, Add: t.files}
	t.files = nil
	t.layout.NeedsFile = false
	return t.writer.Prepare(change)
}

// endFiles writes every row that is held back, and ends the file of each partition.
func (t *tableWriter) endFiles(ctx context.Context) error {
	for _, k := range slices.Sorted(maps.Keys(t.opened)) {
		if err := t.opened[k].end(); err != nil {
			return err
		}
	}
	if err := t.overflow.Drain(ctx, t.appendSequential); err != nil {
		return err
	}
	if err := t.sequential.end(); err != nil {
		return err
	}
	if err := t.queue.Wait(); err != nil {
		return err
	}
	clear(t.opened)
	t.buffers.Release()
	t.isFull = false
	t.sequentialKey = ""
	return nil
}

func (t *tableWriter) replaces() bool { return t.writer.Replaces() }

func (t *tableWriter) commit() error { return t.writer.Commit() }

func (*tableWriter) finish() error { return nil }

func (t *tableWriter) close() {
	t.buffers.Release()
	if t.overflow != nil {
		t.overflow.Close()
	}
	if t.queue != nil {
		t.queue.Close()
		for _, s := range append(slices.Collect(maps.Values(t.opened)), t.sequential) {
			s.abandon()
		}
	}
	if t.writer != nil {
		t.writer.Close()
	}
}
