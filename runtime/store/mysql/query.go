package mysql

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func (c *conn) Query(
	ctx context.Context, q *sqltext.Query, parameters *sqlstore.Parameters,
) (_ rawrows.Rows, err error) {
	if c.statement == nil {
		if c.pinned == nil && parameters != nil && !parameters.IsScan {
			if err := c.limitQueries(ctx, setting.Timeout.In(q.Settings)); err != nil {
				return nil, err
			}
		}
		if c.statement, err = c.querier().PrepareContext(ctx, dialect.Text(q)); err != nil {
			return nil, err
		}
	}
	var args []any
	if parameters != nil {
		c.keys = encodeKeys(c.keys[:0], parameters)
		args = []any{string(c.keys)}
	}
	result, err := c.statement.QueryContext(ctx, args...)
	if err != nil && strings.Contains(err.Error(), "max_allowed_packet") {
		return nil, fmt.Errorf("%w; the keys take %d bytes, so raise that, or lower max_keys or --batch-rows", err,
			len(c.keys))
	}
	if err != nil {
		return nil, err
	}
	return newRows(result)
}

func newRows(result *sql.Rows) (*rows, error) {
	names, err := result.Columns()
	r := &rows{Rows: result, values: make([][]byte, len(names))}
	for i := range names {
		r.targets = append(r.targets, (*sql.RawBytes)(&r.values[i]))
	}
	return r, err
}

func encodeKeys(keys []byte, parameters *sqlstore.Parameters) []byte {
	keys = append(keys, '[')
	for n, row := range parameters.Rows {
		if n > 0 {
			keys = append(keys, ',')
		}
		// A NULL is left out, which every version reads as NULL.
		keys = append(keys, `{"p":0`...)
		for i := range parameters.Texts {
			if parameters.Texts[i].IsNull(row) {
				continue
			}
			spelled := parameters.Texts[i].At(row)
			if parameters.Types[i].Type.Kind == schema.Bytes {
				spelled = hex.EncodeToString(value.Raw(spelled))
			}
			keys = strconv.AppendInt(append(keys, `,"p`...), int64(i+1), 10)
			keys = text.AppendJSONString(append(keys, `":`...), spelled)
			if parameters.IsBeyond(n, i) {
				keys = fmt.Appendf(keys, `,"p%d_beyond":1`, i+1)
			}
		}
		keys = append(keys, '}')
	}
	return append(keys, ']')
}

type rows struct {
	*sql.Rows
	values  [][]byte
	targets []any
}

func (r *rows) Next() ([][]byte, error) {
	if r.Rows.Next() {
		return r.values, r.Scan(r.targets...)
	}
	return nil, sqlstore.EndOfRows(r.Err())
}
