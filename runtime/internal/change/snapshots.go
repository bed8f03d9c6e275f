package change

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// Never is the time at which a row that no snapshot ends is gone.
const Never = math.MaxInt64

// Log knows the whole snapshots of a change log. Each is the table, so it ends every row that was sent before it began.
// Checkpoints store it as JSON. Its times are in milliseconds.
type Log struct {
	Finished []Finished `json:"snapshots,omitempty"`
	// Firsts has when each row with the mark First was sent.
	Firsts []int64 `json:"firsts,omitempty"`
	// Oldest is when the first row of any partition was sent.
	Oldest int64 `json:"oldest,omitempty"`
	// Lasts counts the rows with the mark Last, and HasStray is set once a snapshot's row has come after rows that were
	// sent later.
	Lasts    int  `json:"lasts,omitempty"`
	HasStray bool `json:"stray,omitempty"`
	// IsShared is set if other copies of the job read some of its partitions, and so may be the ones to see a mark.
	IsShared bool `json:"-"`

	// endings is derived from the other fields, and is up to date if isDerived is set.
	endings   Endings
	isDerived bool
}

// Partition is how far one partition of a log has come. All the files of a table are one partition.
type Partition struct {
	// Changed is set once it is past its first snapshot.
	Changed bool `json:"changed,omitempty"`
	// Sent is the greatest time at which one of its rows was sent.
	Sent int64 `json:"sent,omitempty"`
	// Snapshots counts those that it has begun after its first.
	Snapshots int64 `json:"snapshots,omitempty"`
	// Open is the mark with which the snapshot under way began. It is Last right after one, and otherwise NoMark.
	Open Mark `json:"open,omitempty"`
	// Began is when that snapshot's first row was sent, and Taken the greatest time of its rows.
	Began int64 `json:"began,omitempty"`
	Taken int64 `json:"taken,omitempty"`
	// IsStray is set if it began before earlier rows were sent. Such rows are no new snapshot, but another partition's
	// share of one, dumped to the same files.
	IsStray bool `json:"stray,omitempty"`
}

// Finished is a whole snapshot, as the partition that saw its end knows it.
type Finished struct {
	Partition int32 `json:"partition"`
	Number    int64 `json:"number"`
	Began     int64 `json:"began"`
	Taken     int64 `json:"taken"`
	// Ended is when its last row was sent. IsMarked is set if that said so, and is false if only a change after it did.
	Ended    int64 `json:"ended"`
	IsMarked bool  `json:"marked"`
}

var errUnordered = errors.New("the log has several whole snapshots, and its rows are not in the order in which they " +
	"were sent, as when a topic's partitions are dumped one after another, so nothing tells which rows a snapshot " +
	"has ended; sort it by ts_ms, or read the topic itself")

// Follow takes the next row of a partition, and notes in its record where it is in the log.
func (l *Log) Follow(p *Partition, partition int32, r *Record) error {
	if r.Kind != Snapshot {
		l.followChange(p, partition, r)
	} else if r.Mark != Incremental {
		l.followSnapshot(p, partition, r)
	}
	if r.Sent != 0 && (l.Oldest == 0 || r.Sent < l.Oldest) {
		l.Oldest, l.isDerived = r.Sent, false
	}
	p.Sent = max(p.Sent, r.Sent)
	r.Sent, r.Partition, r.Snapshots = p.Sent, partition, p.Snapshots
	if l.HasStray && max(l.Lasts, len(l.Firsts)) > 1 {
		return errUnordered
	}
	return nil
}

func (l *Log) followChange(p *Partition, partition int32, r *Record) {
	p.Changed = true
	// A connector that marks the first row marks the last too. A change that was sent earlier says nothing of the end.
	if p.Open == First && !l.IsShared || p.Open != Last && r.Sent < p.Sent {
		return
	}
	if p.Open == First || p.Open == Middle {
		l.finish(p, partition, p.Sent, false)
	}
	p.Open = NoMark
}

