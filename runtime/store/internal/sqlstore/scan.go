package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

type source struct{ *store }

func (s source) Settings() []*setting.Setting { return s.flags(connector.Source) }

func (s source) Caps() flow.SourceCaps {
	if connector.Follow.In(s.table.Settings) {
		return flow.SourceCaps{Follow: s.follow}
	}
	return flow.SourceCaps{}
}

// Open starts a scan. That is one query, so it is not retried.
func (s source) Open(ctx context.Context, options flow.Options) (flow.Reader, error) {
	ctx, scan := s.newScan(ctx)
	defer scan.watchdog.Stop()
	conn, query, err := s.openForReading(ctx, options.Warn)
	if err != nil {
		scan.cancel()
		return nil, err
	}
	scan.conn = conn
	query, bound := bind(query)
	return s.startScan(ctx, scan, conn, query, bound), nil
}

func (s *store) newScan(ctx context.Context) (context.Context, *scan) {
	scan := &scan{store: s, timeout: setting.Timeout.In(s.table.Settings)}
	ctx, scan.cancel = context.WithCancel(ctx)
	scan.watchdog = time.AfterFunc(scan.timeout, scan.cancel)
	return ctx, scan
}

// scanOn calls use with a scan on a connection that stays open afterwards.
func (s *store) scanOn(ctx context.Context, conn Conn, use func(flow.Reader) error) error {
	ctx, scan := s.newScan(ctx)
	defer scan.cancel()
	err := use(s.startScan(ctx, scan, conn, s.query, s.bound))
	if err != nil {
		scan.cancel()
	}
	if scan.rows != nil {
		_ = scan.rows.Close() // The query has ended, or the first error says more.
	}
	return err
}

// scan is a query that fails if the server is silent for the timeout. It starts at the first row that is wanted.
type scan struct {
	store    *store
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
		return nil, retry.Transient{Err: fmt.Errorf("no row within the timeout of %s", s.timeout)}
	}
	return values, s.store.failure(err)
}

// Close drops the errors of a query that --limit or a failure cut short.
func (s *scan) Close() error {
	s.cancel()
	if s.rows != nil {
		_ = s.rows.Close()
	}
	_ = s.conn.Close()
	return nil
}
