package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// askingSpec is a service that answers each id of the topic asks on standard output. more is the rest of the spec.
func askingSpec(tables, more string) string {
	return `version: 1
name: asking
tables:
  asks: {` + topic("asks", "") + `, columns: {n: int64 not null, id: int32}}
  out: {file: {path: "-", format: json}}
` + tables + `
from: asks
into: out
` + more
}

// asker is a service whose every row of output starts with the number of its ask.
type asker struct {
	*service
	cluster *cluster
	asked   int
}

func (c *cluster) startAsker(name string, flags ...string) *asker {
	c.t.Helper()
	c.create(1, "asks")
	return &asker{service: c.start(name, append(flags, "--commit-interval", "20ms")...), cluster: c}
}

// send asks for some ids, and returns the number of the ask.
func (a *asker) send(ids ...int) int {
	a.asked++
	for _, id := range ids {
		a.cluster.send("asks", message("", fmt.Sprintf(`{"n":%d,"id":%d}`, a.asked, id)))
	}
	return a.asked
}

// answers returns the rows of an ask so far, without their numbers.
func (a *asker) answers(ask int) (rows []string) {
	answer := regexp.MustCompile(fmt.Sprintf(`(?m)^\{"n":%d,(.*)\}$`, ask))
	for _, found := range answer.FindAllStringSubmatch(a.log(), -1) {
		rows = append(rows, found[1])
	}
	return rows
}

// ask returns the rows of some ids, of which each must give one or be rejected, with spaces between them.
func (a *asker) ask(ids ...int) string {
	a.t.Helper()
	eventually(a.t, "the job serves its metrics", func() bool { return a.hasEnded() || a.get("/healthz") != "" })
	before, ask := a.metric("lookupgen_rows_rejected_total"), a.send(ids...)
	eventually(a.t, "the job answers", func() bool {
		if a.hasEnded() {
			a.t.Fatal("the job has ended")
		}
		return len(a.answers(ask))+int(a.metric("lookupgen_rows_rejected_total")-before) >= len(ids)
	})
	return strings.Join(a.answers(ask), " ")
}

// soon asks until the answer is as wanted.
func (a *asker) soon(want string, ids ...int) {
	a.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if got := a.ask(ids...); got == want {
			return
		} else if time.Now().After(deadline) {
			a.t.Fatalf("the answer is\n%s\nand should be\n%s", got, want)
		}
	}
}

func (s *service) awaitReady(isReady bool) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint("readiness is ", isReady), func() bool {
		if s.hasEnded() {
			s.t.Fatal("the job has ended")
		}
		return s.get("/healthz") != "" && (s.get("/readyz") != "") == isReady
	})
}

// expectToStopInTime fails unless SIGTERM ends the job within 30 s, and with a status.
func (s *service) expectToStopInTime(status int, text string) {
	s.t.Helper()
	started := time.Now()
	s.end(syscall.SIGTERM)
	if took := time.Since(started); took > 30*time.Second {
		s.t.Errorf("SIGTERM took %s", took)
	}
	s.expect(status, text)
}

// sockets returns those that the job has open.
func (s *service) sockets() (sockets []string) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.Process.Pid))
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
			sockets = append(sockets, target)
		}
	}
	return sockets
}

// expectNoNewConnections watches a job that has settled for a few seconds.
func (s *service) expectNoNewConnections(t *testing.T) {
	t.Helper()
	time.Sleep(2 * time.Second)
	before := s.sockets()
	if before == nil {
		t.Skip("this test reads a process's sockets from /proc")
	}
	isNew := func(socket string) bool { return !slices.Contains(before, socket) }
	for end := time.Now().Add(4 * time.Second); time.Now().Before(end); time.Sleep(time.Millisecond) {
		if now := s.sockets(); slices.ContainsFunc(now, isNew) {
			t.Fatalf("the idle job had the sockets %v, and has %v", before, now)
		}
	}
}
