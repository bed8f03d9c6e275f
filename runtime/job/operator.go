package job

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Operator stands between the stream and the workers, and sees the stream's rows in order. The joins that wait are one,
// which lets each row through once the versions that it needs have come.
//
// A session calls Open, then Resume if there is a checkpoint, then Run and CloseReaders, and lastly Close. It calls
// Save or Positions, and then Committed, whenever it commits: before Run, at the operator's barriers, and after Run.
type Operator interface {
	exec.Operator
	flow.Resumable
	// Inputs returns the tables that it reads beside the stream.
	Inputs() []flow.Source
	// Open may follow Close, for another assignment. Once Run is called, the operator closes the reader.
	Open(ctx context.Context, options flow.Options, stream flow.Source, reader flow.Reader) error
	// Positions returns, for a group, where a new owner of each partition must start.
	Positions() group.Positions
	// Committed says that what was last saved is committed.
	Committed()
	// Status may be called at any time. It is current at a barrier, and after Run.
	Status() flow.Backlog
	// Measure may be called at any time.
	Measure(report flow.Report)
	// Close may follow any of the others, or none.
	Close()
}

// stateless is the operator of a job in which no row waits. It refuses the progress of a job in which rows did.
// Each session has its own, because the reader of a failed session may still be closing when the next one starts.
type stateless struct {
	exec.Operator
	reader flow.Reader
}

func (s *stateless) Open(_ context.Context, options flow.Options, _ flow.Source, reader flow.Reader) error {
	s.Operator = exec.Read(reader)
	s.reader = reader
	assignment := options.Assignment
	if assignment == nil {
		return nil
	}
	for _, partition := range assignment.Partitions {
		if options.Committed[partition].Waiting != "" {
			return fmt.Errorf("the group %s has rows that wait for a temporal join, and this job has none; "+
				"go back to the earlier spec, or start again with a new group", assignment.Group)
		}
	}
	return nil
}

func (*stateless) Resume(_ *checkpoint.Checkpoint, _ string, token []byte) error {
	if token == nil {
		return nil
	}
	return errors.New("it holds the state of a temporal join that waits, and this job has none; " +
		"go back to the earlier spec, or start again with a new checkpoint")
}

func (s *stateless) Positions() group.Positions { return s.reader.Caps().Positions() }

func (*stateless) Inputs() []flow.Source { return nil }
func (*stateless) Save() (any, error)    { return nil, nil }
func (*stateless) Committed()            {}
func (*stateless) Status() flow.Backlog  { return flow.Backlog{} }
func (*stateless) Measure(flow.Report)   {}
func (*stateless) Close()                {}

// NoStream returns the stream of a job that has none, such as an update without from.
func NoStream(table *schema.Table) flow.Source { return noStream{table} }

type noStream struct{ table *schema.Table }

func (n noStream) Table() *schema.Table                                  { return n.table }
func (noStream) Settings() []*setting.Setting                            { return nil }
func (noStream) Caps() flow.SourceCaps                                   { return flow.SourceCaps{} }
func (noStream) Open(context.Context, flow.Options) (flow.Reader, error) { return noRows{}, nil }

type noRows struct{}

func (noRows) Caps() flow.ReaderCaps                    { return flow.ReaderCaps{} }
func (noRows) Next(context.Context) (flow.Split, error) { return nil, io.EOF }
func (noRows) Progress() (done, total int64)            { return 0, 0 }
func (noRows) Close() error                             { return nil }
