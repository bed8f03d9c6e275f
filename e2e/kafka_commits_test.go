package e2e

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAGroupsFirstCommitIsWaitedForWhileItIsPending(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t, kfake.GroupMinSessionTimeout(time.Second))
	c.create(1, "out")
	c.send("in", numbered(0, 10)...)
	// The first copy's request to commit is held back, and the copy is paused before it can try again.
	var hasArrived atomic.Bool
	held, letThrough := context.WithCancel(t.Context())
	defer letThrough()
	broker.ControlKey(int16(kmsg.EndTxn), func(kmsg.Request) (kmsg.Response, error, bool) {
		broker.DropControl()
		hasArrived.Store(true)
		broker.SleepControl(func() { <-held.Done() })
		return nil, nil, false
	})
	flags := []string{
		"--s.stop", "end", "--s.group", "g", "--s.session_timeout", "2s", "--t.transaction_timeout", "1m",
		"--commit-interval", "30s",
	}
	first := c.start(copyingJob, flags...)
	eventually(t, "the first copy commits", hasArrived.Load)
	must(t, first.Process.Signal(syscall.SIGSTOP))
	second := c.start(copyingJob, flags...)
	eventually(t, "the second copy has the partition", func() bool {
		return second.hasEnded() || second.metric("lookupgen_assigned_partitions") == 1
	})
	time.Sleep(2 * time.Second)
	letThrough()
	second.expect(0, "rows_written=0")
	c.holdsOnce("out", 10)
}

// sendTo sends messages to one partition.
func (c *cluster) sendTo(topic string, partition int32, records ...*kgo.Record) {
	c.t.Helper()
	manual := clusterAt(c.t, c.brokers, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	manual.prefix = c.prefix
	for _, record := range records {
		record.Partition = partition
	}
	manual.send(topic, records...)
}

func TestAPartitionThatIsAddedAfterAStartAtLatestIsReadWhole(t *testing.T) {
	t.Parallel()
	for name, keeper := range map[string][]string{
		"group": {"--s.group", "g"}, "checkpoint": {"--checkpoint", "state"},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := steeredCluster(t)
			c.create(1, "out")
			c.send("in", numbered(50, 60)...)
			flags := append([]string{"--s.start", "latest", "--s.stop", "end"}, keeper...)
			c.start(copyingJob, flags...).expect(0, "rows_written=0")
			for added := range 2 {
				_, err := kadm.NewClient(c.Client).CreatePartitions(t.Context(), 1, c.prefix+"in")
				must(t, err)
				c.sendTo("in", int32(added+1), numbered(5*added, 5*added+5)...)
				c.start(copyingJob, flags...).expect(0, "rows_written=5")
			}
			c.holdsOnce("out", 10)
		})
	}
}

// Another copy has committed its start in partition 0 of two, and then a third is added.
func TestAPartitionThatIsAsOldAsItsGroupStartsAtLatest(t *testing.T) {
	t.Parallel()
	c, _ := steeredCluster(t)
	c.create(3, "wide", "out")
	c.commitOffset(c.prefix+"wide", 0, `lookupgen {"version":2,"first_partitions":2}`)
	c.sendTo("wide", 1, numbered(50, 60)...)
	c.sendTo("wide", 2, numbered(0, 5)...)
	c.start(copyingJob, "--s.topic", c.prefix+"wide", "--s.start", "latest", "--s.stop", "end", "--s.group", c.prefix).
		expect(0, "")
	c.holdsOnce("out", 5)
}

func TestAStartAtATimeMissesNoMessageThatComesDuringTheSearch(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "out")
	old := numbered(50, 60)
	for _, record := range old {
		record.Timestamp = time.Now().Add(-2 * time.Hour)
	}
	c.send("in", old...)
	// The search finds nothing, and a message arrives before the job hears so.
	var hasSearched atomic.Bool
	held, letThrough := context.WithCancel(t.Context())
	defer letThrough()
	broker.ControlKey(int16(kmsg.ListOffsets), func(asked kmsg.Request) (kmsg.Response, error, bool) {
		topic := asked.(*kmsg.ListOffsetsRequest).Topics[0]
		if topic.Partitions[0].Timestamp < 0 {
			return nil, nil, false
		}
		hasSearched.Store(true)
		broker.SleepControl(func() { <-held.Done() })
		nothing := []kmsg.ListOffsetsResponseTopicPartition{kmsg.NewListOffsetsResponseTopicPartition()}
		response := asked.ResponseKind().(*kmsg.ListOffsetsResponse)
		response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: topic.Topic, Partitions: nothing}}
		return response, nil, true
	})
	job := c.start(copyingJob, "--s.start", time.Now().Add(-time.Hour).Format(time.RFC3339))
	eventually(t, "the job searches", hasSearched.Load)
	c.send("in", numbered(0, 1)...)
	letThrough()
	job.await("rows_written_total", 1)
	c.holdsOnce("out", 1)
}

