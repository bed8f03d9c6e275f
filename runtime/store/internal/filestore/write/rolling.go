package write

import (
	"errors"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// rollingWriter writes the files of a partition one after another, each up to max_file_bytes.
type rollingWriter struct {
	table    *tableWriter
	writer   format.Writer
	maxBytes int64
	groups   grouped.Gatherer

	// These belong to the queue. file is nil between files.
	file   disk.File
	output *filestore.Output
	record *tablelog.NewFile
	footer int64
}

func (t *tableWriter) newRollingWriter() (*rollingWriter, error) {
	writer, err := t.output.Open(t.layout.Table, false)
	if err != nil {
		return nil, err
	}
	maxBytes := connector.MaxFileBytes.In(t.sink.Table().Settings)
	w := &rollingWriter{table: t, writer: writer, maxBytes: int64(maxBytes)}
	// A file ends between groups, so it must hold several, and text may be many times the size of its values.
	groupsInFile := 4
	if t.sink.isText() {
		groupsInFile = 32
	}
	w.groups.MaxRows, w.groups.MaxBytes = writer.Limits()
	w.groups.MaxBytes = min(grouped.Share(t.options, w.groups.MaxBytes), max(maxBytes/groupsInFile, 1))
	return w, nil
}

// setPartition sends the rows that follow to a partition. The last partition must have been ended.
func (w *rollingWriter) setPartition(partition string) {
	w.groups.Queue = w.table.queue
	w.groups.Encode = func(group []*flow.Rows) (func() error, error) {
		rows := 0
		for _, piece := range group {
			rows += piece.Len
		}
		chunk, err := w.writer.Encode(group)
		return func() error { return w.write(partition, chunk, rows) }, err
	}
}

func (w *rollingWriter) write(partition string, chunk format.Chunk, rows int) (err error) {
	// The schema, at a generous size for each column, may come at the end too.
	const bytesOfColumn = 200
	if w.file != nil &&
		w.output.Bytes()+w.footer+int64(chunk.Size+bytesOfColumn*len(w.table.layout.Table.Columns)) > w.maxBytes {
		err = w.endFile()
	}
	if w.file == nil && err == nil {
		err = w.beginFile(partition)
	}
	if err != nil {
		return err
	}
	w.record.Rows += int64(rows)
	w.footer += int64(chunk.Footer)
	return chunk.Write()
}

func (w *rollingWriter) beginFile(partition string) (err error) {
	w.record = &tablelog.NewFile{Partition: partition}
	w.footer = 0
	w.file, err = w.table.writer.Stage(w.record)
	if err != nil {
		return err
	}
	w.output, err = filestore.NewOutput(w.file, w.table.sink.archive(), bufferBytes)
	if err != nil {
		return err
	}
	return w.writer.Begin(w.output.Writer)
}

func (w *rollingWriter) endFile() error {
	if w.file == nil {
		return nil
	}
	err := w.table.sink.endFile(w.writer, w.output)
	if err == nil {
		err = w.file.Sync()
	}
	w.record.Bytes = w.output.Bytes()
	w.table.files = append(w.table.files, w.record)
	err = errors.Join(err, w.file.Close())
	w.file = nil
	return err
}

// end queues what is left of the partition, and the end of its file.
func (w *rollingWriter) end() error {
	if err := w.groups.Flush(); err != nil {
		return err
	}
	return w.table.queue.Go(func() (func() error, error) { return w.endFile, nil })
}

func (w *rollingWriter) abandon() {
	if w.file != nil {
		_ = w.file.Close() // it is about to be removed
	}
}
