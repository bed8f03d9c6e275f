// Package flow holds the contracts between the parts of a job: batches of rows,
// the stages that work on them, and the sources and sinks at either end.
package flow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Batch is the rows that one worker is processing. The vectors belong to the
// worker's generated struct, and every stage changes them in place. They are
// borrowed: whoever keeps data past a call copies it.
type Batch struct {
	value.Eval
	// Len is the number of rows.
	Len int
	// MaxRows is the size that sources and joins aim for.
	MaxRows int
	// Columns are the vectors filled so far. Each has Len rows, or none if the job does not need it.
	Columns []column.Vector
	// Origin is where the rows came from, and Positions where each is in there, in ascending order.
	// The rows that a join makes of one row share its position, and always share a batch.
	Origin    Origin
	Positions []int64
	Tally     Tally

	doomed  map[int64]bool // positions rejected since the last Sweep
	kept    []int32
	scratch map[column.Vector]column.Vector
}

// Origin names the rows of one split.
type Origin struct {
	// Prefix comes before a position, as in "orders.csv:" before a line number.
	Prefix string
	// Text returns a row as it was read. row is its index in the batch, or -1 if it never got there.
	Text func(position int64, row int) string
}

// At names a position.
func (o Origin) At(position int64) string { return fmt.Sprint(o.Prefix, position) }

// Reason is why a row was rejected.
type Reason string

// The reasons.
const (
	Malformed  Reason = "malformed"
	Expression Reason = "expression"
	NoMatch    Reason = "miss"
)

// Reject is a row that could not be processed.
type Reject struct {
	Position int64
	At       string
	Reason   Reason
	Message  string
	Row      string
}

// Reject sets a row aside, with every row of the same origin. They stay in the batch until Sweep.
func (b *Batch) Reject(row int, reason Reason, err error) {
	position := b.Positions[row]
	if b.doomed[position] {
		return
	}
	if b.doomed == nil {
		b.doomed = map[int64]bool{}
	}
	b.doomed[position] = true
	b.record(position, row, reason, err)
}

// RejectUnread records a malformed row that a source did not add to the batch.
func (b *Batch) RejectUnread(position int64, err error) { b.record(position, -1, Malformed, err) }

func (b *Batch) record(position int64, row int, reason Reason, err error) {
	b.Tally.Rejects = append(b.Tally.Rejects, Reject{
		Position: position, At: b.Origin.At(position), Reason: reason, Message: err.Error(), Row: b.Origin.Text(position, row),
	})
}

// Check ends the evaluation of an expression for a row, and rejects the row if that failed.
func (b *Batch) Check(row int, expression string) {
	if err := b.Finish(); err != nil {
		b.Reject(row, Expression, fmt.Errorf("%s: %w", expression, err))
	}
}

// Rejected reports whether a row has been set aside.
func (b *Batch) Rejected(row int) bool { return len(b.doomed) > 0 && b.doomed[b.Positions[row]] }

// Sweep removes the rows that were rejected.
func (b *Batch) Sweep() {
	if len(b.doomed) == 0 {
		return
	}
	b.kept = b.kept[:0]
	for row := range b.Len {
		if !b.Rejected(row) {
			b.kept = append(b.kept, int32(row))
		}
	}
	b.Keep(b.kept)
}

// Keep reduces the batch to these rows, which are in ascending order and not rejected.
func (b *Batch) Keep(rows []int32) {
	clear(b.doomed)
	if len(rows) == b.Len {
		return
	}
	if b.scratch == nil {
		b.scratch = map[column.Vector]column.Vector{}
	}
	for _, vector := range b.Columns {
		if vector.Len() == 0 {
			continue
		}
		if b.scratch[vector] == nil {
			b.scratch[vector] = vector.New()
		}
		b.scratch[vector].Gather(vector, rows)
		vector.Swap(b.scratch[vector])
	}
	for i, row := range rows {
		b.Positions[i] = b.Positions[row]
	}
	b.Len, b.Positions = len(rows), b.Positions[:len(rows)]
}

// HasRejected reports whether some row has been set aside.
func (b *Batch) HasRejected() bool { return len(b.doomed) > 0 }

// Aside calls next for other rows than the batch's own, whose rejections it keeps for afterwards.
func (b *Batch) Aside(next func() error) error {
	doomed := b.doomed
	b.doomed = nil
	err := next()
	b.doomed = doomed
	return err
}

// Reset empties the batch, for a source to fill.
func (b *Batch) Reset() {
	b.Len, b.Positions = 0, b.Positions[:0]
	clear(b.doomed)
	for _, vector := range b.Columns {
		vector.Reset()
	}
}

// Tally is what happened to some rows. Tallies are added up in the order of the
// stream, so a job's counts and its first error do not depend on its threads.
type Tally struct {
	Read, Filtered int64
	// EmptyRows counts rows of only separators, which were skipped.
	EmptyRows int64
	// Absent counts, by column, the records that lacked its field.
	Absent  map[string]int64
	Joins   map[string]*JoinCounts
	Rejects []Reject
}

// JoinCounts is what happened at one join.
type JoinCounts struct {
	Hits      int64 `json:"hits"`
	Misses    int64 `json:"misses"`
	NullKeys  int64 `json:"null_keys"`
	Requests  int64 `json:"requests"`
	KeysSent  int64 `json:"keys_sent"`
	CacheHits int64 `json:"cache_hits"`
	// The metrics of a lookup's readers.
	RowsFetched   int64 `json:"rows_fetched,omitempty"`
	Retries       int64 `json:"retries,omitempty"`
	RequestMicros int64 `json:"request_us,omitempty"`
}

// Join returns the counts of the join with this alias.
func (t *Tally) Join(alias string) *JoinCounts {
	if t.Joins == nil {
		t.Joins = map[string]*JoinCounts{}
	}
	if t.Joins[alias] == nil {
		t.Joins[alias] = new(JoinCounts)
	}
	return t.Joins[alias]
}

// CountAbsent counts records that lacked a column's field.
func (t *Tally) CountAbsent(column string, rows int64) {
	if t.Absent == nil {
		t.Absent = map[string]int64{}
	}
	t.Absent[column] += rows
}

// WarnOfAbsent warns of each column that no record of a table had, as its name is likely misspelt.
func (t *Tally) WarnOfAbsent(table string, warn func(string, ...any)) {
	for _, column := range slices.Sorted(maps.Keys(t.Absent)) {
		if t.Absent[column] == t.Read {
			warn("no row of %s has a field for the column %s, so it is NULL throughout", table, column)
		}
	}
}

// Add adds the counts of other, but not its rejects.
func (t *Tally) Add(other *Tally) {
	t.Read += other.Read
	t.Filtered += other.Filtered
	t.EmptyRows += other.EmptyRows
	for name, rows := range other.Absent {
		t.CountAbsent(name, rows)
	}
	for alias, more := range other.Joins {
		counts := t.Join(alias)
		counts.Hits += more.Hits
		counts.Misses += more.Misses
		counts.NullKeys += more.NullKeys
		counts.Requests += more.Requests
		counts.KeysSent += more.KeysSent
		counts.CacheHits += more.CacheHits
		counts.RowsFetched += more.RowsFetched
		counts.Retries += more.Retries
		counts.RequestMicros += more.RequestMicros
	}
}

// Take returns the tally with its rejects in the order of the stream, and starts a new one.
func (t *Tally) Take() Tally {
	taken := *t
	*t = Tally{}
	slices.SortStableFunc(taken.Rejects, func(a, b Reject) int { return cmp.Compare(a.Position, b.Position) })
	return taken
}
