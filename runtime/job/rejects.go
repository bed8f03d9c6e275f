package job

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// RejectsTable is the table that takes a job's rejects. It is committed as one more output.
type RejectsTable struct {
	Output flow.Output
	// NewPipeline returns the way from the fields of a reject to the table's rows.
	NewPipeline func() *flow.Pipeline
}

func (t *RejectsTable) output() flow.Output {
	if t == nil {
		return nil
	}
	return t.Output
}

func (r *run) writesRejects() bool { return r.flags.WritesRejectsTable }

// written returns the job's outputs, and then its table of rejects if this run writes that.
func (r *run) written() []flow.Output {
	if !r.writesRejects() {
		return r.Outputs
	}
	return append(slices.Clip(r.Outputs), r.RejectsInto.Output)
}

// writeRejects gives the table of rejects those that have been gathered.
func (s *session) writeRejects(ctx context.Context) error {
	if !s.writesRejects() { // as in a dry run
		s.rejects.DropPending()
	}
	if !s.rejects.HasPending() {
		return nil
	}
	if s.rejecting == nil {
		s.rejecting = new(exec.NewInline(exec.Config{
			Options: s.storeOptions(), NewPipeline: s.RejectsInto.NewPipeline,
			NewScreens: screens([]flow.Output{s.RejectsInto.Output}),
		}))
	}
	table := s.outputs[len(s.Outputs)]
	return s.rejects.Drain(ctx, s.rejecting, func(rows *flow.Rows) error { return table.write(ctx, rows) })
}
