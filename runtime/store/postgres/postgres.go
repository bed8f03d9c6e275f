// Package postgres is the store of PostgreSQL tables and views.
package postgres

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/update"
)

var driver = &sqlstore.Driver{
	URL: setting.PostgresURL, Dialect: sqltext.Postgres, Connect: connect, IsTransient: isTransient, Binary: binaryReader,
	FirstYear: -4712, LastYear: 294276, NoZeroByte: true, LongestName: 63, UndoesCreate: true,
	LimitIdling: "set local idle_in_transaction_session_timeout = '%ds'",
	TryLock:     "select pg_try_advisory_lock(hashtext(?), hashtext(coalesce(nullif(?, ''), current_schema())))::int",
}

// Source returns a table that is read from start to end.
func Source(table *schema.Table) flow.Source { return sqlstore.New(driver, table) }

// Lookup returns a table that is asked for keys.
func Lookup(table *schema.Table) lookup.Store { return sqlstore.New(driver, table) }

// Sink returns a table that is written.
func Sink(table *schema.Table) flow.Sink { return sqlstore.NewSink(driver, table) }

// Target returns a table that is updated.
func Target(table *schema.Table) update.Target { return sqlstore.NewTarget(driver, table) }

// transientCodes are the classes of connections, rollbacks, resources and operators' intervention,
// a lock that is not free, and a transaction that idled or took too long.
var transientCodes = []string{"08", "40", "53", "57", "55P03", "25P03", "25P04"}

func isTransient(err error) bool {
	var refusal *pgconn.PgError
	if !errors.As(err, &refusal) {
		return true
	}
	return slices.ContainsFunc(transientCodes, func(start string) bool { return strings.HasPrefix(refusal.Code, start) })
}

// session fixes how values are spelled and keeps a scan's order. Compiling each request would take longer than running it.
const session = `set timezone = 'UTC'; set datestyle = 'ISO'; set intervalstyle = 'iso_8601'; set extra_float_digits = 3;
	set client_encoding = 'UTF8'; set bytea_output = 'hex'; set array_nulls = on;
	set synchronize_seqscans = off; set max_parallel_workers_per_gather = 0; set jit = off`

type conn struct {
	*pgconn.PgConn
	text    string
	formats []int16
	arrays  [][]byte
	copied  []byte
}

func connect(ctx context.Context, u url.URL) (sqlstore.Conn, error) {
	config, err := pgconn.ParseConfig(u.String())
	if err != nil {
		return nil, err
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "lookupgen"
	}
	opened, err := pgconn.ConnectConfig(ctx, config)
	if refusal := new(pgconn.PgError); errors.As(err, &refusal) {
		return nil, refusal // and not the other attempts, with and without TLS
	} else if err != nil {
		return nil, err
	}
	c := &conn{PgConn: opened}
	if err := opened.Exec(ctx, session).Close(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return c.PgConn.Close(ctx)
}
