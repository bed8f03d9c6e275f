package commit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/internal/rejects"
)

const partitionCount, rowsInPartition, tableCount = 3, 12, 3

// world is the tables and the spools of a group whose brokers stop no copy, so that any number may hold a partition.
type world struct {
	*rand.Rand
	rows      [tableCount][]int
	positions [tableCount]group.Positions
	// spools are in the order of their topic's partitions, and nil once they are dropped.
	spools  [partitionCount][][]byte
	replays int
}

// copyOf is a session. Each of its steps that others can see first calls pause, which fails if it has been killed.
type copyOf struct {
	group.Membership
	*world
	partitions []int32
	pause      func() error
}

func (*copyOf) Resume(context.Context, group.Storage) (group.Positions, error) { return nil, nil }
func (*copyOf) Record(context.Context, group.Positions) error                  { return nil }
func (*copyOf) Check(context.Context) error                                    { return nil }
func (*copyOf) Close()                                                         {}

func (c *copyOf) Create(context.Context) (group.SpoolWriter, error) { return &memorySpool{of: c}, nil }

func parsePlace(place string) (partition, at int) {
	_, _ = fmt.Sscan(place, &partition, &at)
	return partition, at
}

func (c *copyOf) Open(_ context.Context, place string) (io.ReadCloser, error) {
	if err := c.pause(); err != nil {
		return nil, err
	}
	partition, at := parsePlace(place)
	if c.spools[partition][at] == nil {
		return nil, group.ErrGone
	}
	c.replays++
	return io.NopCloser(bytes.NewReader(c.spools[partition][at])), nil
}

// Drop deletes the earlier spools of the partition too, as a topic does.
func (c *copyOf) Drop(_ context.Context, place string) error {
	if err := c.pause(); err != nil {
		return err
	}
	partition, at := parsePlace(place)
	clear(c.spools[partition][:at+1])
	return nil
}

type memorySpool struct {
	bytes.Buffer
	of *copyOf
}

func (*memorySpool) Abandon() {}

func (s *memorySpool) Seal() (string, error) {
	kept := &s.of.spools[s.of.partitions[0]]
	*kept = append(*kept, s.Bytes())
	return fmt.Sprint(s.of.partitions[0], len(*kept)-1), s.of.pause()
}

// sharedTable is one copy's way to a table, which takes a commit only from the positions that it has.
type sharedTable struct {
	*copyOf
	number int
	opened group.Positions
	staged []int
	move   group.Move
}

func (t *sharedTable) Stored() (group.Storage, group.Positions) { return group.InOutput, t.opened }
func (t *sharedTable) Stage(move group.Move)                    { t.move = move }
func (*sharedTable) Prepare(context.Context, uint64) error      { return nil }

func (t *sharedTable) Publish(context.Context) error {
	if err := t.pause(); err != nil {
		return err
	}
	if err := t.move.Check(t.positions[t.number]); err != nil {
		return err
	}
	maps.Copy(t.positions[t.number], t.move.To)
	t.rows[t.number] = append(t.rows[t.number], t.staged...)
	t.staged = nil
	return nil
}

func (t *sharedTable) Replay(_ context.Context, blocks commit.Blocks) error {
	return blocks(func(block []byte) error {
		row, err := strconv.Atoi(string(block))
		t.staged = append(t.staged, row)
		return err
	})
}

// run reads the copy's partitions to their ends, and sends each row to any one table.
func (c *copyOf) run(ctx context.Context) error {
	var outputs []*commit.Output
	for number := range tableCount {
		if err := c.pause(); err != nil {
			return err
		}
		t := &sharedTable{copyOf: c, number: number, opened: maps.Clone(c.positions[number])}
		outputs = append(outputs, &commit.Output{Name: fmt.Sprint(number), Table: t, Keeper: t})
	}
	assignment := &group.Assignment{Partitions: c.partitions, Spools: c}
	coordinator := commit.New(outputs, rejects.NewLog("", false, nil, nil), nil, assignment)
	defer coordinator.Close()
	coordinator.Warn = func(string, ...any) {}
	read := group.Positions{}
	committed, err := coordinator.Resume(ctx, c, func() group.Positions { return maps.Clone(read) })
	for _, partition := range c.partitions {
		read[partition] = group.Position{Offset: committed[partition].Offset}
	}
	isUnread := func(partition int32) bool { return read[partition].Offset < rowsInPartition }
	for err == nil && slices.ContainsFunc(c.partitions, isUnread) {
		for _, partition := range c.partitions {
			if !isUnread(partition) || c.IntN(3) == 0 {
				continue
			}
			row, o := int(partition)*rowsInPartition+int(read[partition].Offset), outputs[c.IntN(tableCount)]
			read[partition] = group.Position{Offset: read[partition].Offset + 1}
			t := o.Table.(*sharedTable)
			t.staged = append(t.staged, row)
			err = errors.Join(err, coordinator.Note(ctx, o, func() []byte { return fmt.Append(nil, row) }))
		}
		err = errors.Join(err, coordinator.Commit(ctx))
	}
	return err
}

// startCopy returns what takes a copy of some partitions one step further, and what kills it.
func (w *world) startCopy(ctx context.Context) (step func() (struct{}, bool), kill func()) {
	c := &copyOf{world: w}
	for _, partition := range w.Perm(partitionCount)[:1+w.IntN(partitionCount)] {
		c.partitions = append(c.partitions, int32(partition))
	}
	slices.Sort(c.partitions)
	return iter.Pull(func(yield func(struct{}) bool) {
		c.pause = func() error {
			if !yield(struct{}{}) {
				return errors.New("it was killed")
			}
			return nil
		}
		_ = c.run(ctx) // another copy follows it
	})
}

func TestEachRowLandsInOneTableHoweverCopiesOverlapAndDie(t *testing.T) {
	replays := 0
	for seed := range uint64(300) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
		for number := range w.positions {
			w.positions[number] = group.Positions{}
		}
		var steps [3]func() (struct{}, bool)
		var kills [3]func()
		for at := range steps {
			steps[at], kills[at] = w.startCopy(t.Context())
		}
		for range 150 {
			at := w.IntN(len(steps))
			if _, goesOn := steps[at](); !goesOn || w.IntN(12) == 0 {
				kills[at]()
				steps[at], kills[at] = w.startCopy(t.Context())
			}
		}
		for _, kill := range kills {
			kill()
		}
		last := &copyOf{world: w, partitions: []int32{0, 1, 2}, pause: func() error { return nil }}
		err := last.run(t.Context())
		landed := slices.Sorted(slices.Values(slices.Concat(w.rows[:]...)))
		if want := partitionCount * rowsInPartition; err != nil || len(landed) != want ||
			len(slices.Compact(landed)) != want {
			t.Fatalf("with the seed %d the tables have %v: %v", seed, w.rows, err)
		}
		replays += w.replays
	}
	if replays < 300 {
		t.Errorf("only %d spools were replayed", replays)
	}
}
