package redis

import (
	"sync"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// absences finds the declared fields that no JSON value of a table has. It is safe for concurrent use.
type absences struct {
	table     string
	warn      func(string, ...any)
	isEndless bool

	mutex     sync.Mutex
	tally     flow.Tally
	hasWarned bool
}

// add counts more values. A job that has no end warns as soon as there have been enough to go by.
func (a *absences) add(more *flow.Tally) {
	const enoughValues = 1000
	a.mutex.Lock()
	a.tally.Add(more)
	isEnough := a.isEndless && a.tally.Decoded >= enoughValues
	a.mutex.Unlock()
	if isEnough {
		a.warnOnce()
	}
}

func (a *absences) warnOnce() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.hasWarned {
		a.tally.WarnOfAbsent(a.table, a.warn)
		a.hasWarned = true
	}
}

func (s *store) checkFields() error {
	s.absences.mutex.Lock()
	defer s.absences.mutex.Unlock()
	return s.absences.tally.CheckEssential(s.table)
}

// reportAbsences adds the values that the reader has decoded since it last did.
func (r *reader) reportAbsences() {
	if r.decoded == 0 {
		return
	}
	var news flow.Tally
	r.row.CountFields(r.decoded, &news)
	r.decoded = 0
	r.absences.add(&news)
}
