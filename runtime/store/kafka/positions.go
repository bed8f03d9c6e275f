package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// metadataPrefix tells what a job keeps with an offset from what other consumers do.
const metadataPrefix = "lookupgen "

func waitingOf(metadata string) string {
	if waiting, isOurs := strings.CutPrefix(metadata, metadataPrefix); isOurs {
		return waiting
	}
	return ""
}

// fetchCommitted waits for the end of any transaction that has positions of the share's partitions.
func fetchCommitted(ctx context.Context, client *kgo.Client, share *flow.Share) error {
	for {
		fetched, err := kadm.NewClient(client).FetchOffsets(kadm.RequireStable(ctx), share.Group)
		for _, number := range share.Partitions {
			found, isKnown := fetched.Lookup(share.Topic, number)
			if err = cmp.Or(err, found.Err); err == nil && isKnown && found.At >= 0 {
				share.Committed[number] = flow.Position{Offset: found.At, Waiting: waitingOf(found.Metadata)}
			}
		}
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		} else if !errors.Is(err, kerr.UnstableOffsetCommit) || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func commitOffsets(ctx context.Context, client *kgo.Client, share *flow.Share) error {
	request, topic := kmsg.NewPtrOffsetCommitRequest(), kmsg.OffsetCommitRequestTopic{Topic: share.Topic}
	for number, position := range share.Next {
		partition := kmsg.NewOffsetCommitRequestTopicPartition()
		partition.Partition, partition.Offset, partition.Metadata = number, position.Offset, new(metadataPrefix+position.Waiting)
		topic.Partitions = append(topic.Partitions, partition)
	}
	if topic.Partitions == nil {
		return nil
	}
	request.Group, request.MemberID, request.Generation, request.Topics = share.Group, share.Member, share.Generation, []kmsg.OffsetCommitRequestTopic{topic}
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

// addOffsets puts a share's Next in the transaction, if there is one. The broker refuses a generation that has passed.
func (p *producer) addOffsets(share *flow.Share) error {
	if !p.isOpen() || len(share.Next) == 0 {
		return nil
	}
	id, epoch, err := p.ProducerID(p.open)
	add := &kmsg.AddOffsetsToTxnRequest{TransactionalID: p.id, ProducerID: id, ProducerEpoch: epoch, Group: share.Group}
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
	request, topic := kmsg.NewPtrTxnOffsetCommitRequest(), kmsg.TxnOffsetCommitRequestTopic{Topic: share.Topic}
	for number, position := range share.Next {
		partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
		partition.Partition, partition.Offset, partition.Metadata = number, position.Offset, new(metadataPrefix+position.Waiting)
		topic.Partitions = append(topic.Partitions, partition)
	}
	request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Topics = p.id, id, epoch, []kmsg.TxnOffsetCommitRequestTopic{topic}
	request.Group, request.MemberID, request.Generation = share.Group, share.Member, share.Generation
	response, err := request.RequestWith(p.open, p.Client)
	if err == nil && response.Version < firstWithGeneration {
		err = fmt.Errorf("a group writes a topic only from Kafka 2.5 on, as older brokers let a copy commit that has lost its partitions: %w", kerr.UnsupportedVersion)
	}
	for i := 0; err == nil && i < len(response.Topics); i++ {
		for _, partition := range response.Topics[i].Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return p.fail(err)
}
