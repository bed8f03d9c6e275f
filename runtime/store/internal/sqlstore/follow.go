package sqlstore

import (
	"context"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// Followed is a table that has been checked against its server, and is about to be followed.
type Followed struct {
	Conn  Conn
	Query *sqltext.Query
	// Scan reads the whole table on Conn. The reader gives up its query when ctx ends, and need not be closed.
	Scan func(ctx context.Context) flow.Reader
	// Failure keeps the password out of a driver's error, and marks it if trying again may help.
	Failure func(error) error
}

func (s source) follow(ctx context.Context, options flow.Options) (flow.Reader, error) {
	table := Followed{Failure: s.failure}
	err := endpoint.Timed(ctx, s.table, func(ctx context.Context) (err error) {
		table.Conn, table.Query, err = s.openForReading(ctx, options.Warn)
		return err
	})
	if err != nil {
		return nil, err
	}
	table.Scan = func(ctx context.Context) flow.Reader {
		ctx, scan := s.newScan(ctx)
		scan.watchdog.Stop()
		return s.startScan(ctx, scan, table.Conn, table.Query, nil)
	}
	return s.driver.Follow(ctx, table)
}
