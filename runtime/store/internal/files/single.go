package files

import (
	"context"
	"io"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
)

// single is the target of one file, or of a pipe.
type single struct {
	*sink
	warn    func(string, ...any)
	file    outlet
	encoded *encoded
	groups  grouped.Gatherer
	// streams is set if each commit only flushes, and the file is ended by End.
	streams bool
}

// outlet is a file that appears whole when it is published, unless it is direct.
type outlet interface {
	io.Writer
	direct() bool
	// replaces reports whether it takes the place of a file that is not empty.
	replaces() bool
	spillFolder() string
	prepare() error
	publish() error
	// discard does nothing to one that was published.
	discard()
}

func (s *single) stage(options flow.Options) (outlet, error) {
	on := s.enter(options)
	if s.isPipe() {
		return openDirect(s.path())
	}
	if err := dataset.NewTableGuard(s.on).Check(s.path()); err != nil {
		return nil, err
	}
	if remote, is := on.(disk.Remote); is {
		return stageRemote(remote, s.path(), s.mode() == dataset.Overwrite)
	}
	return stage(s.path(), s.mode() == dataset.Overwrite)
}

func (s *single) open(options flow.Options) (err error) {
	s.warn, s.streams = options.Warn, !s.Caps().SingleCommit
	if s.file, err = s.stage(options); err != nil {
		return err
	}
	writer, err := s.output.Open(s.table, s.file.direct())
	if err != nil {
		return err
	}
	s.groups.MaxRows, s.groups.MaxBytes = writer.Limits()
	s.groups.Queue = grouped.NewQueue(options, s.groups.MaxBytes)
	s.groups.Encode = func(group []*flow.Rows) (func() error, error) {
		chunk, err := writer.Encode(group)
		return chunk.Write, err
	}
	_, archive := connector.Extensions(s.path())
	s.encoded, err = begin(writer, s.file, archive)
	return err
}

func (s *single) SpillFolder() string { return s.file.spillFolder() }

func (s *single) replaces() bool { return s.file.replaces() }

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
