package flow

import (
	"fmt"
)

// BadRow returns the error for a row of a joined table that cannot be used.
func BadRow(at, message string) error {
	return fmt.Errorf(
		"%s: %s\nA bad row of a joined table cannot go to the rejects: the rows that need it would pass as misses",
		at, message)
}

// Lost wraps an error after which an assignment's uncommitted work is dropped, and the job goes on from what is
// committed.
type Lost struct{ Err error }

func (l Lost) Error() string { return l.Err.Error() }

// Committed wraps an error that came after its commit took effect.
type Committed struct{ Err error }

func (c Committed) Error() string { return c.Err.Error() }
