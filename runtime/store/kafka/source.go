package kafka

import (
	"context"
	"sync"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Source returns a table that is read from a topic.
func Source(table *schema.Table, input format.MessageInput) flow.Source {
	return &source{topic: topic{table}, input: input}
}

type source struct {
	topic
	input format.MessageInput

	mutex sync.Mutex
	// first has the ends as the job first saw them, and firstID is the topic's id at that time.
	first   offsets
	firstID topicID
}

func (s *source) Settings() []*setting.Setting {
	return connector.Kafka.Flags(connector.Source, s.input.Format(), s.table)
}

func (s *source) Caps() flow.SourceCaps {
	caps := flow.SourceCaps{Pace: flow.Endless, Replayable: true, Follow: s.follow, SupportsGroups: true}
	if connector.Stop.In(s.table.Settings) == "end" {
		caps.Pace = flow.Bounded
	}
	if connector.Group.In(s.table.Settings) != "" {
		caps.JoinGroup, caps.OpenLogs = s.joinGroup, s.openLogs
	}
	return caps
}

func (s *source) Open(ctx context.Context, options flow.Options) (flow.Reader, error) {
	r, err := s.open(ctx, options)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (s *source) open(ctx context.Context, options flow.Options) (_ *reader, err error) {
	r := &reader{source: s, options: options}
	if r.client, err = s.connect(); err != nil {
		return nil, err
	}
	if err = r.open(ctx); err != nil {
		r.client.Close()
		return nil, err
	}
	return r, nil
}