func (l *Log) followSnapshot(p *Partition, partition int32, r *Record) {
	if r.Mark == First || p.Open == NoMark || p.Open == Last {
		p.begin(r)
	}
	l.HasStray = l.HasStray || p.IsStray || r.Sent != 0 && r.Sent < p.Began
	p.Taken = max(p.Taken, cmp.Or(r.Changed, r.Sent))
	switch r.Mark {
	case First:
		l.Firsts = append(l.Firsts, r.Sent)
		l.isDerived = false
	case Last:
		l.Lasts++
		l.finish(p, partition, r.Sent, true)
		p.Open = Last
	}
}

func (p *Partition) begin(r *Record) {
	// A connector that starts its first snapshot again does not do so within a millisecond.
	isWithinFirst := !p.Changed && p.Open == Middle && r.Sent == p.Sent
	p.IsStray = r.Sent != 0 && (r.Sent < p.Sent || isWithinFirst)
	if p.Changed || p.Open != NoMark {
		p.Snapshots++
	}
	if p.Open == Last && !p.IsStray {
		p.Changed = true
	}
	p.Open, p.Began, p.Taken = r.Mark, r.Sent, 0
}

func (l *Log) finish(p *Partition, partition int32, ended int64, isMarked bool) {
	if p.IsStray {
		return
	}
	l.Finished = append(l.Finished, Finished{partition, p.Snapshots, p.Began, p.Taken, ended, isMarked})
	l.isDerived = false
}

// Endings tells which rows the whole snapshots of a log end. It is empty if they end none, and never changes.
type Endings []ending

// ending is which rows one snapshot ends. In the partition that saw the snapshot's end, the order of the rows decides.
// In any other partition, only the times at which they were sent can decide.
type ending struct {
	Finished
	hasFirst bool
	// Changes and snapshots' rows that were sent before these times are ended.
	changesBefore, snapshotsBefore int64
}

// Endings returns which rows the snapshots so far have ended.
func (l *Log) Endings() Endings {
	if !l.isDerived {
		l.endings, l.isDerived = l.deriveEndings(), true
	}
	return l.endings
}

func (l *Log) deriveEndings() (endings Endings) {
	slices.SortStableFunc(l.Finished, func(a, b Finished) int { return cmp.Compare(a.Ended, b.Ended) })
	slices.Sort(l.Firsts)
	firsts, lastEnd := l.Firsts, int64(0)
	for _, snapshot := range l.Finished {
		c := ending{Finished: snapshot}
		switch {
		case snapshot.IsMarked:
			c.changesBefore, c.snapshotsBefore = snapshot.Began, min(lastEnd+1, snapshot.Began)
			for ; len(firsts) > 0 && firsts[0] <= snapshot.Ended; firsts = firsts[1:] {
				c.hasFirst = true
				c.changesBefore, c.snapshotsBefore = firsts[0], firsts[0]
			}
			lastEnd = snapshot.Ended
		case len(l.Firsts) > 0 && !l.IsShared:
			continue // this connector would have marked the end of a snapshot that it finished
		}
		if c.Number > 0 || c.changesBefore > l.Oldest {
			endings = append(endings, c)
		}
	}
	return endings
}

// Gone returns the time of the first whole snapshot that began after a row, which Follow has taken, or Never.
func (e Endings) Gone(r *Record) int64 {
	for i := range e {
		if e[i].ends(r) {
			return e[i].Taken
		}
	}
	return Never
}

func (c *ending) ends(r *Record) bool {
	switch {
	// The row is from an old checkpoint, which may have been taken in the middle of any snapshot whose first row has
	// not been seen since.
	case !r.Is(Logged):
		return c.hasFirst
	case r.Partition == c.Partition && r.Snapshots < c.Number:
		return true
	case r.Sent == 0:
		return false
	case r.Kind == Snapshot:
		return r.Sent < c.snapshotsBefore
	}
	return r.Sent < c.changesBefore
}
