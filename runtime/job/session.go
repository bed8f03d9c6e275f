package job

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// session is the one life cycle of every kind of job: open the stream and the output, restore the last commit, run the
// executor, commit, and close. Closing drops whatever was not committed.
type session struct {
	*run
	// assignment is nil unless the job is in a group.
	assignment *group.Assignment
	reader     flow.Reader
	operator   Operator
	keys       commit.Participant
	// parked is nil unless rows may be parked.
	parked ParkedRows
	params keptParams
	// sieve is nil unless an update drops the repeats of a dedupe.
	sieve flow.Sieve
	// outputs has one for each of the job's outputs, and then one for the table of rejects, if that is written.
	outputs []*sessionOutput
	// coordinator is nil until the outputs are open.
	coordinator *commit.Coordinator
	// rejecting takes rejects to the rows of their table. It is nil until there are some.
	rejecting *exec.Inline
	// hasStarted is set once the executor has the reader, which it closes.
	hasStarted bool

	// hasProgress is set if anything was consumed since the last commit.
	hasProgress bool
}

func (r *run) runSession(ctx, stop context.Context, assignment *group.Assignment) error {
	s := &session{run: r, assignment: assignment, operator: r.newOperator()}
	s.addDedupes()
	s.addParking()
	for index, output := range r.written() {
		s.outputs = append(s.outputs, &sessionOutput{session: s, output: output, index: index})
	}
	s.params.session = s
	opened, release, err := openUnlessStopped(ctx, stop, s.open)
	defer s.close(release)
	if err != nil {
		return unlessStopped(err)
	}
	s.hasOpened = true
	if err := cmp.Or(s.process(opened, stop), ctx.Err()); err != nil {
		return err
	}
	if s.flags.Trace != nil {
		return s.finishTrace(opened)
	}
	s.hasProgress = s.params.finish() || s.hasProgress
	if err := s.commitLast(opened, stop.Err() != nil); err != nil {
		return err
	}
	return s.checkNothingWaits()
}

func (s *session) storeOptions() flow.Options {
	options := s.options
	options.Assignment = s.assignment
	options.Trace = s.flags.Trace
	return options
}

// open takes first what fails quickly, and last the joined tables, which may take long to load.
func (s *session) open(ctx context.Context) error {
	openEnds := s.openAlone
	if s.assignment != nil {
		openEnds = s.openAssigned
	}
	inputs, err := openEnds(ctx)
	if err != nil {
		return err
	}
	s.coordinator.Inputs = inputs
	if err := s.coordinator.Restore(ctx); err != nil {
		return err
	}
	for _, o := range s.outputs {
		if err := s.checkTrial(o.output); err != nil {
			return err
		}
	}
	return s.openTables(ctx)
}

// openOutputs opens the checkpoint first, as an output looks its last epoch up by the checkpoint's id.
func (s *session) openOutputs(ctx context.Context) error {
	if err := s.openCheckpoint(); err != nil {
		return err
	}
	options := s.storeOptions()
	options.Sieve = s.sieve
	for _, o := range s.outputs {
		if err := o.open(ctx, options); err != nil {
			return err
		}
		if o.committing.Guarantee == commit.WithPositions && options.Transaction == nil {
			options.Transaction = o.committing.Keeper
		}
	}
	s.coordinator = commit.New(s.inOrderOfCommitting(), s.rejects, s.checkpoint, s.assignment)
	s.coordinator.Warn = s.console.Warn
	s.coordinator.IsDryRun = s.flags.DryRun
	return s.checkApart(ctx)
}

// openAlone opens the inputs first, so that a missing one leaves no trace in the output. It returns the participants
// that keep the job's progress in its checkpoint, if it has one.
func (s *session) openAlone(ctx context.Context) ([]commit.Participant, error) {
	if err := s.openInputs(ctx, nil); err != nil {
		return nil, err
	}
	if err := s.openOutputs(ctx); err != nil || s.checkpoint == nil {
		return nil, err
	}
	return []commit.Participant{
		commit.Checkpointed("job", ownerOf(s.Job), nil),
		commit.Checkpointed("params", &s.params, nil),
		commit.Checkpointed("source_tables", sourceTables(s.inputs()), nil),
		commit.Checkpointed("mirrored_log", mirroredLog{s.Stream.Table()}, nil),
		commit.Checkpointed("state", s.operator, s.operator.Committed),
		s.keys,
		s.parkedInput(),
		commit.Checkpointed("stream", s.reader.Caps().Resumable, nil),
	}, nil
}

