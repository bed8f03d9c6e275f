package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The limits of docs/guarantees.md are tried from both sides, in processes whose time and memory are capped.

var large = flag.Bool("large", false, "also try the limits that take gigabytes or minutes to reach")

// budget is what one process may take. The time is the processor's, which other load hardly changes.
type budget struct{ seconds, mebibytes int }

func (b budget) isLarge() bool { return b.mebibytes > 2048 }

// modest is for whatever is refused before the work starts, or is little work.
var modest = budget{seconds: 2, mebibytes: 128}

// preparer writes an input of a size to dir. It returns the command that reads it, and what that prints if it works.
type preparer func(t *testing.T, dir string, size int) (command *exec.Cmd, want string)

// limit is one way to reach a limit.
type limit struct {
	name string
	// most is the greatest size that must work. The next must be refused, unless over lists others.
	most    int
	over    []int
	prepare preparer
	// refusal is the part of the message that names the limit.
	refusal string
	// working and refusing are modest if they are zero.
	working, refusing budget
	// costly leaves both sides to -large, whatever their budgets.
	costly bool
}

func tryLimits(t *testing.T, limits []limit) {
	for _, l := range limits {
		if l.over == nil {
			l.over = []int{l.most + 1}
		}
		t.Run(fmt.Sprint(l.name, "/", l.most), func(t *testing.T) {
			needLarge(t, l.costly || l.working.isLarge())
			command, want := l.prepare(t, t.TempDir(), l.most)
			expectOutput(t, command, l.working, want)
		})
		for _, size := range l.over {
			t.Run(fmt.Sprint(l.name, "/", size), func(t *testing.T) {
				needLarge(t, l.costly || l.refusing.isLarge())
				command, _ := l.prepare(t, t.TempDir(), size)
				expectRefusal(t, command, l.refusing, l.refusal)
			})
		}
	}
}

func needLarge(t *testing.T, needed bool) {
	t.Helper()
	if needed && !*large {
		t.Skip("this takes gigabytes or minutes, which -large allows")
	}
}

func expectOutput(t *testing.T, command *exec.Cmd, b budget, want string) {
	t.Helper()
	if r := runWithin(t, command, b); r.status != 0 || r.stdout != want {
		t.Errorf("exit status %d: %.500s\nit printed %.300q\nin place of %.300q", r.status, r.stderr, r.stdout, want)
	}
}

func expectRefusal(t *testing.T, command *exec.Cmd, b budget, message string) {
	t.Helper()
	if r := runWithin(t, command, b); r.status == 0 || !strings.Contains(r.stderr, message) {
		t.Errorf("exit status %d; it should be refused with %q: %.500s", r.status, message, r.stderr)
	}
}

// runWithin runs a command, and kills it and fails the test once it is over its budget.
// Memory is sampled, and only where there is a /proc. Processes that the command starts are not counted.
func runWithin(t *testing.T, command *exec.Cmd, b budget) result {
	t.Helper()
	must(t, command.Err)
	if b == (budget{}) {
		b = modest
	}
	ctx, kill := context.WithTimeout(t.Context(), time.Minute+20*time.Duration(b.seconds)*time.Second)
	defer kill()
	capped := exec.CommandContext(ctx, "sh",
		append([]string{"-c", `ulimit -t "$0" && exec "$@"`, strconv.Itoa(b.seconds)}, command.Args...)...)
	var stdout, stderr bytes.Buffer
	capped.Dir, capped.Stdin, capped.Stdout, capped.Stderr = command.Dir, command.Stdin, &stdout, &stderr
	// Budgets are for two cores, as each more has its own buffers.
	capped.Env = append(command.Environ(), "GOMAXPROCS=2")
	must(t, capped.Start())
	peaks := make(chan int)
	go func() {
		peak := 0
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			kilobytes, _ := highWaterMark(capped.Process.Pid) // it may just have ended
			peak = max(peak, kilobytes>>10)
			if peak > b.mebibytes {
				kill()
			}
		}
		peaks <- peak
	}()
	err := capped.Wait()
	kill()
	state, peak := capped.ProcessState, <-peaks
	t.Logf("%.2f s of %d, %d MiB of %d", (state.UserTime() + state.SystemTime()).Seconds(), b.seconds, peak,
		b.mebibytes)
	if !state.Exited() || peak > b.mebibytes || strings.Contains(stderr.String(), "goroutine ") {
		t.Fatalf("it crashed or is over its budget: %v: %.500s", err, &stderr)
	}
	return result{state.ExitCode(), stdout.String(), stderr.String()}
}

func withEnv(command *exec.Cmd, variables ...string) *exec.Cmd {
	command.Env = append(os.Environ(), variables...)
	return command
}

// series returns a pattern, filled with each number from 0 to below count.
func series(count int, pattern string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(pattern, "#", strconv.Itoa(i)))
	}
	return text.String()
}

func nested(count int, before, inner, after string) string {
	return strings.Repeat(before, count) + inner + strings.Repeat(after, count)
}
