package flow

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"
)

// Origin names the rows of one split.
type Origin struct {
	// Prefix comes before a position, as in "orders.csv:" before a line number.
	Prefix string
	// Text, unless it is nil, returns a row as it was read. row is its index in the batch, or -1 if it never got there.
	Text func(position int64, row int) string
	// Lasts is set if Text needs only the position, from any goroutine, until its split is released.
	Lasts bool
	// Locate, unless it is nil, replaces Prefix for rows that come from many splits.
	Locate func(position int64) Place
	// PassesText is set if rows from many splits must take their Text along to an output that may reject them.
	PassesText bool
	// Lateness, unless it is nil, returns why a row was late, if it was and is still to be rejected for that.
	Lateness func(position int64) error
}

// Place is where a row was read.
type Place struct {
	Prefix   string
	Position int64
}

// String gives a record that is not the first of its line as LINE#N, where N counts from 1.
func (p Place) String() string {
	line, before := linepos.Split(p.Position)
	if before > 0 {
		return fmt.Sprintf("%s%d#%d", p.Prefix, line, before+1)
	}
	return fmt.Sprint(p.Prefix, line)
}

// Place returns the file and line of a position, or their like.
func (o Origin) Place(position int64) Place {
	if o.Locate != nil {
		return o.Locate(position)
	}
	return Place{o.Prefix, position}
}

// At names a position.
func (o Origin) At(position int64) string { return o.Place(position).String() }

// Row returns a row as it was read, or nothing if the origin has no Text.
func (o Origin) Row(position int64, row int) string {
	if o.Text == nil {
		return ""
	}
	return o.Text(position, row)
}

// Reason is why a row was rejected.
type Reason string

// The reasons.
const (
	Malformed  Reason = "malformed"
	Expression Reason = "expression"
	NoMatch    Reason = "miss"
	Late       Reason = "late"
	Early      Reason = "early"
	Ambiguous  Reason = "ambiguous"
)

// Reject is a row that could not be processed.
type Reject struct {
	Position int64
	At       string
	Reason   Reason
	Message  string
	Row      string
}
