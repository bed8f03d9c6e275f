// Package write writes rows to one file, to a pipe, or to the files of a table that has a log.
package write

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// sink implements flow.Sink. Its path says which kind of target it has, and is not known before the job runs.
type sink struct {
	filestore.Place
	output format.Output
	warn   func(format string, args ...any)
	target target
	// selection is nil unless the table has replace_where.
	selection *tablelog.Selection
	// run is nil unless the table has a log, and is open.
	run *tablelog.Run
}

// Sink returns a table that is written to files of one format.
func Sink(place filestore.Place, output format.Output) flow.Sink {
	return &sink{Place: place, output: output}
}

// bufferBytes is the size of the buffer of each open file.
const bufferBytes = 64 << 10

// target takes the rows of a sink: it is a single file, a table that has a log, or a dry run's stand-in for either.
type target interface {
	spillFolder() string
	screen() flow.Screen
	passThrough() *flow.PassThrough
	append(rows *flow.Rows) error
	prepare(ctx context.Context, epoch uint64) error
	replaces() bool
	commit() error
	// finish follows the last commit.
	finish() error
	close()
}

func (s *sink) Settings() []*setting.Setting {
	return s.Store.Flags(connector.Sink, s.output.Format(), s.Table())
}

// paths returns for a dataset also the name that a file of it might have.
func (s *sink) paths() []string {
	if !s.HasLog() {
		return []string{s.Path()}
	}
	sample := s.Path()
	for _, name := range s.Table().PartitionBy {
		sample += hive.Folder(s.Table().Column(name).Path()[0], "0", true) + "/"
	}
	return []string{s.Path(), sample + "part-0" + s.extension()}
}

func (s *sink) isText() bool { return s.output.Format().IsText }

// archive returns the extension of the compression of a dataset's files, if that is not the format's own.
func (s *sink) archive() string {
	if !s.isText() {
		return ""
	}
	return connector.Archives[connector.Compression.In(s.Table().Settings)]
}

func (s *sink) extension() string {
	return strings.TrimSuffix("."+s.output.Format().Name+"."+s.archive(), ".")
}

func (s *sink) mode() tablelog.Mode {
	if mode := connector.Write.In(s.Table().Settings); mode != "" {
		return tablelog.Mode(mode)
	} else if s.HasLog() {
		return tablelog.ModeCreate
	}
	return tablelog.ModeOverwrite
}

func (s *sink) Caps() flow.SinkCaps {
	caps := flow.SinkCaps{
		Rehearses:   true,
		Files:       s.paths,
		Destination: s.Destination(),
		Replaces:    func() bool { return s.target.replaces() },
		SpillFolder: func() string { return s.target.spillFolder() },
		PassThrough: func() *flow.PassThrough { return s.target.passThrough() },
		Finish:      func() error { return s.failed(s.target.finish()) },
	}
	// Only a catalog's table can refuse a row. For a sink that may, a join that waits keeps the text of every row.
	if s.HasCatalog() {
		caps.NewScreen = func() flow.Screen { return s.target.screen() }
	}
	if s.HasLog() {
		caps.Keeper = func() group.Keeper { return s.run }
		caps.Overwrites = s.mode().Overwrites()
		return caps
	}
	caps.NoEpoch = true
	caps.Unstaged = s.IsPipe()
	// Parquet is of no use before its footer.
	caps.SingleCommit = !caps.Unstaged || s.output.Format() == connector.Parquet
	return caps
}

func (s *sink) Open(_ context.Context, options flow.Options) (epoch uint64, err error) {
	if err := s.checkSettings(); err != nil {
		return 0, err
	}
	s.warn = options.Warn
	if options.DryRun {
		rehearsed := &rehearsal{sink: s}
		s.target = rehearsed
		return rehearsed.open(options)
	}
	if !s.HasLog() {
		if s.target != nil { // a pipe goes on from one assignment to the next
			return 0, nil
		}
		file := &fileWriter{sink: s}
		s.target = file
		return 0, file.open(options)
	}
	table := &tableWriter{sink: s}
	s.target = table
	s.run = tablelog.NewRun(s.mode(), options)
	s.run.Selection = s.selection
	if err := table.open(s.run, options); err != nil {
		return 0, s.failed(err)
	}
	return s.run.Epoch(), nil
}

// checkSettings refuses settings that do not fit the path. A catalog chooses the names of its files itself.
func (s *sink) checkSettings() error {
	if s.mode() == connector.Upsert {
		return setting.Misusef("--%s.write: %v", s.Table().Name, connector.ErrUpsertIsCompiled)
	}
	if s.HasCatalog() {
		return nil
	}
	compression := connector.Compression.In(s.Table().Settings)
	if fault, err := connector.CheckFileOutput(s.Path(), s.output.Format(), string(s.mode()), compression,
		s.Table().PartitionBy != nil); err != nil {
		return setting.Misusef("--%s.%s: %v", s.Table().Name, fault.Name, err)
	}
	if err := s.CheckNewColumns(s.output.Format()); err != nil {
		return err
	}
	implied, _ := connector.Extensions(s.Path())
	if _, stated := s.Table().Settings[connector.FileFormat.Name]; !stated && implied != "" &&
		implied != s.output.Format().Name {
		return setting.Misusef(
			"this job writes %s, and %s is named like %s; change the spec's path or format and build again",
			s.output.Format().Name, s.Path(), implied)
	}
	return nil
}

// endFile has a format end a file, and passes its warning on.
func (s *sink) endFile(writer format.Writer, file *filestore.Output) error {
	warning, err := writer.End()
	if warning != "" {
		s.warn("%s: %s", s.Path(), warning)
	}
	if err != nil {
		return err
	}
	return file.End()
}

func (s *sink) failed(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("writing %s: %w", s.Path(), err)
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error {
	return s.failed(s.target.append(rows))
}

func (s *sink) Prepare(ctx context.Context, epoch uint64) error {
	return s.failed(s.target.prepare(ctx, epoch))
}

func (s *sink) Commit(context.Context) error { return s.failed(s.target.commit()) }

func (s *sink) Close() {
	if s.target != nil {
		s.target.close()
	}
}
