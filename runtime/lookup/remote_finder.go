package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// remoteFinder finds a batch's candidates in the cache and the store. A key is known by the first row of the batch that
// has it.
type remoteFinder struct {
	*remoteTable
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
	wanted    []int32
	// stored and key are room for the keys of the table's resident copy.
	stored key.Batch
	key    []byte
}

func (f *remoteFinder) find(
	ctx context.Context, b *flow.Batch, keys *key.Batch, found *candidates,
) (column.Set, error) {
	if f.resident.isReady(ctx, f.remoteTable, b.Len) {
		return f.findResident(b, keys, found), nil
	}
	f.keys, f.counts = keys, found.counts
	f.owners = f.owners[:0]
	f.firsts = f.distinct.Build(keys, f.firsts)
	f.sizes = column.Resize(f.sizes, b.Len)
	column.ResetAll(f.vectors)
	// wanted has a row for each key. A failed row's key means nothing, so a failed row is never chosen.
	const unseen = -1
	f.wanted = f.wanted[:0]
	for row, first := range f.firsts {
		f.sizes[row] = unseen
		if first >= 0 && f.sizes[first] == unseen && !b.Failed(row) {
			f.wanted = append(f.wanted, int32(row))
			f.sizes[first] = 0
		}
	}
	f.screenKeys(b)
	if err := f.resolve(ctx, b); err != nil {
		return nil, fmt.Errorf("table %s: %w", f.Table().Name, err)
	}
	found.parked = f.park(b)
	found.answers, found.groups = append(found.answers[:0], f.firsts...), nil
	f.groups.build(f.owners, b.Len)
	if slices.Max(f.sizes) > 1 {
		found.groups = &f.groups
	}
	for row, first := range f.firsts {
		switch {
		case first < 0:
		case f.sizes[first] <= 0:
			found.answers[row] = key.Miss
		case found.groups == nil:
			found.answers[row] = f.groups.rowsOf(first)[0]
		}
	}
	return f.rows, nil
}

// screenKeys rejects the rows whose keys the store cannot be asked for, and asks nothing for them.
func (f *remoteFinder) screenKeys(b *flow.Batch) {
	if f.screen == nil {
		return
	}
	column.ResetAll(f.params.Vectors())
	f.fill(f.wanted)
	faults := map[int32]error{}
	f.screen(f.params.Vectors(), len(f.wanted), func(n int, err error) { faults[f.firsts[f.wanted[n]]] = err })
	if len(faults) == 0 {
		return
	}
	for row, first := range f.firsts {
		if err := faults[first]; err != nil {
			b.Reject(row, flow.Malformed, err)
		}
	}
	f.wanted = slices.DeleteFunc(f.wanted, func(row int32) bool { return faults[f.firsts[row]] != nil })
}

// resolve gets the candidates of the wanted keys, and tries again for the misses if the join says so.
func (f *remoteFinder) resolve(ctx context.Context, b *flow.Batch) error {
	parks := f.parks && b.Parking != nil
	if parks && b.Parking.Resumed != nil {
		return f.fetch(ctx, f.wanted)
	}
	err := f.fetch(ctx, slices.DeleteFunc(slices.Clone(f.wanted), f.fromCache))
	if parks {
		return err
	}
	for range f.retry.Times {
		f.wanted = slices.DeleteFunc(f.wanted, func(row int32) bool { return f.sizes[f.firsts[row]] > 0 })
		if err != nil || len(f.wanted) == 0 {
			break
		}
		err = retry.Sleep(ctx, f.retry.Every)
		if err == nil {
			err = f.fetch(ctx, f.wanted)
		}
	}
	return err
}

// park sets aside the rows whose keys have none, if they may be asked for again. It returns their positions.
func (f *remoteFinder) park(b *flow.Batch) (parked map[int64]bool) {
	if !f.parks || b.Parking == nil || !b.Parking.MayPark[f.lot] {
		return nil
	}
	parked, lot := map[int64]bool{}, errors.New(strconv.Itoa(f.lot))
	for row, first := range f.firsts {
		if first >= 0 && f.sizes[first] == 0 && !b.Rejected(row) {
			b.Reject(row, flow.ToPark, lot)
			parked[b.Positions[row]] = true
		}
	}
	return parked
}

func (f *remoteFinder) fromCache(row int32) bool {
	result, known := f.cache.get(f.keys.Text(int(row)))
	if !known {
		return false
	}
	f.counts.CacheHits++
	for range result.rows {
		result.packed = column.Unpack(f.vectors, result.packed)
		f.addCandidate(row)
	}
	return true
}

// addCandidate notes that the next candidate is for the key of a row.
func (f *remoteFinder) addCandidate(row int32) {
	f.owners = append(f.owners, f.firsts[row])
	f.sizes[f.firsts[row]]++
}

func (f *remoteFinder) fetch(ctx context.Context, rows []int32) error {
	for some := range slices.Chunk(rows, setting.MaxKeys.In(f.Table().Settings)) {
		column.ResetAll(f.params.Vectors())
		f.fill(some)
		f.counts.Requests++
		f.counts.KeysSent += int64(len(some))
		err := f.readers.request(ctx, f.params, len(some), &f.reply, f.counts)
		if err == nil {
			f.counts.RowsFetched += int64(len(f.reply.ordinals))
			err = f.filter()
		}
		if err == nil {
			err = f.addReply(some)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// filter applies the table's where to the reply.
func (f *remoteFinder) filter() error {
	if f.where == nil {
		return nil
	}
	b := &f.filtering
	b.Len, b.Columns = len(f.reply.ordinals), f.reply.vectors
	b.Positions = b.Positions[:0]
	b.Origin.Text = func(_ int64, row int) string { return text.RowJSON(f.Table().Read(), b.Columns, row) }
	for _, ordinal := range f.reply.ordinals {
		b.Positions = append(b.Positions, int64(ordinal))
	}
	b.Keep(f.where(f.fetched, b, nil))
	if rejects := b.Tally.Rejects; len(rejects) > 0 {
		return flow.BadRow("the row "+rejects[0].Row, rejects[0].Message)
	}
	f.reply.ordinals = f.reply.ordinals[:0]
	for _, ordinal := range b.Positions {
		f.reply.ordinals = append(f.reply.ordinals, int32(ordinal))
	}
	return nil
}

// addReply adds the reply for the keys of these rows to the candidates, and to the cache.
func (f *remoteFinder) addReply(requested []int32) error {
	unique := f.Table().AsksByKey()
	for _, ordinal := range f.reply.ordinals {
		f.addCandidate(requested[ordinal])
		if unique && f.sizes[f.firsts[requested[ordinal]]] > 1 {
			return fmt.Errorf(
				"the key %s is a duplicate: the store has several rows for it; drop key to match them all",
				text.RowJSON(f.Table().Parameters(), f.params.Vectors(), int(ordinal)))
		}
	}
	column.AppendRanges(f.vectors, f.reply.vectors, 0, len(f.reply.ordinals))
	if f.cache != nil {
		f.byOrdinal.build(f.reply.ordinals, len(requested))
		for ordinal, row := range requested {
			var result cached
			for _, fetched := range f.byOrdinal.rowsOf(int32(ordinal)) {
				result = cached{result.rows + 1, column.Pack(result.packed, f.reply.vectors, int(fetched))}
			}
			f.cache.put(f.keys.Text(int(row)), result)
		}
	}
	return checkRoom(f.vectors, len(f.owners), f.readers.room)
}
