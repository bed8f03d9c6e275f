package kafka

import (
	"context"
	"crypto/rand"
	"io"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// logs implements group.Logs.
type logs struct{ *sideTopic }

func (s *source) openLogs(ctx context.Context, options flow.Options, name, holds string) (group.Logs, error) {
	l := logs{s.beside(options.Assignment, "."+name, holds, options.Warn)}
	if err := l.ensure(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Name implements group.Logs.
func (l logs) Name() string { return "the topic " + l.name() }

// Append implements group.Logs. Each message has a key of its own, so that a topic which is compacted loses none.
func (l logs) Append(ctx context.Context, partition int32, record []byte) (offset int64, err error) {
	message := &kgo.Record{Topic: l.name(), Partition: partition, Key: []byte(rand.Text()), Value: record}
	err = endpoint.Timed(ctx, l.table, func(ctx context.Context) error {
		// The client does not give up on a message that may have arrived, so ProduceSync could outlast ctx.
		sent := make(chan error, 1)
		l.client.Produce(ctx, message, func(_ *kgo.Record, err error) { sent <- err })
		select {
		case err := <-sent:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	if err != nil {
		return 0, l.failed(err)
	}
	return message.Offset, nil
}

// Read implements group.Logs.
func (l logs) Read(ctx context.Context, partition int32, from, through int64, take func(int64, []byte) error) error {
	reader, err := l.read(ctx, span{partition, from, through})
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // which cannot fail
	for {
		messages, err := reader.next(ctx)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for _, message := range messages {
			if err := take(message.Offset, message.Value); err != nil {
				return err
			}
		}
	}
}
