// Package edit updates the rows of a table of files. It stages patches and rewritten files, and commits them through
// the table's log.
package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore/read"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// updater implements update.Target. Each pass stages new files, and the commit hands the net change to the table's log.
type updater struct {
	*read.Scanner
	// isUpsert is set for a table that is written with write: upsert.
	isUpsert bool
	options  flow.Options
	plan     *update.Plan
	run      *tablelog.Run
	writer   tablelog.Writer
	// keepsPatches is set if the table has a log that does.
	keepsPatches bool
	// files are the table's, as the commit's passes so far have left them. It is nil between commits.
	files []*workingFile
	// scanThreads gives the threads that the pass under way has for a file.
	scanThreads func(*workingFile) int
	// layout is for the commit under way. It is empty unless the update inserts, or the table has a catalog.
	layout tablelog.Layout
	survey survey
	// like has a vector of the type of each updated column.
	like []column.Vector
}

// Target returns a table that is updated. input must have the capability Patcher or Rewrite.
func Target(place filestore.Place, input format.Input, conditions []read.Condition) update.Target {
	return &updater{Scanner: read.NewScanner(place, input, conditions)}
}

// Upserted returns the Target of write: upsert, for a table that has a log. The place's table is the table as it is
// read, and has the settings. Plan.Inserted has the columns that are written, and the PartitionBy.
func Upserted(place filestore.Place, input format.Input) update.Target {
	return &updater{Scanner: read.NewScanner(place, input, nil), isUpsert: true}
}

func (u *updater) Settings() []*setting.Setting {
	if u.isUpsert {
		return u.Store.Flags(connector.Sink, u.Input.Format(), u.Table())
	}
	return u.Store.Flags(connector.Target, u.Input.Format(), u.Table())
}

func (u *updater) Caps() update.Caps {
	return update.Caps{SingleCommit: !u.HasLog(), Files: u.Paths, Keeper: func() group.Keeper { return u.run }}
}

func (u *updater) failed(err error) error {
	if changed, isChanged := errors.AsType[tablelog.Changed](err); isChanged {
		if changed.Since != nil {
			err = changed.Since.Conflict()
		}
		err = u.run.Conflict(err)
	}
	if err == nil || errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), u.Path()) {
		return err
	}
	return fmt.Errorf("updating %s: %w", u.Path(), err)
}

func (u *updater) Open(_ context.Context, options flow.Options, plan *update.Plan) (epoch uint64, err error) {
	u.options, u.plan, u.files = options, plan, nil
	u.survey = survey{}
	if !options.Compact {
		u.like = plan.NewWorker().Pipeline.NewOutput().Vectors()
	}
	if plan.Mode != update.CopyOnWrite {
		if err := connector.CheckPendingChanges("this update", u.HasLog()); err != nil {
			return 0, setting.Misusef("%v", err)
		}
	}
	run := tablelog.NewRun(tablelog.ModeUpdate, options)
	u.run = run
	if options.Compact {
		run.Mode = tablelog.ModeCompact
	}
	u.writer, err = u.openWriter(run)
	if err == nil && u.isUpsert && !u.HasCatalog() && !options.Compact {
		err = u.checkWritten()
	}
	if err != nil {
		return 0, u.failed(err)
	}
	return run.Epoch(), nil
}

func (u *updater) openWriter(run *tablelog.Run) (tablelog.Writer, error) {
	on := u.Attach(u.options)
	if !u.HasCatalog() {
		if err := u.checkPath(on); err != nil {
			return nil, err
		}
	}
	if u.HasLog() {
		log := u.NewLog(on)
		u.keepsPatches = log.KeepsPatches()
		return log.OpenUpdate(run, u.describeUpdate())
	}
	if err := dataset.CheckNotInside(on, u.Path()); err != nil {
		return nil, err
	}
	if run.IsDryRun {
		return tablelog.NewDryRun(u.List, nil)
	}
	return openSingleFile(u.FS, u.Path())
}

func (u *updater) describeUpdate() tablelog.Update {
	described := tablelog.Update{
		Columns: u.plan.Updated.Read(), Deletes: u.plan.Deletes, DeletesRows: u.plan.Mode == update.DeleteInsert,
		NeedsOneRun: connector.OneRun.In(u.Table().Settings),
	}
	if inserted := u.plan.Inserted; inserted != nil {
		described.Inserted = &schema.Table{
			Name: u.Table().Name, Columns: inserted.Columns, Settings: u.Table().Settings,
			PartitionBy: inserted.PartitionBy,
		}
	}
	if u.isUpsert {
		described.Upsert = &tablelog.Write{
			Table: described.Inserted, Format: u.Input.Format().Name, Extension: u.extensionOf(""),
			Inspect: u.columnsOf,
		}
	}
	return described
}

// checkPath refuses a path that is neither one file nor a dataset.
func (u *updater) checkPath(on disk.FS) error {
	info, err := on.Stat(u.Path())
	switch {
	case u.isUpsert && u.HasLog() && disk.IsMissing(err):
		return nil
	case u.IsPipe() || err != nil && strings.ContainsAny(u.Path(), "*?[{"):
		return setting.Misusef("an update takes one file, or a dataset, whose path ends in /")
	case disk.IsMissing(err):
		return errors.New("it does not exist, and an update makes no table; " +
			"write it first by a job with into, or use write: upsert, which makes a missing dataset")
	case err != nil:
		return err
	case info.IsDir() != u.HasLog():
		return setting.Misusef("it is a folder; end the path in /")
	}
	return nil
}

// begin takes a snapshot of the table, unless this commit has done so.
func (u *updater) begin() error {
	if u.files != nil {
		return nil
	}
	snapshot, err := u.writer.Snapshot()
	if err != nil {
		return err
	}
	if u.plan.Inserted != nil || u.HasCatalog() {
		u.layout, err = u.writer.Layout()
		if err != nil {
			return err
		}
	}
	u.files = []*workingFile{}
	for _, f := range read.WithoutEmpty(snapshot) {
		u.files = append(u.files, &workingFile{File: *f, source: f})
	}
	return nil
}

func (u *updater) Close() {
	if u.writer != nil {
		u.writer.Close()
	}
}
