package job

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Dedupes is the steps of a job that drop repeated rows. They run in the workers, which take turns at them.
type Dedupes interface {
	// Around returns, for one session, an operator that adds those turns to another, and the keys.
	Around(operator Operator) (Operator, Keys)
}

// Keys is the keys that a session's dedupes have seen. It is an input of each commit, and in a group it must prepare
// before the operator is asked for its positions.
type Keys interface {
	commit.Participant
	// Defer leaves it to an update to drop the repeats. It returns nil if the steps do not allow that.
	Defer() flow.Sieve
}

// addDedupes gives the session its dedupes, if the job has any.
func (s *session) addDedupes() {
	s.keys = absentPart{"dedupe", "it holds the keys of a dedupe, and this job has none; " +
		"go back to the earlier spec, or start again with a new checkpoint"}
	if s.Dedupes == nil {
		return
	}
	operator, keys := s.Dedupes.Around(s.operator)
	s.operator, s.keys = operator, keys
	// An update that is replayed after a crash cannot choose its changes, as the keys are then ahead of it.
	if s.isUpdate() && s.options.KeepsRejects && !s.deadLettersMayDecide() {
		s.sieve = keys.Defer()
	}
}

// deadLettersMayDecide reports whether the table of rejects may decide a group's commits, which the outputs then
// follow. Only a topic can: it takes part in storing positions, and stores no epoch.
func (s *session) deadLettersMayDecide() bool {
	if !s.isGrouped || !s.writesRejects() {
		return false
	}
	caps := s.RejectsInto.Output.Caps()
	return caps.Keeper != nil && caps.NoEpoch
}

// checkClaims fails the job if an output has rejected a row whose key a dedupe holds, and may have dropped rows for.
func (s *session) checkClaims(rejects []flow.Reject) error {
	if s.Dedupes == nil || s.sieve != nil || !s.options.KeepsRejects || len(rejects) == 0 || s.flags.Trace != nil {
		return nil
	}
	return fmt.Errorf("%s: %s\nThe update cannot reject this row, as a dedupe may have dropped others in its favour. "+
		"It can if the job has one dedupe, which is the last of joins, no where, and in a group no dead-letter topic",
		rejects[0].At, rejects[0].Message)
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
