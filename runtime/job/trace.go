package job

import (
	"context"
	"fmt"
	"math"
	"os"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
)

// A trace is a dry run in which the steps tell what they do with one row. Where other rows may decide its fate, as at a
// dedupe, a join that waits or among the changes of an update, the stream is read to its present end. Otherwise only
// that row is taken through.

// forTrace returns the job as it runs under --trace, and tells the traced row what the job is like.
func (j *Job) forTrace(row *trace.Row) *Job {
	row.IsAlone = j.Waiting == nil && j.Dedupes == nil
	row.Source = j.Stream.Table()
	if j.isUpdate() {
		if j.Outputs[0].Caps().Input == nil {
			row.Source = j.Outputs[0].Table()
		} else {
			row.IsAlone = false
		}
		return j
	}
	traced := *j
	traced.Outputs = nil
	for _, output := range j.Outputs {
		row.Outputs = append(row.Outputs, output.Table())
		traced.Outputs = append(traced.Outputs, &screenOnly{Output: output})
	}
	return &traced
}

// screenOnly stands for an output under --trace. It takes no rows, and opens the output only to learn which rows that
// cannot hold.
type screenOnly struct {
	flow.Output
	isOpen bool
}

func (o *screenOnly) Caps() flow.SinkCaps {
	caps := o.Output.Caps()
	if o.isOpen {
		return flow.SinkCaps{NewScreen: caps.NewScreen}
	}
	return flow.SinkCaps{NewScreen: caps.NewCheck}
}

func (o *screenOnly) Open(ctx context.Context, options flow.Options) (uint64, error) {
	if o.Output.Caps().NewScreen == nil {
		return 0, nil
	}
	cli.AllowStoredRows(o.Output)
	options.Trace = nil
	_, err := o.Output.Open(ctx, options)
	o.isOpen = err == nil
	if err != nil {
		options.Warn("whether %s can hold the row is not known: %v", o.Table().Name, err)
	}
	return 0, nil
}

func (*screenOnly) Write(_ context.Context, rows *flow.Rows, _ int64) (flow.Outcome, error) {
	rows.Release()
	return flow.Outcome{}, nil
}

func (*screenOnly) Flush(context.Context, int64) (flow.Outcome, error) { return flow.Outcome{}, nil }

func (o *screenOnly) Close() {
	if o.Output.Caps().NewScreen != nil {
		o.Output.Close()
	}
}

// rejectRoom returns how many more rejects are tolerated. A trace goes on past any number.
func (r *run) rejectRoom() int64 {
	if r.flags.Trace != nil {
		return math.MaxInt64
	}
	return r.rejects.Room()
}

// traceRejects notes the traced row's reject, if it is among some.
func (r *run) traceRejects(rejects []flow.Reject) {
	for _, reject := range rejects {
		if r.flags.Trace.IsAt(reject.At) {
			r.flags.Trace.Rejected(string(reject.Reason), reject.Message, reject.Row)
		}
	}
}

// finishTrace has the outputs finish the rows that they hold back, and prints the traced row's way.
func (s *session) finishTrace(ctx context.Context) error {
	for _, o := range s.outputs {
		if err := o.flush(ctx); err != nil {
			return err
		}
	}
	if !s.flags.Trace.IsFound() {
		return s.flags.Trace.NotFound()
	}
	_, err := fmt.Fprint(os.Stdout, s.flags.Environment.Redact(s.flags.Trace.String()))
	return err
}
