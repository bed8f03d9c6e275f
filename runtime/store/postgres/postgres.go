// Package postgres is the store of PostgreSQL tables and views.
package postgres

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/update"
)

var driver = &sqlstore.Driver{
	Descriptor:  connector.Postgres,
	URL:         connector.PostgresURL,
	Dialect:     dialect,
	Connect:     connect,
	IsTransient: isTransient,
	Binary:      binaryReader,
	Follow:      follow,

	FirstYear:     -4712,
	LastYear:      294276,
	InfiniteTimes: true,
	NoZeroByte:    true,
	LongestName:   63,
	UndoesCreate:  true,

	LimitIdling: "set local idle_in_transaction_session_timeout = '%ds'",
	TryLock: "select pg_try_advisory_xact_lock(hashtext(?), " +
		"hashtext(coalesce(nullif(?, ''), current_schema())))::int",

	Session:  "select " + serverIdentity + ", pg_backend_pid()",
	Blockers: "select unnest(pg_blocking_pids(%d))",
	Cancel:   "select pg_cancel_backend(%d)",
}

// Source returns a table that is read from start to end.
func Source(table *schema.Table) flow.Source { return driver.Source(table) }

// Lookup returns a table that is asked for keys.
func Lookup(table *schema.Table) lookup.Store { return driver.Lookup(table) }

// Sink returns a table that is written.
func Sink(table *schema.Table) flow.Sink { return driver.Sink(table) }

// Target returns a table that is updated.
func Target(table *schema.Table) update.Target { return driver.Target(table) }

// Describe returns the columns that a table has on the server, each with a type that holds its values.
func Describe(ctx context.Context, table *schema.Table) ([]schema.Field, error) {
	return driver.Describe(ctx, table)
}

// transientCodes are the classes of connections, rollbacks, resources and operators' intervention,
// a lock that is not free, and a transaction that idled or took too long.
var transientCodes = []string{"08", "40", "53", "57", "55P03", "25P03", "25P04"}

func isTransient(err error) bool {
	var refusal *pgconn.PgError
	if !errors.As(err, &refusal) {
		return true
	}
	return slices.ContainsFunc(transientCodes, func(start string) bool {
		return strings.HasPrefix(refusal.Code, start)
	})
}

type conn struct {
	*pgconn.PgConn
	text    string
	formats []int16
	arrays  [][]byte
	copied  []byte
	// upserted has the tables that it has upserted into, each of which has a temporary table of its own.
	upserted []string
}

func connect(ctx context.Context, u url.URL) (sqlstore.Conn, error) {
	opened, err := dial(ctx, u, nil)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// dial takes further parameters for the start of the session.
func dial(ctx context.Context, u url.URL, parameters map[string]string) (*conn, error) {
	config, err := pgconn.ParseConfig(u.String())
	if err != nil {
		return nil, err
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "lookupgen"
	}
	// A pooler keeps this parameter for each client. As it holds outside transactions too, errors are in UTF-8 as well.
	config.RuntimeParams["client_encoding"] = "UTF8"
	maps.Copy(config.RuntimeParams, parameters)
	opened, err := pgconn.ConnectConfig(ctx, config)
	if refusal := new(pgconn.PgError); errors.As(err, &refusal) {
		return nil, refusal // The whole error would also list the other attempts, with and without TLS.
	}
	if err != nil {
		return nil, err
	}
	return &conn{PgConn: opened}, nil
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return c.PgConn.Close(ctx)
}
