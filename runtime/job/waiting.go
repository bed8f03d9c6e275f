package job

import (
	"context"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// Waiting stands between the stream and the pipeline, and lets each row through once the versions that it needs have
// come.
type Waiting interface {
	exec.Operator
	flow.Resumable
	// Inputs returns the versioned tables that it reads beside the stream.
	Inputs() []flow.Source
	// Open comes before Resume. It may follow Close, for another share.
	Open(ctx context.Context, options flow.Options, stream flow.Source, reading flow.Reader) error
	// Positions returns, for a group, where a new owner of each partition must start.
	Positions() map[int32]flow.Position
	// Measure may be called at any time.
	Measure(report flow.Report)
	// Committed says that what was last saved is committed.
	Committed()
	// Status may be called at any time. It is current during a pause of the pass, and after Run.
	Status() flow.Backlog
	// Close may follow any of them, or none.
	Close()
}

// inputs returns the tables whose rows arrive while the job runs, the stream first.
func (j *Job) inputs() []flow.Source {
	if j.Waiting == nil {
		return []flow.Source{j.Stream}
	}
	return append([]flow.Source{j.Stream}, j.Waiting.Inputs()...)
}

// waitingRows counts the stream's rows that have been read and wait for their versions.
func (r *run) waitingRows() int64 {
	if r.Waiting == nil {
		return 0
	}
	return r.Waiting.Status().Rows
}

// stall returns what a line of progress says of the rows that wait, if any do.
func (r *run) stall() string {
	if r.Waiting == nil {
		return ""
	}
	status := r.Waiting.Status()
	switch {
	case status.HeldBy == "":
		return ""
	case status.Watermark == "":
		return fmt.Sprintf("; %s waiting, and no watermark before %s has rows", counted(status.Rows, "row", "rows"),
			status.HeldBy)
	}
	return fmt.Sprintf("; %s waiting, as %s holds the watermark at %s", counted(status.Rows, "row", "rows"),
		status.HeldBy, status.Watermark)
}
