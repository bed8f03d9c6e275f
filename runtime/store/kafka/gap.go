package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// A partition may have offsets without messages, of which the client tells nothing. A cursor that is short of the end
// and gets no messages has therefore met either such a gap, or a broker that cannot serve them yet: a read from
// tiered storage that is slow or over its quota is answered with no batches and no error. The cursor moves on
// only when the leader's answers show a gap, and otherwise it waits.

// stall is a time in which a cursor gets nothing although its partition has more.
type stall struct {
	since     time.Time
	hasWarned bool
}

// crossGap moves the cursor towards end over offsets that have no messages.
// It fails if the partition has given neither messages nor evidence of a gap for too long.
func (c *cursor) crossGap(ctx context.Context, end int64) error {
	r, from := c.reader, c.fetched[c.number]
	var d description
	var found probeResult
	probeErr := r.withTimeout(ctx, func(ctx context.Context) (err error) {
		d, err = r.describe(ctx, r.client, false)
		if err == nil {
			found, err = c.probe(ctx, d, end)
		}
		return err
	})
	if err := r.checkID(r.id.String(), d.id.String()); err != nil {
		return err
	}
	switch {
	case probeErr == nil && found.hasMessages:
		c.stall = stall{}
	case probeErr == nil && found.next > from:
		c.fetched[c.number] = min(found.next, end)
		c.add(&format.Messages{Topic: r.name(), Partition: c.number})
	default:
		return c.waitOutStall(end, probeErr)
	}
	return nil
}

// waitOutStall warns of a stall once, and fails when it has lasted too long. cause may be nil.
func (c *cursor) waitOutStall(end int64, cause error) error {
	const warnAfter, defaultLimit = 10 * time.Second, 5 * time.Minute
	r := c.reader
	if c.stall.since.IsZero() {
		c.stall.since = time.Now()
	}
	// Brokers that answer are not out of reach, so even a job that ends has the longer default.
	limit := defaultLimit
	if r.table.Settings[setting.RetryFor.Name] != nil {
		limit = setting.RetryFor.In(r.table.Settings)
	}
	problem := fmt.Sprintf("%s/%d ends at offset %d, but the brokers return no messages from offset %d",
		r.name(), c.number, end, c.fetched[c.number])
	if cause != nil {
		problem += fmt.Sprintf(" (%v)", cause)
	}
	waited := time.Since(c.stall.since)
	if waited > limit {
		return fmt.Errorf("%s\nIt was tried again for %s, which retry_for sets", problem, limit)
	}
	if waited > warnAfter && !c.stall.hasWarned {
		c.stall.hasWarned = true
		r.options.Warn("table %s: %s; trying again for up to %s", r.table.Name, problem, limit)
	}
	return nil
}

// probeResult is what a partition's leader says of the offsets at a cursor.
type probeResult struct {
	hasMessages bool
	// next is the offset up to which there is certainly no message, unless hasMessages is set.
	next int64
}

// probe fetches at the cursor's offset directly, which shows the batches that the client drops.
func (c *cursor) probe(ctx context.Context, d description, end int64) (probeResult, error) {
	r, from := c.reader, c.fetched[c.number]
	if int(c.number) >= len(d.leaders) {
		return probeResult{}, kerr.UnknownTopicOrPartition
	}
	leader := r.client.Broker(int(d.leaders[c.number]))
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = c.number, from, splitBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.Topics = []kmsg.FetchRequestTopic{
		{Topic: r.name(), TopicID: d.id, Partitions: []kmsg.FetchRequestTopicPartition{partition}},
	}
	response, err := request.RequestWith(ctx, leader)
	if err != nil {
		return probeResult{}, err
	}
	// This is how a client over its quota is answered.
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return probeResult{next: from}, kerr.ErrorForCode(response.ErrorCode)
	}
	answer := &response.Topics[0].Partitions[0]
	options := kgo.ProcessFetchPartitionOpts{
		Offset: from, IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true,
	}
	fetched, next := kgo.ProcessFetchPartition(options, answer, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil || len(answer.RecordBatches) > 0 || response.ThrottleMillis > 0 ||
		answer.LastStableOffset < end {
		return probeResult{hasMessages: len(fetched.Records) > 0, next: next}, fetched.Err
	}
	isGap, err := c.isCompactedAway(ctx, leader, end)
	if isGap {
		next = end
	}
	return probeResult{next: next}, err
}

// isCompactedAway reports whether an empty fetch means that no batch is left between the cursor and end.
// Only compaction removes the last batches of a log, and only a read from the leader's own disk is sure to be complete.
func (c *cursor) isCompactedAway(ctx context.Context, leader *kgo.Broker, end int64) (bool, error) {
	r, from := c.reader, c.fetched[c.number]
	policy, err := r.config(ctx, r.client, "cleanup.policy")
	if err != nil && !errors.Is(err, kerr.TopicAuthorizationFailed) { // A reader need not be allowed to ask.
		return false, err
	}
	if policy != "" && !strings.Contains(policy, "compact") {
		return false, nil
	}
	local, err := c.specialOffset(ctx, leader, earliestLocal)
	if errors.Is(err, errTooOld) { // Then the newest message must tell.
		err = nil
	}
	if err != nil || local.Offset > from {
		return false, err
	}
	newest, err := c.specialOffset(ctx, leader, maxTimestamp)
	if err != nil {
		return false, err
	}
	isAhead := newest.Timestamp >= 0 && from <= newest.Offset && newest.Offset < end
	return !isAhead, nil
}

// offsetQuery is a special timestamp of ListOffsets, and the version of the request from which brokers know it.
type offsetQuery struct {
	timestamp    int64
	firstVersion int16
}

var (
	// maxTimestamp finds the message with the greatest timestamp.
	maxTimestamp = offsetQuery{timestamp: -3, firstVersion: 7}
	// earliestLocal finds the first offset that is not only in tiered storage.
	earliestLocal = offsetQuery{timestamp: -4, firstVersion: 8}
)

var errTooOld = errors.New("they are too old to tell whether compaction has removed those")

// specialOffset asks the leader of the cursor's partition. The offset is -1 if there is none, and with errTooOld.
func (c *cursor) specialOffset(
	ctx context.Context, leader *kgo.Broker, query offsetQuery,
) (kmsg.ListOffsetsResponseTopicPartition, error) {
	unknown := kmsg.NewListOffsetsResponseTopicPartition()
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Partition, partition.Timestamp = c.number, query.timestamp
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{
		{Topic: c.reader.name(), Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}},
	}
	response, err := request.RequestWith(ctx, leader)
	if err != nil {
		return unknown, err
	}
	if response.Version < query.firstVersion {
		return unknown, errTooOld
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return unknown, kerr.UnknownTopicOrPartition
	}
	answer := response.Topics[0].Partitions[0]
	return answer, kerr.ErrorForCode(answer.ErrorCode)
}
