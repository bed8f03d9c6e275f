package temporal

import (
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// dueSplit is the flow.Split of some releases. A worker only reads the batches in which their rows have waited.
type dueSplit struct {
	output   *output
	releases []release
}

// Count implements flow.Split.
func (s *dueSplit) Count() (rows int64) {
	for _, r := range s.releases {
		for _, p := range r.portions {
			rows += int64(len(p.due))
		}
	}
	return rows
}

// Release implements flow.Split.
func (s *dueSplit) Release() {
	for _, r := range s.releases {
		for _, p := range r.portions {
			p.unref()
		}
	}
}

// Read implements flow.Split. The rows were counted as read, and against the limit, when they arrived.
func (s *dueSplit) Read(b *flow.Batch, input column.Set, _ int64, emit func() error) error {
	a := s.output.arrangers.Get()
	defer s.output.arrangers.Put(a)
	defer a.empty()
	reader := &dueReader{output: s.output, arranger: a, batch: b, vectors: input.Vectors(), emit: emit}
	reader.prefixes = map[string]string{}
	b.Origin = flow.Origin{Locate: reader.locate, Text: reader.text, PassesText: s.output.passesText}
	for i := range s.releases {
		if err := reader.read(&s.releases[i]); err != nil {
			return err
		}
	}
	return nil
}

// dueReader fills a worker's batch with the rows of releases.
type dueReader struct {
	output   *output
	arranger *arranger
	batch    *flow.Batch
	vectors  []column.Vector
	emit     func() error

	// rows has, by position in the batch, the rows of the arranger.
	rows []int32
	// prefixes has a copy of each prefix that a place has had.
	prefixes map[string]string
}

func (d *dueReader) read(r *release) error {
	b := d.batch
	b.Tally.Add(&r.tally)
	b.Origin.Lateness = d.latenessOf(r)
	rejects := r.rejects
	source, order := d.arranger.arrange(r.portions, r.steps)
	for len(order) > 0 {
		size := min(b.MaxRows, len(order))
		if size < len(order) && d.arePair(order[size-1], order[size]) {
			size++
		}
		d.rows, order = order[:size], order[size:]
		b.Reset()
		for i, vector := range d.vectors {
			vector.Gather(source[i], d.rows)
		}
		b.Len = len(d.rows)
		b.Positions = append(b.Positions, d.arranger.positions(b.Len)...)
		d.joinPairs()
		if b.Snapshots == nil {
			b.Snapshots = map[flow.Store]any{}
		}
		for i, t := range d.output.tables {
			b.Snapshots[t.source] = r.snapshots[i]
		}
		rejects = d.placeRejects(rejects)
		if err := d.emit(); err != nil {
			return err
		}
	}
	if len(rejects) == 0 {
		return nil
	}
	b.Reset()
	for _, early := range rejects {
		early.Position = 0
		b.Tally.Rejects = append(b.Tally.Rejects, early.Reject)
	}
	return d.emit()
}

// placeRejects adds to the batch the early rejects that come before one of its rows, so that they are in order with the
// pipeline's own. It returns the rest.
func (d *dueReader) placeRejects(rejects []earlyReject) []earlyReject {
	if len(rejects) == 0 {
		return nil
	}
	for n, early := range rejects {
		// That watermark is one of the steps, by which the rows are ordered.
		next := sort.Search(len(d.rows), func(position int) bool {
			b, row := d.arranger.source(d.rows[position])
			return b.times[row] > early.watermark
		})
		if next == len(d.rows) {
			return rejects[n:]
		}
		early.Position = int64(next)
		d.batch.Tally.Rejects = append(d.batch.Tally.Rejects, early.Reject)
	}
	return nil
}

func (d *dueReader) locate(position int64) flow.Place {
	at, _ := d.arranger.origin(d.rows[position])
	prefix, isKnown := d.prefixes[at.Prefix]
	if !isKnown {
		prefix = strings.Clone(at.Prefix)
		d.prefixes[prefix] = prefix
	}
	return flow.Place{Prefix: prefix, Position: at.Position}
}

func (d *dueReader) text(position int64, row int) string {
	if _, source := d.arranger.origin(d.rows[position]); source != "" {
		return strings.Clone(source)
	}
	return text.RowJSON(d.output.stream.Read(), d.vectors, row)
}
