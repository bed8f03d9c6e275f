package temporal

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// chart checks an input's pending versions, and finds where they raise its watermark and where they must wait for the
// join's.
func (t *table) chart(in *input) error {
	p := &in.pending
	if rejects := p.Tally.Rejects; len(rejects) > 0 {
		return flow.BadRow(rejects[0].At, rejects[0].Message)
	}
	t.tally.Add(&p.Tally)
	if p.Rows == nil {
		return nil
	}
	for row := range p.missing.Between(0, p.Rows.Len) {
		return p.badRow(row, change.NoTime)
	}
	greatest, watermark := in.Greatest, in.watermark()
	for row, at := range p.times {
		isSnapshot, isProvisional := t.classify(p.Rows, row)
		if isSnapshot || at < earliest(greatest, in.lateness) {
			p.stopAt(watermark)
		}
		if in.clock.Advance(greatest, at) > greatest && !isProvisional {
			greatest = at
			watermark = p.raise(row, watermark, in.watermarkAt(at))
		}
	}
	return nil
}

// classify tells what a row is if the table is a change log. A provisional one does not move the watermark, as changes
// of earlier times may follow it.
func (t *table) classify(rows *flow.Rows, row int) (isSnapshot, isProvisional bool) {
	if t.changes < 0 {
		return false, false
	}
	record := change.Parse(rows.Vectors[t.changes].(*column.Bytes).At(row))
	return record.Kind == change.Snapshot, record.Is(change.Provisional)
}

func (p *pending) badRow(row int, message string) error {
	return flow.BadRow(p.Rows.Origin.At(p.Rows.Positions[row]), message)
}

// take adds a range of an input's pending versions, and counts the late ones. watermark is the join's.
func (t *table) take(in *input, from, to int, watermark int64, tally *flow.Tally) (err error) {
	if from == to {
		return nil
	}
	p := &in.pending
	passed, late := ticks.Latest(watermark, t.streamDigits, t.clock.Digits(), false), int64(0)
	if t.changes < 0 {
		if err := t.putRange(p, from, to); err != nil {
			return err
		}
	}
	for row := from; row < to; row++ {
		at := p.times[row]
		if t.changes >= 0 {
			if at, err = t.replay(in, row, passed); err != nil {
				return p.badRow(row, err.Error())
			}
		}
		if at != ticks.Beginning && (at < earliest(in.Greatest, in.lateness) || at <= passed) {
			late++
		}
		if _, isProvisional := t.classify(p.Rows, row); !isProvisional {
			in.Greatest = in.clock.Advance(in.Greatest, at)
		}
	}
	for _, alias := range t.aliases {
		tally.Join(alias).AsOf().LateVersions += late
	}
	return nil
}

// putRange puts the pending versions in a range that have a key, for a table that is no change log.
func (t *table) putRange(p *pending, from, to int) error {
	column.AppendRanges(t.held.vectors, p.Rows.Vectors, from, to)
	first := t.held.grew(to - from)
	t.newKeys.Reset()
	t.newVersions = t.newVersions[:0]
	for row := from; row < to; row++ {
		flagged, v := p.Rows.Keys.At(row), version{p.times[row], first + int32(row-from)}
		if len(flagged) == 1 {
			continue
		}
		if flagged[0] == isDelete {
			v.row = key.Miss
		}
		t.newKeys.Append(flagged[1:])
		t.newVersions = append(t.newVersions, v)
		if err := t.note(flagged[1:], v); err != nil {
			return err
		}
	}
	t.held.putAll(&t.newKeys, t.newVersions)
	return nil
}

// checkFields fails if no version so far has had a field that the job cannot do without.
func (t *table) checkFields() error {
	if t.wasChecked {
		return nil
	}
	return t.tally.CheckEssential(t.source.Table())
}

// warnOfAbsent warns of the fields that no version so far has had, unless it has done so before.
func (t *table) warnOfAbsent(warn func(string, ...any)) {
	if !t.warned {
		t.warned = t.tally.WarnOfAbsent(t.name(), warn)
	}
}
