// Package sqlstore is what PostgreSQL and MySQL share: the check against the live table, lookups and scans.
package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// Store is a table on a server. It implements flow.Source and lookup.Store.
type Store struct {
	driver *Driver
	table  *schema.Table
	query  *sqltext.Query // set by Check
	// spellings has, for each of the query's predicates, how its keys are spelled in the table, or nil if there is one
	// way.
	spellings []*spellings
}

// New returns a table on a server.
func New(driver *Driver, table *schema.Table) *Store { return &Store{driver: driver, table: table} }

// Table implements flow.Store.
func (s *Store) Table() *schema.Table { return s.table }

// Settings implements flow.Store.
func (s *Store) Settings() []*setting.Setting {
	if s.table.Predicates != nil {
		return s.driver.Descriptor.Flags(connector.Lookup, nil, s.table)
	}
	return s.driver.Descriptor.Flags(connector.Source, nil, s.table)
}

func (s *Store) failure(err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	return endpoint.Failure(s.driver.URL.In(s.table.Settings), err, s.driver.IsTransient(err))
}

func (s *Store) connect(ctx context.Context) (Conn, error) {
	if err := s.driver.checkNames(s.table); err != nil {
		return nil, err
	}
	conn, err := s.driver.Connect(ctx, *s.driver.URL.In(s.table.Settings))
	if err != nil {
		return nil, s.failure(fmt.Errorf("cannot connect: %w", err))
	}
	return conn, nil
}

func (s *Store) noSuchTable() error {
	return fmt.Errorf("the server has no table %s that this user may read; letter case counts, "+
		"and another schema or database is named by the setting schema",
		s.driver.Dialect.TableName(s.table.Settings))
}

// inspect returns a connection, and the query for the table as it is now.
func (s *Store) inspect(ctx context.Context, warn func(string, ...any)) (Conn, *sqltext.Query, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	var query *sqltext.Query
	columns, isView, err := conn.Describe(ctx, s.table.Settings)
	if err = s.failure(err); err == nil && columns == nil {
		err = s.noSuchTable()
	}
	if err == nil {
		query, err = match(s.table, columns, checkRead)
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.failure(conn.Close()))
	}
	warnOfPredicates(query, isView, warn)
	return conn, query, nil
}

// Describe returns the live columns, each with a type that holds its values.
func (s *Store) Describe(ctx context.Context) (fields []schema.Field, err error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	columns, _, err := conn.Describe(ctx, s.table.Settings)
	if err = s.failure(errors.Join(err, conn.Close())); err == nil && columns == nil {
		err = s.noSuchTable()
	}
	for _, live := range columns {
		fields = append(fields, schema.Field{Name: live.Name, Type: holding(live)})
	}
	return fields, err
}

// fields says how to decode a query's rows, whose first column is at this position.
func (s *Store) fields(q *sqltext.Query, first int) (fields []rawrows.Field) {
	fetched := q.Fetched()
	for _, c := range s.table.Read() {
		field := rawrows.Field{Position: -1}
		if live := q.Live[c.Name]; live != nil {
			field = rawrows.Field{Position: first + max(slices.Index(fetched, c), 0), Append: s.driver.Binary(c, live)}
		}
		fields = append(fields, field)
	}
	return fields
}
