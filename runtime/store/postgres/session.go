package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// transactionSettings fixes how values are spelled and keeps a scan's order. Compiling each request would take longer
// than running it. The settings end with the transaction, after which a pooler may give the session to another client.
const transactionSettings = `select set_config('timezone', 'UTC', true), set_config('datestyle', 'ISO', true),
	set_config('intervalstyle', 'iso_8601', true), set_config('extra_float_digits', '3', true),
	set_config('bytea_output', 'hex', true), set_config('array_nulls', 'on', true),
	set_config('synchronize_seqscans', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
	set_config('jit', 'off', true)`

// send runs a statement in one round trip. Outside a transaction it goes together with transactionSettings, and the
// server runs the two as one transaction.
func (c *conn) send(ctx context.Context, statement string, values [][]byte, valueFormats, resultFormats []int16) rows {
	const idle = 'I'
	needsSettings := c.TxStatus() == idle
	var batch pgconn.Batch
	if needsSettings {
		batch.ExecParams(transactionSettings, nil, nil, nil, nil)
	}
	batch.ExecParams(statement, values, nil, valueFormats, resultFormats)

	r := rows{request: c.ExecBatch(ctx, &batch)}
	if needsSettings && r.request.NextResult() {
		_, _ = r.request.ResultReader().Close() // The request keeps its error.
	}
	if r.request.NextResult() {
		r.result = r.request.ResultReader()
	}
	return r
}

// begin names its isolation. Under a stricter one, a transaction that has waited for a lock would not see what the
// lock's holder wrote.
const begin = "begin isolation level read committed; " + transactionSettings

func (c *conn) Begin(ctx context.Context) error { return c.PgConn.Exec(ctx, begin).Close() }

func (c *conn) BeginAlone(ctx context.Context) error { return c.Begin(ctx) }

func (c *conn) LockOutWriters(ctx context.Context, settings setting.Values) error {
	return c.PgConn.Exec(ctx, "lock table "+dialect.TableName(settings)+" in exclusive mode").Close()
}

// Exec turns the last question marks of the statement into $1, $2 and so on. Any earlier one is part of a name.
func (c *conn) Exec(ctx context.Context, statement string, args ...string) (found [][]string, err error) {
	values := make([][]byte, len(args))
	for i := len(args) - 1; i >= 0; i-- {
		at := strings.LastIndexByte(statement, '?')
		statement = fmt.Sprint(statement[:at], "$", i+1, statement[at+1:])
		values[i] = []byte(args[i])
	}
	r := c.send(ctx, statement, values, nil, nil)
	for r.result != nil && r.result.NextRow() {
		var row []string
		for _, raw := range r.result.Values() {
			row = append(row, string(raw))
		}
		found = append(found, row)
	}
	return found, withDetail(r.Close())
}

func (c *conn) Select(ctx context.Context, statement string, args ...string) ([][]string, error) {
	return c.Exec(ctx, statement, args...)
}
