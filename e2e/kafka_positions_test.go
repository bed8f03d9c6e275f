package e2e

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
)

// fixtureID is the topic's id in the fixtures that have one.
const fixtureID = "Zml4ZWQtdG9waWMtaWQtMQ"

// drain runs the temporal join of the group tests into a sink, up to the ends of its topics.
func (c *cluster) drain(sink string, flags ...string) *service {
	c.t.Helper()
	flags = append(flags, "--orders.stop", "end", "--rates.stop", "end")
	if sink == "postgres" || sink == "mysql" {
		flags = append(flags, "--t.url", server(c.t, sink).URL)
	}
	return c.start("groups/"+sink, flags...)
}

func (c *cluster) sendOrders(from, to int) {
	c.t.Helper()
	for id := from; id < to; id++ {
		c.send("orders", order(id, 1000*id))
	}
}

// makeAgain deletes a topic and makes it with one partition. The group's offsets outlast that,
// as they do in Kafka until the group's coordinator hears of the deletion.
func (c *cluster) makeAgain(broker *kfake.Cluster, topic string) {
	c.t.Helper()
	admin := kadm.NewClient(c.Client)
	stored, _ := admin.FetchOffsets(c.t.Context(), c.prefix) // There may be no group.
	must(c.t, broker.DeleteTopic(c.prefix+topic))
	must(c.t, broker.CreateTopic(c.prefix+topic, 1, nil))
	c.PurgeTopicsFromClient(c.prefix + topic)
	stored.Each(func(o kadm.OffsetResponse) { c.commitOffset(o.Topic, o.At, o.Metadata) })
}

func (c *cluster) commitOffset(topic string, offset int64, metadata string) {
	c.t.Helper()
	offsets := kadm.Offsets{}
	offsets.Add(kadm.Offset{Topic: topic, At: offset, LeaderEpoch: -1, Metadata: metadata})
	must(c.t, kadm.NewClient(c.Client).CommitAllOffsets(c.t.Context(), c.prefix, offsets))
}

// clearTables drops the tables of a sink that is a shared server, now and when the test ends.
func clearTables(t *testing.T, sink string) {
	t.Helper()
	if sink == "postgres" || sink == "mysql" {
		drop := func() { must(t, server(t, sink).Exec("drop table if exists converted, lookupgen_offsets")) }
		drop()
		t.Cleanup(drop)
	}
}

func (c *cluster) hasLanded(sink string, count int) {
	c.t.Helper()
	if rows := (&market{cluster: c}).landed(sink); strings.Count(rows, "\n") != count {
		c.t.Errorf("%s should have %d rows, and has:\n%s", sink, count, rows)
	}
}

func TestAGroupRefusesATopicThatWasMadeAgain(t *testing.T) {
	for _, sink := range []string{"kafka", "dataset", "iceberg", "postgres", "mysql"} {
		t.Run(sink, func(t *testing.T) {
			c, broker := steeredCluster(t)
			clearTables(t, sink)
			c.create(1, "orders", "rates", "out")
			c.sendOrders(0, 5)
			c.drain(sink).expect(0, "rows_written=5")
			c.makeAgain(broker, "orders")
			c.sendOrders(100, 108)
			c.drain(sink).expect(1, c.prefix+"orders was deleted and made again")
			c.hasLanded(sink, 5)
		})
	}
}

func TestACheckpointRefusesATopicThatWasMadeAgain(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"orders", "rates"} {
		c, broker := steeredCluster(t)
		c.create(1, "orders", "rates")
		c.sendOrders(0, 5)
		flags := []string{"--orders.group", "", "--checkpoint", "state"}
		c.drain("dataset", flags...).expect(0, "rows_written=5")
		c.makeAgain(broker, topic)
		c.drain("dataset", flags...).expect(1, c.prefix+topic+" was deleted and made again")
	}
}

func TestWithoutIDsAPartitionThatIsGoneShowsATopicMadeAgain(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t, withoutTopicIDs())
	c.create(2, "wide", "out")
	flags := []string{"--s.topic", c.prefix + "wide", "--s.stop", "end", "--checkpoint", "state"}
	c.start(copyingJob, flags...).expect(0, "")
	c.makeAgain(broker, "wide")
	c.start(copyingJob, flags...).expect(1, "no longer has partition 1")
}

func TestAJoinedTopicThatIsMadeAgainIsLoadedAgain(t *testing.T) {
	t.Parallel()
	c, broker := steeredCluster(t)
	c.create(1, "names", "out")
	c.send("names", message("1", `{"id":1,"note":"old"}`), message("1", `{"id":1,"note":"older"}`))
	job := c.start(namingJob, "--names.refresh", "3s")
	job.await("table_rows", 1)
	c.makeAgain(broker, "names") // It gets as many messages as before, so its end does not move.
	c.send("names", message("1", `{"id":1,"note":"new"}`), message("2", `{"id":2}`))
	job.await("table_rows", 2)
	c.send("in", numbered(1, 2)...)
	job.await("rows_written_total", 1)
	c.hasWritten(`{"id":1,"note":"new"}`)
}

// storedPositions are fixtures which say that the first ten of twenty orders are done with.
var storedPositions = []struct {
	sink, withoutID, withID string
	// landed is how many rows the sink has once all are done with.
	landed int
	// current and newer are texts that turn the fixture withID into one of a later version.
	current, newer string
}{
	{"kafka", "handover-v1.txt", "metadata-v2.txt", 10, `"version":2`, `"version":9`},
	{"dataset", "dataset-v2", "dataset-v3", 20, `{"version":3`, `{"version":9`},
	{"iceberg", "properties-v1-group.json", "properties-v2.json", 10, `version": "2"`, `version": "9"`},
	{"postgres", "offsets-v1.sql", "offsets-v2.sql", 20, `', 2)`, `', 9)`},
}

