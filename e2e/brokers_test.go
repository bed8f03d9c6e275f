package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// steeredCluster returns a kfake in this process, whose answers the test may choose. It has the topic in, of one
// partition.
func steeredCluster(t *testing.T, options ...kfake.Opt) (*cluster, *kfake.Cluster) {
	t.Helper()
	needServers(t)
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1))...)
	must(t, err)
	t.Cleanup(broker.Close)
	c := clusterAt(t, broker.ListenAddrs()[0], kgo.ProducerBatchMaxBytes(8<<20))
	c.create(1, "in")
	return c, broker
}

// withoutTopicIDs makes a broker as old as Kafka 2.7, the last that gave its topics no ids.
func withoutTopicIDs() kfake.Opt { return kfake.MaxVersions(kversion.V2_7_0()) }

func TestMessagesAreSizedToTheTopicsLimit(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	must(t, broker.CreateTopic(c.prefix+"small", 1, map[string]string{"max.message.bytes": "2000"}))
	must(t, broker.CreateTopic(c.prefix+"large", 1, map[string]string{"max.message.bytes": "3000000"}))
	c.send("in", numbered(0, 5000)...)
	c.start(copyingJob, "--s.stop", "end", "--t.topic", c.prefix+"small").expect(0, "")
	c.holdsOnce("small", 5000)
	c.send("in", message("", fmt.Sprintf(`{"id":1,"note":"%s"}`, strings.Repeat("x", 2<<20))))
	c.start(copyingJob, "--s.stop", "end", "--t.topic", c.prefix+"large").expect(0, "rows_written=5001")
	c.start(copyingJob, "--s.stop", "end", "--t.topic", c.prefix+"small").expect(1, "limit is 2000 bytes")
}

func TestATopicThatTheBrokersAreMakingIsWaitedFor(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t, kfake.AllowAutoTopicCreation())
	broker.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.Metadata}, Topic: c.prefix + "out", Err: kerr.UnknownTopicOrPartition, Count: 2,
	})
	c.send("in", numbered(0, 10)...)
	c.start(copyingJob, "--s.stop", "end").expect(0, "")
	c.holdsOnce("out", 10)
}

func TestATopicThatIsMadeAgainFailsTheJob(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "out")
	c.send("in", numbered(0, 10)...)
	job := c.start(copyingJob, "--checkpoint", "state")
	job.await("rows_written_total", 10)
	must(t, broker.DeleteTopic(c.prefix+"in"))
	must(t, broker.CreateTopic(c.prefix+"in", 1, nil))
	job.expect(1, "deleted and made again")
}

func TestAnOffsetPastTheEndFailsAJobThatEnds(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t, withoutTopicIDs())
	c.create(1, "out")
	c.send("in", numbered(0, 10)...)
	flags := []string{"--s.stop", "end", "--checkpoint", "state"}
	c.start(copyingJob, flags...).expect(0, "")
	must(t, broker.DeleteTopic(c.prefix+"in"))
	must(t, broker.CreateTopic(c.prefix+"in", 1, nil))
	c.start(copyingJob, flags...).expect(1, "has no offset 10")
}

func TestADamagedBatchFailsTheJob(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "out")
	c.send("in", numbered(0, 1)...)
	broker.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		const emptyBatchLength = 49
		batch := kmsg.RecordBatch{Length: emptyBatchLength, Magic: 2, CRC: 1}
		response, partition := request.ResponseKind().(*kmsg.FetchResponse), kmsg.NewFetchResponseTopicPartition()
		partition.HighWatermark, partition.LastStableOffset, partition.RecordBatches = 1, 1, batch.AppendTo(nil)
		response.Topics = []kmsg.FetchResponseTopic{
			{
				TopicID:    request.(*kmsg.FetchRequest).Topics[0].TopicID,
				Partitions: []kmsg.FetchResponseTopicPartition{partition},
			},
		}
		return response, nil, true
	})
	c.start(copyingJob, "--s.stop", "end").expect(1, "crc")
}

func TestBrokersThatCannotFenceAGroupsCopyAreRefused(t *testing.T) {
	t.Parallel()
	versions := kversion.V3_7_0()
	versions.SetMaxKeyVersion(int16(kmsg.TxnOffsetCommit), 2)
	c, _ := steeredCluster(t, kfake.MaxVersions(versions))
	c.create(1, "out")
	c.send("in", numbered(0, 10)...)
	c.start(copyingJob, "--s.stop", "end", "--s.group", "g").expect(1, "Kafka 2.5")
	c.holdsOnce("out", 0)
}
