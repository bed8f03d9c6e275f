package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

var sqlStores = []string{"postgres", "mysql"}

// sqlClient is one session of another application on a SQL server, which reads and writes beside the jobs.
type sqlClient struct {
	t *testing.T
	*servers.Server
	// query runs statements, and returns the one column of their rows.
	query func(statements string) []string
}

func newSQLClient(t *testing.T, store string) sqlClient {
	t.Helper()
	if store == "mysql" {
		return newMySQLClient(t, server(t, store))
	}
	return newPostgresClient(t, server(t, store))
}

func newPostgresClient(t *testing.T, s *servers.Server) sqlClient {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), s.URL)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return sqlClient{t, s, func(statements string) (values []string) {
		results, err := conn.Exec(t.Context(), statements).ReadAll()
		must(t, err)
		for _, row := range results[0].Rows {
			values = append(values, string(row[0]))
		}
		return values
	}}
}

func newMySQLClient(t *testing.T, s *servers.Server) sqlClient {
	t.Helper()
	db, err := sql.Open("mysql",
		fmt.Sprintf("tester:%s@tcp(127.0.0.1:%s)/test?multiStatements=true", servers.Password, s.Port))
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return sqlClient{t, s, func(statements string) (values []string) {
		rows, err := db.Query(statements)
		must(t, err)
		defer func() { must(t, rows.Close()) }()
		for rows.Next() {
			var value sql.NullString
			must(t, rows.Scan(&value))
			values = append(values, value.String)
		}
		must(t, rows.Err())
		return values
	}}
}

func (c sqlClient) run(statements string) { c.query(statements) }

// values returns the one column of a query's rows, with spaces between them.
func (c sqlClient) values(query string) string { return strings.Join(c.query(query), " ") }

func (c sqlClient) expect(query, want string) {
	c.t.Helper()
	if got := c.values(query); got != want {
		c.t.Errorf("%s gives %q, not %q", query, got, want)
	}
}

// expectExit runs a job that must end with a status, and say something.
func expectExit(t *testing.T, status int, message, dir, job string, flags ...string) {
	t.Helper()
	if r := tryJob(t, dir, job, flags...); r.status != status || !strings.Contains(r.stderr, message) {
		t.Errorf("%s: wanted exit status %d and %q, but got %d: %s", job, status, message, r.status, r.stderr)
	}
}
