// Package redis is the store of rows that are Redis hashes, or strings of JSON, under keys of one pattern.
package redis

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/internal/keytemplate"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Lookup returns a table that is asked for keys. It has a predicate for each column of its key.
func Lookup(table *schema.Table) lookup.Store { return newStore(table) }

func newStore(table *schema.Table) *store {
	template, _ := keytemplate.Parse(table.Settings[setting.KeyTemplateName][0]) // the generator has checked it
	return &store{table, template, slices.Equal(table.Settings[setting.ValueName], []string{"json"})}
}

type store struct {
	table    *schema.Table
	template keytemplate.Template
	isJSON   bool
}

func (s *store) Table() *schema.Table { return s.table }

func (*store) Settings() []*setting.Setting {
	return append([]*setting.Setting{setting.RedisURL.Setting, setting.Timeout.Setting}, setting.ServerLookup...)
}

// Check can only see that the server answers and is up to date, as Redis has no schema.
func (s *store) Check(ctx context.Context, options flow.Options) (readers int, err error) {
	client, err := s.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	// A user need not be allowed to ask. In a cluster any node would answer, and only primaries are read.
	if client.Mode() != rueidis.ClientModeCluster {
		if about, _ := client.Do(ctx, client.B().Info().Section("replication").Build()).ToString(); strings.Contains(about, "master_link_status:down") {
			options.Warn("table %s: the server is a replica that is cut off from its primary, so keys may be old or missing", s.table.Name)
		}
	}
	return setting.Connections.In(s.table.Settings), nil
}

func (s *store) NewReader(ctx context.Context) (lookup.Reader, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return newReader(s, client), nil
}

func (*store) Close() error { return nil }
