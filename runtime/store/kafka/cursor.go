package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// cursor fetches some partitions with a client of its own, and only when it is asked. So nothing piles up behind a
// partition that must wait.
type cursor struct {
	reader *reader
	// fetched has the offset after what has been fetched of each partition.
	fetched offsets
	// isSinglePartition is set if it has one partition, and the others have cursors too.
	isSinglePartition bool
	client            *kgo.Client // nil until it is needed
	ready             []*split
	// handedOut is the end of the last split that Next returned. It is only for a cursor of a single partition.
	handedOut atomic.Int64
	number    int32
	stall     stall
}

// readCommitted is the isolation level of a request that leaves out open and aborted transactions.
const readCommitted = 1

const splitBytes, fetchBytes, pollTimeout = 1 << 20, 4 << 20, time.Second

func (r *reader) newCursor(numbers ...int32) *cursor {
	c, place := &cursor{reader: r, fetched: offsets{}}, r.consumedOffsets()
	for _, c.number = range numbers {
		c.fetched[c.number] = place[c.number]
	}
	c.handedOut.Store(place[c.number])
	return c
}

func startingAt(topic string, from offsets) map[string]map[int32]kgo.Offset {
	partitions := map[int32]kgo.Offset{}
	for number, offset := range from {
		partitions[number] = kgo.NoResetOffset().At(offset)
	}
	return map[string]map[int32]kgo.Offset{topic: partitions}
}

func (c *cursor) Next(ctx context.Context) (_ flow.Split, err error) {
	for r := c.reader; len(c.ready) == 0; {
		if r.stops != nil && c.fetched[c.number] >= r.stops[c.number] {
			return nil, cmp.Or(c.checkEnd(ctx), io.EOF)
		} else if c.client == nil {
			err = c.connect()
		}
		if err == nil {
			err = c.poll(ctx, pollTimeout)
		}
		if err != nil {
			return nil, err
		}
	}
	s := c.ready[0]
	c.ready[0], c.ready = nil, c.ready[1:]
	c.handedOut.Store(s.end)
	return s, nil
}

// checkEnd refuses an offset that the partition has yet to reach. One that is only past the stop may be in an open
// transaction, or another copy's work.
func (c *cursor) checkEnd(ctx context.Context) error {
	r := c.reader
	if c.fetched[c.number] == r.stops[c.number] {
		return nil
	}
	var ends kadm.ListedOffsets
	err := r.withRetries(ctx, r.options.Warn, func(ctx context.Context) (err error) {
		ends, err = kadm.NewClient(r.client).ListEndOffsets(ctx, r.name())
		return cmp.Or(err, ends.Error())
	})
	if end, isListed := ends.Lookup(r.name(), c.number); err == nil && isListed && end.Offset < c.fetched[c.number] {
		return c.expired(c.number)
	}
	return err
}

func (c *cursor) connect() (err error) {
	r := c.reader
	for number, offset := range c.fetched {
		if offset < r.earliest[number] { // the client may move on by itself, if it has yet to learn of the partition
			return c.expired(number)
		}
	}
	c.client, err = r.connect(kgo.ConsumePartitions(startingAt(r.name(), c.fetched)),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxBytes(fetchBytes),
		kgo.FetchMaxWait(pollTimeout/2))
	return err
}

func (c *cursor) expired(partition int32) error {
	return gone{fmt.Errorf("%s/%d has no offset %d: messages that were not yet read have expired, "+
		"or the topic was made again; "+
		"to go on without them, start again with a new group or checkpoint", c.reader.name(), partition,
		c.fetched[partition])}
}

