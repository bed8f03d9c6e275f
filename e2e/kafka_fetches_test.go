package e2e

import (
	"fmt"
	"hash/crc32"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// stallTime is longer than a job waits for messages before it looks for a gap.
const stallTime, forEver = 4 * time.Second, time.Hour

// emptyFetches makes a broker answer fetches of a topic's one partition with no error and no messages.
type emptyFetches struct {
	// lasting counts from the first fetch.
	lasting        time.Duration
	throttleMillis int32
	batches        []byte
}

func (e emptyFetches) start(broker *kfake.Cluster, topic string) {
	id, end := broker.TopicInfo(topic).TopicID, broker.PartitionInfo(topic, 0).HighWatermark
	var first time.Time
	broker.ControlKey(int16(kmsg.Fetch), func(asked kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		request := asked.(*kmsg.FetchRequest)
		if len(request.Topics) != 1 || request.Topics[0].TopicID != id {
			return nil, nil, false
		}
		if first.IsZero() {
			first = time.Now()
		}
		if time.Since(first) > e.lasting {
			return nil, nil, false
		}
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.HighWatermark, partition.LastStableOffset = end, end
		partition.RecordBatches = append([]byte{}, e.batches...)
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.ThrottleMillis = e.throttleMillis
		response.Topics = []kmsg.FetchResponseTopic{
			{TopicID: id, Partitions: []kmsg.FetchResponseTopicPartition{partition}},
		}
		broker.SleepControl(func() { time.Sleep(100 * time.Millisecond) })
		return response, nil, true
	})
}

// moveToTieredStorage makes a broker say that its own disk has a partition only from an offset on.
func moveToTieredStorage(broker *kfake.Cluster, before int64) {
	const earliestLocal = -4
	broker.ControlKey(int16(kmsg.ListOffsets), func(asked kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		topic := asked.(*kmsg.ListOffsetsRequest).Topics[0]
		if topic.Partitions[0].Timestamp != earliestLocal {
			return nil, nil, false
		}
		response := asked.ResponseKind().(*kmsg.ListOffsetsResponse)
		response.Topics = []kmsg.ListOffsetsResponseTopic{
			{Topic: topic.Topic, Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: before}}},
		}
		return response, nil, true
	})
}

