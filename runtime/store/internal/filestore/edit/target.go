// Package edit updates the rows of a table of files. It stages patches and rewritten files, and commits them through
// the table's log.
package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore/read"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// updater implements update.Target. Each pass stages new files, and the commit hands the net change to the table's log.
type updater struct {
	*read.Scanner
	options flow.Options
	plan    *update.Plan
	run     *tablelog.Run
	writer  tablelog.Writer
	// keepsPatches is set if the table has a log that does.
	keepsPatches bool
	// files are the table's, as the commit's passes so far have left them. It is nil between commits.
	files []*workingFile
}

// Target returns a table that is updated. input must have the capability Patcher or Rewrite.
func Target(place filestore.Place, input format.Input, conditions []read.Condition) update.Target {
	return &updater{Scanner: read.NewScanner(place, input, conditions)}
}

func (u *updater) Settings() []*setting.Setting {
	return u.Store.Flags(connector.Target, u.Input.Format(), u.Table())
}

func (u *updater) Caps() update.Caps {
	return update.Caps{SingleCommit: !u.HasLog(), Files: u.Paths, Keeper: func() group.Keeper { return u.run }}
}

func (u *updater) failed(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), u.Path()) {
		return err
	}
	return fmt.Errorf("updating %s: %w", u.Path(), err)
}

func (u *updater) Open(_ context.Context, options flow.Options, plan *update.Plan) (epoch uint64, err error) {
	u.options, u.plan, u.files = options, plan, nil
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
		return log.OpenUpdate(run, tablelog.Update{
			Columns: u.plan.Updated.Read(), DeletesRows: u.plan.Mode == update.DeleteInsert,
		})
	}
	if err := dataset.CheckNotInside(on, u.Path()); err != nil {
		return nil, err
	}
	if run.IsDryRun {
		return tablelog.NewDryRun(u.List)
	}
	return openSingleFile(u.FS, u.Path())
}

