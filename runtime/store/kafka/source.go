package kafka

import (
	"context"
	"maps"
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
	// first has the ends as the job first saw them, and last as the last whole pass did.
	first, last offsets
	// firstID and lastID are the topic's ids at those times.
	firstID, lastID topicID
}

func (s *source) Settings() []*setting.Setting {
	return connector.Kafka.Flags(connector.Source, s.input.Format(), s.table)
}

func (s *source) Caps() flow.SourceCaps {
	caps := flow.SourceCaps{Pace: flow.Endless, Replayable: true, HasChanged: s.hasChanged, SupportsGroups: true}
	if connector.Stop.In(s.table.Settings) == "end" {
		caps.Pace = flow.Bounded
	}
	if connector.Group.In(s.table.Settings) != "" {
		caps.JoinGroup, caps.OpenLogs = s.joinGroup, s.openLogs
	}
	return caps
}

func (s *source) hasChanged(ctx context.Context) (changed bool, err error) {
	client, err := s.connect()
	if err != nil {
		return false, err
	}
	defer client.Close()
	err = s.withTimeout(ctx, func(ctx context.Context) error {
		d, err := s.describe(ctx, client, false)
		if err != nil {
			return err
		}
		ends, err := s.list(ctx, client, connector.Latest)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		changed = d.id != s.lastID || !maps.Equal(ends, s.last)
		return err
	})
	return changed, err
}

func (s *source) Open(ctx context.Context, options flow.Options) (_ flow.Reader, err error) {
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
