package job

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/native"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Joiner takes its caller's rows through a job's joins, where and select. It is safe for concurrent use.
type Joiner[In, Out any] struct {
	*joiner[In]
	appendPiece func([]Out, *flow.Rows) []Out
}

// joiner is what a Joiner and a Router have in common.
type joiner[In any] struct {
	run        *run
	appendRow  func(column.Set, *In) error
	endLoading func()

	// open is held shared by each call, and is taken whole to close.
	open     sync.RWMutex
	closed   bool
	mutex    sync.Mutex
	idle     []exec.Inline
	rejected int64
}

// Reject is a row that could not be joined.
type Reject struct {
	// Index is its place among the rows that were given, from 0.
	Index int
	// Reason is malformed, expression or miss.
	Reason, Message string
}

// NewJoiner loads the job's scanned tables and connects to its stores. ctx bounds only that.
func NewJoiner[S, In, O, Out any](
	ctx context.Context, j *Job, args []string, in native.Fields[S, In], out native.Fields[O, Out],
) (*Joiner[In, Out], error) {
	core, err := openJoiner(ctx, j, args, in)
	if err != nil {
		return nil, err
	}
	return &Joiner[In, Out]{core, func(rows []Out, piece *flow.Rows) []Out { return appendRows(rows, out, piece) }}, nil
}

func openJoiner[S, In any](ctx context.Context, j *Job, args []string, in native.Fields[S, In]) (*joiner[In], error) {
	command := j.command()
	command.Inputs, command.Outputs = nil, nil // the caller takes their place
	flags, err := command.Parse(args)
	if err != nil {
		return nil, err
	}
	if err := j.Clock.set(flags, time.Now(), true); err != nil {
		return nil, err
	}
	core := &joiner[In]{
		run:       newRun(j, flags, disk.Local),
		appendRow: func(set column.Set, row *In) error { return in.Append(any(set).(*S), row) },
	}
	core.run.options.IsLasting = true
	core.run.allowMissingOutputs()
	// A table that is refreshed or followed goes on under the context that opened it.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, cancel)
	core.endLoading, err = cancel, core.run.openTables(lasting)
	if !detach() || err != nil {
		err = cmp.Or(err, ctx.Err())
		return nil, flags.Environment.RedactError(errors.Join(err, core.Close()))
	}
	return core, nil
}

// appendRows appends the rows of a piece, as Go values.
func appendRows[S, Row any](rows []Row, fields native.Fields[S, Row], piece *flow.Rows) []Row {
	set := any(piece.Set).(*S)
	for n := range piece.Len {
		rows = append(rows, *new(Row))
		fields.Read(set, n, &rows[len(rows)-1])
	}
	return rows
}

// Join returns what the job would write for these rows, in order, and the rows that it would reject. An error is a
// store's, or ctx's.
func (j *Joiner[In, Out]) Join(ctx context.Context, rows []In) (joined []Out, rejects []Reject, err error) {
	rejects, err = j.JoinSplit(ctx, &given[In]{rows, j.appendRow}, func(_ int, piece *flow.Rows) {
		joined = j.appendPiece(joined, piece)
		piece.Release()
	})
	if err != nil {
		return nil, nil, err
	}
	return joined, rejects, nil
}

// Tables describes the rows that the joiner takes, and those of each output. It, NewSet and JoinSplit serve adapters
// such as ipc.Join.
func (j *joiner[In]) Tables() (in *schema.Table, outputs []*schema.Table) {
	for _, output := range j.run.Outputs {
		outputs = append(outputs, output.Table())
	}
	return j.run.Stream.Table(), outputs
}

// NewSet returns empty vectors for the rows of an output.
func (j *joiner[In]) NewSet(output int) column.Set {
	return j.run.NewPipeline().Routes()[output].NewOutput()
}

// JoinSplit is Join for rows in another form, whose positions count from 1. take releases what it is given.
func (j *joiner[In]) JoinSplit(
	ctx context.Context, split flow.Split, take func(output int, piece *flow.Rows),
) (rejects []Reject, err error) {
	j.open.RLock()
	defer j.open.RUnlock()
	if j.closed {
		return nil, errors.New("the joiner is closed")
	}
	var tally flow.Tally
	written := make([]int64, len(j.run.Outputs))
	worker := j.borrow()
	err = worker.Process(ctx, split, func(piece exec.Piece) {
		for _, reject := range piece.Tally.Rejects {
			rejects = append(rejects, Reject{int(reject.Position - 1), string(reject.Reason), reject.Message})
		}
		tally.Add(&piece.Tally)
		if piece.Rows != nil {
			written[piece.Output] += int64(piece.Rows.Len)
			take(piece.Output, piece.Rows)
		}
	})
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if err == nil { // one that failed may be halfway through a batch
		j.idle = append(j.idle, worker)
		j.run.totals.Add(&tally)
		for output, rows := range written {
			j.run.totals.written[output] += rows
		}
		j.rejected += int64(len(rejects))
	}
	return rejects, j.run.flags.Environment.RedactError(err)
}

func (j *joiner[In]) borrow() (worker exec.Inline) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if last := len(j.idle) - 1; last >= 0 {
		worker, j.idle = j.idle[last], j.idle[:last]
		return worker
	}
	config := exec.Config{Options: j.run.options, NewPipeline: j.run.NewPipeline}
	for _, output := range j.run.Outputs {
		config.NewScreens = append(config.NewScreens, output.Caps().NewCheck)
	}
	return exec.NewInline(config)
}

// Stats returns the counts of the calls so far that returned no error.
func (j *joiner[In]) Stats() Stats {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	stats := j.run.stats(nil)
	stats.RowsRejected = j.rejected
	var copied flow.Tally
	copied.Add(&flow.Tally{Joins: stats.Joins})
	stats.Joins = copied.Joins
	return *stats
}

// Close waits for the calls under way, and then frees the tables and the connections.
func (j *joiner[In]) Close() error {
	j.open.Lock()
	defer j.open.Unlock()
	j.endLoading()
	if j.closed {
		return nil
	}
	j.closed = true
	return j.run.closeTables()
}

// given is a caller's rows, as a split.
type given[In any] struct {
	rows      []In
	appendRow func(column.Set, *In) error
}

func (g *given[In]) Count() int64 { return int64(len(g.rows)) }

func (*given[In]) Release() {}

func (g *given[In]) Read(b *flow.Batch, set column.Set, _ int64, emit func() error) (err error) {
	b.Origin = flow.Origin{Prefix: "row "}
	for n := 0; n < len(g.rows) && err == nil; err = emit() {
		for b.Reset(); n < len(g.rows) && b.Len < b.MaxRows; n++ {
			b.Len, b.Positions = b.Len+1, append(b.Positions, int64(n+1))
			if fault := g.appendRow(set, &g.rows[n]); fault != nil {
				b.Reject(b.Len-1, flow.Malformed, fault)
			}
		}
		b.Tally.Read += int64(b.Len)
	}
	return err
}
