package servers

import (
	"context"
	"net"
)

// kfake runs the program of that name, which make builds from e2e/kfake.
func (s *Server) kfake(url string, flags ...string) error {
	s.URL, s.owner, s.command = url, nil, append([]string{"kfake", "-port", s.Port, "-data", s.path("data")}, flags...)
	s.run = func(ctx context.Context, _ string) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+s.Port)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	return nil
}

func (s *Server) kafka() error { return s.kfake("127.0.0.1:" + s.Port) }

func (s *Server) secureKafka() error {
	return s.kfake("127.0.0.1:"+s.Port, "-password", Password, "-cert", s.Authority, "-key", s.path("server.key"))
}

func (s *Server) registry() error { return s.kfake("http://127.0.0.1:"+s.Port, "-registry", s.Port) }
