package temporal

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// In a group no state is stored. A partition's new owner reads the versions from their start, and the stream from the
// first row that may still wait.

// takeoverVersion rises with any change to a handover.
const takeoverVersion = 1

// handover is the Waiting of a position. Of the rows from its offset up to Read, those up to Floor in time are done
// with, as are those that were rejected.
type handover struct {
	Version int   `json:"version"`
	Digits  int   `json:"digits"`
	Read    int64 `json:"read"`
	Floor   int64 `json:"floor"`
	// Greatest is the partition's greatest time before the offset.
	Greatest int64 `json:"greatest"`
	// Eras say under which lateness the rows were first read, so that the same ones are late again.
	Eras []era `json:"eras"`
	// Early says which of those were rejected as early. Recovery is nil unless some were read after a wrong time.
	Early    []earlyRows `json:"early,omitempty"`
	Recovery *recovery   `json:"recovery,omitempty"`
}

// era lasts from an offset until the next does.
type era struct {
	From     int64 `json:"from"`
	Lateness int64 `json:"lateness"`
}

// takeover is what a partition of the stream was handed, and what it has to hand on.
type takeover struct {
	handover
	// batches are those that may have rows that wait, oldest first.
	batches []waitingBatch
}

type waitingBatch struct{ offset, greatestBefore, latest int64 }

func (j *Join) takeOver(assignment *group.Assignment, committed group.Positions) error {
	for _, partition := range assignment.Partitions {
		t := &takeover{handover: handover{
			Version: takeoverVersion, Digits: j.stream.clock.Digits(),
			Floor: ticks.Beginning, Greatest: ticks.Beginning,
		}}
		if stored := committed[partition].Waiting; stored != "" {
			err := json.Unmarshal([]byte(stored), &t.handover)
			if t.Version > takeoverVersion {
				return disk.TooNew("the group's state has", t.Version, takeoverVersion)
			} else if err != nil || t.Digits != j.stream.clock.Digits() {
				return fmt.Errorf("the state of the group %s does not fit the stream's time; "+
					"go back to the earlier spec, or start again with a new group", assignment.Group)
			}
		}
		if len(t.Eras) == 0 || t.Eras[len(t.Eras)-1].Lateness != j.stream.lateness {
			t.Eras = append(t.Eras, era{t.Read, j.stream.lateness})
		}
		j.recoverGroup(t)
		j.extendReach(t.mostLateness(j.stream.lateness))
		p := j.stream.progressOf(partition)
		p.Greatest, p.takeover = t.Greatest, t
	}
	return nil
}

// firstUnread returns the position of the first row that no earlier owner has read.
func (t *takeover) firstUnread() int64 {
	if t == nil {
		return 0
	}
	return t.Read
}

// latenessOf returns the lateness under which the row at a position was first read.
func (t *takeover) latenessOf(position, present int64) int64 {
	for i := 1; t != nil && i < len(t.Eras); i++ {
		if position < t.Eras[i].From {
			return t.Eras[i-1].Lateness
		}
	}
	return present
}

// mostLateness returns a lateness that lets the watermark pass no row that is still to be read again.
func (t *takeover) mostLateness(present int64) int64 {
	for i := 0; t != nil && i < len(t.Eras); i++ {
		present = max(present, t.Eras[i].Lateness)
	}
	return present
}

// floor returns the time up to which a row is late, whatever this copy's watermark.
func (t *takeover) floor() int64 {
	if t == nil {
		return ticks.Beginning
	}
	return t.Floor
}

// discount takes out of a piece's tally the rows that an earlier owner has counted.
func (t *takeover) discount(piece *exec.Piece) {
	if t == nil {
		return
	} else if piece.End <= t.Read {
		piece.Tally = flow.Tally{}
		return
	}
	before := len(piece.Tally.Rejects)
	piece.Tally.Rejects = slices.DeleteFunc(piece.Tally.Rejects, func(r flow.Reject) bool {
		return r.Position < t.Read
	})
	piece.Tally.Read -= int64(before - len(piece.Tally.Rejects))
	if piece.Rows != nil {
		rows, _ := slices.BinarySearch(piece.Rows.Positions, t.Read)
		piece.Tally.Read -= int64(flow.CountOrigins(piece.Rows.Positions[:rows]))
	}
}

// note records a chunk that is about to be queued. b says where it starts.
func (t *takeover) note(c *chunk, b waitingBatch, watermark int64) {
	if t == nil || len(c.left) == 0 {
		return
	}
	b.latest = ticks.Beginning
	for _, row := range c.left {
		b.latest = max(b.latest, c.times[row])
	}
	t.forget(watermark)
	t.batches = append(t.batches, b)
}

func (t *takeover) forget(watermark int64) {
	for t != nil && len(t.batches) > 0 && t.batches[0].latest <= watermark {
		t.batches = t.batches[1:]
	}
}

// Positions implements job.Operator.
func (j *Join) Positions() group.Positions {
	positions := j.stream.reader.Caps().Positions()
	for partition, position := range positions {
		p := j.stream.progress[partition]
		next := p.takeover.handover
		consumed := position.Offset
		next.Read, next.Greatest = max(next.Read, consumed), p.Greatest
		if j.due < ticks.End { // at the end no row waits
			next.Floor = max(next.Floor, j.due)
		}
		p.takeover.forget(j.due)
		if len(p.takeover.batches) > 0 {
			position.Offset, next.Greatest = p.takeover.batches[0].offset, p.takeover.batches[0].greatestBefore
		}
		for len(next.Eras) > 1 && next.Eras[1].From <= position.Offset {
			next.Eras = next.Eras[1:]
		}
		p.takeover.Eras = next.Eras
		p.takeover.handOnEarly(&next, position.Offset, consumed)
		encoded, _ := json.Marshal(next) // it is only numbers
		position.Waiting = string(encoded)
		positions[partition] = position
	}
	return positions
}
