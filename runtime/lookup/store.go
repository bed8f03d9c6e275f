package lookup

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// Store is a table that answers the Predicates of its schema.Table.
type Store interface {
	flow.Store
	LookupCaps() Caps
	// Check holds the spec to the live table, once, before any reader opens. It returns how many readers to use.
	Check(ctx context.Context, options flow.Options) (readers int, err error)
	NewReader(ctx context.Context) (Reader, error)
	// Close comes after every reader has been closed.
	Close() error
}

// Caps declares what a Store can do. A nil field is a capability that the store lacks.
type Caps struct {
	// IsSnapshot is set if its readers see the table as it was at Check.
	IsSnapshot bool
	// NewKeyScreen is set if the store cannot be asked for every key. A row that has such a key is a row error. It
	// returns a screen of the parameters of a request, which reports a key at most once, or nil if none is needed.
	NewKeyScreen func() flow.Screen
	// Whole follows Check, and may run beside requests. It returns nil unless the store can give all of its rows.
	Whole func() *Whole
	// CheckFields is set if the store's records may lack a field. It means the same as in flow.Joined.
	CheckFields func() error
}

// Whole is how a snapshot that is asked by its whole key gives all of its rows. That takes so much less for each row
// than a lookup that a join which asks for many keys is better off with a copy in memory.
type Whole struct {
	// Rows and Bytes are about the size of the table.
	Rows, Bytes int
	// Parts may be read side by side. Together they have each row once.
	Parts []Part
	// AppendKey appends to k the key that a row of params asks for. No key is a prefix of another.
	AppendKey func(params column.Set, k []byte, row int) []byte
}

// Part appends each of some rows to the vectors that into returns for the row's key. It stops at the first error.
type Part func(ctx context.Context, into func(k []byte) ([]column.Vector, error)) error

// Reader serves one request at a time. After an error it is closed, and another is opened.
type Reader interface {
	// Lookup finds the rows for each of n distinct rows of params, the join's generated
	// struct with a vector for each predicate. The result must be complete, and depend on
	// the parameters alone: it is not checked again, and may be cached.
	Lookup(ctx context.Context, params column.Set, n int) (Cursor, error)
	Close() error
}

// Cursor is the result of a request, in any order.
type Cursor interface {
	// Next appends a row to the table's vectors and returns which row of params it is for, or io.EOF.
	Next(into []column.Vector) (ordinal int, err error)
	// Close comes before the reader's next use, perhaps on another goroutine.
	Close() error
}

// Transient is an error after which the same request may succeed, such as a lost connection.
type Transient = retry.Transient