// openAssigned opens the outputs first, as they may have the positions at which the inputs start. It returns the
// participants that commit together with the group's positions.
func (s *session) openAssigned(ctx context.Context) ([]commit.Participant, error) {
	if err := s.openOutputs(ctx); err != nil {
		return nil, err
	}
	committed, err := s.coordinator.Resume(ctx, s.membership, s.groupPositions)
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", s.Stream.Table().Name, err)
	}
	if err := s.checkGroupParams(committed); err != nil {
		return nil, err
	}
	log := mirroredLog{s.Stream.Table()}
	if err := log.takeOver(committed); err != nil {
		return nil, err
	}
	return []commit.Participant{s.keys, s.parkedInput()}, s.openInputs(ctx, committed)
}

func (s *session) openInputs(ctx context.Context, committed group.Positions) error {
	if err := cmp.Or(s.checkGroupKeys(committed), s.checkGroupParking(committed)); err != nil {
		return err
	}
	options := s.storeOptions()
	options.Committed = committed
	reader, err := s.Stream.Open(ctx, options)
	if err != nil {
		return fmt.Errorf("table %s: %w", s.Stream.Table().Name, err)
	}
	s.reader = reader
	s.observe(func() { s.status.reader = reader })
	return s.operator.Open(ctx, options, s.Stream, reader)
}

// process runs the executor until the stream ends or stop does.
func (s *session) process(ctx, stop context.Context) error {
	if s.reader.Caps().NeedsInitialCommit && s.keepsProgress() && !s.flags.DryRun {
		s.hasProgress = true
		if err := s.commit(ctx); err != nil {
			return err
		}
	}
	s.observe(func() { s.status.isReady = true })
	s.console.StartBar(s.reader, s.describeBacklog)
	defer s.console.StopBar()
	stop, endEarly := context.WithCancel(stop)
	defer endEarly()
	config := exec.Config{
		Options:     s.storeOptions(),
		NewPipeline: s.NewPipeline,
		Limit:       s.flags.Limit,
		KeepOrigins: s.isUpdate(),
		KeepTexts:   s.options.KeepsRejects && s.changesLackColumns(),
		Parks:       s.parked != nil,
		NewScreens:  screens(s.Outputs),
		PassThrough: s.passThrough(),
		Stop:        stop,
	}
	s.hasStarted = true
	return exec.Run(ctx, config, s.operator,
		func(piece exec.Piece) error {
			if traced := s.flags.Trace; traced != nil && traced.IsAlone && traced.IsFound() {
				endEarly()
			}
			return s.consume(ctx, piece)
		},
		func() error { return s.commitMidway(ctx) })
}

// passThrough returns the offer of the only output, if it makes one. With several, rows may go to a spool, which needs
// their values.
func (s *session) passThrough() *flow.PassThrough {
	offer := s.outputs[0].output.Caps().PassThrough
	if offer == nil || len(s.outputs) > 1 || s.flags.DryRun {
		return nil
	}
	return offer()
}

// consume takes the next results in the order of the stream.
func (s *session) consume(ctx context.Context, piece exec.Piece) error {
	s.hasProgress = true
	err := s.count(&piece.Tally)
	if err == nil && piece.Tally.Parked != nil {
		err = s.parked.Add(ctx, piece.Tally.Parked)
	}
	if err == nil && piece.Rows != nil {
		err = s.outputs[piece.Output].write(ctx, piece.Rows)
	}
	if err != nil || !s.rejects.HasBatch() {
		return err
	}
	return s.writeRejects(ctx)
}

// count adds what became of some rows to the totals, and sets their rejects aside.
func (s *session) count(tally *flow.Tally) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.totals.Add(tally)
	s.console.SetRows(s.totals.Read)
	if s.flags.Trace != nil {
		s.traceRejects(tally.Rejects)
		return nil
	}
	for _, reject := range tally.Rejects {
		if err := s.rejects.Add(reject); err != nil {
			return err
		}
	}
	return nil
}

// close drops errors: what was written is committed or unwanted, and the rest was only read.
//
// release cancels the context of the stores. A copy in a group does that first, so that a write which hangs does not
// keep its partitions from the others. Any other job lets its output finish what is under way, and roll back in order.
func (s *session) close(release func()) {
	defer release()
	if s.assignment != nil {
		release()
	}
	if s.reader != nil && !s.hasStarted {
		_ = s.reader.Close()
	}
	s.observe(func() {
		s.status = status{}
		for _, o := range s.outputs[:len(s.Outputs)] {
			// Those rows have left, and will not be read again.
			if o.output.Caps().Unstaged && s.assignment == nil && !s.flags.DryRun {
				s.totals.written[o.index] += o.uncommitted
			}
		}
	})
	s.operator.Close()
	s.rejects.Discard()
	if s.coordinator != nil {
		s.coordinator.Close()
	}
	s.closeOutputs()
}
