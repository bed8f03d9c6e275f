package job

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/commit"
)

// inOrderOfCommitting returns the open outputs as their coordinator takes them. The first output of a shared
// transaction commits the others too, so they follow it at once, and all wait for the latest turn that one of them has.
func (s *session) inOrderOfCommitting() (ordered []*commit.Output) {
	for i, first := range s.outputs {
		if slices.Contains(ordered, first.committing) {
			continue
		}
		together, turn := []*commit.Output{first.committing}, first.committing.Turn
		shared := first.output.Caps().SharedTransaction
		for _, other := range s.outputs[i+1:] {
			if shared != "" && other.output.Caps().SharedTransaction == shared {
				together = append(together, other.committing)
				turn = max(turn, other.committing.Turn)
			}
		}
		for _, o := range together {
			o.Turn = turn
		}
		ordered = append(ordered, together...)
	}
	return ordered
}
