package rejects

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// HasBatch reports whether the log has gathered enough rejects for their table to be worth writing.
func (l *Log) HasBatch() bool {
	const batchRows, batchBytes = 1024, 1 << 20
	return len(l.pending) >= batchRows || l.pendingBytes >= batchBytes
}

// HasPending reports whether it has gathered any.
func (l *Log) HasPending() bool { return l.pending != nil }

// dropPending forgets the rejects that the table has yet to get.
func (l *Log) dropPending() { l.pending, l.pendingBytes = nil, 0 }

// Drain takes the gathered rejects through a worker whose input has connector.RejectFields, and gives its rows to
// write.
func (l *Log) Drain(ctx context.Context, worker *exec.Inline, write func(*flow.Rows) error) error {
	left := l.pending
	l.dropPending()
	var refusals []flow.Reject
	// Only a table that refuses the character 0, as PostgreSQL does, gets it in base64 alone.
	for _, isText := range []func(string) bool{utf8.ValidString, isTextWithoutZero} {
		var failure error
		refusals = nil
		err := worker.Process(ctx, &split{left, isText}, func(piece exec.Piece) {
			refusals = append(refusals, piece.Tally.Rejects...)
			if piece.Rows != nil && failure == nil {
				failure = write(piece.Rows)
			}
		})
		if err := cmp.Or(failure, err); err != nil || refusals == nil {
			return err
		}
		var refused []record
		for _, refusal := range refusals {
			refused = append(refused, left[refusal.Position])
		}
		left = refused
	}
	return fmt.Errorf("%s: %s\nThat reject cannot be written to %s: %s", left[0].at, left[0].message, l.into,
		refusals[0].Message)
}

func isTextWithoutZero(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// split is a flow.Split of rejects, whose positions are their places in it.
type split struct {
	records []record
	isText  func(string) bool
}

func (s *split) Count() int64 { return int64(len(s.records)) }

func (*split) Release() {}

func (s *split) Read(b *flow.Batch, input column.Set, _ int64, emit func() error) error {
	vectors := input.Vectors()
	b.Origin = flow.Origin{}
	for next := 0; next < len(s.records); {
		b.Reset()
		for ; next < len(s.records) && b.Len < b.MaxRows; next++ {
			s.appendRecord(vectors, s.records[next])
			b.Positions = append(b.Positions, int64(next))
			b.Len++
		}
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}

// appendRecord follows the order of connector.RejectFields.
func (s *split) appendRecord(vectors []column.Vector, r record) {
	l := r.line(s.isText)
	next := func() (vector column.Vector) {
		vector, vectors = vectors[0], vectors[1:]
		return vector
	}
	for _, text := range []*string{
		&l.Table, &l.At, (*string)(&l.Reason), &l.Message, &l.Row, l.RowBase64, l.Key, l.KeyBase64,
	} {
		appendText(next(), text)
	}
	appendMap(next(), l.Headers)
	appendText(next(), l.HeadersBase64)

	appendText(next(), new(value.View(r.source.Value)))
	appendText(next(), textOf(r.source.Key))
	rawHeaders := map[string]*string{}
	for _, header := range r.source.Headers {
		rawHeaders[legible(header.Key, s.isText)] = textOf(header.Value)
	}
	appendMap(next(), rawHeaders)
}

func textOf(raw []byte) *string {
	if raw == nil {
		return nil
	}
	return new(value.View(raw))
}

func appendText(to column.Vector, text *string) {
	if text == nil {
		to.AppendNull()
	} else {
		to.(*column.Bytes).Append(*text)
	}
}

// appendMap appends NULL for a map without entries.
func appendMap(to column.Vector, entries map[string]*string) {
	if len(entries) == 0 {
		to.AppendNull()
		return
	}
	list := to.(column.ListVector)
	entry := list.Child().(column.StructVector)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		appendText(entry.Vectors()[0], &name)
		appendText(entry.Vectors()[1], entries[name])
		entry.Extend(1)
	}
	list.EndAt(entry.Len(), true)
}
