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
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// folder is the target of a table that has a log.
//
// The first few partitions of a commit each have a file open. The rows of any others are sorted by
// partition, and written one partition after another. Either way a partition gets the same files.
type folder struct {
	sink    *sink
	options flow.Options
	writer  tablelog.Writer
	layout  tablelog.Layout
	// output is the sink's, with the table's field ids if it has any.
	output format.Output
	queue  *inorder.Queue

	mostOpen int
	opened   map[string]*series // by the key of their partition
	overflow *sorter.Sorter
	// inTurn takes the rows that come ordered by partition, and inTurnKey is that of its current one.
	inTurn    *series
	inTurnKey string

	// files are those of this commit that are ended. The queue's tasks finish into it.
	files []*tablelog.NewFile

	distinct intern.Strings
	rowsOf   [][]int32
}

func (f *folder) open(run *tablelog.Run, options flow.Options) (err error) {
	s := f.sink
	write := tablelog.Write{Table: s.Table(), Format: s.output.Format().Name, Extension: s.extension()}
	f.writer, f.layout, err = s.NewLog(s.Attach(options)).OpenWrite(run, write)
	if err != nil {
		return err
	}
	f.options = options
	f.output = s.output
	if f.layout.Fields != nil {
		f.output = s.output.(catalog.Output).Numbered(f.layout.Fields)
	}
	f.opened = map[string]*series{}
	f.overflow = sorter.New(options, f.SpillFolder())
	f.inTurn, err = f.newSeries()
	if err != nil {
		return err
	}
	f.queue = grouped.NewQueue(options, f.inTurn.groups.MaxBytes)
	f.mostOpen = min(options.Memory.Limit()/4/f.inTurn.groups.MaxBytes, filestore.MaxOpenFiles)
	f.inTurn.turnTo(".")
	return nil
}

func (f *folder) SpillFolder() string { return f.layout.SpillFolder }

func (f *folder) screen() flow.Screen { return f.layout.Screen }

// partitionOf returns the partition that a row's key starts with, and that start.
func (f *folder) partitionOf(k string) (partition, prefix string) {
	if f.layout.Partition != nil {
		name := strings.Clone(k)
		return name, name
	}
	rest := k
	for _, name := range f.layout.Table.PartitionBy {
		var text string
		var known bool
		text, known, rest = key.CutString(rest)
		partition = path.Join(partition, hive.Folder(f.layout.Table.Column(name).Path()[0], text, known))
	}
	return partition, strings.Clone(k[:len(k)-len(rest)])
}

func (f *folder) append(rows *flow.Rows) error {
	switch {
	case f.layout.Partition != nil:
		rows.Keys.Reset()
		f.layout.Partition(&rows.Keys, rows)
		return f.scatter(rows)
	case f.layout.Table.PartitionBy == nil:
		return f.inTurn.groups.Append(rows)
	case f.layout.Table.Sorted:
		return f.appendInTurn(rows)
	}
	return f.scatter(rows)
}

// appendInTurn takes rows that are ordered by partition.
func (f *folder) appendInTurn(rows *flow.Rows) error {
	for from := 0; from < rows.Len; {
		if first := rows.Keys.At(from); f.inTurnKey == "" || !strings.HasPrefix(first, f.inTurnKey) {
			if err := f.inTurn.end(); err != nil {
				return err
			}
			var folders string
			folders, f.inTurnKey = f.partitionOf(first)
			f.inTurn.turnTo(folders)
		}
		length := sort.Search(rows.Len-from, func(n int) bool {
			return !strings.HasPrefix(rows.Keys.At(from+n), f.inTurnKey)
		})
		if length == rows.Len {
			return f.inTurn.groups.Append(rows)
		}
		some := rows.New()
		some.AppendRange(rows, from, from+length)
		if err := f.inTurn.groups.Append(some); err != nil {
			return err
		}
		from += length
	}
	rows.Release()
	return nil
}

// scatter takes rows whose keys are their partitions, in any order.
func (f *folder) scatter(rows *flow.Rows) error {
	defer rows.Release()
	f.distinct.Reset(rows.Len)
	for row := range rows.Len {
		code := int(f.distinct.Code(rows.Keys.At(row)))
		if code == len(f.rowsOf) {
			f.rowsOf = append(f.rowsOf, nil)
		}
		f.rowsOf[code] = append(f.rowsOf[code], int32(row))
	}
	var others []int32
	for code := range f.distinct.Values.Len() {
		picked := f.rowsOf[code]
		f.rowsOf[code] = picked[:0]
		s, err := f.seriesOf(f.distinct.Values.At(code))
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
	return f.overflow.Add(rows.Gather(others))
}

// seriesOf returns nil for a partition that has no file open, and can get none.
func (f *folder) seriesOf(k string) (*series, error) {
	if f.opened[k] != nil || len(f.opened) >= f.mostOpen {
		return f.opened[k], nil
	}
	s, err := f.newSeries()
	if err != nil {
		return nil, err
	}
	folders, k := f.partitionOf(k)
	s.turnTo(folders)
	f.opened[k] = s
	return s, nil
}

func (f *folder) prepare(ctx context.Context, epoch uint64) error {
	if err := f.endFiles(ctx); err != nil {
		return err
	}
	if f.files == nil && f.layout.NeedsFile {
		if err := f.inTurn.beginFile("."); err != nil {
			return err
		}
		if err := f.inTurn.endFile(); err != nil {
			return err
		}
	}
	change := tablelog.Change{Epoch: epoch, Add: f.files}
	f.files = nil
	f.layout.NeedsFile = false
	return f.writer.Prepare(change)
}

// endFiles writes every row that is held back, and ends the file of each partition.
func (f *folder) endFiles(ctx context.Context) error {
	for _, k := range slices.Sorted(maps.Keys(f.opened)) {
		if err := f.opened[k].end(); err != nil {
			return err
		}
	}
	if err := f.overflow.Drain(ctx, f.appendInTurn); err != nil {
		return err
	}
	if err := f.inTurn.end(); err != nil {
		return err
	}
	if err := f.queue.Wait(); err != nil {
		return err
	}
	clear(f.opened)
	f.inTurnKey = ""
	return nil
}

func (f *folder) replaces() bool { return f.writer.Replaces() }

func (f *folder) commit() error { return f.writer.Commit() }

func (f *folder) close() {
	if f.overflow != nil {
		f.overflow.Close()
	}
	if f.queue != nil {
		f.queue.Close()
		for _, s := range append(slices.Collect(maps.Values(f.opened)), f.inTurn) {
			s.abandon()
		}
	}
	if f.writer != nil {
		f.writer.Close()
	}
}
