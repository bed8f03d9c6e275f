// Package commit is the coordinator, which makes a job's inputs, state, rejects and outputs advance together.
//
// A commit has two phases. First every participant prepares, which may fail and changes nothing that readers see. Then
// they publish, in an order that loses nothing wherever a crash falls:
//
//	with a checkpoint:  at-least-once outputs, the checkpoint's record, deciders, followers, the rejects file, inputs
//	without one:        the rejects file, at-least-once outputs, deciders, followers, any group, inputs
//
// One atomic step decides a commit: that of the first atomic output, or in a group the transaction that holds its
// positions. The other atomic outputs follow. Their rows also go to a spool, which is durable before the decision, so a
// restart gives a follower exactly the rows that it has missed, and the job has one position for all of its outputs.
//
// A checkpoint's record holds the new commit and the one before it, and a restart asks the decider which of the two it
// has. If there is no atomic output, the record itself decides. A job with neither a checkpoint nor a group has no
// restart, and so no spool.
package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Participant is a part of a job that commits with its outputs. Calls are sequential: Restore if there is a checkpoint,
// and then Prepare and Publish for each commit. After an error there are no more calls.
type Participant interface {
	// Name is the key of its token in the checkpoint, and is free for its files there.
	Name() string
	// Restore brings it to the checkpoint's last commit. token is what it returned for that commit, or nil.
	Restore(from *checkpoint.Checkpoint, token []byte) error
	// Prepare stages a commit. The token, which may be nil, is stored as JSON, and the files that it refers to must be
	// synced.
	Prepare(ctx context.Context, epoch uint64) (token any, err error)
	// Publish completes the commit. For an input it is the news that every output has done so. ctx does not end.
	Publish(ctx context.Context) error
}

// Coordinator commits a session's inputs and outputs. It must be closed.
type Coordinator struct {
	// Inputs prepare in their order, before the outputs do.
	Inputs []Participant
	// Warn tells of an output that has been added or removed.
	Warn func(format string, args ...any)
	// IsDryRun has Restore leave a commit incomplete that a crash has left so.
	IsDryRun bool

	// checkpoint is nil if the job has none, and spools unless it has followers and a checkpoint or a group.
	checkpoint *checkpoint.Checkpoint
	spools     group.Spools
	// rejects stages durably in a checkpoint, and its Restore finishes a Publish that was cut short.
	rejects Participant
	// outputs has the outputs of the next three lists, in the order in which they were given.
	outputs, atLeastOnce, deciders, followers []*Output
	// spool is nil until a follower has rows for the next commit.
	spool *spool
	// sealed is the spool of the commit under way.
	sealed group.Spool
	// assignment and group are nil unless the job is in a group.
	assignment *group.Assignment
	group      *grouped
}

// New returns the coordinator of open outputs. saved and assignment are nil unless the job has a checkpoint or a group.
func New(
	outputs []*Output, rejects Participant, saved *checkpoint.Checkpoint, assignment *group.Assignment,
) *Coordinator {
	c := &Coordinator{outputs: outputs, rejects: rejects, checkpoint: saved, assignment: assignment}
	for _, o := range outputs {
		switch o.Guarantee {
		case AtLeastOnce:
			c.atLeastOnce = append(c.atLeastOnce, o)
		case WithPositions:
			c.deciders = append(c.deciders, o)
		case Atomic:
			c.followers = append(c.followers, o)
		}
	}
	if c.deciders == nil && c.followers != nil {
		c.deciders, c.followers = c.followers[:1], c.followers[1:]
	}
	switch {
	case len(c.followers) == 0:
	case saved != nil:
		c.spools = spoolFiles{saved}
	case assignment != nil:
		c.spools = assignment.Spools
	default:
		atomic := slices.Concat(c.deciders, c.followers)
		slices.SortStableFunc(atomic, func(a, b *Output) int { return cmp.Compare(a.Turn, b.Turn) })
		c.deciders, c.followers = atomic[:1], atomic[1:]
	}
	return c
}

// Close drops the spool of a commit that was not made.
func (c *Coordinator) Close() {
	if c.spool != nil {
		c.spool.abandon()
	}
	if c.assignment != nil && c.assignment.Spools != nil {
		c.assignment.Spools.Close()
	}
}

// Commit commits all that the outputs have been given, none of which they may still hold back. Once the first has begun
// to publish, cancelling ctx no longer stops it.
func (c *Coordinator) Commit(ctx context.Context) error {
	epoch := checkpoint.NewEpoch()
	for _, o := range c.outputs {
		o.IsCommitted = false
		o.nextEpoch = epoch
	}
	// With epochs of their own, no output can take another's commit for its own.
	for _, o := range c.followers {
		o.nextEpoch = checkpoint.NewEpoch()
	}
	tokens, err := c.prepare(ctx, epoch)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.publish(context.WithoutCancel(ctx), epoch, tokens)
}

// dueFollowers returns the followers that take part in the next commit. One without rows takes part only in a
// session's first, which makes its table.
func (c *Coordinator) dueFollowers() []*Output {
	return slices.DeleteFunc(slices.Clone(c.followers), func(o *Output) bool { return !o.hasRows && o.hasCommitted })
}

