// Package job is the program around generated code: flags, the run, its commit, rejects and stats.
// It knows no store and no format, so a binary links only those that its spec names.
package job

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Job is a compiled spec. It runs once.
type Job struct {
	Name   string
	Stream flow.Source
	Tables []flow.Joined
	// Joins are the aliases, in order.
	Joins []string
	// AsOf are those of them that are temporal, and Waiting holds rows back for the ones that wait. It may be nil.
	AsOf    []string
	Waiting Waiting
	Sink    flow.Sink
	// Rejects holds the spec's settings for them, if any.
	Rejects     setting.Values
	NewPipeline func() *flow.Pipeline
}

// Exit statuses.
const (
	exitDone = iota
	exitFailed
	exitMisuse
)

// Main runs the job as a command, and returns its exit status.
func (j *Job) Main(args []string) int {
	flags, err := j.parseFlags(args)
	if errors.Is(err, flag.ErrHelp) {
		return exitDone
	}
	if err == nil {
		err = j.command(flags)
	}
	if err == nil {
		return exitDone
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", j.Name, err)
	if errors.As(err, new(setting.Misuse)) {
		return exitMisuse
	}
	return exitFailed
}

func (j *Job) command(flags *flags) error {
	runtime.GOMAXPROCS(flags.threads)
	machine.PaceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	r := newRun(j, flags, disk.Local)
	err := r.do(ctx)
	if err == nil && !flags.quiet {
		r.summarize(os.Stderr)
	}
	if flags.stats != "" {
		err = errors.Join(err, r.stats(err).write(flags.stats))
	}
	return err
}

func (j *Job) stores() []flow.Store {
	stores := []flow.Store{j.Stream}
	for _, input := range j.inputs()[1:] {
		stores = append(stores, input)
	}
	for _, table := range j.Tables {
		stores = append(stores, table)
	}
	return append(stores, j.Sink)
}

func (j *Job) updates() bool {
	_, updates := j.Sink.(flow.Updating)
	return updates
}
