// Package sqlstore is what PostgreSQL and MySQL share: the check against the live table, lookups and scans.
package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Driver is one kind of server.
type Driver struct {
	URL     setting.Typed[*url.URL]
	Dialect *sqltext.Dialect
	Connect func(ctx context.Context, u url.URL) (Conn, error)
	// IsTransient reports whether trying again may help.
	IsTransient func(error) bool
	// Binary returns the reader of a column that the connection fetches as other than text, or nil.
	Binary func(declared *schema.Column, live *sqltext.Live) func(column.Vector, []byte) error
	// FirstYear and LastYear are those that its dates hold. NoNaN and NoZeroByte say what its floats and its text do not.
	FirstYear, LastYear int
	NoNaN, NoZeroByte   bool
	// UndoesCreate is set if a transaction that makes a table can be rolled back.
	UndoesCreate bool
	// TryLock gives 1 if it took, for the session, the lock of a name within a schema that may be empty.
	TryLock string
	// LimitIdling, with a count of seconds, ends a session that is silent for so long in this transaction. AllowIdling undoes that, unless a commit does.
	LimitIdling, AllowIdling string
}

// Conn is a connection, in UTC.
type Conn interface {
	// Describe returns a table's columns, or none if there is no such table. A view has no indexes to speak of.
	Describe(ctx context.Context, settings setting.Values) (columns []*sqltext.Live, isView bool, err error)
	// Query runs a connection's one query, with the parameters of a lookup, or none for a scan.
	Query(ctx context.Context, q *sqltext.Query, parameters *Parameters) (rawrows.Rows, error)
	Close() error
}

// Store is a table on a server. It implements flow.Source and lookup.Store.
type Store struct {
	driver *Driver
	table  *schema.Table
	query  *sqltext.Query // set by Check
}

// New returns a table on a server.
func New(driver *Driver, table *schema.Table) *Store { return &Store{driver: driver, table: table} }

// Table implements flow.Store.
func (s *Store) Table() *schema.Table { return s.table }

// Settings implements flow.Store.
func (s *Store) Settings() []*setting.Setting {
	settings := append([]*setting.Setting{s.driver.URL.Setting}, setting.SQLTable...)
	if s.table.Predicates != nil {
		settings = append(settings, setting.ServerLookup...)
	}
	return settings
}

func (s *Store) failure(err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	return endpoint.Failure(s.driver.URL.In(s.table.Settings), err, s.driver.IsTransient(err))
}

func (s *Store) connect(ctx context.Context) (Conn, error) {
	conn, err := s.driver.Connect(ctx, *s.driver.URL.In(s.table.Settings))
	if err != nil {
		return nil, s.failure(fmt.Errorf("cannot connect: %w", err))
	}
	return conn, nil
}

func (s *Store) noSuchTable() error {
	return fmt.Errorf("the server has no table %s that this user may read; letter case counts, and another schema or database is named by the setting schema",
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

// Open implements flow.Source. A scan is one query, so it is not tried again.
func (s *Store) Open(ctx context.Context, options flow.Options) (flow.Reading, error) {
	ctx, scan := s.newScan(ctx)
	defer scan.watchdog.Stop()
	conn, query, err := s.inspect(ctx, options.Warn)
	if err != nil {
		scan.cancel()
		return nil, err
	}
	scan.conn, scan.start = conn, func() (rawrows.Rows, error) { return conn.Query(ctx, query, nil) }
	return &rawrows.Scan{Rows: scan, Table: s.table, Fields: s.fields(query, 0)}, nil
}

func (s *Store) newScan(ctx context.Context) (context.Context, *scan) {
	scan := &scan{store: s, timeout: setting.Timeout.In(s.table.Settings)}
	ctx, scan.cancel = context.WithCancel(ctx)
	scan.watchdog = time.AfterFunc(scan.timeout, scan.cancel)
	return ctx, scan
}

// scanOn gives use a scan on a connection that stays open.
func (s *Store) scanOn(ctx context.Context, conn Conn, use func(flow.Reading) error) error {
	ctx, scan := s.newScan(ctx)
	defer scan.cancel()
	scan.start = func() (rawrows.Rows, error) { return conn.Query(ctx, s.query, nil) }
	err := use(&rawrows.Scan{Rows: scan, Table: s.table, Fields: s.fields(s.query, 0)})
	if err != nil {
		scan.cancel()
	}
	if scan.rows != nil {
		_ = scan.rows.Close() // it has ended, or the first error says more
	}
	return err
}

// scan is a query that fails if the server is silent for the timeout. It starts at the first row that is wanted.
type scan struct {
	store    *Store
	conn     Conn
	start    func() (rawrows.Rows, error)
	rows     rawrows.Rows
	timeout  time.Duration
	watchdog *time.Timer
	cancel   func()
}

func (s *scan) Next() (values [][]byte, err error) {
	s.watchdog.Reset(s.timeout)
	if s.rows == nil {
		s.rows, err = s.start()
	}
	if err == nil {
		values, err = s.rows.Next()
	}
	if !s.watchdog.Stop() {
		return nil, fmt.Errorf("no row within the timeout of %s", s.timeout)
	}
	return values, s.store.failure(err)
}

// Close drops the errors of a query that --limit or a failure cut short.
func (s *scan) Close() error {
	if s.cancel(); s.rows != nil {
		_ = s.rows.Close()
	}
	_ = s.conn.Close()
	return nil
}

// Check implements lookup.Store.
func (s *Store) Check(ctx context.Context, options flow.Options) (readers int, err error) {
	conn, query, err := s.inspect(ctx, options.Warn)
	if err != nil {
		return 0, err
	}
	s.query = query
	return setting.Connections.In(s.table.Settings), s.failure(conn.Close())
}

// NewReader implements lookup.Store.
func (s *Store) NewReader(ctx context.Context) (lookup.Reader, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return &reader{store: s, conn: conn, decoder: rawrows.NewDecoder(s.table, s.fields(s.query, 1))}, nil
}

// Close implements lookup.Store.
func (*Store) Close() error { return nil }

type reader struct {
	store      *Store
	conn       Conn
	decoder    *rawrows.Decoder
	parameters Parameters
}

func (r *reader) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	if err := r.parameters.set(r.store.driver, r.store.query, params.Vectors(), n); err != nil {
		return nil, err
	}
	rows, err := r.conn.Query(ctx, r.store.query, &r.parameters)
	if err != nil {
		return nil, r.store.failure(err)
	}
	return &cursor{r, rows}, nil
}

func (r *reader) Close() error { return r.store.failure(r.conn.Close()) }

type cursor struct {
	reader *reader
	rows   rawrows.Rows
}

func (c *cursor) Next(into []column.Vector) (ordinal int, err error) {
	r := c.reader
	values, err := c.rows.Next()
	if err != nil {
		return 0, r.store.failure(err)
	}
	n, err := value.ParseInt[int32](value.View(values[0]))
	if err != nil || n < 1 || int(n) > len(r.parameters.Rows) {
		return 0, fmt.Errorf("the server answered for the key numbered %q", values[0])
	}
	ordinal = r.parameters.Rows[n-1]
	if err := r.decoder.Append(into, values); err != nil {
		return 0, rawrows.BadRow(r.store.table, r.parameters.Vectors, ordinal, err)
	}
	return ordinal, nil
}

func (c *cursor) Close() error { return c.reader.store.failure(c.rows.Close()) }
