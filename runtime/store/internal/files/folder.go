package files

import (
	"context"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// folder is the target of a dataset.
//
// The first few partitions of a commit each have a file open. The rows of any others are sorted by
// partition, and written one partition after another. Either way a partition gets the same files.
type folder struct {
	*sink
	options flow.Options
	records records
	queue   *inorder.Queue

	// partitionOf returns the partition that a row's key starts with, and that start. scatters is set unless rows come
	// ordered by those.
	partitionOf func(k string) (folders, prefix string)
	scatters    bool

	mostOpen int
	opened   map[string]*series // by the key of their partition
	overflow *sorter.Sorter
	// inTurn takes the rows that come ordered by partition, and inTurnKey is that of its current one.
	inTurn    *series
	inTurnKey string

	// files are those of this commit that are ended. The queue's tasks finish into it.
	files []dataset.File
	epoch uint64

	distinct intern.Strings
	rowsOf   [][]int32
}

const mostOpenFiles = 32

func (f *folder) open(options flow.Options) (_ uint64, err error) {
	write := dataset.Write{
		Mode: f.mode(), Shape: dataset.Shape{Format: f.output.Format().Name}, Extension: f.extension(),
		Checkpoint: options.CheckpointID, Assignment: options.Assignment,
	}
	for _, c := range f.table.Columns {
		write.Shape.Columns = append(write.Shape.Columns, shapeOf(&c))
	}
	for _, name := range f.table.PartitionBy {
		write.Shape.PartitionBy = append(write.Shape.PartitionBy, f.table.Column(name).Path()[0])
	}
	writer, err := dataset.OpenWriter(f.enter(options), f.path(), write)
	if err != nil {
		return 0, err
	}
	f.records, f.scatters = datasetRecords{writer, f.isHere()}, f.table.PartitionBy != nil && !f.table.Sorted
	f.partitionOf = func(k string) (string, string) { return hiveFolders(write.Shape.PartitionBy, k) }
	return writer.Epoch(), f.start(options)
}

func (f *folder) start(options flow.Options) (err error) {
	f.options, f.opened, f.overflow = options, map[string]*series{}, sorter.New(options, f.SpillFolder())
	if f.inTurn, err = f.newSeries(); err != nil {
		return err
	}
	f.queue = grouped.NewQueue(options, f.inTurn.groups.MaxBytes)
	f.mostOpen = min(options.Memory.Limit()/4/f.inTurn.groups.MaxBytes, mostOpenFiles)
	f.inTurn.turnTo(".")
	return nil
}

func shapeOf(c *schema.Column) string {
	return c.Path()[0] + " " + strings.TrimSuffix(c.Type.String(), " collate nocase")
}

func (f *folder) SpillFolder() string { return f.records.spillFolder() }

func hiveFolders(partitionBy []string, k string) (folders, prefix string) {
	rest := k
	for _, name := range partitionBy {
		var text string
		var known bool
		text, known, rest = key.CutString(rest)
		folders = path.Join(folders, hive.Folder(name, text, known))
	}
	return folders, strings.Clone(k[:len(k)-len(rest)])
}

func (f *folder) append(rows *flow.Rows) error {
	switch {
	case f.scatters:
		return f.scatter(rows)
	case f.table.PartitionBy == nil:
		return f.inTurn.groups.Append(rows)
	}
	return f.appendInTurn(rows)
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

func (f *folder) prepare(ctx context.Context, epoch uint64) (err error) {
	for _, k := range slices.Sorted(maps.Keys(f.opened)) {
		if err := f.opened[k].end(); err != nil {
			return err
		}
	}
	if err = f.overflow.Drain(ctx, f.appendInTurn); err == nil {
		err = f.inTurn.end()
	}
	if err == nil {
		err = f.queue.Wait()
	}
	if err != nil {
		return err
	}
	clear(f.opened)
	f.epoch, f.inTurnKey = epoch, ""
	if f.files == nil && f.records.wantsFile() {
		if err = f.inTurn.beginFile("."); err == nil {
			err = f.inTurn.endFile()
		}
	}
	if err != nil {
		return err
	}
	return f.records.prepare(f.files)
}

// replaces counts only the partitions that a trial has rows for. Any other run of overwrite_partitions is meant to
// replace some, even if it was left with no rows.
func (f *folder) replaces() bool {
	if f.mode() == dataset.OverwritePartitions && !f.options.IsTrial {
		return f.records.holdsRows()
	}
	return f.records.replaces(f.files)
}

func (f *folder) commit() error {
	files := f.files
	f.files = nil
	return f.records.commit(f.epoch, files)
}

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
	if f.records != nil {
		f.records.close()
	}
}
