package write

import (
	"errors"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// series writes files of a dataset one after another, each up to max_file_bytes.
type series struct {
	folder   *folder
	writer   format.Writer
	maxBytes int64
	groups   grouped.Gatherer

	// These belong to the queue. file is nil between files.
	file    disk.File
	encoded *encoded
	record  *tablelog.NewFile
	footer  int64
}

func (f *folder) newSeries() (*series, error) {
	writer, err := f.output.Open(f.layout.Table, false)
	if err != nil {
		return nil, err
	}
	maxBytes := connector.MaxFileBytes.In(f.sink.Table().Settings)
	s := &series{folder: f, writer: writer, maxBytes: int64(maxBytes)}
	// A file ends between groups, so it must hold several, and text may be many times the size of its values.
	groupsInFile := 4
	if f.sink.isText() {
		groupsInFile = 32
	}
	s.groups.MaxRows, s.groups.MaxBytes = writer.Limits()
	s.groups.MaxBytes = min(s.groups.MaxBytes, max(maxBytes/groupsInFile, 1))
	return s, nil
}

// turnTo sends the rows that follow to a partition's folder. The last one's must have been ended.
func (s *series) turnTo(folders string) {
	s.groups.Queue = s.folder.queue
	s.groups.Encode = func(group []*flow.Rows) (func() error, error) {
		rows := 0
		for _, piece := range group {
			rows += piece.Len
		}
		chunk, err := s.writer.Encode(group)
		return func() error { return s.write(folders, chunk, rows) }, err
	}
}

func (s *series) write(folders string, chunk format.Chunk, rows int) (err error) {
	// The schema, at a generous size for each column, may come at the end too.
	const bytesOfColumn = 200
	if s.file != nil &&
		s.encoded.stored.Bytes+s.footer+int64(chunk.Size+bytesOfColumn*len(s.folder.layout.Table.Columns)) > s.maxBytes {
		err = s.endFile()
	}
	if s.file == nil && err == nil {
		err = s.beginFile(folders)
	}
	if err != nil {
		return err
	}
	s.record.Rows += int64(rows)
	s.footer += int64(chunk.Footer)
	return chunk.Write()
}

func (s *series) beginFile(folders string) (err error) {
	s.record = &tablelog.NewFile{Partition: folders}
	s.footer = 0
	s.file, err = s.folder.writer.Stage(s.record)
	if err != nil {
		return err
	}
	s.encoded, err = begin(s.writer, s.file, s.folder.sink.archive())
	return err
}

func (s *series) endFile() error {
	if s.file == nil {
		return nil
	}
	warning, err := s.encoded.end()
	if warning != "" {
		s.folder.options.Warn("%s: %s", s.folder.sink.Path(), warning)
	}
	if err == nil {
		err = s.file.Sync()
	}
	s.record.Bytes = s.encoded.stored.Bytes
	s.folder.files = append(s.folder.files, s.record)
	err = errors.Join(err, s.file.Close())
	s.file = nil
	return err
}

// end queues what is left of the partition, and the end of its file.
func (s *series) end() error {
	if err := s.groups.Flush(); err != nil {
		return err
	}
	return s.folder.queue.Go(func() (func() error, error) { return s.endFile, nil })
}

func (s *series) abandon() {
	if s.file != nil {
		_ = s.file.Close() // it is about to be removed
	}
}
