// Package commit is the coordinator, which makes a job's inputs, state, rejects and outputs advance together.
//
// A commit has two phases. First every participant prepares, which may fail and changes nothing that readers see. Then
// they publish, in an order that loses nothing wherever a crash falls:
//
//	with a checkpoint:  at-least-once outputs, the checkpoint's record, the atomic output, idempotent outputs, inputs
//	without one:        idempotent outputs, at-least-once outputs, atomic outputs, inputs
//
// With a checkpoint, the atomic output decides. The record holds the new commit and the one before it, and a restart
// asks that output which of the two it has. If there is no atomic output, the record itself decides. Without a
// checkpoint nothing would finish an idempotent output after a crash, so it goes first and a rerun may repeat it.
package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// Participant is a part of a job that commits with the others. Calls are sequential: Restore if there is a checkpoint,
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

// Output is a participant whose Publish is seen by others.
type Output interface {
	Participant
	Guarantee() Guarantee
	// LastEpoch returns the epoch of the last commit that an Atomic output holds of the job's checkpoint, or 0.
	LastEpoch() uint64
}

// Guarantee is how an output gets through a crash.
type Guarantee uint8

// The guarantees.
const (
	// Atomic outputs store the epoch in the same step as the rows.
	Atomic Guarantee = iota
	// Idempotent outputs stage durably, and their Restore finishes a Publish that was cut short.
	Idempotent
	// AtLeastOnce outputs can do neither, so a restart may repeat their rows.
	AtLeastOnce
)

// Coordinator commits its participants. Inputs prepare first, and then the outputs in the order of their list.
type Coordinator struct {
	// Checkpoint is nil if the job has none.
	Checkpoint *checkpoint.Checkpoint
	Inputs     []Participant
	Outputs    []Output
}

// Restore brings every participant to the last commit that took effect. It does nothing without a checkpoint.
func (c *Coordinator) Restore() error {
	if c.Checkpoint == nil {
		return nil
	}
	return c.checkpointError(c.restore())
}

func (c *Coordinator) restore() error {
	atomic := c.outputs(Atomic)
	if len(atomic) > 1 {
		return errors.New("only one output can decide a commit; the others must be idempotent or at-least-once")
	}
	if len(atomic) == 1 {
		if err := c.Checkpoint.Settle(atomic[0].LastEpoch()); err != nil {
			return err
		}
	}
	tokens := c.Checkpoint.Last().Tokens
	for _, p := range c.participants() {
		if err := p.Restore(c.Checkpoint, tokens[p.Name()]); err != nil {
			return err
		}
	}
	return nil
}

// Commit commits all that the participants have been given. Once the first has begun to publish, cancelling ctx no
// longer stops it.
func (c *Coordinator) Commit(ctx context.Context) error {
	epoch := checkpoint.NewEpoch()
	tokens, err := c.prepare(ctx, epoch)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if c.Checkpoint == nil {
		return c.publish(ctx, Idempotent, AtLeastOnce, Atomic)
	}
	if err := c.publishOutputs(ctx, AtLeastOnce); err != nil {
		return err
	}
	if err := c.Checkpoint.Record(epoch, tokens); err != nil {
		return c.checkpointError(err)
	}
	return c.publish(ctx, Atomic, Idempotent)
}

func (c *Coordinator) prepare(ctx context.Context, epoch uint64) (map[string]json.RawMessage, error) {
	tokens := map[string]json.RawMessage{}
	for i, p := range c.participants() {
		token, err := p.Prepare(ctx, epoch)
		if err == nil && token != nil {
			tokens[p.Name()], err = json.Marshal(token)
		}
		if isInput := i < len(c.Inputs); isInput {
			err = c.checkpointError(err)
		}
		if err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// publish publishes the outputs with each of some guarantees in turn, and then tells the inputs.
func (c *Coordinator) publish(ctx context.Context, order ...Guarantee) error {
	for _, guarantee := range order {
		if err := c.publishOutputs(ctx, guarantee); err != nil {
			return err
		}
	}
	for _, input := range c.Inputs {
		if err := input.Publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) publishOutputs(ctx context.Context, guarantee Guarantee) error {
	for _, output := range c.outputs(guarantee) {
		if err := output.Publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) outputs(guarantee Guarantee) (outputs []Output) {
	for _, output := range c.Outputs {
		if output.Guarantee() == guarantee {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

func (c *Coordinator) participants() (all []Participant) {
	all = append(all, c.Inputs...)
	for _, output := range c.Outputs {
		all = append(all, output)
	}
	return all
}

func (c *Coordinator) checkpointError(err error) error {
	if err == nil || c.Checkpoint == nil {
		return err
	}
	return fmt.Errorf("checkpoint %s: %w", c.Checkpoint.Folder, err)
}
