package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
)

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

// pin keeps one session for good. The pool would replace a lost one, and go on outside its transaction.
func (c *conn) pin(ctx context.Context) (err error) {
	if c.pinned != nil {
		return nil
	}
	if c.pinned, err = c.db.Conn(ctx); err == nil {
		// Otherwise a value that does not fit is cut with a warning, and a 0 is taken for the next number.
		_, err = c.pinned.ExecContext(ctx, "set sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', autocommit = 1")
	}
	return err
}

func (c *conn) Exec(ctx context.Context, statement string, args ...string) (found [][]string, err error) {
	if err := c.pin(ctx); err != nil {
		return nil, err
	}
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	result, err := c.pinned.QueryContext(ctx, statement, values...)
	if err != nil {
		return nil, err
	}
	names, err := result.Columns()
	for err == nil && result.Next() {
		row, targets := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		found, err = append(found, row), result.Scan(targets...)
	}
	return found, errors.Join(err, result.Err(), result.Close())
}
