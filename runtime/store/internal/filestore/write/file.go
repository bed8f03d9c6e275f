package write

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// fileWriter is the target of one file, or of a pipe.
type fileWriter struct {
	*sink
	file   disk.Upload
	writer format.Writer
	stored *filestore.Output
	groups grouped.Gatherer
	offer  *flow.PassThrough
	// isPipe is set for a pipe. streams is set too if each commit only flushes, and the file is ended by finish.
	isPipe, streams bool
	// isTaken is set if the path has a file that is not empty.
	isTaken bool
	// folder is empty unless the file is on this machine.
	folder string
}

// checkFile refuses a path that cannot take the one file. It returns the file that is there now, or nil.
func (s *sink) checkFile() (fs.FileInfo, error) {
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
	case !exists:
		info = nil
	}
	return info, nil
}

// begin starts a file that appears whole when it is published.
func (w *fileWriter) begin() (disk.Upload, error) {
	info, err := w.checkFile()
	if err != nil {
		return nil, err
	}
	path, exists := w.Path(), info != nil
	w.isTaken = exists && info.Size() > 0
	if remote := w.FS.Remote(); remote != nil {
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
	w.folder = filepath.Dir(path)
	return beginLocal(path)
}

func (s *sink) errExists() error {
	return fmt.Errorf("%s exists, and write is create; remove it, or set write to overwrite", s.Path())
}

func (w *fileWriter) open(options flow.Options) (err error) {
	w.Attach(options)
	w.isPipe = w.IsPipe()
	w.streams = !w.Caps().SingleCommit
	if w.isPipe {
		w.file, err = openStream(w.Path())
	} else {
		w.file, err = w.begin()
	}
	if err != nil {
		return err
	}
	w.writer, err = w.output.Open(w.Table(), w.isPipe)
	if err != nil {
		return err
	}
	w.groups = newGatherer(w.writer, options)
	w.offer = offerOf(w.writer, w.Table(), &w.groups, options, math.MaxInt)
	_, archive := connector.Extensions(w.Path())
	w.stored, err = filestore.NewOutput(w.file, archive, bufferBytes)
	if err != nil {
		return err
	}
	return w.writer.Begin(w.stored.Writer)
}

// newGatherer returns what encodes rows in groups, and writes those in order.
func newGatherer(writer format.Writer, options flow.Options) (groups grouped.Gatherer) {
	groups.MaxRows, groups.MaxBytes = writer.Limits()
	groups.MaxBytes = grouped.Share(options, groups.MaxBytes)
	groups.Queue = grouped.NewQueue(options, groups.MaxBytes)
	groups.Encode = func(group []*flow.Rows) (func() error, error) {
		chunk, err := writer.Encode(group)
		return chunk.Write, err
	}
	return groups
}

func (w *fileWriter) spillFolder() string { return w.folder }

func (*fileWriter) screen() flow.Screen { return nil }

func (w *fileWriter) passThrough() *flow.PassThrough { return w.offer }

func (w *fileWriter) replaces() bool { return w.isTaken }

func (w *fileWriter) append(rows *flow.Rows) error { return w.groups.Append(rows) }

func (w *fileWriter) prepare(context.Context, uint64) error {
	err := w.groups.Flush()
	if err == nil {
		err = w.groups.Queue.Wait()
	}
	if err != nil {
		return err
	} else if w.streams {
		return w.stored.Flush()
	}
	return w.end()
}

func (w *fileWriter) end() error {
	if err := w.endFile(w.writer, w.stored); err != nil {
		return err
	}
	return w.file.Flush()
}

func (w *fileWriter) commit() error {
	err := w.file.Publish(w.mode() == tablelog.ModeOverwrite)
	if errors.Is(err, fs.ErrExist) && w.mode() != tablelog.ModeOverwrite {
		return w.errExists()
	}
	return err
}

func (w *fileWriter) finish() error {
	if !w.streams {
		return nil
	}
	return w.end()
}

func (w *fileWriter) close() {
	// A pipe that nobody reads would keep its writer for ever.
	if w.file == nil || w.isPipe {
		return
	}
	if w.groups.Queue != nil {
		w.groups.Queue.Close()
	}
	w.file.Discard()
}
