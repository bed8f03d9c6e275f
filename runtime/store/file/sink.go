package file

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Sink returns a table that is written to one file.
func Sink(table *schema.Table, output format.Output) flow.Sink {
	return &sink{table: table, output: output}
}

type sink struct {
	table  *schema.Table
	output format.Output
	warn   func(string, ...any)

	file       *staged
	buffer     *bufio.Writer
	compressor io.WriteCloser
	groups     *grouped.Writer
}

func (s *sink) Table() *schema.Table { return s.table }

func (s *sink) Settings() []*setting.Setting {
	return append([]*setting.Setting{setting.Path.Setting, setting.Write.Setting}, s.output.Settings()...)
}

func (s *sink) path() string { return setting.Path.In(s.table.Settings) }

func (s *sink) Files() []string { return []string{s.path()} }

func (s *sink) Open(_ context.Context, options flow.Options) (err error) {
	implied, compression := setting.Extensions(s.path())
	if _, stated := s.table.Settings[setting.FormatName]; !stated && implied != "" && implied != s.output.Name() {
		return setting.Misusef("this job writes %s, and %s is named like %s; change the spec's path or format and build again",
			s.output.Name(), s.path(), implied)
	}
	if s.file, err = stage(s.path(), setting.Write.In(s.table.Settings) == "overwrite"); err != nil {
		return err
	}
	s.warn, s.buffer = options.Warn, bufio.NewWriterSize(s.file, 64<<10)
	var to io.Writer = s.buffer
	switch compression {
	case "gz":
		s.compressor = gzip.NewWriter(to)
		to = s.compressor
	case "zst":
		if s.compressor, err = zstd.NewWriter(to); err != nil {
			return err
		}
		to = s.compressor
	}
	writer, err := s.output.Open(to, s.table, s.file.direct())
	if err == nil {
		s.groups = grouped.New(writer, options)
	}
	return err
}

func (s *sink) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", s.path(), err)
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error {
	return s.failed(s.groups.Append(rows))
}

func (s *sink) Prepare(context.Context) error {
	warning, err := s.groups.Finish()
	if warning != "" {
		s.warn("%s: %s", s.path(), warning)
	}
	if err == nil && s.compressor != nil {
		err = s.compressor.Close()
	}
	if err == nil {
		err = s.buffer.Flush()
	}
	if err == nil {
		err = s.file.prepare()
	}
	return s.failed(err)
}

func (s *sink) Publish(context.Context) error { return s.failed(s.file.publish()) }

func (s *sink) Abort() (discarded bool) {
	if s.file == nil {
		return true
	}
	// A pipe that nobody reads would keep its writer for ever.
	if s.file.direct() {
		return false
	}
	if s.groups != nil {
		s.groups.Abandon()
	}
	s.file.discard()
	return true
}
