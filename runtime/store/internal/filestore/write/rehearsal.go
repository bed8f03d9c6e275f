package write

import (
	"context"
	"io"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// rehearsal is the target of a dry run. It refuses what the real target would refuse when it opens, and encodes the
// rows as one file, which goes nowhere.
type rehearsal struct {
	*sink
	layout tablelog.Layout
	groups grouped.Gatherer
	// isReplacing is set if the run is known to replace stored rows.
	isReplacing bool
}

func (r *rehearsal) open(options flow.Options) (epoch uint64, err error) {
	if r.HasLog() {
		epoch, err = r.inspectTable(options)
	} else {
		err = r.inspectFile(options)
	}
	if err != nil {
		return 0, err
	}
	writer, err := r.output.Open(r.layout.Table, false)
	if err != nil {
		return 0, err
	}
	r.groups = newGatherer(writer, options)
	return epoch, writer.Begin(io.Discard)
}

func (r *rehearsal) inspectTable(options flow.Options) (epoch uint64, _ error) {
	run := tablelog.NewRun(r.mode(), options)
	run.Selection = r.selection
	writer, layout, err := r.NewLog(r.Attach(options)).OpenWrite(run, r.describe())
	if err != nil {
		return 0, r.failed(err)
	}
	defer writer.Close()
	r.layout, r.isReplacing = layout, writer.Replaces()
	return run.Epoch(), nil
}

func (r *rehearsal) inspectFile(options flow.Options) error {
	r.Attach(options)
	r.layout.Table = r.Table()
	if r.IsPipe() {
		return nil
	}
	if _, err := r.FS.Stat(r.Path()); disk.UnlessMissing(err) != nil {
		return err
	}
	info, err := r.checkFile()
	r.isReplacing = info != nil && info.Size() > 0
	return err
}

func (*rehearsal) spillFolder() string { return "" }

func (r *rehearsal) screen() flow.Screen { return r.layout.Screen }

func (r *rehearsal) append(rows *flow.Rows) error { return r.groups.Append(rows) }

func (r *rehearsal) prepare(context.Context, uint64) error {
	if err := r.groups.Flush(); err != nil {
		return err
	}
	return r.groups.Queue.Wait()
}

func (r *rehearsal) replaces() bool { return r.isReplacing }

func (*rehearsal) commit() error { return tablelog.ErrDryRun }

func (*rehearsal) finish() error { return nil }

func (r *rehearsal) close() {
	if r.groups.Queue != nil {
		r.groups.Queue.Close()
	}
}

func (*rehearsal) passThrough() *flow.PassThrough { return nil }
