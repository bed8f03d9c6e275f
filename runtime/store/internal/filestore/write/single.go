package write

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// single is the target of one file, or of a pipe.
type single struct {
	*sink
	warn    func(string, ...any)
	file    disk.Upload
	encoded *encoded
	groups  grouped.Gatherer
	// isDirect is set for a pipe. streams is set too if each commit only flushes, and the file is ended by End.
	isDirect, streams bool
	// isTaken is set if the path has a file that is not empty.
	isTaken     bool
	spillFolder string
}

// begin starts a file that appears whole when it is published.
func (s *single) begin() (disk.Upload, error) {
	path := s.Path()
	if err := dataset.NewTableGuard(s.FS).Check(path); err != nil {
		return nil, err
	}
	info, err := s.FS.Stat(path)
	exists := err == nil
	switch {
	case !s.IsLocal() && disk.UnlessMissing(err) != nil:
		return nil, err
	case exists && info.IsDir():
		return nil, fmt.Errorf("%s is a folder, and the output is one file; for a dataset, end the path in /", path)
	case strings.Contains(path, "*"):
		return nil, setting.Misusef("%s is a glob, and the output is one file", path)
	case exists && s.mode() != tablelog.ModeOverwrite:
		return nil, s.errExists()
	}
	s.isTaken = exists && info.Size() > 0
	if remote, isRemote := s.FS.(disk.Remote); isRemote {
		if exists {
			remote, err = remote.Like(path)
			if err != nil {
				return nil, err
			}
		}
		return remote.Begin(path), nil
	}
	if exists { // a link keeps pointing at the output
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
	}
	s.spillFolder = filepath.Dir(path)
	return beginLocal(path)
}

func (s *single) errExists() error {
	return fmt.Errorf("%s exists, and write is create; remove it, or set write to overwrite", s.Path())
}

func (s *single) open(options flow.Options) (err error) {
	s.Attach(options)
	s.warn = options.Warn
	s.isDirect = s.IsPipe()
	s.streams = !s.Caps().SingleCommit
	if s.isDirect {
		s.file, err = openStream(s.Path())
	} else {
		s.file, err = s.begin()
	}
	if err != nil {
		return err
	}
	writer, err := s.output.Open(s.Table(), s.isDirect)
	if err != nil {
		return err
	}
	s.groups.MaxRows, s.groups.MaxBytes = writer.Limits()
	s.groups.Queue = grouped.NewQueue(options, s.groups.MaxBytes)
	s.groups.Encode = func(group []*flow.Rows) (func() error, error) {
		chunk, err := writer.Encode(group)
		return chunk.Write, err
	}
	_, archive := connector.Extensions(s.Path())
	s.encoded, err = begin(writer, s.file, archive)
	return err
}

func (s *single) SpillFolder() string { return s.spillFolder }

func (*single) screen() flow.Screen { return nil }

func (s *single) replaces() bool { return s.isTaken }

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
		s.warn("%s: %s", s.Path(), warning)
	}
	if err != nil {
		return err
	}
	return s.file.Flush()
}

func (s *single) commit() error {
	err := s.file.Publish(s.mode() == tablelog.ModeOverwrite)
	if errors.Is(err, fs.ErrExist) && s.mode() != tablelog.ModeOverwrite {
		return s.errExists()
	}
	return err
}

func (s *single) close() {
	// A pipe that nobody reads would keep its writer for ever.
	if s.file == nil || s.isDirect {
		return
	}
	if s.groups.Queue != nil {
		s.groups.Queue.Close()
	}
	s.file.Discard()
}
