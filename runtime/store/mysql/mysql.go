// Package mysql is the store of MySQL and MariaDB tables and views.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var driver = &sqlstore.Driver{
	URL: setting.MySQLURL, Dialect: sqltext.MySQL, Connect: connect, IsTransient: isTransient, FirstYear: 1, LastYear: 9999, NoNaN: true,
	LimitIdling: "set session wait_timeout = %d", AllowIdling: "set session wait_timeout = default",
	TryLock: "select get_lock(left(sha2(concat(?, '.', coalesce(nullif(?, ''), database())), 256), 64), 0)",
	Binary: func(declared *schema.Column, _ *sqltext.Live) func(column.Vector, []byte) error {
		if declared.Type.Kind == schema.Bytes && declared.Format == "" {
			return rawrows.AppendBytes
		}
		return nil
	},
}

// Source returns a table that is read from start to end.
func Source(table *schema.Table) flow.Source { return sqlstore.New(driver, table) }

// Lookup returns a table that is asked for keys.
func Lookup(table *schema.Table) lookup.Store { return sqlstore.New(driver, table) }

// transientErrors are too many connections, a shutdown, a lock's timeout, a deadlock,
// a killed query or connection, and the network's.
var transientErrors = []uint16{1040, 1203, 1053, 1205, 1213, 1317, 1927, 1152, 1158, 1159, 1160, 1161, 4031}

func isTransient(err error) bool {
	var refusal *mysql.MySQLError
	if errors.As(err, &refusal) {
		return slices.Contains(transientErrors, refusal.Number)
	}
	return !errors.Is(err, mysql.ErrPktTooLarge)
}

type conn struct {
	db        *sql.DB
	statement *sql.Stmt
	keys      []byte

	// pinned is the session of a sink, and inserts its statements by their number of rows.
	pinned  *sql.Conn
	inserts map[int]*sql.Stmt
}

func connect(ctx context.Context, u url.URL) (sqlstore.Conn, error) {
	secured, err := endpoint.TLS(&u, false)
	if err != nil {
		return nil, err
	}
	// The rest of the query is the driver's own options.
	config, err := mysql.ParseDSN("/?" + u.RawQuery)
	if err != nil {
		return nil, err
	}
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	config.User, config.DBName, config.ParseTime, config.Logger = u.User.Username(), strings.TrimPrefix(u.Path, "/"), false, new(mysql.NopLogger)
	config.Passwd, _ = u.User.Password()
	if secured != nil {
		config.TLS = secured
	} else if config.TLS != nil && !config.TLS.InsecureSkipVerify {
		config.TLS.ServerName = u.Hostname()
	}
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	// A scan's reader may pause for as long as its joins take. A server's default limit on rows would cut a result short unseen.
	config.Params["time_zone"], config.Params["net_write_timeout"], config.Params["sql_select_limit"] = "'+00:00'", "86400", "18446744073709551615"
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	c := &conn{db: sql.OpenDB(connector), inserts: map[int]*sql.Stmt{}}
	c.db.SetMaxOpenConns(1)
	if err := c.db.PingContext(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *conn) Close() error {
	if c.pinned != nil {
		_ = c.pinned.Close() // it only goes back to the pool
	}
	return c.db.Close()
}

func (c *conn) Query(ctx context.Context, q *sqltext.Query, parameters *sqlstore.Parameters) (_ rawrows.Rows, err error) {
	if c.statement == nil {
		prepare := c.db.PrepareContext
		if c.pinned != nil {
			prepare = c.pinned.PrepareContext
		} else if parameters != nil {
			// A server goes on with a query that its client gave up. Each make reads only its own comment.
			seconds := int(setting.Timeout.In(q.Settings).Seconds()) + 2
			if _, err := c.db.ExecContext(ctx, fmt.Sprintf("set /*M! max_statement_time = %d */ /*!50708 max_execution_time = %[1]d000 */", seconds)); err != nil {
				return nil, err
			}
		}
		if c.statement, err = prepare(ctx, sqltext.MySQL.Text(q)); err != nil {
			return nil, err
		}
	}
	var args []any
	if parameters != nil {
		c.keys = encodeKeys(c.keys[:0], parameters)
		args = []any{string(c.keys)}
	}
	result, err := c.statement.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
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
			keys = text.AppendJSONString(append(strconv.AppendInt(append(keys, `,"p`...), int64(i+1), 10), `":`...), spelled)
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
	if err := r.Err(); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF // a lost connection is not the end of the rows
	} else if err != nil {
		return nil, err
	}
	return nil, io.EOF
}
