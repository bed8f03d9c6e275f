package lookup

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// offers is a live table, with the methods that would be generated for it. An offer holds for a span within a group.
type offers struct {
	id, group, low, high, price column.Fixed[int64]
	records                     column.Bytes
}

const priceVector = 4

func (o *offers) Vectors() []column.Vector {
	return []column.Vector{&o.id, &o.group, &o.low, &o.high, &o.price, &o.records}
}

func wordsOf(v *column.Fixed[int64], b *flow.Batch, keys *key.Batch) {
	for row := range b.Len {
		if v.IsNull(row) {
			keys.Null()
		} else {
			keys.Word(key.IntWord(v.At(row)))
		}
	}
}

func (o *offers) ids(b *flow.Batch, keys *key.Batch) { wordsOf(&o.id, b, keys) }

func (o *offers) groups(b *flow.Batch, keys *key.Batch) { wordsOf(&o.group, b, keys) }

func (o *offers) bounds(b *flow.Batch, first, second *key.Batch) {
	for row := range b.Len {
		first.End(key.AppendInt(append(first.Begin(), key.Known), o.low.At(row)))
		second.End(key.AppendInt(append(second.Begin(), key.Known), -o.high.At(row)))
	}
}

func (o *offers) byPrice(_ *flow.Batch, row int, k []byte) []byte {
	return key.AppendInt(k, o.price.At(row))
}

func (o *offers) byID(_ *flow.Batch, row int, k []byte) []byte { return key.AppendInt(k, o.id.At(row)) }

