package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Of returns the sink that takes changes, in the Input of the plan's pipeline, and applies them to a table.
func Of(target Target, plan Plan) flow.Sink { return &sink{Target: target, plan: &plan} }

type sink struct {
	Target
	plan    *Plan
	options flow.Options
	changes *changes
	// keyScreen is nil if the target can be asked for any key.
	keyScreen flow.Screen
	// passes counts those so far.
	passes int
	counts flow.UpdateCounts
	work   Work
}

// changes is those that have not been applied, in the order of their arrival.
type changes struct {
	*Worker
	vectors []column.Vector
	origins []flow.Place
	// texts has each as it was read, if there are rejects and its source has a text.
	texts column.Bytes
	bytes int
}

// batchOfLookups is about how many changes a store that looks rows up takes in a pass.
const batchOfLookups = 4096

func (s *sink) Caps() flow.SinkCaps {
	caps := s.Target.Caps()
	return flow.SinkCaps{
		SingleCommit: caps.SingleCommit, NoEpoch: caps.NoEpoch, SingleWriter: caps.SingleWriter,
		Files: caps.Files, Claim: caps.Claim,
		Updated: func() (flow.UpdateCounts, string) { return s.Counts(), s.Pending() },
	}
}

func (s *sink) Open(ctx context.Context, options flow.Options) (uint64, error) {
	if options.Compact && s.plan.ByKey {
		return 0, setting.Misusef("compact is for a Parquet dataset; %s never has changes pending", s.Table().Name)
	}
	s.options, s.changes = options, &changes{Worker: s.plan.NewWorker()}
	s.changes.vectors = s.changes.Pipeline.Input.Vectors()
	if newScreen := s.Target.Caps().NewKeyScreen; newScreen != nil {
		s.keyScreen = newScreen()
	}
	return s.Target.Open(ctx, options, s.plan)
}

func (s *sink) Append(ctx context.Context, rows *flow.Rows) error {
	defer rows.Release()
	c := s.changes
	// The rows that joins made of one row are in one piece, and so in one pass.
	column.AppendRanges(c.vectors, rows.Vectors, 0, rows.Len)
	keepsText := rows.Origin.Lasts && s.options.RejectRoom() > 0
	for row, position := range rows.Positions {
		from := rows.Origin.Place(position)
		if len(rows.Places) > 0 {
			from = rows.Places[row]
		}
		c.origins = append(c.origins, from)
		if keepsText {
			c.texts.Append(rows.Origin.Text(position, -1))
		}
	}
	const bytesOfChange = 80
	c.bytes += rows.Size(0, rows.Len) + bytesOfChange*rows.Len
	if c.bytes+len(c.texts.Data) < s.options.Memory.Limit()/3 &&
		(c.Ask == nil || len(c.origins) < min(batchOfLookups, s.options.BatchRows)) {
		return nil
	}
	return s.apply(ctx)
}

func (s *sink) Prepare(ctx context.Context, epoch uint64) error {
	if s.plan.Changes == nil { // it is one change without columns, which meets every row
		s.changes.origins = append(s.changes.origins, flow.Place{})
	}
	// Even without changes, a first pass adds the columns.
	if !s.options.Compact && (len(s.changes.origins) > 0 || s.passes == 0) {
		if err := s.apply(ctx); err != nil {
			return err
		}
	}
	return s.Target.Prepare(ctx, epoch, &s.work)
}

// apply runs a pass again if it rejects a change that has had an effect elsewhere, as a row of the stream counts whole
// or not at all.
func (s *sink) apply(ctx context.Context) error {
	p := newPass(s)
	for {
		keep, err := s.Apply(ctx, p)
		if errors.Is(err, errTooManyRejects) {
			return cmp.Or(s.options.Report(flow.Tally{Rejects: p.rejects()}, 0), err)
		} else if err = cmp.Or(err, p.checkFields(s.Table())); err != nil {
			return err
		}
		if p.settle() {
			s.passes++
			return s.account(p, keep)
		}
	}
}

func (s *sink) account(p *Pass, keep func() error) error {
	tally, written := p.tally, p.updated.Load()
	s.counts.RowsUpdated += written
	if s.plan.Changes == nil {
		tally.Read, tally.Filtered = p.scanned.Load(), p.scanned.Load()-written-int64(len(p.failures))
	} else {
		written = s.countChanges(p, &tally)
	}
	tally.Rejects = p.rejects()
	column.ResetAll(s.changes.vectors)
	s.changes.texts.Reset()
	s.changes.origins, s.changes.bytes = s.changes.origins[:0], 0
	if err := s.options.Report(tally, written); err != nil {
		return err
	}
	return keep()
}

// countChanges returns how many hit a row.
func (s *sink) countChanges(p *Pass, tally *flow.Tally) (hit int64) {
	missed := fmt.Sprintf("it hits no row of %s, and on_miss is reject", s.Table().Name)
	for from, to := range s.changes.byRow {
		hits := p.countHits(from, to)
		if p.dead[from] {
			continue
		}
		misses := int64(to-from) - hits
		hit, s.counts.Misses = hit+hits, s.counts.Misses+misses
		if hits == 0 && s.plan.RejectMisses {
			p.failures = append(p.failures, failure{from, flow.Reject{Reason: flow.NoMatch, Message: missed}})
		} else {
			tally.Filtered += misses
		}
	}
	return hit
}

// byRow yields the changes that joins made of each row of the stream, from one up to another.
func (c *changes) byRow(yield func(from, to int32) bool) {
	for from, to := 0, 1; from < len(c.origins); from, to = to, to+1 {
		for to < len(c.origins) && c.origins[to] == c.origins[from] {
			to++
		}
		if !yield(int32(from), int32(to)) {
			return
		}
	}
}

// describe fills in where a change came from, and what it was.
func (s *sink) describe(change int32, reject *flow.Reject) {
	c := s.changes
	reject.At = c.origins[change].String()
	reject.Row = text.RowJSON(s.plan.Changes.Read(), c.vectors, int(change))
	if c.texts.Len() == len(c.origins) {
		reject.Row = strings.Clone(c.texts.At(int(change)))
	}
}

func (s *sink) Counts() flow.UpdateCounts {
	counts := s.counts
	counts.ColumnsDecoded, counts.ColumnsEncoded = append([]string{}, slices.Sorted(slices.Values(s.work.decoded))...),
		append([]string{}, slices.Sorted(slices.Values(s.work.encoded))...)
	counts.BytesWritten = s.work.bytes.Load()
	return counts
}

func (s *sink) Pending() string { return s.work.pending }
