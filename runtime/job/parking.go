package job

import (
	"context"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Parking is the lots of the joins that park their misses.
type Parking interface {
	// Around returns, for one session, an operator that adds the rows which are due to another's, and the lots.
	Around(operator Operator) (Operator, ParkedRows)
	// Rows counts the rows that are parked. It may be called at any time.
	Rows() int64
}

// ParkedRows is a session's lots. It is an input of each commit, and in a group it must prepare before the operator is
// asked for its positions.
type ParkedRows interface {
	commit.Participant
	// Add takes rows in the order in which they are consumed.
	Add(ctx context.Context, rows []flow.Parked) error
}

// addParking gives the session its lots, if it parks rows. In a trace the one row waits in its batch.
func (s *session) addParking() {
	if s.Parking != nil && s.flags.Trace == nil {
		s.operator, s.parked = s.Parking.Around(s.operator)
	}
}

// parkedInput returns the lots as a part of a commit.
func (s *session) parkedInput() commit.Participant {
	if s.parked == nil {
		return absentPart{"parked", "it holds parked rows, and this job parks none; " +
			"run the earlier spec until no row is parked, or start again with a new checkpoint"}
	}
	return s.parked
}

// checkGroupParking refuses a group with parked rows that the job would lose.
func (s *session) checkGroupParking(committed group.Positions) error {
	for _, position := range committed {
		if position.Parked != "" && s.parked == nil {
			return fmt.Errorf("the group %s has parked rows, and this job parks none; "+
				"run the earlier spec until no row is parked, or start again with a new group", s.assignment.Group)
		}
	}
	return nil
}
