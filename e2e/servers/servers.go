// Package servers runs real PostgreSQL, MariaDB, Redis, MinIO and SeaweedFS servers, and a stand-in for Kafka, on
// loopback, with scratch data, for tests and benchmarks.
package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Server is one of them.
type Server struct {
	// URL needs no TLS. SecureURL has it, and trusts Authority.
	URL, SecureURL, Authority string
	Port                      string
	// Objects is where a catalog keeps its files.
	Objects string
	Process *os.Process

	dir          string
	command, env []string
	owner        *syscall.Credential
	kill         syscall.Signal
	run          func(ctx context.Context, statements string) error
}

// Password is the password of every server's user.
const Password = "plum-Tractor-8841"

// Exec runs SQL statements, or Redis commands with a line each and tabs between their words.
func (s *Server) Exec(statements string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	return s.run(ctx, statements)
}

// Find returns the path of a program, wherever its package puts it.
func Find(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	for _, pattern := range []string{
		"/usr/sbin", "/usr/lib/postgresql/*/bin", filepath.Join(installDir, "bin"),
		filepath.Join(installDir, "../lake/bin"), filepath.Dir(installDir),
	} {
		if found, _ := filepath.Glob(filepath.Join(pattern, name)); found != nil {
			return found[len(found)-1], nil
		}
	}
	return "", fmt.Errorf("%s is not installed; tools/install-servers installs it", name)
}

// FreePort returns one of loopback.
func FreePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "0"
	}
	defer func() { _ = listener.Close() }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// newServer makes a server's folder, with a certificate. PostgreSQL refuses to run as root, so then all run as nobody.
func newServer() (s *Server, err error) {
	s = &Server{Port: FreePort(), kill: syscall.SIGKILL}
	if s.dir, err = os.MkdirTemp("", "lookupgen-server-"); err != nil {
		return nil, err
	}
	s.Authority = s.path("server.pem")
	if err = writeCertificate(s.Authority, s.path("server.key")); err != nil || os.Geteuid() != 0 {
		return s, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return s, errors.Join(os.Chown(s.dir, uid, gid), os.Chown(s.Authority, uid, gid),
		os.Chown(s.path("server.key"), uid, gid))
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) program(args ...string) (*exec.Cmd, error) {
	path, err := Find(args[0])
	if err != nil {
		return nil, err
	}
	command := exec.Command(path, args[1:]...)
	command.Dir, command.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	command.Env = append(command.Environ(), s.env...)
	return command, nil
}

func (s *Server) setUp(args ...string) error {
	command, err := s.program(args...)
	if err != nil {
		return err
	}
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", args[0], err, printed)
	}
	return nil
}

// Start starts the server, again after Stop, and waits until it answers.
func (s *Server) Start() error {
	command, err := s.program(s.command...)
	if err != nil {
		return err
	}
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	command.Stdout, command.Stderr = log, log
	if err := errors.Join(command.Start(), log.Close()); err != nil {
		return err
	}
	s.Process = command.Process
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if err = s.Exec(""); err == nil {
			return nil
		}
	}
	printed, _ := os.ReadFile(s.path("log"))
	return fmt.Errorf("%s does not answer: %w\n%s", s.command[0], err, printed)
}

// Stop ends the server as a crash would.
func (s *Server) Stop() error {
	process := s.Process
	s.Process = nil
	if process == nil {
		return nil
	}
	if err := process.Signal(s.kill); err != nil {
		return err
	}
	_, err := process.Wait()
	return err
}

// Remove stops the server and removes its data.
func (s *Server) Remove() error { return errors.Join(s.Stop(), os.RemoveAll(s.dir)) }
