package update

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Of returns the output that takes changes, in the Input of the plan's pipeline, and applies them to a table.
func Of(target Target, plan Plan) flow.Output { return &output{Target: target, plan: &plan} }

type output struct {
	Target
	plan    *Plan
	options flow.Options
	changes *changes
	// room is the bytes that the changes may take.
	room        int
	reservation *memory.Reservation
	// keyScreen is nil if the target can be asked for any key.
	keyScreen flow.Screen
	// passes counts the passes so far.
	passes int
	counts flow.UpdateCounts
	work   Work
}

// changes holds the changes that have not been applied, in the order of their arrival.
type changes struct {
	*Worker
	// vectors gets the values from arrived when a pass starts.
	vectors []column.Vector
	arrived pile
	origins []flow.Place
	// texts has each change as it was read, if there are rejects and its source has a text.
	texts column.Bytes
	// tickets are for the sieve, if there is one.
	tickets column.Bytes
	bytes   int
}

// batchOfLookups is about how many changes a store that looks rows up takes in a pass.
const batchOfLookups = 4096

func (o *output) Caps() flow.SinkCaps {
	caps := o.Target.Caps()
	return flow.SinkCaps{
		SingleCommit: caps.SingleCommit, NoEpoch: caps.NoEpoch, SingleWriter: caps.SingleWriter,
		Files: caps.Files, Claim: caps.Claim, Keeper: caps.Keeper, Input: o.plan.Changes,
		Overlap: caps.Overlap, Maintenance: caps.Maintenance,
	}
}

func (o *output) Open(ctx context.Context, options flow.Options) (uint64, error) {
	if options.Compact && o.plan.ByKey {
		return 0, setting.Misusef("compact is for a Parquet dataset; %s never has changes pending", o.Table().Name)
	}
	if o.plan.Unrepeatable != "" && (options.CheckpointID != "" || options.Assignment != nil) {
		return 0, setting.Misusef("with a checkpoint or a group, %s", o.plan.Unrepeatable)
	}
	o.options, o.changes = options, &changes{Worker: o.plan.NewWorker()}
	// The changes reserve before the executor's buffers do, as each pass may have to read the whole table.
	o.reservation, o.room = options.Memory.Reserve(1, 0, math.MaxInt)
	o.changes.vectors = o.changes.Pipeline.Input.Vectors()
	if newScreen := o.Target.Caps().NewKeyScreen; newScreen != nil {
		o.keyScreen = newScreen()
	}
	if o.plan.Changes != nil { // so the traced row is not one of the table's
		options.Trace = nil
	}
	return o.Target.Open(ctx, options, o.plan)
}

func (o *output) Write(ctx context.Context, rows *flow.Rows, rejectRoom int64) (flow.Outcome, error) {
	defer rows.Release()
	c := o.changes
	keepsText := rows.Origin.Lasts && rejectRoom > 0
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
	const bytesOfChange, bytesOfTicket = 80, 120
	if o.options.Sieve != nil { // which takes a copy of the changes and of their keys
		c.tickets.AppendAll(&rows.Keys)
		c.bytes += rows.Size(0, rows.Len) + 3*len(rows.Keys.Data) + bytesOfTicket*rows.Len
	}
	if o.plan.Inserted != nil { // Each change may become a row.
		c.bytes += rows.Size(0, rows.Len)
	}
	c.bytes += rows.Size(0, rows.Len) + bytesOfChange*rows.Len
	// The rows that joins made of one row are in one piece, and so in one pass.
	c.arrived.add(rows.Vectors, 0, rows.Len)
	isFullRequest := c.Ask != nil && len(c.origins) >= min(batchOfLookups, o.options.BatchRows)
	if isFullRequest || c.bytes+len(c.texts.Data) >= o.room {
		return o.apply(ctx, rejectRoom)
	}
	return flow.Outcome{}, nil
}

func (o *output) Flush(ctx context.Context, rejectRoom int64) (flow.Outcome, error) {
	if o.plan.Changes == nil { // it is one change without columns, which meets every row
		o.changes.origins = append(o.changes.origins, flow.Place{})
	}
	// Even without changes, a first pass adds the columns.
	if o.options.Compact || len(o.changes.origins) == 0 && o.passes > 0 {
		return flow.Outcome{}, nil
	}
	return o.apply(ctx, rejectRoom)
}

func (o *output) Prepare(ctx context.Context, epoch uint64) error {
	return o.Target.Prepare(ctx, epoch, &o.work)
}

func (o *output) Close() {
	o.reservation.Release()
	o.Target.Close()
}

// apply applies the changes that have been gathered.
func (o *output) apply(ctx context.Context, rejectRoom int64) (flow.Outcome, error) {
	o.changes.arrived.moveTo(o.changes.vectors)
	if o.options.Sieve != nil {
		return o.applySifted(ctx, rejectRoom)
	}
	p := newPass(o, rejectRoom)
	keep, err := o.runPass(ctx, p)
	if errors.Is(err, errTooManyRejects) {
		return flow.Outcome{Tally: flow.Tally{Rejects: p.rejects()}}, err
	} else if err != nil {
		return flow.Outcome{}, err
	}
	return o.keepPass(p, keep, rejectRoom)
}

// runPass runs a pass, and again if that rejects a change which has had an effect elsewhere, as a row of the stream
// counts whole or not at all. The pass has no effect until keep is called.
func (o *output) runPass(ctx context.Context, p *Pass) (keep func() error, err error) {
	undoTrace := o.markTrace()
	for {
		keep, err = o.Apply(ctx, p)
		if err = cmp.Or(err, p.checkFields(o.Table())); err != nil || p.settle() {
			return keep, err
		}
		undoTrace()
	}
}

// keepPass lets a pass take effect, unless it has rejected too many changes.
func (o *output) keepPass(p *Pass, keep func() error, rejectRoom int64) (flow.Outcome, error) {
	outcome := o.endPass(p)
	if int64(len(outcome.Tally.Rejects)) > rejectRoom {
		return outcome, errTooManyRejects
	}
	return outcome, keep()
}

// endPass counts a pass that stands, and drops its changes.
func (o *output) endPass(p *Pass) flow.Outcome {
	o.passes++
	outcome := o.countPass(p)
	column.ResetAll(o.changes.vectors)
	o.changes.texts.Reset()
	o.changes.origins = o.changes.origins[:0]
	o.changes.bytes = 0
	return outcome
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
func (o *output) describe(change int32, reject *flow.Reject) {
	c := o.changes
	reject.At = c.origins[change].String()
	if c.texts.Len() == len(c.origins) {
		reject.Row = strings.Clone(c.texts.At(int(change)))
		return
	}
	var columns []*schema.Column
	var vectors []column.Vector
	for i, each := range o.plan.Changes.Read() {
		if !each.Gathered { // as a column of a join is
			columns, vectors = append(columns, each), append(vectors, c.vectors[i])
		}
	}
	reject.Row = text.RowJSON(columns, vectors, int(change))
}

func (o *output) Updated() *flow.UpdateCounts {
	counts := o.counts
	counts.ColumnsDecoded = sortedNames(o.work.decoded)
	counts.ColumnsEncoded = sortedNames(o.work.encoded)
	counts.BytesWritten = o.work.bytes.Load()
	counts.Pending = o.work.pending
	return &counts
}

// sortedNames never returns nil, which the stats would show as null.
func sortedNames(names []string) []string {
	return append([]string{}, slices.Sorted(slices.Values(names))...)
}
