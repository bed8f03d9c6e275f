package value

import "fmt"

// MaxBuilt is the most bytes of text that an expression may build for one row, and the most that one list may take.
const MaxBuilt = 256 << 20

var errTooLarge = fmt.Errorf("it builds more than %d MiB for one row, which is the limit", MaxBuilt>>20)

// Exceeds fails the row if size is more than MaxBuilt, and reports whether it is.
func (e *Eval) Exceeds(size int) bool {
	if size <= MaxBuilt {
		return false
	}
	if e.err == nil {
		e.err = errTooLarge
	}
	return true
}

// Buffer returns the memory to which a function of another package appends its result, before it calls Keep.
func (e *Eval) Buffer() []byte { return e.scratch }

// Keep adopts grown, which is Buffer with a string appended, and returns that string.
func (e *Eval) Keep(grown []byte) string { return e.keep(grown) }

// Scratch returns the generated struct S, in which a job's expressions build their lists and keep their memos.
// Each Eval has its own, so methods of a table that workers share can use it too.
func Scratch[S any](e *Eval) *S {
	s, exists := e.generated.(*S)
	if !exists {
		s = new(S)
		e.generated = s
	}
	return s
}

// Memo is the result of an expression that is used in several places.
type Memo[T any] struct {
	Value T
	Known bool
	// staleAt is the count of finished expressions from which the result is no longer valid.
	staleAt uint64
}

// Renew reports whether the caller must compute the result, which then stays valid for as long as e's strings do.
func (m *Memo[T]) Renew(e *Eval) bool {
	isStale := m.staleAt <= e.finished
	m.staleAt = e.finished + 1
	return isStale
}

// Hold makes strings and memos outlive Finish, so that the expressions of one row can share them until Release.
func (e *Eval) Hold() { e.isHeld = true }

// Release ends a Hold.
func (e *Eval) Release() {
	e.isHeld = false
	e.free()
}
