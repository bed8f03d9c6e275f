package kafka

import (
	"context"
	"errors"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// seekGroup starts a dry run at the offsets of the table's group, which it does not join.
func (r *reader) seekGroup(ctx context.Context) error {
	of := &group.Assignment{Group: connector.Group.In(r.table.Settings), Topic: r.name()}
	if of.Group == "" {
		return nil
	}
	return r.withTimeout(ctx, func(ctx context.Context) error {
		positions, err := fetchPositions(ctx, r.client, of, r.partitions)
		for partition, position := range positions {
			r.consumed[partition] = position.Offset
		}
		return err
	})
}

// seekTraced narrows the reader to the message that is traced, if that needs no other.
func (r *reader) seekTraced(found listing) {
	traced := r.options.Trace
	var partitions []int32
	for _, number := range r.partitions {
		prefix := (&format.Messages{Topic: r.name(), Partition: number}).Prefix()
		if traced.IsIn(prefix) && traced.IsAlone {
			partitions = append(partitions, number)
		}
	}
	if !traced.IsAlone {
		return
	}
	r.partitions, r.consumed, r.stops = partitions, offsets{}, offsets{}
	for _, number := range partitions {
		r.stops[number] = min(traced.Position()+1, found.ends[number])
		r.consumed[number] = min(max(traced.Position(), found.earliest[number]), r.stops[number])
	}
}

// inspect opens the sink for a dry run. It only reaches the brokers: it makes no topic, takes no producer's id, and
// registers no schema.
func (s *sink) inspect(ctx context.Context) error {
	client, err := s.connect()
	if err != nil {
		return endpoint.Writing(s.table, err)
	}
	defer client.Close()
	return endpoint.Writing(s.table, s.withTimeout(ctx, func(ctx context.Context) error {
		_, err := s.describe(ctx, client, false)
		if errors.Is(err, errNoTopic) {
			s.options.Warn("the topic %s does not exist, so the brokers would have to make it", s.name())
			return nil
		}
		return err
	}))
}
