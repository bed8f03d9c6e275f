// Package change is the hidden column by which a row of a change log says what it does to its table:
// a Kind, and then the positions of the vectors whose values the log left out.
package change

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The kinds, each the first byte of a value.
const (
	Version  = 'v'
	Snapshot = 's'
	Delete   = 'd'
	// Moved is a version that follows the Delete of its old key.
	Moved = 'm'
)

// Position returns that of a table's vector of changes, or -1.
func Position(table *schema.Table) int {
	return table.Position(func(c *schema.Column) bool { return c.Meta == schema.Change })
}

// AppendUnchanged adds a vector that keeps its earlier value.
func AppendUnchanged(change []byte, position int) []byte {
	return strconv.AppendInt(append(change, ' '), int64(position), 10)
}

// Unchanged yields the vectors that keep their earlier values.
func Unchanged(change string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for field := range strings.FieldsSeq(change[1:]) {
			if position, _ := strconv.Atoi(field); !yield(position) {
				return
			}
		}
	}
}

// NoEarlierValue returns the message for a value that the log left out and never had.
func NoEarlierValue(c *schema.Column) string {
	return fmt.Sprintf("column %s holds the placeholder of an unchanged TOAST value, and there is no earlier value to keep; "+
		"set the source table's REPLICA IDENTITY to FULL, or unless this change is of a primary key, start the log with a snapshot", c.Name)
}

// NoTime is the message for a version whose time is NULL.
const NoTime = "its time is NULL, so it is not known from when it holds"
