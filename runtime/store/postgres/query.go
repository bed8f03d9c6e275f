package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
)

const textFormat, binaryFormat = 0, 1

// Query uses the unnamed statement, which poolers pass through; planning is little beside a batch of keys.
func (c *conn) Query(ctx context.Context, q *sqltext.Query, parameters *sqlstore.Parameters) (rawrows.Rows, error) {
	if c.text == "" {
		c.text = sqltext.Postgres.Text(q)
		if parameters != nil {
			c.formats = []int16{textFormat}
		}
		c.formats = append(c.formats, resultFormats(q)...)
	}
	if parameters != nil {
		c.arrays = encodeArrays(c.arrays, parameters)
	}
	return c.send(ctx, c.text, c.arrays, []int16{binaryFormat}, c.formats), nil
}

// resultFormats returns the format in which to fetch each of a query's columns.
func resultFormats(q *sqltext.Query) (formats []int16) {
	for _, fetched := range q.Fetched() {
		formats = append(formats, textFormat)
		if binaryReader(fetched, q.Live[fetched.Name]) != nil {
			formats[len(formats)-1] = binaryFormat
		}
	}
	return formats
}

// rows is the result of the last statement of a request.
type rows struct {
	request *pgconn.MultiResultReader
	// result is nil if the request failed before it had one.
	result *pgconn.ResultReader
}

func (r rows) Next() ([][]byte, error) {
	if r.result != nil && r.result.NextRow() {
		return r.result.Values(), nil
	}
	return nil, sqlstore.EndOfRows(r.Close())
}

func (r rows) Close() (err error) {
	if r.result != nil {
		_, err = r.result.Close()
	}
	return cmp.Or(r.request.Close(), err)
}
