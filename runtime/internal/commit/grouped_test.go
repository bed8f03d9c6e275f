package commit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// recorder is a membership and an output that keeps the positions. It notes what it is told.
type recorder struct {
	group.Membership
	commit.Output
	refusal error
	told    []string
}

func (r *recorder) note(words ...any) {
	r.told = append(r.told, strings.TrimSpace(fmt.Sprintln(words...)))
}

func (*recorder) Guarantee() commit.Guarantee                  { return commit.Atomic }
func (*recorder) Prepare(context.Context, uint64) (any, error) { return nil, nil }

func (*recorder) Stored() (group.Storage, group.Positions) {
	return group.InOutput, group.Positions{0: {Offset: 5}, 1: {Offset: 5}}
}

func (r *recorder) Stage(move group.Move) {
	r.note("stage", len(move.To), "from", move.From[1].Offset, "to", move.To[1].Offset)
}

func (r *recorder) Publish(context.Context) error {
	r.note("publish")
	return r.refusal
}

func (r *recorder) Resume(_ context.Context, storage group.Storage) (group.Positions, error) {
	r.note("resume", storage == group.InOutput)
	return nil, nil
}

func (r *recorder) Record(_ context.Context, moved group.Positions) error {
	r.note("record", moved[1].Offset)
	return nil
}

func TestAGroupIsToldOnlyOfPositionsThatTheOutputHasCommitted(t *testing.T) {
	r := new(recorder)
	var positions group.Positions
	input := &commit.Grouped{Membership: r, Keeper: r, Positions: func() group.Positions { return positions }}
	positions, err := input.Resume(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	c := commit.Coordinator{Inputs: []commit.Participant{input}, Outputs: []commit.Output{r}}
	positions[1] = group.Position{Offset: 7}
	if err := c.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	positions[1] = group.Position{Offset: 9}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.Commit(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("the error of a cancelled commit is %v", err)
	}
	r.refusal = group.ErrFenced
	if err := c.Commit(t.Context()); err != r.refusal {
		t.Errorf("the error of a refused commit is %v", err)
	}
	const want = "resume true, stage 1 from 5 to 7, publish, record 7, " +
		"stage 1 from 7 to 9, stage 1 from 7 to 9, publish"
	if got := strings.Join(r.told, ", "); got != want {
		t.Errorf("the calls were %s", got)
	}
}
