package park

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// point is one worker's place from which the rows of a lot go on when they are due.
type point struct {
	lot     Lot
	number  int
	vectors []column.Vector
	stages  []flow.Stage
	// earlier takes the batch through those stages, and then to watch. It is nil before the first batch.
	earlier func() error

	ctx  context.Context
	next func() error
	// held and positions are the batch as it passed the point.
	held      []column.Vector
	positions []int64
}

// Point returns the stage that stands for all of a pipeline's stages up to the point of a lot. vectors are those that
// the batch has there.
func (l *Lots) Point(number int, vectors []column.Vector, earlier ...flow.Stage) flow.Stage {
	p := &point{lot: l.List[number], number: number, vectors: vectors, stages: earlier}
	for _, vector := range vectors {
		p.held = append(p.held, vector.New())
	}
	return p.run
}

func (p *point) run(ctx context.Context, b *flow.Batch, next func() error) error {
	p.ctx, p.next = ctx, next
	if p.earlier == nil {
		p.earlier = flow.Chain(func() context.Context { return p.ctx }, b, p.stages, func() error { return p.watch(b) })
	}
	if due := p.resumed(b); due != nil {
		return p.resume(b, due)
	}
	return p.earlier()
}

// resumed returns the split of a batch that is of this lot, or nil.
func (p *point) resumed(b *flow.Batch) *dueSplit {
	if b.Parking == nil {
		return nil
	}
	if due, _ := b.Parking.Resumed.(*dueSplit); due != nil && due.lot == p.number {
		return due
	}
	return nil
}

func (p *point) resume(b *flow.Batch, due *dueSplit) error {
	if err := due.unpack(b, p.vectors); err != nil {
		return err
	}
	for _, name := range p.lot.Repeats {
		counts := b.Tally.Join(name)
		before := *counts
		defer func() { counts.Hits, counts.Misses, counts.NullKeys = before.Hits, before.Misses, before.NullKeys }()
	}
	isCarried := func(v column.Vector) bool { return slices.Contains(b.Columns, v) }
	added := slices.DeleteFunc(slices.Clone(p.vectors), isCarried)
	return b.With(added, func() error { return p.watch(b) })
}

// watch runs the later stages, and parks the rows that the join has set aside meanwhile.
func (p *point) watch(b *flow.Batch) error {
	due := p.resumed(b)
	if b.Parking == nil || b.Len == 0 || due != nil && due.isLastTry {
		return p.next()
	}
	column.ResetAll(p.held)
	column.AppendRanges(p.held, p.vectors, 0, b.Len)
	p.positions = append(p.positions[:0], b.Positions...)
	before := len(b.Tally.Rejects)
	b.Parking.MayPark[p.number] = true
	err := p.next()
	b.Parking.MayPark[p.number] = false

	own, rejects := strconv.Itoa(p.number), b.Tally.Rejects[:before]
	for _, reject := range b.Tally.Rejects[before:] {
		if reject.Reason != flow.ToPark || reject.Message != own {
			rejects = append(rejects, reject)
			continue
		}
		parked := flow.Parked{Lot: p.number, Place: b.Origin.Place(reject.Position), Text: strings.Clone(reject.Row)}
		if due != nil {
			parked.Tries = due.entries[reject.Position].Tries + 1
		}
		first, _ := slices.BinarySearch(p.positions, reject.Position)
		for row, end := first, flow.EndOfOrigin(p.positions, first); row < end; row++ {
			parked.Values = column.Pack(parked.Values, p.held, row)
		}
		b.Tally.Parked = append(b.Tally.Parked, parked)
	}
	b.Tally.Rejects = rejects
	return err
}