func (c *cursor) poll(ctx context.Context, longest time.Duration) (err error) {
	r := c.reader
	waiting, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	fetches := c.client.PollFetches(waiting)
	fetches.EachTopic(func(fetched kgo.FetchTopic) {
		// The client looks the topic up by name, and it may have been made again since the reader was opened.
		err = cmp.Or(err, r.checkID(r.id.String(), topicID(fetched.TopicID).String()))
		for _, p := range fetched.Partitions {
			c.take(p.Partition, p.Records)
			err = cmp.Or(err, c.fault(ctx, p))
		}
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	seen := r.watch.latest.Load()
	if len(c.ready) > 0 {
		return c.followGrowth(seen)
	}
	end := seen.ends[c.number]
	if r.stops != nil {
		end = r.stops[c.number]
	}
	if c.isSinglePartition && seen.err == nil && c.fetched[c.number] < end {
		err = c.crossGap(ctx, end)
	}
	return cmp.Or(ctx.Err(), err, seen.fault(setting.RetryFor.In(r.table.Settings)), c.followGrowth(seen))
}

// fault returns the error of a partition, unless the client gets over it by itself.
func (c *cursor) fault(ctx context.Context, p kgo.FetchPartition) error {
	r := c.reader
	switch {
	case p.Err == nil:
	case errors.Is(p.Err, kerr.OffsetOutOfRange):
		return c.expired(p.Partition)
	// A broker that lags behind answers this too.
	case errors.Is(p.Err, kerr.UnknownTopicID), errors.Is(p.Err, kerr.InconsistentTopicID):
		asking, cancel := context.WithTimeout(ctx, pollTimeout)
		defer cancel()
		if d, err := r.describe(asking, r.client, false); err == nil {
			return r.checkID(r.id.String(), d.id.String())
		}
	// With a high watermark the broker has answered, so it is a batch that cannot be decoded.
	case p.HighWatermark > 0, errors.As(p.Err, new(*kgo.ErrDataLoss)), !errors.As(classify(p.Err),
		new(retry.Transient)):
		return fmt.Errorf("%s/%d: %w", r.name(), p.Partition, p.Err)
	}
	return nil
}

// take cuts records into splits. The markers of transactions only move the offset.
func (c *cursor) take(partition int32, records []*kgo.Record) {
	r := c.reader
	for len(records) > 0 {
		messages := &format.Messages{
			Topic: r.name(), Partition: partition, All: make([]format.Message, 0, min(len(records), 1<<14)),
		}
		for size := 0; len(records) > 0 && size < splitBytes &&
			len(messages.All) < cap(messages.All); records = records[1:] {
			record := records[0]
			if r.stops != nil && record.Offset >= r.stops[partition] {
				c.fetched[partition] = r.stops[partition]
			} else {
				c.fetched[partition] = record.Offset + 1
				if !record.Attrs.IsControl() {
					messages.All, size = append(messages.All, messageOf(record)), size+len(record.Key)+len(record.Value)
				}
			}
		}
		c.add(messages)
	}
}

func (c *cursor) add(messages *format.Messages) {
	c.stall = stall{}
	c.ready = append(c.ready, &split{reader: c.reader, messages: messages, end: c.fetched[messages.Partition]})
}

func messageOf(record *kgo.Record) format.Message {
	m := format.Message{
		Offset: record.Offset, Millis: record.Timestamp.UnixMilli(), Key: record.Key, Value: record.Value,
	}
	for _, header := range record.Headers {
		m.Headers = append(m.Headers, format.Header(header))
	}
	return m
}

// followGrowth takes up partitions that have been added to the topic. In a group, the next assignment does that.
func (c *cursor) followGrowth(seen *endOffsets) error {
	r := c.reader
	if r.stops != nil || r.options.Assignment != nil && r.options.Assignment.Table == r.table.Name ||
		len(seen.ends) <= max(len(r.partitions), len(c.fetched)) {
		return nil
	} else if c.isSinglePartition {
		return fmt.Errorf(
			"%s has gained partitions, which a join that waits takes up only as it starts; run the job again", r.name())
	}
	added := offsets{}
	for number := range seen.ends {
		if _, isKnown := c.fetched[number]; !isKnown {
			added[number], c.fetched[number] = 0, 0
		}
	}
	c.client.AddConsumePartitions(startingAt(r.name(), added))
	return nil
}

func (c *cursor) Caps() flow.ReaderCaps { return flow.ReaderCaps{Advance: advance, IsAtEnd: c.isAtEnd} }

func (c *cursor) isAtEnd() bool {
	seen := c.reader.watch.latest.Load()
	return seen.isFresh() && c.handedOut.Load() >= seen.ends[c.number]
}

func (*cursor) Progress() (done, total int64) { return 0, 0 }

func (c *cursor) Close() error {
	if c.client != nil {
		c.client.Close()
	}
	return nil
}
