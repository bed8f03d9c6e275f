package lookup

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
)

// changing is the builder of a change log's latest state, and of any table without versions that is followed.
type changing struct {
	*scanned
	changeLog
	pool *memory.Pool
	caps flow.ReaderCaps
	// records is the position of the vector of records, or -1 if rows are only ever added.
	records    int
	isFollowed bool

	// waiting has the changes since the last snapshot.
	waiting *intake
	// generation is nil before the first snapshot, and compaction unless one is under way.
	generation *generation
	compaction *compaction
}

// compaction builds, on a goroutine of its own, a generation that has one segment and no ended rows.
type compaction struct {
	done       chan struct{}
	generation *generation
	err        error
	// missed has the changes since the snapshot that it started from.
	missed *intake
}

func (s *scanned) newChanging(pool *memory.Pool, caps flow.ReaderCaps, isFollowed bool) *changing {
	s.bad.isLoading = true
	return &changing{
		scanned: s, changeLog: changeLog{progress: map[int32]*change.Partition{}}, pool: pool, caps: caps,
		records: change.Position(s.Table()), isFollowed: isFollowed, waiting: s.newIntake(pool),
	}
}

func (c *changing) newPipeline() *flow.Pipeline {
	if c.records < 0 {
		return c.plainPipeline()
	}
	return flow.Passing(new(flow.Batch), c.newSet(), c.newSet)
}

func (c *changing) add(piece exec.Piece) error {
	if c.records < 0 {
		return c.addPiece(c.waiting, piece)
	}
	return c.addChanges(piece)
}

func (c *changing) close() {
	c.waiting.close()
	c.abandonCompaction()
}

func (c *changing) snapshot(sync flow.Sync) (*snapshot, error) {
	s, err := c.takeWaiting(sync)
	if err == nil && c.bad.isLoading {
		c.bad.isLoading = false
		c.warnOfMarked(s)
	}
	return s, err
}

func (c *changing) takeWaiting(sync flow.Sync) (_ *snapshot, err error) {
	changes := c.waiting
	defer changes.close()
	c.waiting = c.newIntake(c.pool)
	if !c.isFollowed {
		return c.seal(changes)
	}
	changes.finish(false)
	endsRows := c.sync(sync.Partitions)
	if c.generation == nil {
		c.generation, err = c.generationOf(changes, c.history)
	} else {
		err = c.apply(changes, endsRows)
	}
	if err == nil {
		err = c.compact()
	}
	if err != nil {
		return nil, err
	}
	s := c.generation.snapshot()
	s.freshAt, s.period = sync.At, sync.Period
	return s, nil
}

// seal returns the snapshot of a log that is read only once.
func (c *changing) seal(all *intake) (*snapshot, error) {
	all.finish(true)
	c.sync(0)
	scratch := all.rows.arena.Like()
	defer scratch.Close()
	x, faults, err := c.settle(all, c.history, scratch)
	if err != nil {
		return nil, err
	}
	kept := arena.Make[int32](scratch, len(x.states))[:0]
	for row, s := range x.states {
		if s.kind() == bad {
			g, err := newGeneration(x, faults)
			if err != nil {
				return nil, err
			}
			all.take()
			return g.snapshot(), nil
		} else if s.kind() == shown {
			kept = append(kept, int32(row))
		}
	}
	x.keep(kept, nil)
	x.states = nil
	sealed := new(snapshot)
	if err := x.seal(sealed); err != nil {
		return nil, err
	}
	all.take()
	return sealed, nil
}

// settle reduces a finished intake to the rows that the table has afterwards, each with its state. Only a table that
// marks keys is left with bad ones.
func (c *changing) settle(in *intake, h history, scratch *arena.Arena) (*indexing, map[int32]string, error) {
	x := &indexing{scanned: c.scanned, rows: in.rows, locate: in.locate}
	if c.records < 0 {
		x.states = arena.Repeat(scratch, current(shown), in.rows.length)
		return x, nil, nil
	}
	if err := x.keepLatest(in.settled, h, scratch); err != nil {
		return nil, nil, err
	}
	faults := x.hideUnwanted()
	for row := 0; row < len(x.states) && !c.bad.marks(); row++ {
		if x.states[row].kind() != bad {
			continue
		}
		if err := c.bad.skip(faultOf(x.rows, c.records, faults, int32(row))); err != nil {
			return nil, nil, err
		}
		x.states[row] = current(hidden)
	}
	return x, faults, nil
}

