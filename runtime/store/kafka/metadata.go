package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

var errNoTopic = errors.New("there is no topic")

// description is what the cluster says of a topic.
type description struct {
	cluster string
	id      topicID
	// leaders has the broker of each partition.
	leaders []int32
}

// describe asks the cluster, which may then make a topic that is to be written.
func (t topic) describe(ctx context.Context, client *kgo.Client, isWritten bool) (d description, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: new(t.name())}}, isWritten
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return d, fmt.Errorf("cannot reach the brokers: %w", err)
	}
	for _, found := range response.Topics {
		if err := kerr.ErrorForCode(found.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
			return d, fmt.Errorf("%w %s", errNoTopic, t.name())
		} else if err != nil && !errors.Is(err, kerr.LeaderNotAvailable) { // as of one that has just been made
			return d, fmt.Errorf("topic %s: %w", t.name(), err)
		}
		d.id, d.leaders = found.TopicID, make([]int32, len(found.Partitions))
		for _, partition := range found.Partitions {
			if int(partition.Partition) < len(d.leaders) {
				d.leaders[partition.Partition] = partition.Leader
			}
		}
	}
	if response.ClusterID != nil {
		d.cluster = *response.ClusterID
	}
	return d, nil
}

// describeWritten gives the brokers time to make the topic. While they do, they answer as if they never would.
func (t topic) describeWritten(ctx context.Context, client *kgo.Client) (description, error) {
	const longestWait, pause = 3 * time.Second, 100 * time.Millisecond
	for deadline := time.Now().Add(min(longestWait, setting.Timeout.In(t.table.Settings)/2)); ; time.Sleep(pause) {
		if d, err := t.describe(ctx, client, true); !errors.Is(err, errNoTopic) || time.Now().After(deadline) {
			return d, err
		}
	}
}

// config returns a value of the topic's configuration, which is empty if the brokers do not list it.
func (t topic) config(ctx context.Context, client *kgo.Client, key string) (string, error) {
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, t.name())
	for _, resource := range described {
		err = cmp.Or(err, resource.Err)
		for _, config := range resource.Configs {
			if config.Key == key {
				return config.MaybeValue(), nil
			}
		}
	}
	return "", err
}

// batchLimit returns the topic's max.message.bytes, which bounds a whole batch.
func (t topic) batchLimit(ctx context.Context, client *kgo.Client) int32 {
	const least, usual = 512, 1_000_012 // the client's
	// A user who may write the topic need not be allowed to ask.
	text, _ := t.config(ctx, client, "max.message.bytes")
	limit, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return usual
	}
	return int32(min(max(limit, least), bufferBytes))
}

// offsets are by partition.
type offsets map[int32]int64

// list returns the offsets at connector.Earliest or connector.Latest, which is the end of what is committed.
func (t topic) list(ctx context.Context, client *kgo.Client, at int64) (offsets, error) {
	admin := kadm.NewClient(client)
	if at == connector.Earliest {
		return offsetsOf(admin.ListStartOffsets(ctx, t.name()))
	}
	return offsetsOf(admin.ListCommittedOffsets(ctx, t.name()))
}

// listFrom returns the offset of each partition's first message at or after a time, or its end if it has none.
func (t topic) listFrom(ctx context.Context, client *kgo.Client, millis int64) (offsets, error) {
	admin := kadm.NewClient(client)
	// The ends are listed first. One that is listed after the search may lie past a message that has come meanwhile.
	found, err := offsetsOf(admin.ListEndOffsets(ctx, t.name()))
	if err != nil {
		return nil, err
	}
	listed, err := admin.ListOffsetsAfterMilli(ctx, millis, t.name())
	listed.Each(func(o kadm.ListedOffset) { found[o.Partition] = min(found[o.Partition], o.Offset) })
	return found, cmp.Or(err, listed.Error())
}

func offsetsOf(listed kadm.ListedOffsets, err error) (offsets, error) {
	found := offsets{}
	listed.Each(func(o kadm.ListedOffset) { found[o.Partition] = o.Offset })
	return found, cmp.Or(err, listed.Error())
}
