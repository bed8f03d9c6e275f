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
	"slices"
	"syscall"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// IfUndefinedRunGoGenerateV4 is named by generated code. It gets a new number whenever generated code must change,
// so that a stale package does not compile, and the error says what to do.
const IfUndefinedRunGoGenerateV4 = true

// IfUndefinedUpgradeTheLookupgenModuleV2 is the constant that a package of the first release names. As a variable it
// keeps such a package from compiling, with an error whose type gives the right advice.
var IfUndefinedUpgradeTheLookupgenModuleV2 staleRunGoGenerate

type staleRunGoGenerate bool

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
	// Warn, unless it is nil, takes the warnings in place of standard error. It is not called once a run has returned.
	Warn func(message string)

	// Metrics is nil in a job that must end.
	Metrics MetricsServer

	// onlyJoins is set if its caller takes the place of the stream and the sink.
	onlyJoins bool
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
	if flags != nil && flags.log != "" {
		newProgress(j, flags).log.Error("failed", "error", err)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %v\n", j.Name, err)
	}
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
	_, err := j.execute(ctx, flags)
	return err
}

// Run runs the job inside its caller's process, whose signals, cores and collector it leaves alone, and prints no
// progress or summary. The end of ctx is as SIGTERM is to a command. The stats are of a run that failed too.
func (j *Job) Run(ctx context.Context, args []string) (Stats, error) {
	flags, err := j.parseFlags(args)
	if err != nil {
		return Stats{}, err
	}
	flags.quiet = true
	return j.execute(ctx, flags)
}

func (j *Job) execute(ctx context.Context, flags *flags) (Stats, error) {
	r := newRun(j, flags, disk.Local)
	defer r.progress.mute()
	if flags.metrics != "" {
		server, err := j.Metrics(flags.metrics, r.measure, r.ready)
		if err != nil {
			return Stats{}, fmt.Errorf("--metrics: %w", err)
		}
		defer func() { _ = server.Close() }()
	}
	r.progress.log.Info("started")
	err := r.do(ctx)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err == nil && !flags.quiet && flags.log == "" {
		r.summarize(os.Stderr)
	}
	stats := r.stats(err)
	r.progress.log.Info("ended", "rows_read", stats.RowsRead, "rows_written", stats.RowsWritten, "rows_rejected",
		stats.RowsRejected, "commits", r.commits)
	if flags.stats != "" {
		err = errors.Join(err, stats.write(flags.stats))
	}
	return *stats, err
}

func (j *Job) stores() (stores []flow.Store) {
	for _, table := range j.Tables {
		stores = append(stores, table)
	}
	if j.onlyJoins {
		return stores
	}
	for i, input := range j.inputs() {
		stores = slices.Insert(stores, i, flow.Store(input))
	}
	return append(stores, j.Sink)
}

func (j *Job) updates() bool {
	return j.Sink.Caps().Updated != nil
}
