package flow

import "context"

// Traced returns the rows of the batch that have come from the row of --trace. It costs nothing in any other run.
func (b *Batch) Traced() (rows []int) {
	for row := 0; b.Trace != nil && row < b.Len; row++ {
		if b.isTraced(b.Positions[row]) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (b *Batch) isTraced(position int64) bool {
	at := b.Origin.Place(position)
	return b.Trace.Is(at.Prefix, at.Position)
}

// FindTraced looks for the row of --trace in a batch that has just been decoded. If that row needs no other, it drops
// the others.
func (b *Batch) FindTraced() {
	if b.Trace == nil {
		return
	}
	if b.Trace.IsAlone {
		b.Forget(func(position int64) bool { return !b.isTraced(position) })
	}
	b.Sweep()
	if rows := b.Traced(); rows != nil {
		source := ""
		if b.Origin.Lasts {
			source = b.Origin.Row(b.Positions[rows[0]], rows[0])
		}
		b.Trace.Read(source, b.Columns, rows)
	}
}

// Named returns a stage that also tells --trace how many rows enter it and leave it, under a heading.
func Named(heading string, stage Stage) Stage {
	return func(ctx context.Context, b *Batch, next func() error) error {
		if b.Trace == nil {
			return stage(ctx, b, next)
		}
		if rows := b.Traced(); rows != nil {
			b.Trace.Count(heading, len(rows), 0)
		}
		return stage(ctx, b, func() error {
			if rows := b.Traced(); rows != nil {
				b.Trace.Count(heading, 0, len(rows))
			}
			return next()
		})
	}
}
