package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

const outputsTokenName = "outputs"

// outputsToken is what a checkpoint keeps of the outputs of a commit. It has the checkpoint's version.
type outputsToken struct {
	Outputs []outputEntry `json:"outputs"`
	// Spool is the name of the file that has the rows of the entries that are Spooled.
	Spool string `json:"spool,omitempty"`
}

type outputEntry struct {
	// Name is empty only for the one output of a checkpoint that has no such token.
	Name string `json:"name"`
	// Before and Epoch are what an atomic output holds before the commit and after it. Epoch is 0 for any other.
	Before  uint64 `json:"before,omitempty"`
	Epoch   uint64 `json:"epoch,omitempty"`
	Decides bool   `json:"decides,omitempty"`
	Spooled bool   `json:"spooled,omitempty"`

	// output is nil if the job no longer has it.
	output *Output
}

func (c *Coordinator) outputsToken() outputsToken {
	token, due := outputsToken{Spool: c.sealed.Place}, c.dueFollowers()
	for _, o := range c.outputs {
		entry := outputEntry{Name: o.Name, Decides: slices.Contains(c.deciders, o)}
		if o.Guarantee == Atomic {
			entry.Before, entry.Epoch = o.Epoch, o.Epoch
		}
		if entry.Decides || slices.Contains(due, o) {
			entry.Epoch = o.nextEpoch
			entry.Spooled = o.hasRows && !entry.Decides
		}
		token.Outputs = append(token.Outputs, entry)
	}
	return token
}

// Restore brings every participant to the checkpoint's last commit that took effect, and completes that commit. It does
// nothing without a checkpoint.
func (c *Coordinator) Restore(ctx context.Context) error {
	if c.checkpoint == nil {
		return nil
	}
	return c.checkpointError(c.restore(ctx))
}

func (c *Coordinator) restore(ctx context.Context) error {
	last, err := c.settle()
	if err != nil {
		return err
	}
	tokens := c.checkpoint.Last().Tokens
	for _, input := range c.Inputs {
		if err := input.Restore(c.checkpoint, tokens[input.Name()]); err != nil {
			return err
		}
	}
	if c.IsDryRun {
		return nil
	}
	var replayed []*Output
	for _, entry := range last.Outputs {
		if err := c.replayMissed(ctx, entry, last.Spool); err != nil {
			return err
		}
		if entry.isBehind() {
			replayed = append(replayed, entry.output)
		}
	}
	if err := commitReplayed(ctx, replayed); err != nil {
		return err
	}
	if err := (spoolFiles{c.checkpoint}).dropAll(); err != nil {
		return err
	}
	for _, o := range c.outputs {
		if c.checkpoint.Last().Number > 0 && !last.has(o) && o.Guarantee == Atomic {
			c.Warn("%s is new to the checkpoint, so it does not get the rows that earlier runs have read", o.Name)
		}
	}
	return c.rejects.Restore(c.checkpoint, tokens[c.rejects.Name()])
}

// settle takes the last commit back if its decider never got it. It returns the outputs of the commit that stands, once
// it has found each to hold that commit or the one before.
func (c *Coordinator) settle() (outputsToken, error) {
	saved := c.checkpoint
	last, err := c.match(saved.Last(), saved.Previous().Epoch)
	if err != nil {
		return last, err
	}
	at := slices.IndexFunc(last.Outputs, func(e outputEntry) bool { return e.Decides })
	if at < 0 {
		return last, nil
	}
	// No output gets a commit before its decider does.
	decider := last.Outputs[at]
	isDecided := saved.IsConfirmed() || slices.ContainsFunc(last.Outputs, outputEntry.hasMoved)
	switch {
	case decider.isBehind() && isDecided: // so it has been replaced
		return last, c.notHeld(decider.output.Name)
	case decider.output == nil && !isDecided:
		return last, errOwed(decider.Name)
	case !decider.isBehind():
		return last, c.confirmOnce(last)
	}
	// The commit before was complete when this one began, so each output holds what this one found there.
	if err := saved.TakeBack(); err != nil {
		return last, err
	}
	return last.asFound(), nil
}

// confirmOnce confirms a commit that stands, if a crash came before that, so that its decider can be left out.
func (c *Coordinator) confirmOnce(last outputsToken) error {
	if len(last.Outputs) < 2 || c.checkpoint.IsConfirmed() {
		return nil
	}
	return c.checkpoint.Confirm()
}

func errOwed(name string) error {
	return fmt.Errorf("it has rows that %s may have yet to get, and this job does not write that; "+
		"run the job as it was once more", name)
}

