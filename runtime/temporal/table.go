package temporal

import (
	"context"
	"errors"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// Table is a Versioned of any columns.
type Table interface{ table() *table }

// Versioned is a table, whose columns are the generated struct T, that is read as a stream of versions.
type Versioned[T any] struct {
	state   *table
	columns T
	deletes Filter[T]
}

// table is the state of one.
type table struct {
	*feed
	aliases []string
	number  byte
	packer  packer
	held    held
	tally   flow.Tally // of its own rows
	// wasChecked is set if a checkpoint has shown that its versions have the essential fields.
	warned, wasChecked bool
	replaying

	spill *spill
	// spilled counts its entries there, or more.
	spilled  int
	ripening ripening
	// unrecorded has the entries that came since the journal was last added to. It is nil without a checkpoint.
	unrecorded entryFunc
	// deletes, unless it is nil, evaluates delete_when for a held row.
	deletes func(row int32) (bool, error)

	// othersKeys are those in the partitions that other copies of the job hold.
	othersKeys intern.Strings

	newKeys     column.Bytes
	newVersions []version

	probes probes
	spare  key.Batch
	codes  []int32
	k, v   []byte
}

// A row's key in its piece is one of these bytes, and then the table's key, which a row may lack.
const isVersion, isDelete = 0, 1

// Versions returns the table that source holds. encode gives its key, and aliases are the joins to it.
func Versions[T any, P Rows[T]](source flow.Source, encode lookup.Encoder[T], aliases ...string) *Versioned[T] {
	v := &Versioned[T]{state: &table{aliases: aliases}}
	t := v.state
	t.packer, t.held.vectors = P(&v.columns), P(&v.columns).Vectors()
	t.feed = newFeed[T, P](func(columns *T, _ *flow.Batch) []flow.Stage {
		var keys key.Batch
		var keyed, deleted []int32
		return []flow.Stage{func(_ context.Context, b *flow.Batch, next func() error) error {
			keys.Reset()
			encode(columns, b, &keys)
			if v.deletes != nil {
				deleted = v.deletes(columns, b, deleted[:0])
			}
			keyed = keys.Keyed(keyed)
			b.Keys.Reset()
			for row, rest := 0, deleted; row < b.Len; row++ {
				k := append(b.Keys.Data, isVersion)
				if len(rest) > 0 && int(rest[0]) == row {
					k[len(k)-1], rest = isDelete, rest[1:]
				}
				if keyed[row] >= 0 {
					k = keys.Append(k, row)
				}
				b.Keys.Extend(k)
			}
			return next()
		}}
	})
	t.source = source
	return v
}

// DeleteWhen makes deletes of the versions that deleting appends to kept.
func (v *Versioned[T]) DeleteWhen(deleting Filter[T]) {
	one, b := new(T), &flow.Batch{Len: 1, Positions: []int64{0}}
	v.deletes, v.state.deletes = deleting, func(row int32) (bool, error) {
		for i, vector := range any(one).(column.Set).Vectors() {
			vector.Gather(v.state.held.vectors[i], []int32{row})
		}
		deleted := deleting(one, b, nil)
		for _, reject := range b.Tally.Rejects {
			return false, errors.New(reject.Message)
		}
		return deleted != nil, nil
	}
}

func (v *Versioned[T]) table() *table { return v.state }

// AsOf returns the finder of the version at each row's time.
func (v *Versioned[T]) AsOf(times lookup.RowTimes) lookup.Finder[T] {
	var asked column.Fixed[int64]
	return lookup.Pick[T](func(
		b *flow.Batch, keys *key.Batch, answers []int32, counts *flow.JoinCounts,
	) (column.Set, error) {
		asked.Reset()
		times.Append(&asked)
		if times.Strict || times.Digits != v.state.clock.Digits() {
			for row, t := range asked.Values {
				asked.Values[row] = ticks.AsOf(t, times.Digits, v.state.clock.Digits(), times.Strict)
			}
		}
		return any(&v.columns).(column.Set), v.state.findAll(b, keys, asked.Values, answers, counts.AsOf())
	})
}

// reset forgets every version.
func (t *table) reset(streamDigits int) {
	t.configure(streamDigits)
	t.held.clear()
	t.spilled, t.ripening, t.othersKeys = 0, ripening{}, intern.Strings{}
	t.replaying = replaying{changes: change.Position(t.source.Table()), lastProvisional: ticks.Beginning}
}

func (t *table) put(k string, v version) error {
	t.held.put(k, v)
	return t.note(k, v)
}

// note tells the clean-up and the journal of a new version.
func (t *table) note(k string, v version) error {
	t.ripening.add(v.time)
	if t.unrecorded == nil {
		return nil
	}
	return t.entry(k, v, t.unrecorded)
}

// findAll sets the answer of each row that has a key.
func (t *table) findAll(b *flow.Batch, keys *key.Batch, times []int64, answers []int32, counts *flow.AsOfCounts) error {
	t.probes.reset()
	texts := keys.AsBytes(&t.spare)
	if err := t.checkPartitioning(b, texts, answers); err != nil {
		return err
	}
	t.codes = t.held.keys.FindAll(t.codes, texts)
	ahead := machine.AheadIn(t.held.recent, t.codes)
	for row, answer := range answers {
		ahead.Of(row)
		if answer < 0 {
			continue
		}
		v, found := t.held.find(t.codes[row], times[row])
		answers[row] = key.Miss
		if found {
			answers[row] = max(v.row, key.Miss)
			counts.StateEntriesRead++
		}
		if t.spilled > 0 {
			t.probes.add(t.number, texts.At(row), times[row], row, v.time, found)
		}
	}
	if err := t.findSpilled(func(row int, v version) { answers[row] = max(v.row, key.Miss) }, counts); err != nil {
		return err
	}
	t.dropEnded(times, answers)
	return nil
}