func (c *Coordinator) prepare(ctx context.Context, epoch uint64) (map[string]json.RawMessage, error) {
	tokens := map[string]json.RawMessage{}
	prepare := func(p Participant) error {
		token, err := p.Prepare(ctx, epoch)
		if err == nil && token != nil {
			tokens[p.Name()], err = json.Marshal(token)
		}
		return err
	}
	for _, input := range c.Inputs {
		if err := prepare(input); err != nil {
			return nil, c.checkpointError(err)
		}
	}
	if err := c.preparePositions(); err != nil {
		return nil, err
	}
	for _, o := range c.inOrderOfPreparing() {
		if err := o.Table.Prepare(ctx, o.nextEpoch); err != nil {
			return nil, err
		}
	}
	err := prepare(c.rejects)
	if err == nil && c.checkpoint != nil {
		tokens[outputsTokenName], err = json.Marshal(c.outputsToken())
	}
	return tokens, err
}

// inOrderOfPreparing returns the outputs of the next commit. A transaction that holds a group's positions comes last,
// because a copy that dies once that is prepared keeps the next owner waiting until it times out.
func (c *Coordinator) inOrderOfPreparing() []*Output {
	if len(c.deciders) > 0 && c.deciders[0].Guarantee == WithPositions {
		return slices.Concat(c.atLeastOnce, c.dueFollowers(), c.deciders)
	}
	return slices.Concat(c.atLeastOnce, c.deciders, c.dueFollowers())
}

// preparePositions seals the spool, and in a group gives the outputs the positions that name it.
func (c *Coordinator) preparePositions() error {
	if c.group == nil {
		return c.checkpointError(c.sealSpool(nil))
	}
	c.group.advance(c.spool != nil)
	if err := c.sealSpool(c.group.next); err != nil {
		return err
	}
	c.group.stage(c.sealed, c.outputs)
	return nil
}

func (c *Coordinator) publish(ctx context.Context, epoch uint64, tokens map[string]json.RawMessage) error {
	if c.checkpoint == nil {
		if err := c.rejects.Publish(ctx); err != nil {
			return err
		}
	}
	due := c.dueFollowers()
	if err := c.publishOutputs(ctx, epoch, tokens, due); err != nil {
		return c.describePartial(err, due)
	}
	if c.sealed.Place != "" {
		if err := c.spools.Drop(ctx, c.sealed.Place); err != nil {
			return c.checkpointError(err)
		}
	}
	var err error
	if c.checkpoint != nil {
		err = c.rejects.Publish(ctx)
	} else if c.group != nil {
		err = c.group.record(ctx)
	}
	if err != nil {
		return err
	}
	for _, input := range c.Inputs {
		if err := input.Publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) publishOutputs(
	ctx context.Context, epoch uint64, tokens map[string]json.RawMessage, followers []*Output,
) error {
	if err := publishAll(ctx, c.atLeastOnce); err != nil {
		return err
	}
	if c.checkpoint != nil {
		if err := c.checkpoint.Record(epoch, tokens); err != nil {
			return c.checkpointError(err)
		}
	}
	needsConfirming := c.needsConfirming()
	err := publishAll(ctx, c.deciders)
	if c.spools != nil && c.deciders[0].IsCommitted {
		for _, o := range followers {
			o.IsCommitted = true // if only in the spool
		}
	}
	if err == nil && needsConfirming {
		err = c.checkpointError(c.checkpoint.Confirm())
	}
	if err != nil {
		return err
	}
	return publishAll(ctx, followers)
}

// needsConfirming reports whether a restart may be unable to ask the decider about the next commit: an empty output
// looks like one that has missed its first, and one of several may be left out of the job.
func (c *Coordinator) needsConfirming() bool {
	return c.checkpoint != nil && len(c.deciders) > 0 && (c.deciders[0].Epoch == 0 || len(c.outputs) > 1)
}

func publishAll(ctx context.Context, outputs []*Output) error {
	for _, o := range outputs {
		if err := o.publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

// describePartial adds to the error of a commit which outputs have it, if some do and others do not.
func (c *Coordinator) describePartial(err error, followers []*Output) error {
	var have, lack []string
	for _, o := range slices.Concat(c.atLeastOnce, c.deciders, followers) {
		if o.hasCommitted && o.Epoch == o.nextEpoch {
			have = append(have, o.Name)
		} else {
			lack = append(lack, o.Name)
		}
	}
	if have == nil || lack == nil || c.group != nil && errors.As(err, new(group.Aborted)) {
		return err
	}
	wayOut := "running the job again would write the former again; --checkpoint prevents that"
	switch {
	case c.spools != nil && c.deciders[0].IsCommitted:
		wayOut = "the job completes it when it next starts"
	case c.checkpoint != nil || c.group != nil:
		wayOut = "the job goes on from the commit before, and so may repeat rows in the former"
	}
	return partial{fmt.Errorf("%w\nThis commit is in %s, and not in %s; %s",
		err, strings.Join(have, ", "), strings.Join(lack, ", "), wayOut)}
}

// partial is the error of a commit that some outputs have.
type partial struct{ error }

// Unwrap marks it as flow.Committed, so that an interruption does not hide it.
func (p partial) Unwrap() []error { return []error{p.error, flow.Committed{Err: p.error}} }

func (c *Coordinator) checkpointError(err error) error {
	if err == nil || c.checkpoint == nil {
		return err
	}
	return fmt.Errorf("checkpoint %s: %w", c.checkpoint.Name, err)
}
