package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/runtime/format"
)

// crossGap moves on to end if the leader has no message before it. Compaction and aborted transactions leave such gaps, of which the client tells nothing.
func (c *cursor) crossGap(ctx context.Context, end int64) {
	r := c.reading
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	d, err := r.describe(asking, r.client, false)
	if err != nil || int(c.number) >= len(d.leaders) {
		return
	}
	from, request, wanted := c.fetched[c.number], kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = c.number, from, splitBytes
	request.IsolationLevel, request.Topics = 1, []kmsg.FetchRequestTopic{{Topic: r.name(), TopicID: d.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(asking, r.client.Broker(int(d.leaders[c.number])))
	if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 || response.Topics[0].Partitions[0].LastStableOffset < end {
		return
	}
	answer := &response.Topics[0].Partitions[0]
	found, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true}, answer, kgo.DefaultDecompressor(), nil)
	if len(answer.RecordBatches) == 0 {
		next = end
	}
	if found.Err == nil && len(found.Records) == 0 && next > from {
		c.fetched[c.number] = min(next, end)
		c.add(&format.Messages{Topic: r.name(), Partition: c.number})
	}
}
