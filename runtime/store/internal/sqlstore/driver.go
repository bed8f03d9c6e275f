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
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// Driver is one kind of server.
type Driver struct {
	Descriptor *connector.Store
	URL        setting.Typed[*url.URL]
	Dialect    *sqltext.Dialect
	Connect    func(ctx context.Context, u url.URL) (Conn, error)
	// IsTransient reports whether trying again may help.
	IsTransient func(error) bool
	// Binary returns the reader of a column that the connection fetches as other than text, or nil.
	Binary func(declared *schema.Column, live *sqltext.Live) func(column.Vector, []byte) error
	// FirstYear and LastYear are those that its dates hold. NoNaN and NoZeroByte say what its floats and its text do
	// not.
	FirstYear, LastYear int
	NoNaN, NoZeroByte   bool
	// InfiniteTimes is set if its dates and timestamps may be infinite.
	InfiniteTimes bool
	// LongestName is the most bytes of a name, if the server cuts a longer one and does not refuse it.
	LongestName int
	// UndoesCreate is set if a transaction that makes a table can be rolled back.
	UndoesCreate bool
	// TryLock gives 1 if it took the lock of a name within a schema that may be empty. The lock lasts at least to the
	// end of the transaction.
	TryLock string
	// LimitIdling, with a count of seconds, ends a session that is silent for so long in this transaction. AllowIdling
	// undoes that, unless a commit does.
	LimitIdling, AllowIdling string
}

// checkNames refuses a name that the server would cut, and so take for another.
func (d *Driver) checkNames(table *schema.Table) error {
	names := []string{connector.SQLSchema.In(table.Settings), connector.SQLTable.In(table.Settings)}
	for _, c := range table.Columns {
		names = append(names, c.Path()[0])
	}
	for _, name := range names {
		if d.LongestName > 0 && len(name) > d.LongestName {
			return fmt.Errorf("the name %s is over the server's limit of %d bytes", name, d.LongestName)
		}
	}
	return nil
}

// Conn is a connection, in UTC.
type Conn interface {
	// Describe returns a table's columns, or none if there is no such table. A view has no indexes to speak of.
	Describe(ctx context.Context, settings setting.Values) (columns []*sqltext.Live, isView bool, err error)
	// Query runs a connection's one query, with the parameters of a lookup, or none for a scan.
	Query(ctx context.Context, q *sqltext.Query, parameters *Parameters) (rawrows.Rows, error)
	// Select runs any other query, whose parameters are each written ?, and returns all of its rows.
	Select(ctx context.Context, statement string, args ...string) ([][]string, error)
	// Footprint finds the stored tables that are behind a name.
	Footprint(ctx context.Context, settings setting.Values) (*Footprint, error)
	Close() error
}

// Writer is a connection that writes.
type Writer interface {
	Conn
	// Exec runs a statement whose parameters are each written ?, and returns its rows.
	Exec(ctx context.Context, statement string, args ...string) ([][]string, error)
	// Begin starts a transaction.
	Begin(ctx context.Context) error
	// BeginAlone starts one that waits for the table's other writers, and then keeps them out. Readers go on.
	BeginAlone(ctx context.Context, settings setting.Values) error
	// DeleteAll empties a table, and returns how many rows it had.
	DeleteAll(ctx context.Context, settings setting.Values) (int64, error)
	// Check refuses a table that it cannot write as promised.
	Check(ctx context.Context, q *sqltext.Query, upsert bool) error
	// Write adds rows, or under upsert replaces those of the same key. Of a repeated key the last wins.
	Write(ctx context.Context, q *sqltext.Query, rows *Texts, upsert bool) error
}

// EndOfRows returns what Next does after a query's last row: io.EOF, unless it failed.
func EndOfRows(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF // a lost connection is not the end of the rows
	}
	return cmp.Or(err, io.EOF)
}
