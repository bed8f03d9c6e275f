package update

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// Pass is a set of changes on their way over a table. Its evaluators may run side by side.
type Pass struct {
	*Plan
	*Work
	output *output
	// rejectRoom is how many changes may fail before the pass gives up.
	rejectRoom int64

	keys  key.Batch
	index key.Index
	// ranges, unless it is nil, narrows the changes of a key.
	ranges *lookup.Ranges
	// next has the following change of the same key, or key.Miss. keyed has the first change of each key.
	// firsts has the first change of the same key.
	next, keyed, firsts []int32
	sorted              func() []column.Bytes
	// byKey, once it is needed, has the changes of each key in turn. homes, once a change that inserts may have to be
	// undone, has for each change the first one whose key it would give to a row.
	byKey, homes []int32

	rejected                            []bool
	outcomes                            []outcome
	scanned, updated, inserted, deleted atomic.Int64
	// unchanged counts the rows of an update in place that had their values already.
	unchanged atomic.Int64

	mutex sync.Mutex
	tally flow.Tally
	// fields counts the records of the table, and the fields that they lack.
	fields   flow.Tally
	failures []failure
	failed   map[flow.Place]bool
}

// failure is a change that is rejected, or in an update without a stream, a row of the table.
type failure struct {
	change int32
	flow.Reject
}

var errTooManyRejects = errors.New("too many rows were rejected")

func newPass(o *output, rejectRoom int64) *Pass {
	c, n := o.changes, len(o.changes.origins)
	p := &Pass{
		Plan: o.plan, Work: &o.work, output: o, rejectRoom: rejectRoom,
		rejected: make([]bool, n), outcomes: make([]outcome, n),
		failed: map[flow.Place]bool{},
	}
	b := c.Pipeline.Batch
	b.Number(n)
	c.Keys(&p.keys)
	for _, reject := range b.Tally.Take().Rejects {
		_ = p.fail(int32(reject.Position), reject) // too many are found when they are reported
	}
	p.index.ExpectsMisses = true
	firsts, last := p.index.Build(&p.keys, nil), make([]int32, n)
	p.next, p.firsts = slices.Repeat([]int32{key.Miss}, n), firsts
	for change, first := range firsts {
		switch {
		case first < 0:
			continue
		case int(first) != change:
			p.next[last[first]] = int32(change)
		default:
			p.keyed = append(p.keyed, first)
		}
		last[first] = int32(change)
	}
	p.screenKeys()
	if c.Bounds != nil {
		bounds := new(lookup.Bounds)
		c.Bounds(&bounds.First, &bounds.Second)
		p.ranges = lookup.NewRanges(firsts, bounds)
	}
	p.settle()
	p.sorted = sync.OnceValue(p.sortKeys)
	return p
}

// screenKeys rejects the changes whose keys the store cannot be asked for.
func (p *Pass) screenKeys() {
	c, screen := p.output.changes, p.output.keyScreen
	if screen == nil {
		return
	}
	column.ResetAll(c.Params.Vectors())
	c.Ask(p.keyed)
	c.Pipeline.Batch.Tally.Take() // A key that fails has been rejected already.
	screen(c.Params.Vectors(), len(p.keyed), func(n int, err error) {
		for change := p.keyed[n]; change != key.Miss; change = p.next[change] {
			// Too many are found when they are reported.
			_ = p.fail(change, flow.Reject{Reason: flow.Malformed, Message: err.Error()})
		}
		p.keyed[n] = key.Miss
	})
	p.keyed = slices.DeleteFunc(p.keyed, func(change int32) bool { return change == key.Miss })
}

// IsEmpty reports whether no change can hit a row of the table. Some may still insert one.
func (p *Pass) IsEmpty() bool { return len(p.keyed) == 0 }

// Skipped counts files and row groups that were ruled out unread.
func (p *Pass) Skipped(tally flow.Tally) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.tally.FilesSkipped += tally.FilesSkipped
	p.tally.GroupsSkipped += tally.GroupsSkipped
}

// countJoins adds what became of a split's rows in the joins of an update in place.
func (p *Pass) countJoins(split *flow.Tally) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.tally.Add(&flow.Tally{Joins: split.Joins})
}

func (p *Pass) fail(change int32, reject flow.Reject) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if from := p.output.changes.origins[change]; p.Changes == nil || !p.failed[from] {
		p.failed[from], p.failures = true, append(p.failures, failure{change, reject})
	}
	if int64(len(p.failures)) > p.rejectRoom {
		return errTooManyRejects
	}
	return nil
}

// startOf returns where a row starts that a change has inserted, if home is the first change of the row's key. That is
// the key's next change, or key.Miss.
func (p *Pass) startOf(home, change int32) int32 {
	switch {
	case home < 0:
		return home
	case home == p.firsts[change]:
		return p.next[change]
	}
	if p.byKey == nil {
		for _, first := range p.keyed {
			for each := first; each != key.Miss; each = p.next[each] {
				p.byKey = append(p.byKey, each)
			}
		}
	}
	at := sort.Search(len(p.byKey), func(i int) bool {
		return cmp.Or(cmp.Compare(p.firsts[p.byKey[i]], home), cmp.Compare(p.byKey[i], change)) > 0
	})
	if at == len(p.byKey) || p.firsts[p.byKey[at]] != home {
		return key.Miss
	}
	return p.byKey[at]
}

// settle marks the changes that failed as rejected. It reports false if one of them has had an effect, and then starts
// the pass afresh. Later failures of the same keys may be due to that effect, so they are forgotten.
func (p *Pass) settle() (stands bool) {
	if p.Changes == nil || len(p.failed) == 0 {
		return true
	}
	stands = true
	origins, tainted := p.output.changes.origins, map[int32]bool{}
	for from, to := range p.output.changes.byRow {
		keys := p.firsts[from:to]
		taints := !p.rejected[from] &&
			slices.ContainsFunc(keys, func(first int32) bool { return first >= 0 && tainted[first] })
		if taints {
			delete(p.failed, origins[from])
		} else if p.failed[origins[from]] {
			taints = p.count(applied, from, to) > 0
			for change := from; change < to; change++ {
				p.rejected[change] = true
			}
		}
		for change := from; change < to && taints; change++ {
			stands = false
			tainted[p.firsts[change]] = true
			if p.homes != nil {
				tainted[p.homes[change]] = true
			}
		}
	}
	p.failures = slices.DeleteFunc(p.failures, func(f failure) bool { return !p.rejected[f.change] })
	if !stands {
		clear(p.outcomes)
		p.updated.Store(0)
		p.inserted.Store(0)
		p.deleted.Store(0)
		p.tally = flow.Tally{}
	}
	return stands
}

// rejects returns the failures in the order of the stream, or without one, of each file.
func (p *Pass) rejects() (rejects []flow.Reject) {
	slices.SortFunc(p.failures, func(a, b failure) int {
		return cmp.Or(cmp.Compare(a.change, b.change), cmp.Compare(fileOf(a.At), fileOf(b.At)),
			cmp.Compare(a.Position, b.Position))
	})
	for _, f := range p.failures {
		if p.Changes != nil {
			p.output.describe(f.change, &f.Reject)
		}
		rejects = append(rejects, f.Reject)
	}
	return rejects
}

func fileOf(at string) string { return strings.TrimRight(at, "0123456789") }
