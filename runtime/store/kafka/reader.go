package kafka

import (
	"context"
	"io"
	"maps"
	"strconv"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// reader takes partitions that end one after another, so that their order is always the same, and others as their
// messages come.
type reader struct {
	*source
	options flow.Options
	client  *kgo.Client
	decode  func(*format.Messages) flow.Split
	cancel  func()
	watch   watch

	id topicID
	// resumedID is the id that the checkpoint had. It is kept while the brokers give none.
	resumedID  string
	partitions []int32
	// groupTopic is stored with each position of a group.
	groupTopic group.TopicInfo
	// stops is nil if it does not end.
	earliest, stops offsets
	startsAtLatest  bool
	// cursors is nil before the first Next.
	cursors []*cursor

	mutex    sync.Mutex
	consumed offsets
}

func (r *reader) Caps() flow.ReaderCaps {
	return flow.ReaderCaps{
		Resumable: r, Advance: advance, Positions: r.Positions, NeedsInitialCommit: r.startsAtLatest,
		Partitions: r.Partitions, Measure: r.Measure, Sent: sent, KeyOf: keyOf,
	}
}

func (r *reader) Next(ctx context.Context) (flow.Split, error) {
	if r.cursors == nil && r.stops == nil {
		r.cursors = []*cursor{r.newCursor(r.partitions...)}
	} else if r.cursors == nil {
		r.cursors = []*cursor{}
		for _, partition := range r.Partitions() {
			r.cursors = append(r.cursors, partition.Reader.(*cursor))
		}
	}
	for ; len(r.cursors) > 0; r.cursors = r.cursors[1:] {
		if split, err := r.cursors[0].Next(ctx); err != io.EOF {
			return split, err
		}
		_ = r.cursors[0].Close() // which cannot fail
	}
	return nil, io.EOF
}

func (r *reader) Partitions() (all []flow.Partition) {
	for _, number := range r.partitions {
		c := r.newCursor(number)
		c.isSinglePartition = true
		all = append(all, flow.Partition{Reader: c, Number: number, IsUnassigned: r.isUnassigned(number)})
	}
	return all
}

func (r *reader) consume(partition int32, before int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.consumed[partition] = max(r.consumed[partition], before)
}

func (r *reader) consumedOffsets() offsets {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return maps.Clone(r.consumed)
}

func (r *reader) Positions() group.Positions {
	positions := group.Positions{}
	for partition, offset := range r.consumedOffsets() {
		positions[partition] = group.Position{Offset: offset, TopicInfo: r.groupTopic}
	}
	return positions
}

func (r *reader) Progress() (done, total int64) {
	for partition, offset := range r.consumedOffsets() {
		done, total = done+offset-r.earliest[partition], total+r.stops[partition]-r.earliest[partition]
	}
	if r.stops == nil {
		return done, 0
	}
	return done, total
}

func (r *reader) Measure(report flow.Report) {
	seen, up := r.watch.latest.Load(), 0.0
	if seen.err == nil {
		up = 1
	}
	report(flow.SourceUp, up, "table", r.table.Name)
	for partition, offset := range r.consumedOffsets() {
		if !r.isUnassigned(partition) {
			report("lag_messages", float64(max(seen.ends[partition]-offset, 0)), "table", r.table.Name, "partition",
				strconv.Itoa(int(partition)))
		}
	}
}

func (r *reader) Close() error {
	r.cancel()
	r.client.Close()
	if len(r.cursors) > 0 {
		return r.cursors[0].Close()
	}
	return nil
}