// wanted is the table's where.
func (o *offers) wanted(b *flow.Batch, kept []int32) []int32 {
	for row := range b.Len {
		if o.low.At(row)%7 != 6 {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

// message is a change of the table. Its price is left out if its record says so.
type message struct {
	id, group, low, high, price int64
	record                      change.Record
	note
	// isBad is set if it cannot be read, and lacksKey if its id cannot be either.
	isBad, lacksKey bool
}

// messages is a split of some, whose positions are their numbers.
type messages []message

func (m messages) Count() int64 { return int64(len(m)) }

func (messages) Release() {}

func (m messages) Read(b *flow.Batch, set column.Set, _ int64, emit func() error) error {
	o := set.(*offers)
	b.Origin = flow.Origin{Prefix: "offers@"}
	for n := 0; n < len(m); {
		for b.Reset(); n < len(m) && b.Len < b.MaxRows; n++ {
			each := &m[n]
			hasValues := each.record.Kind != change.Delete && each.record.Kind != change.Truncate && !each.isBad
			o.id.Put(each.id, !each.lacksKey && each.record.Kind != change.Truncate)
			o.group.Put(each.group, hasValues)
			o.low.Put(each.low, hasValues)
			o.high.Put(each.high, hasValues)
			o.price.Put(each.price, hasValues && each.record.Unchanged == "")
			o.records.Extend(each.record.Append(o.records.Data))
			b.Positions = append(b.Positions, int64(n))
			b.Len++
			if each.isBad {
				b.Reject(b.Len-1, flow.Malformed, errors.New("it is unreadable"))
			}
		}
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}

// feed is a source, and its reader, whose splits a test sends.
type feed struct {
	table  *schema.Table
	splits chan flow.Split
	errors chan error
}

func (f *feed) Table() *schema.Table { return f.table }

func (*feed) Settings() []*setting.Setting { return nil }

func (f *feed) Caps() flow.SourceCaps { return flow.SourceCaps{Pace: flow.Endless, Follow: f.Open} }

func (f *feed) Open(context.Context, flow.Options) (flow.Reader, error) {
	return feedReader{feed: f}, nil
}

type feedReader struct {
	noSplits
	feed *feed
}

func (feedReader) Caps() flow.ReaderCaps {
	return flow.ReaderCaps{Sent: func(split flow.Split, position int64) (int32, int64) {
		m := split.(messages)[position]
		return m.partition, m.millis
	}}
}

func (r feedReader) Next(ctx context.Context) (flow.Split, error) {
	select {
	case split := <-r.feed.splits:
		return split, nil
	case err := <-r.feed.errors:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// liveOffers is the table under test, with an index of each kind.
type liveOffers struct {
	Scanned[offers]
	t                        *testing.T
	feed                     *feed
	partitions               int
	byID, byGroup, bySpan    Finder[offers]
	cheapest, cheapestInSpan Finder[offers]
	failed                   chan error
}

// newLiveOffers has only the index by id if the table marks keys.
func newLiveOffers(t *testing.T, marks bool, settings setting.Values) *liveOffers {
	table := &schema.Table{Name: "offers", Key: []string{"id"}, Settings: settings}
	for _, name := range []string{"id", "group", "low", "high", "price"} {
		table.Columns = append(table.Columns, schema.Column{Name: name, Type: schema.Of(schema.Int64)})
	}
	table.Columns = append(table.Columns, schema.Column{Type: schema.Of(schema.String), Meta: schema.Change})
	l := &liveOffers{t: t, partitions: 1, failed: make(chan error, 1)}
	l.feed = &feed{table, make(chan flow.Split, 2), make(chan error)}
	l.Scanned = Scan[offers](l.feed)
	l.Where((*offers).wanted)
	l.byID = l.Key((*offers).ids, KeepLast, "id")
	if marks {
		l.MarkBadKeys()
		return l
	}
	l.byGroup = l.Index((*offers).groups)
	l.bySpan = l.RangeIndex((*offers).groups, (*offers).bounds)
	l.cheapest = l.byGroup.RankedBy((*offers).byPrice, (*offers).byID)
	l.cheapestInSpan = l.bySpan.RankedBy((*offers).byPrice, (*offers).byID)
	return l
}

// open loads the table with some messages.
func (l *liveOffers) open(memoryBytes int, first messages) error {
	l.feed.splits <- first
	l.feed.splits <- flow.Sync{At: time.Now(), Partitions: l.partitions}
	_, err := l.Open(l.t.Context(), flow.Options{
		Threads: 2, Workers: 2, BatchRows: 500, Memory: memory.NewPool(memoryBytes), Warn: func(string, ...any) {},
		IsLasting: true, Fail: func(err error) { l.failed <- err },
	})
	if err == nil {
		l.t.Cleanup(func() { _ = l.Close() })
	}
	return err
}

// send returns once the table has the messages, or has failed.
func (l *liveOffers) send(sent messages) error {
	at := time.Now()
	l.feed.splits <- sent
	l.feed.splits <- flow.Sync{At: at, Partitions: l.partitions}
	for l.loaded.Load().freshAt.Before(at) {
		select {
		case err := <-l.failed:
			return err
		case <-time.After(100 * time.Microsecond):
		}
	}
	return nil
}

// asker is one worker's side of the joins. Each row of its batch asks with a word, and with a point in a span.
type asker struct {
	flow.Batch
	words, points column.Fixed[int64]
	found         offers
}

// answer is an offer that a row has found. Its id is rejected if the row was.
type answer struct{ id, price int64 }

const rejected = -1

// ask returns the matches of each row. It sees the same snapshot until Snapshots is cleared.
func (a *asker) ask(ctx context.Context, finder Finder[offers], join Join[offers], words, points []int64) (
	answers [][]answer, err error,
) {
	a.words.Values, a.points.Values = append(a.words.Values[:0], words...), append(a.points.Values[:0], points...)
	a.Columns, a.MaxRows, a.Tally = []column.Vector{&a.words, &a.points}, 100, flow.Tally{}
	a.Number(len(words))
	join.Alias, join.Kind, join.Into = "offers", Inner, &a.found
	join.Keys = func(keys *key.Batch) { wordsOf(&a.words, &a.Batch, keys) }
	join.Append = func(table *offers, rows []int32) {
		a.found.id.Gather(&table.id, rows)
		a.found.price.Gather(&table.price, rows)
	}
	answers = make([][]answer, len(words))
	err = join.Over(finder)(ctx, &a.Batch, func() error {
		for row, position := range a.Positions {
			answers[position] = append(answers[position], answer{a.found.id.At(row), a.found.price.At(row)})
		}
		return nil
	})
	for _, reject := range a.Tally.Rejects {
		answers[reject.Position] = []answer{{id: rejected}}
	}
	return answers, err
}

func (a *asker) inSpan(first, second *key.Batch) {
	for _, point := range a.points.Values {
		first.End(key.AppendInt(append(first.Begin(), key.Known), point))
		second.End(key.AppendInt(append(second.Begin(), key.Known), -point))
	}
}

// firstBy returns the Match of a join that keeps the offer with the least value.
func firstBy(value func(table *offers, row int) int64) func(*offers, *Matches) {
	return func(table *offers, m *Matches) {
		for m.Next() {
			m.Offer(key.AppendInt(m.Rank(), value(table, m.Candidate)))
		}
	}
}
