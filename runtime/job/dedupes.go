package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Dedupes is the steps of a job that drop repeated rows. They run in the workers, which take turns at them.
type Dedupes interface {
	// Around returns, for one session, an operator that adds those turns to another, and the input that commits the
	// keys. In a group, that input must prepare before the operator is asked for its positions.
	Around(operator Operator) (Operator, commit.Participant)
}

// addDedupes gives the session its dedupes, if the job has any.
func (s *session) addDedupes() {
	s.keys = noKeys{}
	if s.Dedupes != nil {
		s.operator, s.keys = s.Dedupes.Around(s.operator)
	}
}

// checkGroupKeys refuses a group with keys that the job would lose.
func (s *session) checkGroupKeys(committed group.Positions) error {
	for _, position := range committed {
		if position.Dedupe != "" && s.Dedupes == nil {
			return fmt.Errorf("the group %s has the keys of a dedupe, and this job has none; "+
				"go back to the earlier spec, or start again with a new group", s.assignment.Group)
		}
	}
	return nil
}

// noKeys stands for the keys of a job without a dedupe. It refuses a checkpoint that has some.
type noKeys struct{}

func (noKeys) Name() string { return "dedupe" }

func (noKeys) Restore(_ *checkpoint.Checkpoint, token []byte) error {
	if token == nil {
		return nil
	}
	return errors.New("it holds the keys of a dedupe, and this job has none; " +
		"go back to the earlier spec, or start again with a new checkpoint")
}

func (noKeys) Prepare(context.Context, uint64) (any, error) { return nil, nil }
func (noKeys) Publish(context.Context) error                { return nil }
