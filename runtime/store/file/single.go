package file

import (
	"context"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// single is the target of one file, or of a pipe.
type single struct {
	*sink
	warn    func(string, ...any)
	file    *staged
	encoded *encoded
	groups  grouped.Gatherer
	// streams is set if each commit only flushes, and the file is ended by End.
	streams bool
}

func (s *single) open(options flow.Options) (_ uint64, err error) {
	s.warn, s.streams = options.Warn, !s.Terms().Once
	if s.file, err = stage(s.path(), s.mode() == dataset.Overwrite); err != nil {
		return 0, err
	}
	writer, err := s.output.Open(s.table, s.file.direct())
	if err != nil {
		return 0, err
	}
	s.groups.MaxRows, s.groups.MaxBytes = writer.Limits()
	s.groups.Queue = grouped.NewQueue(options, s.groups.MaxBytes)
	s.groups.Encode = func(group []*flow.Rows) (func() error, error) {
		chunk, err := writer.Encode(group)
		return chunk.Write, err
	}
	_, archive := setting.Extensions(s.path())
	s.encoded, err = begin(writer, s.file, archive)
	return 0, err
}

func (s *single) SpillFolder() string {
	if s.file.direct() {
		return ""
	}
	return filepath.Dir(s.file.path)
}

func (s *single) append(rows *flow.Rows) error { return s.groups.Append(rows) }

func (s *single) prepare(context.Context, uint64) error {
	err := s.groups.Flush()
	if err == nil {
		err = s.groups.Queue.Wait()
	}
	if err != nil {
		return err
	} else if s.streams {
		return s.encoded.flush()
	}
	return s.end()
}

func (s *single) end() error {
	warning, err := s.encoded.end()
	if warning != "" {
		s.warn("%s: %s", s.path(), warning)
	}
	if err != nil {
		return err
	}
	return s.file.prepare()
}

func (s *single) commit() error { return s.file.publish() }

func (s *single) close() {
	// A pipe that nobody reads would keep its writer for ever.
	if s.file == nil || s.file.direct() {
		return
	}
	if s.groups.Queue != nil {
		s.groups.Queue.Close()
	}
	s.file.discard()
}

// End implements flow.Ending.
func (s *sink) End() error {
	if one, isSingle := s.target.(*single); isSingle && one.streams {
		return s.failed(one.end())
	}
	return nil
}
