// Package value holds the scalar types of a job and what expressions do with
// them: checked arithmetic, casts, and the spelling of each type as text.
//
// A date is days since 1970, a time or a duration is microseconds, and a
// timestamp is ticks since 1970 whose size is given as digits: 0, 3, 6 or 9.
// Dates and timestamps may be infinite; see Infinity.
package value

import (
	"fmt"
	"time"
	"unsafe"
)

// Eval is the state that a row's expressions share: their first error, and the
// memory of the strings and wide fractions that they build. An operation that fails
// records the error here and returns a zero value, so that generated code can nest calls.
type Eval struct {
	err     error
	scratch []byte
	trial   *Eval

	wides      []*wideFraction
	widesInUse int

	// generated is the struct that Scratch returns, and finished counts the times that strings were freed.
	generated any
	finished  uint64
	isHeld    bool

	// zones has the zones that rows have named, and nil for a name that is unknown.
	zones map[string]*time.Location
}

// Failf records a row error, unless the row has one already.
func (e *Eval) Failf(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

// Failed reports whether the row has an error, after which values mean nothing.
func (e *Eval) Failed() bool { return e.err != nil }

// Finish ends an expression and returns its error. Strings and fractions that
// the expression built are invalid afterwards, unless they are held.
func (e *Eval) Finish() error {
	err := e.err
	e.err = nil
	if !e.isHeld {
		e.free()
	}
	return err
}

func (e *Eval) free() {
	e.scratch, e.widesInUse = e.scratch[:0], 0
	e.finished++
	if e.trial != nil {
		e.trial.scratch, e.trial.widesInUse = e.trial.scratch[:0], 0
	}
}

// Trial returns the Eval for a cast whose failure means NULL. See Tried.
func (e *Eval) Trial() *Eval {
	if e.trial == nil {
		e.trial = new(Eval)
	}
	return e.trial
}

// Tried returns the result of a call on e.Trial(), and whether it succeeded.
func Tried[T any](e *Eval, result T) (T, bool) {
	ok := e.trial.err == nil
	e.trial.err = nil
	return result, ok
}

// keep adopts grown, which is e.scratch with a string appended, and returns that string.
func (e *Eval) keep(grown []byte) string {
	text := View(grown[len(e.scratch):])
	e.scratch = grown
	return text
}

// View returns b as a string without copying. It is valid while b is unchanged.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Raw returns the bytes of s without copying. They must not be changed.
func Raw(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// IsTrue reports whether a nullable boolean is true.
func IsTrue(b, known bool) bool { return known && b }

// IsFalse reports whether a nullable boolean is false.
func IsFalse(b, known bool) bool { return known && !b }

// IsNull reports whether a nullable value is NULL.
func IsNull[T any](_ T, known bool) bool { return !known }

// Excerpt quotes text for a message, cut short if it is long.
func Excerpt(text string) string {
	const most = 80
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