// generationOf takes over the rows of a finished intake.
func (c *changing) generationOf(all *intake, h history) (*generation, error) {
	scratch := all.rows.arena.Like()
	defer scratch.Close()
	x, faults, err := c.settle(all, h, scratch)
	if err != nil {
		return nil, err
	}
	g, err := newGeneration(x, faults)
	if err == nil {
		all.take()
	}
	return g, err
}

// isMany reports whether some rows are so many, beside those of a generation, that it should be built anew.
func (g *generation) isMany(rows int) bool {
	const fewRows, parts = 4096, 4
	return rows > max(g.firstRows/parts, fewRows)
}

// apply changes the table. Its cost follows the changes, unless they end rows that they do not name.
func (c *changing) apply(changes *intake, endsRows bool) error {
	g := c.generation
	if changes.rows.length == 0 && !endsRows {
		return nil
	}
	in := c.newIntake(c.pool)
	defer in.close()
	if endsRows || g.isMany(changes.rows.length) {
		c.abandonCompaction()
		g.copyTo(in, g.sequence, g.rows.length, g.rows.stride())
		if err := in.addAll(changes); err != nil {
			return err
		}
		in.finish(false)
		rebuilt, err := c.generationOf(in, c.history)
		if err == nil {
			c.adopt(rebuilt)
		}
		return err
	}
	if c.compaction != nil {
		if err := c.compaction.missed.addAll(changes); err != nil {
			return err
		}
	}
	ended, err := c.rowsChangedBy(changes)
	if err != nil {
		return err
	}
	in.addSettled(g.rows.gather(ended), len(ended))
	if err := in.addAll(changes); err != nil {
		return err
	}
	in.finish(false)
	scratch := in.rows.arena.Like()
	defer scratch.Close()
	x, faults, err := c.settle(in, c.history, scratch)
	if err != nil {
		return err
	}
	return g.replace(ended, x, faults)
}

// rowsChangedBy returns the rows that the table has for the keys of some changes.
func (c *changing) rowsChangedBy(changes *intake) ([]int32, error) {
	if c.records < 0 {
		return nil, nil
	}
	x := &indexing{scanned: c.scanned, rows: changes.rows, locate: changes.locate}
	keys, err := x.encodeKeys(0, changes.scratch)
	if err != nil {
		return nil, err
	}
	return c.generation.rowsOf(keys), nil
}

// adopt replaces the generation. The old one is freed once no batch has a snapshot of it.
func (c *changing) adopt(g *generation) {
	c.generation.rows.room.Release()
	c.generation = g
}

// compact starts a compaction when one is due, and takes up the result of one that is done.
func (c *changing) compact() error {
	if c.compaction == nil {
		if c.generation.isMany(c.generation.churn) {
			c.startCompaction()
		}
		return nil
	}
	finished := c.compaction
	select {
	case <-finished.done:
	default:
		return nil
	}
	c.compaction = nil
	defer finished.missed.close()
	if finished.err != nil {
		return finished.err
	}
	c.adopt(finished.generation)
	finished.missed.finish(false)
	return c.apply(finished.missed, false)
}

func (c *changing) startCompaction() {
	g, h := c.generation, c.history
	sequence, length, stride := g.sequence, g.rows.length, g.rows.stride()
	started := &compaction{done: make(chan struct{}), missed: c.newIntake(c.pool)}
	c.compaction = started
	go func() {
		defer close(started.done)
		defer arena.Catch(&started.err)
		in := c.newIntake(c.pool)
		defer in.close()
		g.copyTo(in, sequence, length, stride)
		in.finish(false)
		started.generation, started.err = c.generationOf(in, h)
	}()
}

func (c *changing) abandonCompaction() {
	if c.compaction == nil {
		return
	}
	<-c.compaction.done
	c.compaction.missed.close()
	if built := c.compaction.generation; built != nil {
		built.rows.close()
	}
	c.compaction = nil
}
