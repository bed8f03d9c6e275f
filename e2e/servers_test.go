package e2e

import (
	"errors"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

var (
	serverNames = []string{"postgres", "mysql", "redis"}

	serversMutex sync.Mutex
	running      = map[string]*servers.Server{}
)

func needServers(t *testing.T) {
	t.Helper()
	if !servers.Installed() {
		t.Skip("this test needs servers, which make test provides")
	}
}

// server returns the one server of a store, which starts at its first use.
func server(t *testing.T, store string) *servers.Server {
	t.Helper()
	needServers(t)
	serversMutex.Lock()
	defer serversMutex.Unlock()
	if running[store] == nil {
		var err error
		if running[store], err = servers.New(store); err != nil {
			t.Fatal(err)
		}
	}
	return running[store]
}

func removeServers() (err error) {
	for _, s := range running {
		if s != nil {
			err = errors.Join(err, s.Remove())
		}
	}
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
