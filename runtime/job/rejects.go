package job

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/schema"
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

// changesLackColumns reports whether the job is an update that does not keep all that is read of a row of the stream,
// and so could not tell what a change that it rejects was.
func (j *Job) changesLackColumns() bool {
	changes := j.Outputs[0].Caps().Input
	if changes == nil {
		return false
	}
	ofStream := slices.DeleteFunc(changes.Read(), func(c *schema.Column) bool { return c.Gathered })
	return len(ofStream) < len(j.Stream.Table().Read())
}

// writeRejects gives the table of rejects those that have been gathered.
func (s *session) writeRejects(ctx context.Context) error {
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
