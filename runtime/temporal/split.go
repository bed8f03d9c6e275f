package temporal

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// This file is the workers' side of the join. They only read the batches in which the rows have waited.

// dueSplit is the flow.Split of some releases.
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
			p.release()
		}
	}
}

// Read implements flow.Split. The rows were counted as read, and against the limit, when they arrived.
func (s *dueSplit) Read(b *flow.Batch, input column.Set, _ int64, emit func() error) error {
	a, _ := s.output.arrangers.Get().(*arranger)
	if a == nil {
		a = new(arranger)
	}
	defer s.output.arrangers.Put(a)
	defer a.empty()
	reader := &dueReader{output: s.output, arranger: a, batch: b, vectors: input.Vectors(), emit: emit}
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
	// prefix is a copy of the last prefix that a place had.
	prefix string
}

func (d *dueReader) read(r *release) error {
	b := d.batch
	b.Tally.Add(&r.tally)
	rejects := r.rejects
	source, order := d.arranger.arrange(r.portions, r.steps)
	for d.rows = range slices.Chunk(order, b.MaxRows) {
		b.Reset()
		for i, vector := range d.vectors {
			vector.Gather(source[i], d.rows)
		}
		b.Len = len(d.rows)
		b.Positions = append(b.Positions, d.arranger.positions(b.Len)...)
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
	times, _ := ticks.ClockOf(d.output.stream).Read(d.vectors)
	for n, early := range rejects {
		// That watermark is one of the steps, by which the rows are ordered.
		next := sort.Search(len(times), func(row int) bool { return times[row] > early.watermark })
		if next == len(times) {
			return rejects[n:]
		}
		early.Position = int64(next)
		d.batch.Tally.Rejects = append(d.batch.Tally.Rejects, early.Reject)
	}
	return nil
}

func (d *dueReader) locate(position int64) flow.Place {
	at, _ := d.arranger.origin(d.rows[position])
	if at.Prefix != d.prefix {
		d.prefix = strings.Clone(at.Prefix)
	}
	return flow.Place{Prefix: d.prefix, Position: at.Position}
}

func (d *dueReader) text(position int64, row int) string {
	if _, source := d.arranger.origin(d.rows[position]); source != "" {
		return strings.Clone(source)
	}
	return text.RowJSON(d.output.stream.Read(), d.vectors, row)
}

// arranger brings the rows of some portions together, and finds the order in which they leave.
type arranger struct {
	// vectors has the rows of the portions, one after another, unless there is only one. parts says where each is.
	vectors, scratch []column.Vector
	parts            []part

	ranker ranker
	// rows has the due rows in the order of the portions, ranks the step of each, and order the same rows as they leave.
	rows, ranks, order []int32
	// ends is room for sorting by rank.
	ends    []int32
	numbers []int64
}

// part is a portion whose rows are in the arranger's vectors from start on.
type part struct {
	portion
	start int32
	// isRange is set if it has all the batch's rows from first on, and not only the ones that are due.
	isRange bool
	first   int32
}

// arrange returns vectors that have the rows of the portions, and those rows in the order in which they leave.
func (a *arranger) arrange(portions []portion, steps []int64) (vectors []column.Vector, order []int32) {
	a.parts, a.rows = a.parts[:0], a.rows[:0]
	switch len(portions) {
	case 0:
		return nil, nil
	case 1:
		vectors = portions[0].rows.Vectors
		a.parts = append(a.parts, part{portion: portions[0], isRange: true})
		a.rows = append(a.rows, portions[0].due...)
	default:
		vectors = a.concat(portions)
	}
	isInterleaved := areInterleaved(portions)
	if len(steps) == 0 && !isInterleaved {
		return vectors, a.rows
	}
	a.ranker.reset(steps)
	a.ranks = a.ranks[:0]
	for _, p := range portions {
		a.ranks = a.ranker.appendRanks(a.ranks, p.times, p.due)
	}
	a.sortByRank(len(steps) + 1)
	if isInterleaved {
		a.sortRanksByArrival(vectors[0].Len())
	}
	return vectors, a.order
}

func (a *arranger) concat(portions []portion) []column.Vector {
	for _, vector := range portions[0].rows.Vectors[len(a.vectors):] {
		a.vectors = append(a.vectors, vector.New())
		a.scratch = append(a.scratch, vector.New())
	}
	column.ResetAll(a.vectors)
	var start int32
	for _, p := range portions {
		first, last := p.due[0], p.due[len(p.due)-1]
		// Copying a range is so much faster than gathering that it pays even if only some of the rows are due.
		const mostWaste = 3
		isRange := int(last-first) < mostWaste*len(p.due)
		a.parts = append(a.parts, part{portion: p, start: start, isRange: isRange, first: first})
		if isRange {
			column.AppendRanges(a.vectors, p.rows.Vectors, int(first), int(last)+1)
			a.rows = appendShifted(a.rows, p.due, start-first)
			start += last + 1 - first
			continue
		}
		for i, vector := range a.scratch {
			vector.Gather(p.rows.Vectors[i], p.due)
		}
		column.AppendRanges(a.vectors, a.scratch, 0, len(p.due))
		for range p.due {
			a.rows = append(a.rows, start)
			start++
		}
	}
	return a.vectors
}

func appendShifted(dst, rows []int32, by int32) []int32 {
	dst = append(dst, rows...)
	added := dst[len(dst)-len(rows):]
	for i := range added {
		added[i] += by
	}
	return dst
}

// sortByRank is a counting sort, which keeps the rows of one rank in their order. It leaves in ends where each ends.
func (a *arranger) sortByRank(ranks int) {
	ends := column.Resize(a.ends, ranks+1)
	clear(ends)
	for _, rank := range a.ranks {
		ends[rank+1]++
	}
	for rank := 1; rank < len(ends); rank++ {
		ends[rank] += ends[rank-1]
	}
	rows, order := a.rows, column.Resize(a.order, len(a.rows))
	for n, rank := range a.ranks {
		order[ends[rank]] = rows[n]
		ends[rank]++
	}
	a.ends, a.order = ends, order
}

// sortRanksByArrival follows sortByRank. length is how many rows the vectors have.
func (a *arranger) sortRanksByArrival(length int) {
	arrivals := make([]int64, length)
	rows := a.rows
	for _, p := range a.parts {
		for n, row := range p.due {
			arrivals[rows[n]] = p.arrival(row)
		}
		rows = rows[len(p.due):]
	}
	var start int32
	for _, end := range a.ends {
		slices.SortFunc(a.order[start:end], func(x, y int32) int { return cmp.Compare(arrivals[x], arrivals[y]) })
		start = end
	}
}

// origin returns where one of the arranged rows was read, and its text if that was kept.
func (a *arranger) origin(row int32) (at flow.Place, source string) {
	p := a.parts[sort.Search(len(a.parts), func(n int) bool { return a.parts[n].start > row })-1]
	if p.isRange {
		return p.origin(p.first + row - p.start)
	}
	return p.origin(p.due[row-p.start])
}

// positions returns the numbers from 0 up to n.
func (a *arranger) positions(n int) []int64 {
	for len(a.numbers) < n {
		a.numbers = append(a.numbers, int64(len(a.numbers)))
	}
	return a.numbers[:n]
}

// empty lets go of the portions, and of the memory that an unusually large release took.
func (a *arranger) empty() {
	const usualRows = 1 << 16
	clear(a.parts[:cap(a.parts)])
	if cap(a.rows) > usualRows {
		*a = arranger{}
	}
}
