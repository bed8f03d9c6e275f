package lookup

import (
	"context"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// asker finds a batch's candidates in the cache and the store. A key is known by the first row of the batch that has
// it.
type asker struct {
	*asked
	params column.Set
	fill   func(rows []int32)
	// screen is nil if the store can be asked for any key.
	screen flow.Screen

	keys     *key.Batch
	distinct key.Index
	firsts   []int32
	counts   *flow.JoinCounts

	// rows are the candidates of the batch, owners the key of each, and sizes how many each key has.
	rows    column.Set
	vectors []column.Vector
	owners  []int32
	sizes   []int32
	groups  groups

	fetched   column.Set
	reply     reply
	filtering flow.Batch
	byOrdinal groups
	asking    []int32
}

func (a *asker) find(ctx context.Context, b *flow.Batch, keys *key.Batch, found *candidates) (column.Set, error) {
	a.keys, a.counts, a.owners = keys, found.counts, a.owners[:0]
	a.firsts, a.sizes = a.distinct.Build(keys, a.firsts), column.Resize(a.sizes, b.Len)
	column.ResetAll(a.vectors)
	// asking has a row for each key. A failed row's key means nothing, so that is never the one.
	const unseen = -1
	a.asking = a.asking[:0]
	for row, first := range a.firsts {
		a.sizes[row] = unseen
		if first >= 0 && a.sizes[first] == unseen && !b.Failed(row) {
			a.asking, a.sizes[first] = append(a.asking, int32(row)), 0
		}
	}
	a.screenKeys(b)
	if err := a.resolve(ctx); err != nil {
		return nil, fmt.Errorf("table %s: %w", a.Table().Name, err)
	}
	found.answers, found.groups = append(found.answers[:0], a.firsts...), nil
	a.groups.build(a.owners, b.Len)
	if slices.Max(a.sizes) > 1 {
		found.groups = &a.groups
	}
	for row, first := range a.firsts {
		switch {
		case first < 0:
		case a.sizes[first] <= 0:
			found.answers[row] = key.Miss
		case found.groups == nil:
			found.answers[row] = a.groups.rowsOf(first)[0]
		}
	}
	return a.rows, nil
}

// screenKeys rejects the rows whose keys the store cannot be asked for, and asks nothing for them.
func (a *asker) screenKeys(b *flow.Batch) {
	if a.screen == nil {
		return
	}
	column.ResetAll(a.params.Vectors())
	a.fill(a.asking)
	faults := map[int32]error{}
	a.screen(a.params.Vectors(), len(a.asking), func(n int, err error) { faults[a.firsts[a.asking[n]]] = err })
	if len(faults) == 0 {
		return
	}
	for row, first := range a.firsts {
		if err := faults[first]; err != nil {
			b.Reject(row, flow.Malformed, err)
		}
	}
	a.asking = slices.DeleteFunc(a.asking, func(row int32) bool { return faults[a.firsts[row]] != nil })
}

func (a *asker) resolve(ctx context.Context) error {
	err := a.ask(ctx, slices.DeleteFunc(slices.Clone(a.asking), a.fromCache))
	for range a.retries {
		a.asking = slices.DeleteFunc(a.asking, func(row int32) bool { return a.sizes[a.firsts[row]] > 0 })
		if err != nil || len(a.asking) == 0 {
			break
		}
		if err = retry.Sleep(ctx, a.retryEvery); err == nil {
			err = a.ask(ctx, a.asking)
		}
	}
	return err
}

func (a *asker) fromCache(row int32) bool {
	result, known := a.cache.get(a.keys.Text(int(row)))
	if !known {
		return false
	}
	a.counts.CacheHits++
	for range result.rows {
		result.packed = column.Unpack(a.vectors, result.packed)
		a.own(row)
	}
	return true
}

// own notes that the next candidate is for the key of a row.
func (a *asker) own(row int32) {
	a.owners = append(a.owners, a.firsts[row])
	a.sizes[a.firsts[row]]++
}

func (a *asker) ask(ctx context.Context, rows []int32) error {
	for asked := range slices.Chunk(rows, setting.MaxKeys.In(a.Table().Settings)) {
		column.ResetAll(a.params.Vectors())
		a.fill(asked)
		a.counts.Requests++
		a.counts.KeysSent += int64(len(asked))
		err := a.pool.request(ctx, a.params, len(asked), &a.reply, a.counts)
		if err == nil {
			a.counts.RowsFetched += int64(len(a.reply.ordinals))
			err = a.filter()
		}
		if err == nil {
			err = a.adopt(asked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// filter applies the table's where to the reply.
func (a *asker) filter() error {
	if a.where == nil {
		return nil
	}
	b := &a.filtering
	b.Len, b.Columns, b.Positions = len(a.reply.ordinals), a.reply.vectors, b.Positions[:0]
	b.Origin.Text = func(_ int64, row int) string { return text.RowJSON(a.Table().Read(), b.Columns, row) }
	for _, ordinal := range a.reply.ordinals {
		b.Positions = append(b.Positions, int64(ordinal))
	}
	b.Keep(a.where(a.fetched, b, nil))
	if rejects := b.Tally.Rejects; len(rejects) > 0 {
		return flow.BadRow("the row "+rejects[0].Row, rejects[0].Message)
	}
	a.reply.ordinals = a.reply.ordinals[:0]
	for _, ordinal := range b.Positions {
		a.reply.ordinals = append(a.reply.ordinals, int32(ordinal))
	}
	return nil
}

// adopt adds the reply for the keys of these rows to the candidates, and to the cache.
func (a *asker) adopt(asked []int32) error {
	unique := a.Table().AsksByKey()
	for _, ordinal := range a.reply.ordinals {
		a.own(asked[ordinal])
		if unique && a.sizes[a.firsts[asked[ordinal]]] > 1 {
			return fmt.Errorf(
				"the key %s is a duplicate: the store has several rows for it; drop key to match them all",
				text.RowJSON(a.Table().Parameters(), a.params.Vectors(), int(ordinal)))
		}
	}
	column.AppendRanges(a.vectors, a.reply.vectors, 0, len(a.reply.ordinals))
	if a.cache != nil {
		a.byOrdinal.build(a.reply.ordinals, len(asked))
		for ordinal, row := range asked {
			var result cached
			for _, fetched := range a.byOrdinal.rowsOf(int32(ordinal)) {
				result = cached{result.rows + 1, column.Pack(result.packed, a.reply.vectors, int(fetched))}
			}
			a.cache.put(a.keys.Text(int(row)), result)
		}
	}
	return checkRoom(a.vectors, len(a.owners), a.pool.room)
}
