package servers

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgconn"
)

// NewPooler starts PgBouncer before a PostgreSQL server, so that its clients share that many sessions a transaction
// at a time. The caller removes it, if it is not nil.
func NewPooler(postgres *Server, sessions int) (*Server, error) {
	s, err := newServer()
	if err != nil {
		return s, err
	}
	s.URL = fmt.Sprintf("postgres://tester@127.0.0.1:%s/postgres?sslmode=disable", s.Port)
	s.command = []string{"pgbouncer", "pooler.ini"}
	s.run = func(ctx context.Context, statements string) error {
		conn, err := pgconn.Connect(ctx, s.URL)
		if err != nil {
			return err
		}
		return errors.Join(conn.Exec(ctx, statements).Close(), conn.Close(ctx))
	}
	configuration := fmt.Sprintf(`[databases]
postgres = host=127.0.0.1 port=%s user=tester password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
`, postgres.Port, Password, s.Port, sessions)
	if err := os.WriteFile(s.path("pooler.ini"), []byte(configuration), 0o644); err != nil {
		return s, err
	}
	return s, s.Start()
}
