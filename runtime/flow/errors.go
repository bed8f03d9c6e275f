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

// Committed wraps an error that came after its commit took effect.
type Committed struct{ Err error }

func (c Committed) Error() string { return c.Err.Error() }