// emptiedBatch is a batch whose records compaction has removed, and which Kafka keeps for its producer's sake.
func emptiedBatch(first int64, count int32) []byte {
	const length, checkedFrom = 49, 21
	batch := kmsg.RecordBatch{FirstOffset: first, Length: length, Magic: 2, LastOffsetDelta: count - 1}
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[checkedFrom:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

// A first run reads ten messages. Five more follow, whose fetches come back empty.
func TestAnEmptyFetchIsToldFromAGap(t *testing.T) {
	t.Parallel()
	stall := emptyFetches{lasting: stallTime}
	for _, test := range []struct {
		name, policy string
		fetches      emptyFetches
		// areNewest gives the five the greatest timestamps, by which a broker can show that they exist.
		areNewest, isTiered, hidesConfig bool
		retryFor                         string
		status                           int
		want                             string
	}{
		{name: "slow", policy: "delete", fetches: stall, want: "rows_written=5"},
		{name: "slow and compacted", policy: "compact", fetches: stall, areNewest: true, want: "rows_written=5"},
		{
			name: "over a quota", policy: "compact", fetches: emptyFetches{lasting: stallTime, throttleMillis: 1},
			want: "rows_written=5",
		},
		{name: "tiered", policy: "delete", fetches: stall, isTiered: true, hidesConfig: true, want: "rows_written=5"},
		{
			name: "never served", policy: "delete", fetches: emptyFetches{lasting: forEver}, retryFor: "2s", status: 1,
			want: "no messages from offset 10",
		},
		{name: "compacted away", policy: "compact", fetches: emptyFetches{lasting: forEver}, want: "rows_written=0"},
		{
			name: "compacted away in secret", policy: "compact", fetches: emptyFetches{lasting: forEver},
			hidesConfig: true, want: "rows_written=0",
		},
		{
			name: "an emptied batch", policy: "delete",
			fetches: emptyFetches{lasting: forEver, batches: emptiedBatch(10, 5)}, want: "rows_written=0",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c, broker := steeredCluster(t)
			c.create(1, "out")
			name := c.prefix + "log"
			must(t, broker.CreateTopic(name, 1, map[string]string{"cleanup.policy": test.policy}))
			flags := []string{"--s.topic", name, "--s.stop", "end", "--checkpoint", "state"}
			c.send("log", numbered(0, 10)...)
			c.start(copyingJob, flags...).expect(0, "rows_written=10")

			later := numbered(10, 15)
			for _, record := range later {
				if !test.areNewest {
					record.Timestamp = time.Now().Add(-time.Hour)
				}
			}
			c.send("log", later...)
			test.fetches.start(broker, name)
			if test.isTiered {
				moveToTieredStorage(broker, 15)
			}
			if test.hidesConfig {
				broker.Fault(kfake.Fault{
					Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.TopicAuthorizationFailed, Count: -1,
				})
			}
			if test.retryFor != "" {
				flags = append(flags, "--s.retry_for", test.retryFor)
			}
			c.start(copyingJob, flags...).expect(test.status, test.want)
		})
	}
}

var namingJob = addSpec("kafka/name", `{version: 1, name: naming, from: s, into: t, select: [s.id, names.note],
  joins: [{left: names, on: names.id = s.id}], tables: {
  s: {`+topic("in", "")+`, columns: {id: int64}}, t: {`+topic("out", "")+`},
  names: {`+topic("names", "")+`, key: [id], columns: {id: int64, note: string}}}}`)

// hasWritten fails unless the topic out has exactly these values.
func (c *cluster) hasWritten(want string) {
	c.t.Helper()
	if got := c.kcat("out", "%s"); got != want {
		c.t.Errorf("the rows are %s, and should be %s", got, want)
	}
}

func TestAJoinedTopicIsLoadedPastEmptyFetches(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "names", "out")
	c.send("in", numbered(1, 2)...)
	c.send("names", message("1", `{"id":1,"note":"Ada"}`))
	emptyFetches{lasting: stallTime}.start(broker, c.prefix+"names")
	c.start(namingJob, "--s.stop", "end").expect(0, "")
	c.hasWritten(`{"id":1,"note":"Ada"}`)
}

func rate(value, since int) *kgo.Record {
	return message("1", fmt.Sprintf(`{"currency":1,"rate":%d,"since":%d}`, value, since))
}

func order(id, at int) *kgo.Record {
	return message("1", fmt.Sprintf(`{"id":%d,"currency":1,"at":%d}`, id, at))
}

func TestEmptyFetchesDoNotMakeVersionsIdle(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "orders", "rates", "out")
	c.send("rates", rate(7, 0))
	c.send("orders", order(1, 1000), order(2, 50_000))
	emptyFetches{lasting: stallTime}.start(broker, c.prefix+"rates")
	c.start("groups/kafka", "--rates.time.idle", "200ms").await("rows_written_total", 1)
	c.hasWritten(`{"id":1,"rate":7}`)
}

func TestWaitingRowsAreReadBackPastEmptyFetches(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "orders", "rates", "out")
	c.send("rates", rate(7, 0), rate(8, 90_000))
	c.send("orders", order(1, 1000))
	first := c.start("groups/kafka")
	first.await("state_rows_waiting", 1)
	if first.end(syscall.SIGTERM) != 0 {
		t.Fatal("SIGTERM fails the job")
	}
	emptyFetches{lasting: stallTime}.start(broker, c.prefix+"orders")
	c.start("groups/kafka", "--orders.stop", "end", "--rates.stop", "end").expect(0, "")
	c.hasWritten(`{"id":1,"rate":7}`)
}
