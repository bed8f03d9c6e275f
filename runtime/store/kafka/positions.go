package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// metadataPrefix tells what a job keeps with an offset from what other consumers do.
const metadataPrefix = "lookupgen "

// offsetRetention is how long the brokers are asked to keep offsets that nothing else keeps. By default they drop
// the offsets of a group that has been empty for a week, and the job would then take itself for new.
const offsetRetention = 100 * 365 * 24 * time.Hour

// fetchPositions returns the positions that the assignment's group has of some partitions.
// It waits for the end of any transaction that is about to move one of them.
func fetchPositions(
	ctx context.Context, client *kgo.Client, assignment *group.Assignment, partitions []int32,
) (group.Positions, error) {
	positions := group.Positions{}
	for {
		answers, err := fetchOffsets(ctx, client, assignment, partitions)
		if err != nil {
			return nil, err
		}
		var unstable []int32
		for _, answer := range answers {
			switch err := kerr.ErrorForCode(answer.ErrorCode); {
			case errors.Is(err, kerr.UnstableOffsetCommit):
				unstable = append(unstable, answer.Partition)
			case err != nil:
				return nil, err
			case answer.Offset >= 0:
				position, err := positionOf(answer)
				if err != nil {
					return nil, permanent{err}
				}
				positions[answer.Partition] = position
			}
		}
		if unstable == nil {
			return positions, nil
		}
		partitions = unstable
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, fmt.Errorf("a transaction that has offsets of the group %s is still open: %w",
				assignment.Group, err)
		}
	}
}

// fetchOffsets names the partitions. Asked for all of a group's offsets, a broker lists only those that have been
// committed, and so says nothing of a partition whose first commit is still pending.
func fetchOffsets(
	ctx context.Context, client *kgo.Client, assignment *group.Assignment, partitions []int32,
) ([]kmsg.OffsetFetchResponseGroupTopicPartition, error) {
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group = assignment.Group
	asked.Topics = []kmsg.OffsetFetchRequestGroupTopic{{Topic: assignment.Topic, Partitions: partitions}}
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Groups, request.RequireStable = []kmsg.OffsetFetchRequestGroup{asked}, true
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	var answers []kmsg.OffsetFetchResponseGroupTopicPartition
	for _, answer := range response.Groups {
		if err := kerr.ErrorForCode(answer.ErrorCode); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return nil, err
		}
		for _, topic := range answer.Topics {
			answers = append(answers, topic.Partitions...)
		}
	}
	return answers, nil
}

// positionOf ignores metadata that another consumer or a tool has stored.
func positionOf(answer kmsg.OffsetFetchResponseGroupTopicPartition) (group.Position, error) {
	if answer.Metadata != nil {
		if metadata, isOurs := strings.CutPrefix(*answer.Metadata, metadataPrefix); isOurs {
			return group.ParsePosition(answer.Offset, metadata)
		}
	}
	return group.Position{Offset: answer.Offset}, nil
}

// commitOffsets stores positions in the assignment's group, outside any transaction. The broker refuses a generation
// that has passed.
func commitOffsets(
	ctx context.Context, client *kgo.Client,
	assignment *group.Assignment, storage group.Storage, positions group.Positions,
) error {
	request, topic := kmsg.NewPtrOffsetCommitRequest(), kmsg.OffsetCommitRequestTopic{Topic: assignment.Topic}
	for number, position := range positions {
		partition := kmsg.NewOffsetCommitRequestTopicPartition()
		partition.Partition, partition.Offset, partition.Metadata = number, position.Offset,
			new(metadataPrefix+position.Metadata())
		topic.Partitions = append(topic.Partitions, partition)
	}
	if topic.Partitions == nil {
		return nil
	}
	request.Group, request.MemberID, request.Generation = assignment.Group, assignment.Member, assignment.Generation
	request.Topics = []kmsg.OffsetCommitRequestTopic{topic}
	if storage != group.InOutput {
		request.RetentionTimeMillis = offsetRetention.Milliseconds()
	}
	response, err := request.RequestWith(ctx, client)
	for i := 0; err == nil && i < len(response.Topics); i++ {
		for _, partition := range response.Topics[i].Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return err
}

// firstWithGeneration is the version of TxnOffsetCommit from which the member and its generation are sent.
const firstWithGeneration = 3

// addOffsets puts positions in the transaction, if there is one. The broker refuses a generation that has
// passed.
func (p *producer) addOffsets(assignment *group.Assignment, positions group.Positions) error {
	if !p.isOpen() || len(positions) == 0 {
		return nil
	}
	id, epoch, err := p.ProducerID(p.open)
	add := &kmsg.AddOffsetsToTxnRequest{
		TransactionalID: p.id, ProducerID: id, ProducerEpoch: epoch, Group: assignment.Group,
	}
	for err == nil {
		var added *kmsg.AddOffsetsToTxnResponse
		if added, err = add.RequestWith(p.open, p.Client); err == nil {
			err = kerr.ErrorForCode(added.ErrorCode)
		}
		if !errors.Is(err, kerr.ConcurrentTransactions) {
			break
		}
		time.Sleep(20 * time.Millisecond)
		err = p.open.Err()
	}
	if err != nil {
		return p.fail(err)
	}
	request, topic := kmsg.NewPtrTxnOffsetCommitRequest(), kmsg.TxnOffsetCommitRequestTopic{Topic: assignment.Topic}
	for number, position := range positions {
		partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
		partition.Partition, partition.Offset, partition.Metadata = number, position.Offset,
			new(metadataPrefix+position.Metadata())
		topic.Partitions = append(topic.Partitions, partition)
	}
	request.TransactionalID = p.id
	request.ProducerID = id
	request.ProducerEpoch = epoch
	request.Topics = []kmsg.TxnOffsetCommitRequestTopic{topic}
	request.Group, request.MemberID, request.Generation = assignment.Group, assignment.Member, assignment.Generation
	response, err := request.RequestWith(p.open, p.Client)
	if err == nil && response.Version < firstWithGeneration {
		err = fmt.Errorf("a group writes a topic only from Kafka 2.5 on, as older brokers let a copy commit that has "+
			"lost its partitions: %w", kerr.UnsupportedVersion)
	}
	for i := 0; err == nil && i < len(response.Topics); i++ {
		for _, partition := range response.Topics[i].Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return p.fail(err)
}
