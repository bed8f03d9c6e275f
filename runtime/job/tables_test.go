package job

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// slowTable takes some time to open, and then warns.
type slowTable struct {
	flow.Joined
	name     string
	takes    time.Duration
	err      error
	isClosed bool
}

func (s *slowTable) Open(_ context.Context, options flow.Options) (int, error) {
	time.Sleep(s.takes)
	options.Warn("%s", s.name)
	return 0, s.err
}

func (*slowTable) Files() []string { return nil }

func (s *slowTable) Close() error {
	s.isClosed = true
	return nil
}

func TestTablesOpenSideBySideAsIfInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tables := []*slowTable{
			{name: "slow", takes: 3 * time.Second}, {name: "broken", takes: 2 * time.Second, err: errBroken},
			{name: "quick"}, {name: "also broken", err: errors.New("a later error")},
		}
		var warnings []string
		r := &run{Job: new(Job), options: flow.Options{Threads: 4, Warn: func(format string, args ...any) {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}}}
		for _, table := range tables {
			r.Tables = append(r.Tables, table)
		}
		started := time.Now()
		err := r.openTables(t.Context())
		took := time.Since(started)
		if !errors.Is(err, errBroken) || fmt.Sprint(warnings) != "[slow broken]" || took != 3*time.Second {
			t.Errorf("after %s the error is %v, and the warnings are %q", took, err, warnings)
		}
		if len(r.tables) != 1 || tables[0].isClosed || tables[1].isClosed || !tables[2].isClosed || tables[3].isClosed {
			t.Errorf("%d tables are open, and the one after the failure may not be closed", len(r.tables))
		}
	})
}
