package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// Driver is one kind of server. Its methods make a table in each role.
type Driver struct {
	Descriptor *connector.Store
	URL        setting.Typed[*url.URL]
	Dialect    *sqltext.Dialect
	Connect    func(ctx context.Context, u url.URL) (Conn, error)
	// IsTransient reports whether trying again may help.
	IsTransient func(error) bool
	// Binary returns the reader of a column that the connection fetches as other than text, or nil.
	Binary func(declared *schema.Column, live *sqltext.Live) func(column.Vector, []byte) error
	// Follow is nil if the server cannot give a table's changes. It returns the reader of flow.SourceCaps.Follow, or
	// closes the connection. Its errors go through Followed.Failure.
	Follow func(ctx context.Context, table Followed) (flow.Reader, error)
	// FirstYear and LastYear are the range of its dates.
	FirstYear, LastYear int
	// NoNaN is set if its floats are always finite, and NoZeroByte if its text cannot hold a zero byte.
	NoNaN, NoZeroByte bool
	// InfiniteTimes is set if its dates and timestamps may be infinite.
	InfiniteTimes bool
	// LongestName is the most bytes of a name, if the server cuts a longer one and does not refuse it.
	LongestName int
	// UndoesCreate is set if a transaction that makes a table can be rolled back.
	UndoesCreate bool
	// DefaultsReadColumns is set if a column's default may name other columns of its row.
	DefaultsReadColumns bool
	// TryLock is a query that takes a name and a schema, which may be empty. It gives 1 if it took their lock, which
	// lasts at least to the end of the transaction.
	TryLock string
	// EndTurns is the statement that lets go of every Conn.TakeTurn. It is empty if a commit does so.
	EndTurns string
	// LimitIdling is the format of a statement that takes a count of seconds. The server then ends the session if it is
	// silent for that long in this transaction. AllowIdling lifts the limit, and is empty if a commit does so.
	LimitIdling, AllowIdling string
	// Session is a query that gives the server as a Footprint does, and the number of the session.
	Session string
	// Blockers and Cancel are formats that take the number of a session. The first gives the numbers of those whose
	// locks it waits for, and the second ends its statement.
	Blockers, Cancel string
}

// Source returns a table that is read from start to end.
func (d *Driver) Source(table *schema.Table) flow.Source { return source{d.newStore(table)} }

// Lookup returns a table that is asked for keys.
func (d *Driver) Lookup(table *schema.Table) lookup.Store { return lookupStore{d.newStore(table)} }

// Sink returns a table that is written.
func (d *Driver) Sink(table *schema.Table) flow.Sink { return d.newSink(table) }

// Target returns a table that is updated.
func (d *Driver) Target(table *schema.Table) update.Target {
	return &target{sink: d.newSink(table), read: d.newStore(table)}
}

// checkNames refuses a name that the server would truncate, and so confuse with another.
func (d *Driver) checkNames(table *schema.Table) error {
	names := []string{connector.SQLSchema.In(table.Settings), connector.SQLTable.In(table.Settings)}
	for _, c := range table.Columns {
		names = append(names, c.Path()[0])
	}
	for _, name := range names {
		if d.LongestName > 0 && len(name) > d.LongestName {
			return fmt.Errorf("the name %q is over the server's limit of %d bytes", name, d.LongestName)
		}
	}
	return nil
}

// Conn is a connection, in UTC.
type Conn interface {
	// Describe returns a table's columns, or none if there is no such table. The indexes behind a view are not known.
	Describe(ctx context.Context, settings setting.Values) (columns []*sqltext.Live, isView bool, err error)
	// Query runs a connection's one query, with the parameters of a lookup, or none for a scan.
	Query(ctx context.Context, q *sqltext.Query, parameters *Parameters) (rawrows.Rows, error)
	// Select runs any other query, whose parameters are each written ?, and returns all of its rows.
	Select(ctx context.Context, statement string, args ...string) ([][]string, error)
	// Footprint finds the stored tables that are behind a name.
	Footprint(ctx context.Context, settings setting.Values) (*Footprint, error)
	Close() error

	// The remaining methods are for writing. From the first call of one of them, the connection keeps one session.

	// Exec runs a statement whose parameters are each written ?, and returns its rows.
	Exec(ctx context.Context, statement string, args ...string) ([][]string, error)
	// Begin starts a transaction.
	Begin(ctx context.Context) error
	// BeginAlone starts a transaction in which LockOutWriters may be called.
	BeginAlone(ctx context.Context) error
	// LockOutWriters waits for a table's other writers, and keeps them out until the transaction ends. Readers go on.
	LockOutWriters(ctx context.Context, settings setting.Values) error
	// TakeTurn waits for the other transactions that have called it for a table.
	TakeTurn(ctx context.Context, settings setting.Values) error
	// Rules finds what a table does about a new row.
	Rules(ctx context.Context, settings setting.Values) (*Rules, error)
	// Delete runs a statement that deletes rows, and returns their count. Its parameters are written as the dialect's.
	Delete(ctx context.Context, statement string, args []string) (int64, error)
	// Stream runs such a statement that selects a text, and after it what a query fetches.
	Stream(ctx context.Context, q *sqltext.Query, statement string, args []string) (rawrows.Rows, error)
	// Check refuses a table that it cannot write as promised.
	Check(ctx context.Context, q *sqltext.Query, upsert bool) error
	// Write adds rows. An upsert replaces stored rows that have the same key, and if a key repeats, the last row wins.
	Write(ctx context.Context, q *sqltext.Query, rows *Texts, upsert bool) error
}

// EndOfRows returns what Next does after a query's last row: io.EOF, unless it failed.
func EndOfRows(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF // A lost connection is not the end of the rows.
	}
	return cmp.Or(err, io.EOF)
}