// checkPath refuses a path that is neither one file nor a dataset.
func (u *updater) checkPath(on disk.FS) error {
	info, err := on.Stat(u.Path())
	switch {
	case u.IsPipe() || err != nil && strings.ContainsAny(u.Path(), "*?[{"):
		return setting.Misusef("an update takes one file, or a dataset, whose path ends in /")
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
	u.files = []*workingFile{}
	for _, f := range read.WithoutEmpty(snapshot) {
		u.files = append(u.files, &workingFile{File: *f, source: f})
	}
	return nil
}

// eachFile gives work a copy of each file, side by side. It returns the copies in order, each followed by the new
// files that work made of it.
func (u *updater) eachFile(work func(*workingFile) ([]*workingFile, error)) ([]*workingFile, error) {
	queue := inorder.New(max(u.options.Threads, 2), nil)
	defer queue.Close()
	results := []*workingFile{}
	for _, original := range u.files {
		err := queue.Go(func() (func() error, error) {
			f := new(*original)
			made, err := work(f)
			return func() error {
				results = append(append(results, f), made...)
				return nil
			}, err
		})
		if err != nil {
			return nil, err
		}
	}
	if err := queue.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

func (u *updater) Apply(ctx context.Context, pass *update.Pass) (keep func() error, err error) {
	if err := u.begin(); err != nil {
		return nil, u.failed(err)
	}
	files, err := u.eachFile(func(f *workingFile) ([]*workingFile, error) {
		if patcher := u.Input.Caps().Patcher; patcher != nil {
			return u.patch(ctx, pass, patcher, f)
		}
		return nil, u.rewrite(ctx, pass, f)
	})
	if err != nil {
		return nil, u.failed(err)
	}
	// The files that rows moved to are named only now, so that their order does not depend on which was written first.
	for _, f := range files {
		if f.needsName {
			f.needsName = false
			f.Name = u.writer.NewName(f.Name)
			f.Path = disk.Join(u.Path(), f.Name)
		}
	}
	return func() error {
		u.files = files
		return nil
	}, nil
}

// edits returns the edits of a file's rows. It reads the file only as far as they are taken.
func (u *updater) edits(
	ctx context.Context, pass *update.Pass, o *read.Object, ruledOut bool, screen flow.Screen,
) (*rowedit.Stream, error) {
	evaluator := pass.NewEvaluator(u.Table(), screen)
	next, err := u.Splits(o)
	return &rowedit.Stream{Like: pass.NewWorker().Pipeline.NewOutput().Vectors(),
		Fetch: func() (edits *rowedit.Edits, err error) {
			for edits == nil && err == nil && !ruledOut {
				var part format.Split
				if part, err = next(); err != nil {
					break
				}
				if bounds := part.Bounds(); u.RulesOutGroup(part) || bounds != nil && evaluator.RulesOut(bounds) {
					pass.Skipped(flow.Tally{GroupsSkipped: 1})
				} else {
					edits, err = evaluator.Split(ctx, part)
				}
			}
			if ruledOut {
				err = io.EOF
			}
			return edits, err
		}}, err
}

// adds reports whether the update has columns that a file may lack.
func (u *updater) adds() bool {
	return slices.ContainsFunc(u.plan.Updated.Columns, func(c schema.Column) bool { return c.HasDefault })
}

// isRuledOut reports whether no row of a file can be hit.
func (u *updater) isRuledOut(pass *update.Pass, f *workingFile) bool {
	if pass.IsEmpty() {
		return true
	} else if !u.RulesOutFile(&f.File) {
		return false
	}
	pass.Skipped(flow.Tally{FilesSkipped: 1})
	return true
}

func namesOf(columns []*schema.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// mayBreakUpMove reports whether this commit touches what may be half of a pending move, which is a delete in one file
// and the hidden rows of another. If one half were compacted alone, other readers would lose its rows or see them
// twice.
func (u *updater) mayBreakUpMove() bool {
	hasMovedRows := slices.ContainsFunc(u.files, func(f *workingFile) bool { return f.source.IsHidden })
	return hasMovedRows && slices.ContainsFunc(u.files, func(f *workingFile) bool {
		return !f.isNew && f.isTouched() && (f.source.IsHidden || f.source.Patches != nil)
	})
}

func (u *updater) Prepare(ctx context.Context, epoch uint64, work *update.Work) error {
	if err := u.begin(); err != nil {
		return u.failed(err)
	}
	files, err := u.compactFiles(ctx, work)
	if err != nil {
		return u.failed(err)
	}
	u.files = nil
	change := tablelog.Change{Epoch: epoch, Delete: map[*tablelog.File][]int64{}}
	for _, f := range files {
		f.addTo(&change, u.keepsPatches)
	}
	work.Leaves("")
	if u.keepsPatches && !u.options.DryRun && slices.ContainsFunc(files, (*workingFile).isPending) {
		work.Leaves(
			"changes are pending: lookupgen reads them now, and other readers after this job is run with compact")
	}
	return u.failed(u.writer.Prepare(change))
}

// compactFiles returns the table's files, after compacting each file that the commit may not leave pending.
func (u *updater) compactFiles(ctx context.Context, work *update.Work) ([]*workingFile, error) {
	patcher := u.Input.Caps().Patcher
	if patcher == nil {
		return u.files, nil
	}
	copiesOnWrite := u.plan.Mode == update.CopyOnWrite
	compactsAll := u.options.Compact || copiesOnWrite && u.mayBreakUpMove()
	return u.eachFile(func(f *workingFile) ([]*workingFile, error) {
		// Copy-on-write takes in whatever else is pending for a file that it touches.
		if compactsAll && f.isPending() || copiesOnWrite && f.isTouched() || f.isNew && !u.keepsPatches {
			return nil, cmp.Or(ctx.Err(), u.compact(patcher, f, work))
		}
		return nil, nil
	})
}

// compact makes a file plain, by writing its rows with their patches and deletes applied.
func (u *updater) compact(patcher format.Patcher, f *workingFile, work *update.Work) error {
	f.isPlain = true
	if f.Patches == nil && f.rewritten != nil {
		return nil
	}
	whole := new(format.Copy)
	written, err := u.copyRows(patcher, f, []*format.Copy{whole}, work)
	if err != nil {
		return err
	}
	f.replace(written[0])
	f.isGone = whole.Rows == 0 && whole.Of > 0
	return nil
}

func (u *updater) Commit(context.Context) error { return u.failed(u.writer.Commit()) }

func (u *updater) Close() {
	if u.writer != nil {
		u.writer.Close()
	}
}
