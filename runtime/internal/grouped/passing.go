package grouped

import "github.com/lookupgen/lookupgen/runtime/flow"

// passing is the pieces so far of a split whose stored columns may pass through. They become a group of their own if
// all of the split's rows come, and otherwise are gathered like any others.
type passing struct {
	of          *flow.Verbatim
	pieces      []*flow.Rows
	rows, bytes int
	isGivenUp   bool
}

func (w *Gatherer) appendVerbatim(rows *flow.Rows) error {
	p := &w.passing
	p.pieces = append(p.pieces, rows)
	p.rows += rows.Len
	p.bytes += rows.Size(0, rows.Len)
	if p.isGivenUp || p.bytes > w.MaxBytes {
		return w.giveUpPassing()
	}
	if p.rows < p.of.Rows {
		return nil
	}
	if err := w.endGroup(); err != nil {
		return err
	}
	w.group = p.pieces
	w.passing = passing{}
	return w.endGroup()
}

func (w *Gatherer) giveUpPassing() error {
	pieces := w.passing.pieces
	w.passing.pieces, w.passing.isGivenUp = nil, true
	for _, rows := range pieces {
		if err := rows.Materialize(); err != nil {
			return err
		}
		if err := w.appendValues(rows); err != nil {
			return err
		}
	}
	return nil
}
