package servers

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	_ "github.com/go-sql-driver/mysql" // for sql.Open
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/redis/rueidis"
)

// New sets up and starts a server of the kind postgres, mysql, redis, kafka, secure-kafka, registry, s3 or catalog. The
// caller removes it, if it is not nil.
func New(store string) (*Server, error) {
	s, err := newServer()
	if err == nil {
		err = map[string]func() error{
			"postgres": s.postgres, "mysql": s.mysql, "redis": s.redis, "kafka": s.kafka, "secure-kafka": s.secureKafka,
			"registry": s.registry,
			"s3":       s.minio, "catalog": s.seaweed,
		}[store]()
	}
	if err == nil {
		err = s.Start()
	}
	return s, err
}

func (s *Server) postgres() error {
	s.URL = fmt.Sprintf("postgres://tester:%s@127.0.0.1:%s/postgres?sslmode=disable", Password, s.Port)
	s.SecureURL = strings.Replace(s.URL, "disable", "verify-full&sslrootcert="+s.Authority, 1)
	s.kill = syscall.SIGQUIT // which also ends its children
	s.command = []string{
		"postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.Port, "-k", s.dir, "-c", "shared_buffers=1GB", "-c",
		"fsync=off", "-c", "max_replication_slots=64", "-c", "max_wal_senders=64",
		"-c", "ssl=on", "-c", "ssl_cert_file=" + s.Authority, "-c", "ssl_key_file=" + s.path("server.key"),
	}
	s.run = func(ctx context.Context, statements string) error {
		conn, err := pgconn.Connect(ctx, s.URL)
		if err != nil {
			return err
		}
		return errors.Join(conn.Exec(ctx, statements).Close(), conn.Close(ctx))
	}
	if err := os.WriteFile(s.path("password"), []byte(Password), 0o644); err != nil {
		return err
	}
	err := s.setUp("initdb", "-D", "data", "-U", "tester", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8",
		"--locale", "C", "--no-sync")
	if err != nil {
		return err
	}
	// Unlike a flag, this lets a test alter it.
	return os.WriteFile(s.path("data/postgresql.auto.conf"), []byte("wal_level = logical\n"), 0o600)
}

func (s *Server) mysql() error {
	s.URL = fmt.Sprintf("mysql://tester:%s@127.0.0.1:%s/test", Password, s.Port)
	s.SecureURL = s.URL + "?sslmode=verify-full&sslrootcert=" + s.Authority
	s.command = []string{
		"mariadbd", "--no-defaults", "--datadir=" + s.path("data"), "--bind-address=127.0.0.1", "--port=" + s.Port,
		"--socket=" + s.path("socket"),
		"--character-set-server=utf8mb4", "--ssl-cert=" + s.Authority, "--ssl-key=" + s.path("server.key"),
		"--init-file=" + s.path("users.sql"), "--skip-name-resolve",
	}
	s.run = func(ctx context.Context, statements string) error {
		db, err := sql.Open("mysql",
			fmt.Sprintf("tester:%s@tcp(127.0.0.1:%s)/test?multiStatements=true", Password, s.Port))
		if err != nil {
			return err
		}
		_, err = db.ExecContext(ctx, cmp.Or(statements, "do 1"))
		return errors.Join(err, db.Close())
	}
	users := fmt.Sprintf(
		"create database if not exists test;\ngrant all on *.* to tester@'127.0.0.1' identified by '%s';\n", Password)
	if err := os.WriteFile(s.path("users.sql"), []byte(users), 0o644); err != nil {
		return err
	}
	return s.setUp("mariadb-install-db", "--no-defaults", "--datadir="+s.path("data"))
}

func (s *Server) redis() error {
	securePort := FreePort()
	s.URL = fmt.Sprintf("redis://:%s@127.0.0.1:%s", Password, s.Port)
	s.SecureURL = fmt.Sprintf("rediss://:%s@127.0.0.1:%s?sslrootcert=%s", Password, securePort, s.Authority)
	s.command = []string{
		"redis-server", "--bind", "127.0.0.1", "--port", s.Port, "--save", "", "--requirepass", Password,
		"--tls-port", securePort, "--tls-cert-file", s.Authority, "--tls-key-file", s.path("server.key"),
		"--tls-auth-clients", "no",
	}
	s.run = func(ctx context.Context, statements string) error {
		client, err := rueidis.NewClient(rueidis.ClientOption{
			InitAddress: []string{"127.0.0.1:" + s.Port}, Password: Password, DisableCache: true,
		})
		if err != nil {
			return err
		}
		defer client.Close()
		var commands []rueidis.Completed
		for line := range strings.Lines("ping\n" + statements) {
			commands = append(commands,
				client.B().Arbitrary(strings.Split(strings.TrimSuffix(line, "\n"), "\t")...).Build())
		}
		for _, reply := range client.DoMulti(ctx, commands...) {
			err = cmp.Or(err, reply.Error())
		}
		return err
	}
	return nil
}
