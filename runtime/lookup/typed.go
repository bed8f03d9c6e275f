package lookup

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// Only this file knows a table's generated struct, T. Go compiles generic code again in every package that
// uses it, so the rest sees a column.Set, which costs an assertion for each batch.

type (
	encoder       func(table column.Set, b *flow.Batch, keys *key.Batch)
	boundsEncoder func(table column.Set, b *flow.Batch, bounds *Bounds)
	rowEncoder    func(table column.Set, b *flow.Batch, row int, k []byte) []byte
	filter        func(table column.Set, b *flow.Batch, kept []int32) []int32
)

// Encoder is a generated function that adds the key of each of a table's b.Len rows.
type Encoder[T any] func(table *T, b *flow.Batch, keys *key.Batch)

func (encode Encoder[T]) untyped() encoder {
	return func(table column.Set, b *flow.Batch, keys *key.Batch) { encode(any(table).(*T), b, keys) }
}

// RowEncoder is a generated function that appends sort keys of one row of a table to k.
// It leaves an error in b, for the caller to Finish.
type RowEncoder[T any] func(table *T, b *flow.Batch, row int, k []byte) []byte

func (encode RowEncoder[T]) untyped() rowEncoder {
	if encode == nil {
		return nil
	}
	return func(table column.Set, b *flow.Batch, row int, k []byte) []byte {
		return encode(any(table).(*T), b, row, k)
	}
}

func filterOf[T any](passing func(*T, *flow.Batch, []int32) []int32) filter {
	return func(table column.Set, b *flow.Batch, kept []int32) []int32 { return passing(any(table).(*T), b, kept) }
}

// Finder finds the candidates of a batch's rows, in a table of T.
type Finder[T any] struct{ finder finder }

// RankedBy returns the Finder of a join whose first_by starts with rank, which names only the table.
// ties is nil unless rank is all of first_by. The receiver must be an index of a scanned table.
func (f Finder[T]) RankedBy(rank, ties RowEncoder[T]) Finder[T] {
	x := f.finder.(*index)
	x.orders = append(x.orders, rowOrder{rank: rank.untyped(), ties: ties.untyped()})
	return Finder[T]{rankedIndex{x, len(x.orders) - 1}}
}

// AsOf returns the finder of the version at each row's time, in the snapshot of a table of T that snapshotOf returns.
func AsOf[T any](times RowTimes, snapshotOf snapshotFunc) Finder[T] {
	return Finder[T]{newAsOf(times, snapshotOf)}
}

// Scanned is a table that the job holds, with an index for each join to it. It implements flow.Joined.
type Scanned[T any] struct{ *scanned }

// Scan returns the table that source holds.
func Scan[T any, P column.SetOf[T]](source flow.Source) Scanned[T] {
	return Scanned[T]{&scanned{source: source, newSet: func() column.Set { return P(new(T)) }}}
}

// Where leaves out of the table the rows that passing does not append to kept.
func (s Scanned[T]) Where(passing func(table *T, b *flow.Batch, kept []int32) []int32) {
	s.where = filterOf(passing)
}

// Key declares the columns that identify a row, and returns the index by them. It must come before any Index.
func (s Scanned[T]) Key(encode Encoder[T], duplicates Duplicates, columns ...string) Finder[T] {
	s.keyColumns, s.duplicates = columns, duplicates
	return s.Index(encode)
}

// MarkBadKeys says that every join equates the table's key, and has an index by nothing else. A change that cannot be
// read then rejects the rows that ask for its key, and does not stop the job.
func (s Scanned[T]) MarkBadKeys() { s.bad.canMark = true }

// Index returns an index of the table by a key.
func (s Scanned[T]) Index(encode Encoder[T]) Finder[T] {
	return Finder[T]{s.index(encode.untyped(), nil)}
}

// RangeIndex returns an index of the table by a key, and within each key by the Bounds that addBounds fills.
func (s Scanned[T]) RangeIndex(
	encode Encoder[T], addBounds func(table *T, b *flow.Batch, first, second *key.Batch),
) Finder[T] {
	return Finder[T]{s.index(encode.untyped(), func(table column.Set, b *flow.Batch, bounds *Bounds) {
		addBounds(any(table).(*T), b, &bounds.First, &bounds.Second)
	})}
}

// Versions makes the rows of each key its versions, for each of the ways in which the joins key the table. The table
// then takes no Key or Index.
func (s Scanned[T]) Versions(keyings ...Encoder[T]) {
	s.versioned = true
	for _, encode := range keyings {
		s.Index(encode)
	}
}

// DeleteWhen makes deletes of the versions, or changes, that deleting appends to kept.
func (s Scanned[T]) DeleteWhen(deleting func(table *T, b *flow.Batch, kept []int32) []int32) {
	s.deletes = filterOf(deleting)
}

// AsOf returns the finder of the version at each row's time.
func (s Scanned[T]) AsOf(times RowTimes) Finder[T] { return AsOf[T](times, s.versionsBy(times.Keying)) }

// Remote is a table in which one join looks up the keys of each batch. It implements flow.Joined.
type Remote[T any] struct{ *remoteTable }

// Ask returns the table that store holds.
func Ask[T any, P column.SetOf[T]](store Store) Remote[T] {
	return Remote[T]{&remoteTable{store: store, newSet: func() column.Set { return P(new(T)) }}}
}

// Where leaves out of the table the rows that passing does not append to kept.
func (r Remote[T]) Where(passing func(table *T, b *flow.Batch, kept []int32) []int32) {
	r.where = filterOf(passing)
}

// With returns one worker's finder. fill appends to params the parameters of these rows of its batch.
func (r Remote[T]) With(params column.Set, fill func(rows []int32)) Finder[T] {
	return Finder[T]{r.newFinder(params, fill)}
}

// Join is one worker's side of a join to a table whose columns are the generated struct T.
type Join[T any] struct {
	Alias string
	Kind  Kind
	// RejectMisses sends the rows that have no match to the rejects.
	RejectMisses bool
	// Keys adds the key of each row of the batch.
	Keys func(keys *key.Batch)
	// Bounds adds each row's side of the index's bounds, if it has any.
	Bounds func(first, second *key.Batch)
	// Order is what Match needs of the order of the candidates.
	Order Order
	// Match tests or ranks the candidates. It is nil if every candidate matches.
	Match func(table *T, m *Matches)
	// Ties decides between candidates that Match ranks alike: the one with the lesser key wins.
	Ties RowEncoder[T]
	// Append replaces the vectors of Into with these rows of the table. Both are nil if no column is needed.
	Append func(table *T, rows []int32)
	Into   column.Set
	// Trace says what a row of the batch asks for. It is called only for --trace.
	Trace func(row int, q *Question)
}

// Over returns the stage that joins to what finder finds.
func (j Join[T]) Over(finder Finder[T]) flow.Stage {
	s := &stage{
		alias: j.Alias, kind: j.Kind, rejectMisses: j.RejectMisses, addKeys: j.Keys, addBounds: j.Bounds,
		finder: finder.finder, ask: j.Trace,
	}
	if remote, isRemote := s.finder.(*remoteFinder); isRemote {
		remote.join.Store(j.Alias)
	}
	s.matches.order, s.matches.ties.encode = j.Order, j.Ties.untyped()
	if j.Match != nil {
		s.match = func(table column.Set, m *Matches) { j.Match(any(table).(*T), m) }
	}
	if j.Append != nil {
		s.gather, s.into = func(table column.Set, rows []int32) { j.Append(any(table).(*T), rows) }, j.Into.Vectors()
	}
	return s.run
}
