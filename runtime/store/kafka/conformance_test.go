package kafka_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/store/kafka"
)

func TestConformance(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1)) // It listens on loopback.
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	storetest.Run(t, storetest.Store{
		Descriptor: connector.Kafka,
		NewTable: func(t *testing.T) setting.Values {
			topic := storetest.NewName()
			if err := cluster.CreateTopic(topic, 3, nil); err != nil {
				t.Fatal(err)
			}
			return setting.Values{"brokers": cluster.ListenAddrs(), "topic": {topic}, "stop": {"end"}}
		},
		Source: func(table *schema.Table) flow.Source {
			return kafka.Source(table, json.Messages(storetest.Decode[*json.Reader]))
		},
		Sink: func(table *schema.Table) flow.Sink {
			return kafka.Sink(table, json.MessageOutput((*storetest.Columns).EncodeJSON))
		},
	})
}
