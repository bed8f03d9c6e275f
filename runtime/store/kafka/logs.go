package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// logs implements group.Logs with a topic that has a partition for each of the stream's.
type logs struct {
	topic
	client *kgo.Client
	warn   func(string, ...any)
}

func (s *source) openLogs(ctx context.Context, options flow.Options) (_ group.Logs, err error) {
	l, partitions := &logs{topic: s.beside(options.Assignment, ".dedupe"), warn: options.Warn},
		options.Assignment.TotalPartitions
	l.client, err = l.connect(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	if err != nil {
		return nil, err
	}
	err = l.withRetries(ctx, l.warn, func(ctx context.Context) error { return l.ensure(ctx, l.client, partitions) })
	if err != nil {
		l.Close()
		return nil, fmt.Errorf("%w\nThey are kept in %s, which needs %d partitions and retention.ms=-1; "+
			"make it, or let the job", err, l.Name(), partitions)
	}
	return l, nil
}

// Name implements group.Logs.
func (l *logs) Name() string { return "the topic " + l.name() }

func (l *logs) failed(err error) error {
	if err == nil {
		return nil
	}
	return abortIfTransient(classify(fmt.Errorf("topic %s: %w", l.name(), err)))
}

func (l *logs) timed(ctx context.Context) (context.Context, func()) {
	timeout := setting.Timeout.In(l.table.Settings)
	return context.WithTimeoutCause(ctx, timeout, retry.TimedOut(timeout))
}

// Append implements group.Logs. Each message has a key of its own, so that a topic which is compacted loses none.
func (l *logs) Append(ctx context.Context, partition int32, record []byte) (offset int64, err error) {
	ctx, cancel := l.timed(ctx)
	defer cancel()
	message := &kgo.Record{Topic: l.name(), Partition: partition, Key: []byte(rand.Text()), Value: record}
	// The client does not give up on a message that may have arrived, so ProduceSync could outlast ctx.
	sent := make(chan error, 1)
	l.client.Produce(ctx, message, func(_ *kgo.Record, err error) { sent <- err })
	select {
	case err := <-sent:
		return message.Offset, l.failed(err)
	case <-ctx.Done():
		return 0, l.failed(context.Cause(ctx))
	}
}

// Read implements group.Logs. It gives nothing if the partition lacks either end of the range.
func (l *logs) Read(ctx context.Context, partition int32, from, through int64, take func(int64, []byte) error) error {
	var earliest, ends offsets
	err := l.withRetries(ctx, l.warn, func(ctx context.Context) (err error) {
		if earliest, err = l.list(ctx, l.client, connector.Earliest); err == nil {
			ends, err = l.list(ctx, l.client, connector.Latest)
		}
		return err
	})
	if err != nil || from < earliest[partition] || through >= ends[partition] {
		return l.failed(err)
	}
	consumer, err := l.connect(kgo.ConsumePartitions(startingAt(l.name(), offsets{partition: from})),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.FetchMaxPartitionBytes(fetchBytes),
		kgo.FetchMaxWait(pollTimeout/2))
	if err != nil {
		return err
	}
	defer consumer.Close()
	for from <= through {
		fetches, err := l.poll(ctx, consumer)
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return nil
		} else if err != nil {
			return l.failed(err)
		}
		for message := range fetches.RecordsAll() {
			from = message.Offset + 1
			if message.Offset > through {
				break
			}
			if err := take(message.Offset, message.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *logs) poll(ctx context.Context, consumer *kgo.Client) (kgo.Fetches, error) {
	ctx, cancel := l.timed(ctx)
	defer cancel()
	fetches := consumer.PollFetches(ctx)
	return fetches, cmp.Or(context.Cause(ctx), fetches.Err())
}

// Trim implements group.Logs. It does not wait for long, as the next call covers these records too.
func (l *logs) Trim(ctx context.Context, before map[int32]int64) error {
	var starts kadm.Offsets
	for partition, offset := range before {
		starts.AddOffset(l.name(), partition, offset, -1)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	answers, err := kadm.NewClient(l.client).DeleteRecords(ctx, starts)
	return cmp.Or(err, answers.Error())
}

// Close implements group.Logs.
func (l *logs) Close() { l.client.Close() }
