package change

import (
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Newest is the version of a key that has the greatest time.
type Newest struct {
	Exists bool
	Time   int64
	Record
}

// From returns the time from which a row holds. at is the time in its column, and p its partition, which has followed
// it.
//
// A Provisional row is a later state than its key's newest, whatever the clocks say, so it never starts before that.
func (r *Record) From(at int64, clock ticks.Clock, p *Partition, newest *Newest) int64 {
	if r.Kind == Snapshot && clock.Meta == schema.ChangeTime && !p.Changed {
		// Most partitions of a topic see no mark between two snapshots, but a whole snapshot has each key once.
		isRepeated := newest.Exists && r.Mark >= First
		if !isRepeated {
			return ticks.Beginning
		}
	}
	if !r.Is(Provisional) || !newest.Exists {
		return at
	}
	if r.Kind == Delete && newest.Is(Provisional) {
		return at // which ends the newest, as any change does
	}
	return max(at, newest.Time)
}
