package lookup

import (
	"context"
	"errors"
	"io"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// isYetToBeMade reports whether an error is only that of a table which the job itself is about to make.
func isYetToBeMade(err error, options flow.Options) bool {
	return options.MayBeMissing && errors.As(err, new(flow.NoTable))
}

// missingStore stands for such a table in a lookup, and has no rows.
type missingStore struct{ Store }

func (missingStore) NewReader(context.Context) (Reader, error) { return noRows{}, nil }

func (missingStore) Close() error { return nil }

// noRows is a Reader and its Cursor.
type noRows struct{}

func (noRows) Lookup(context.Context, column.Set, int) (Cursor, error) { return noRows{}, nil }

func (noRows) Next([]column.Vector) (int, error) { return 0, io.EOF }

func (noRows) Close() error { return nil }

// noSplits is the flow.Reader of such a table.
type noSplits struct{}

func (noSplits) Caps() flow.ReaderCaps { return flow.ReaderCaps{} }

func (noSplits) Next(context.Context) (flow.Split, error) { return nil, io.EOF }

func (noSplits) Progress() (done, total int64) { return 0, 0 }

func (noSplits) Close() error { return nil }