// asFound returns the token of a commit that changes nothing.
func (t outputsToken) asFound() (found outputsToken) {
	for _, entry := range t.Outputs {
		found.Outputs = append(found.Outputs,
			outputEntry{Name: entry.Name, Before: entry.Before, Epoch: entry.Before, output: entry.output})
	}
	return found
}

func (t outputsToken) has(o *Output) bool {
	return slices.ContainsFunc(t.Outputs, func(e outputEntry) bool { return e.output == o })
}

func (e outputEntry) isBehind() bool { return e.output != nil && e.output.Epoch != e.Epoch }

func (e outputEntry) hasMoved() bool { return e.output != nil && e.output.Epoch != e.Before }

// match pairs a commit's entries with the job's outputs, by name or else by epoch, as a table may have been renamed. It
// refuses outputs that are not the commit's. before is the epoch of the commit before.
func (c *Coordinator) match(of checkpoint.Commit, before uint64) (token outputsToken, err error) {
	encoded := of.Tokens[outputsTokenName]
	if encoded == nil {
		return c.matchUnnamed(outputEntry{Before: before, Epoch: of.Epoch, Decides: true})
	}
	if json.Unmarshal(encoded, &token) != nil {
		return token, disk.Damaged("its list of outputs")
	}
	for _, isSame := range []func(outputEntry, *Output) bool{outputEntry.isNamed, outputEntry.isHeldBy} {
		for i, entry := range token.Outputs {
			at := slices.IndexFunc(c.outputs, func(o *Output) bool { return !token.has(o) && isSame(entry, o) })
			if entry.output == nil && at >= 0 {
				token.Outputs[i].output = c.outputs[at]
			}
		}
	}
	for _, entry := range token.Outputs {
		if entry.isBehind() && entry.hasMoved() {
			return token, c.notHeld(entry.output.Name)
		}
	}
	if c.deciders != nil && !slices.ContainsFunc(c.outputs, token.has) {
		return token, c.notHeld(c.deciders[0].Name)
	}
	return token, nil
}

func (e outputEntry) isNamed(o *Output) bool {
	return o.Name == e.Name && (o.Guarantee == Atomic) == (e.Epoch != 0)
}

func (e outputEntry) isHeldBy(o *Output) bool {
	return o.Epoch != 0 && (o.Epoch == e.Epoch || o.Epoch == e.Before)
}

// matchUnnamed finds the one output of a checkpoint that is new, or older than version 3.
func (c *Coordinator) matchUnnamed(entry outputEntry) (outputsToken, error) {
	atomic := slices.Concat(c.deciders, c.followers)
	for _, epoch := range []uint64{entry.Epoch, entry.Before} {
		if at := slices.IndexFunc(atomic, func(o *Output) bool { return o.Epoch == epoch }); at >= 0 {
			entry.output = atomic[at]
			return outputsToken{Outputs: []outputEntry{entry}}, nil
		}
	}
	if c.atLeastOnce == nil {
		return outputsToken{}, c.notHeld(atomic[0].Name)
	}
	return outputsToken{}, nil
}

func (c *Coordinator) notHeld(name string) error {
	return fmt.Errorf("the output %s does not hold its commit %d, so it belongs to another output, "+
		"or one of the two was replaced; to start again, remove it and the outputs", name, c.checkpoint.Last().Number)
}

// replayMissed gives a follower the rows of the commit that it has missed. One without rows makes its table.
func (c *Coordinator) replayMissed(ctx context.Context, entry outputEntry, spool string) error {
	files, o := spoolFiles{c.checkpoint}, entry.output
	if o == nil && entry.Spooled {
		content, err := files.Open(ctx, spool)
		if errors.Is(err, group.ErrGone) {
			return nil
		} else if err != nil {
			return err
		}
		return errors.Join(errOwed(entry.Name), content.Close())
	}
	if !entry.isBehind() {
		return nil
	}
	var err error
	if entry.Spooled {
		_, err = replay(ctx, files, spool, entry.Name, o)
	} else {
		err = o.Table.Replay(ctx, noBlocks)
	}
	if errors.Is(err, group.ErrGone) {
		return c.notHeld(o.Name)
	} else if err != nil {
		return err
	}
	o.nextEpoch = entry.Epoch
	return nil
}

func noBlocks(func([]byte) error) error { return nil }

// commitReplayed prepares every output before it publishes any, as some may share a transaction.
func commitReplayed(ctx context.Context, outputs []*Output) error {
	for _, o := range outputs {
		if err := o.Table.Prepare(ctx, o.nextEpoch); err != nil {
			return err
		}
	}
	return publishAll(context.WithoutCancel(ctx), outputs)
}