// Kafka drops an offset after the retention that its last commit asked for, or else after offsets.retention.minutes.
// A commit in a transaction cannot ask. kfake ignores the retention, so the test follows the requests.
func TestAGroupsOffsetsOutlastTheBrokersRetention(t *testing.T) {
	t.Parallel()
	for _, job := range []string{copyingJob, printingJob} {
		c, broker := steeredCluster(t)
		c.create(1, "out")
		var lasting atomic.Int64 // the offset that is kept for at least ten years
		broker.Control(func(asked kmsg.Request) (kmsg.Response, error, bool) {
			switch request := asked.(type) {
			case *kmsg.TxnOffsetCommitRequest:
				lasting.Store(-1)
			case *kmsg.OffsetCommitRequest:
				lasting.Store(-1)
				if request.RetentionTimeMillis > (10 * 365 * 24 * time.Hour).Milliseconds() {
					lasting.Store(request.Topics[0].Partitions[0].Offset)
				}
			}
			return nil, nil, false
		})
		c.send("in", numbered(0, 10)...)
		running := c.start(job, "--s.group", "g")
		running.await("rows_written_total", 10)
		c.send("in", message("", `{"id":"x"}`))
		running.expect(1, "cannot read")
		if got := lasting.Load(); got != 10 {
			t.Errorf("after %s has failed, the offset that lasts is %d", job, got)
		}
	}
}

func TestAJobThatFailsLeavesNoTransactionAndNoMember(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "out")
	c.send("in", numbered(0, 10)...)
	// The client has no way to abort after this refusal of its commit.
	broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.TransactionalIDAuthorizationFailed})
	c.start(copyingJob, "--s.stop", "end", "--s.group", "g", "--t.transaction_timeout", "10m").expect(1,
		"TRANSACTIONAL_ID_AUTHORIZATION_FAILED")
	if out := broker.PartitionInfo(c.prefix+"out", 0); out.HighWatermark == 0 ||
		out.LastStableOffset != out.HighWatermark {
		t.Errorf("readers get as far as %d of %d", out.LastStableOffset, out.HighWatermark)
	}
	if members := broker.GroupInfo("g").Members; len(members) > 0 {
		t.Errorf("the group still has %v", members)
	}
	c.holdsOnce("out", 0)
}

func TestACommitWhoseAnswerIsLostIsNotMadeTwice(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "out")
	c.send("in", numbered(0, 10)...)
	// The broker commits, and says that it has timed out, for longer than the client tries by itself.
	lost := broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.RequestTimedOut, Count: -1})
	job := c.start(copyingJob, "--t.transaction_timeout", "2s")
	eventually(t, "the broker has committed", func() bool {
		return broker.PartitionInfo(c.prefix+"out", 0).LastStableOffset > 0
	})
	time.Sleep(4 * time.Second)
	lost.Remove()
	job.await("rows_written_total", 10)
	c.send("in", numbered(10, 20)...)
	job.await("rows_written_total", 20)
	c.holdsOnce("out", 20)
}

var stampingJob = addSpec("kafka/stamp", `{version: 1, name: stamp, from: s, into: t, tables: {
  s: {`+topic("in", ", stop: end")+`, columns: {id: int64, at: timestamptz}},
  t: {`+topic("out", "")+`, columns: {id: int64, at: {type: timestamptz, meta: timestamp}}}}}`)

func TestATimeThatAMessageCannotHaveFailsTheJob(t *testing.T) {
	t.Parallel()
	for _, day := range []string{"1969-07-20", "9999-12-31"} {
		c, _ := steeredCluster(t)
		c.create(1, "out")
		c.send("in", message("", `{"id":0,"at":"`+day+`T00:00:00Z"}`))
		c.start(stampingJob).expect(1, "at is "+day)
		c.holdsOnce("out", 0)
	}
}

func TestFlagsThatCouldOnlyMisleadAreRefused(t *testing.T) {
	t.Parallel()
	c, _ := steeredCluster(t)
	c.create(1, "names", "out")
	c.start(namingJob, "--names.start", "latest").expect(2, "always be empty")
	c.start(namingJob, "--s.tls.key", "key.pem").expect(2, "cert and key together")
}
