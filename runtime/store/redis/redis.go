// Package redis is the store of rows that are Redis hashes, or strings of JSON, under keys of one pattern.
package redis

import (
	"context"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/keytemplate"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Lookup returns a table that is asked for keys. It has a predicate for each column of its key.
func Lookup(table *schema.Table) lookup.Store { return newStore(table) }

func newStore(table *schema.Table) *store {
	return &store{
		table:    table,
		template: connector.KeyTemplate.In(table.Settings),
		isJSON:   connector.RedisValue.In(table.Settings) == "json",
	}
}

type store struct {
	table    *schema.Table
	template keytemplate.Template
	isJSON   bool
	absences absences
}

func (s *store) Table() *schema.Table { return s.table }

func (s *store) Settings() []*setting.Setting {
	return connector.Redis.Flags(connector.Lookup, nil, s.table)
}

// Check can only see that the server answers and is up to date, as Redis has no schema.
func (s *store) Check(ctx context.Context, options flow.Options) (readers int, err error) {
	s.absences = absences{table: s.table.Name, warn: options.Warn, isEndless: options.IsEndless}
	r, err := s.NewReader(ctx)
	if err != nil {
		return 0, err
	}
	return setting.Connections.In(s.table.Settings), r.Close()
}

func (s *store) NewReader(ctx context.Context) (lookup.Reader, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := newReader(s, client)
	if err := r.watchReplication(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return r, nil
}

func (s *store) Close() error {
	s.absences.warnOnce()
	return nil
}