// clusterWithFixture returns a cluster with twenty orders, and a sink that holds a fixture. edits are pairs of an old
// and a new text in it.
func clusterWithFixture(
	t *testing.T, sink, fixture string, edits []string, options ...kfake.Opt,
) (*cluster, *kfake.Cluster) {
	t.Helper()
	c, broker := steeredCluster(t, options...)
	c.prefix = "fixed-"
	c.create(1, "orders", "rates", "out")
	c.sendOrders(0, 20)
	clearTables(t, sink)
	edit := strings.NewReplacer(edits...).Replace
	switch sink {
	case "kafka":
		c.commitOffset("fixed-orders", 0, edit(readFile(t, "testdata", fixture)))
	case "dataset":
		const record = "out/_lookupgen/commits/0000000001.json"
		must(t, os.CopyFS(c.dir+"/out", os.DirFS("testdata/"+fixture)))
		writeFile(t, c.dir, record, edit(readFile(t, c.dir, record)))
	case "iceberg":
		var stored iceberg.Properties
		must(t, json.Unmarshal([]byte(edit(readFile(t, "testdata", fixture))), &stored))
		must(t, os.MkdirAll(c.dir+"/warehouse/default/t/metadata", 0o777))
		columns := iceberg.NewSchema(0,
			iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}}, iceberg.NestedField{
				ID: 2, Name: "rate", Type: iceberg.Int64Type{},
			})
		newInMemory(t, c.dir, columns, nil).commit(func(txn *table.Transaction) error {
			return txn.SetProperties(stored)
		})
	default:
		must(t, server(t, sink).Exec(edit(readFile(t, "testdata", fixture))))
	}
	return c, broker
}

func idOf(broker *kfake.Cluster, topic string) string {
	return base64.RawURLEncoding.EncodeToString(broker.TopicInfo(topic).TopicID[:])
}

func TestStoredPositionsAreReadAndNewerOnesRefused(t *testing.T) {
	for _, stored := range storedPositions {
		sink := stored.sink
		t.Run(sink+" takes the id on", func(t *testing.T) {
			c, broker := clusterWithFixture(t, sink, stored.withoutID, nil)
			c.drain(sink).expect(0, "rows_written=10 rows_rejected=0")
			c.hasLanded(sink, stored.landed)
			c.drain(sink).expect(0, "rows_written=0")
			id := idOf(broker, "fixed-orders")
			c.makeAgain(broker, "orders")
			c.drain(sink).expect(1, "its id was "+id)
		})
		t.Run(sink+" keeps the id while the brokers give none", func(t *testing.T) {
			c, _ := clusterWithFixture(t, sink, stored.withID, nil, withoutTopicIDs())
			c.drain(sink).expect(0, "rows_written=10 rows_rejected=0")
			c.hasLanded(sink, stored.landed)
			told, err := kadm.NewClient(c.Client).FetchOffsets(t.Context(), c.prefix)
			must(t, err)
			if position := told["fixed-orders"][0]; position.At != 20 ||
				!strings.Contains(position.Metadata, fixtureID) {
				t.Errorf("the group's position is %+v", position)
			}
		})
		t.Run(sink+" is of another topic", func(t *testing.T) {
			c, _ := clusterWithFixture(t, sink, stored.withID, nil)
			c.drain(sink).expect(1, "its id was "+fixtureID)
		})
		t.Run(sink+" is newer", func(t *testing.T) {
			c, _ := clusterWithFixture(t, sink, stored.withID, []string{stored.current, stored.newer})
			c.drain(sink).expect(1, "format version 9")
		})
	}
	t.Run("a handover is newer", func(t *testing.T) {
		c, _ := clusterWithFixture(t, "kafka", "metadata-v2.txt", []string{`"version":1`, `"version":9`},
			withoutTopicIDs())
		c.drain("kafka").expect(1, "state has format version 9")
	})
}

// The fixtures say that the first ten of fifteen messages are done with.
func TestStoredOffsetsOfACheckpointAreReadAndNewerOnesRefused(t *testing.T) {
	t.Parallel()
	resume := func(fixture string, options ...kfake.Opt) (*cluster, *kfake.Cluster, *service) {
		c, broker := steeredCluster(t, options...)
		c.prefix = "fixed-"
		c.create(1, "in", "out")
		c.send("in", numbered(0, 15)...)
		must(t, os.CopyFS(c.dir+"/state", os.DirFS("testdata/"+fixture)))
		return c, broker, c.start(copyingJob, "--checkpoint", "state", "--s.stop", "end")
	}
	endsWithID := func(c *cluster, job *service, id string) {
		job.expect(0, "rows_written=5")
		want := `{"version":2,"topic":"fixed-in","topic_id":"` + id + `","offsets":{"0":15}}`
		if got := readFile(t, c.dir, "state/checkpoint.json"); !strings.Contains(got, want) {
			t.Errorf("the checkpoint is %s, and should hold %s", got, want)
		}
	}
	c, broker, job := resume("offsets-v1")
	endsWithID(c, job, idOf(broker, "fixed-in"))
	c, _, job = resume("offsets-v2", withoutTopicIDs())
	endsWithID(c, job, fixtureID)
	_, _, job = resume("offsets-v2")
	job.expect(1, "its id was "+fixtureID)
	_, _, job = resume("offsets-v3")
	job.expect(1, "format version 3")
}
