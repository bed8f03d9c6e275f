// Package job is the program around generated code: flags, the sessions of a run, when they commit, and the stats.
// It knows no store and no format, so a binary links only those that its spec names.
package job

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
)

// IfUndefinedRunGoGenerateV7 is named by generated code. It gets a new number whenever generated code must change,
// so that a stale package does not compile, and the error says what to do.
const IfUndefinedRunGoGenerateV7 = true

// IfUndefinedUpgradeTheLookupgenModuleV2 is the constant that a package of the first release names. As a variable it
// keeps such a package from compiling, with an error whose type gives the right advice.
var IfUndefinedUpgradeTheLookupgenModuleV2 staleRunGoGenerate

type staleRunGoGenerate bool

// Job is a compiled spec. It runs once.
type Job struct {
	Name string
	// Code has the generated files, whose digest stands for the spec.
	Code fs.FS
	// Description is what the spec says of the job and its tables, as lines for --help. It may be empty.
	Description string
	Stream      flow.Source
	Tables      []flow.Joined
	// Params is nil unless the spec has parameters, and Clock unless its expressions ask for the time.
	Params Params
	Clock  *Clock
	// Joins are the aliases, in order.
	Joins []string
	// AsOf are the aliases of the temporal joins. Waiting holds rows back for the joins that wait, and may be nil.
	AsOf    []string
	Waiting Operator
	// Dedupes is nil if the job has none.
	Dedupes Dedupes
	// Parking is nil unless a join parks its misses.
	Parking Parking
	// Outputs are in the order of the spec. An update is a job's only output.
	Outputs []flow.Output
	// CountsOutputs is set if the stats count the rows of each output.
	CountsOutputs bool
	// Rejects holds the spec's settings for the rejects, if any.
	Rejects setting.Values
	// RejectsInto is nil unless the spec has a table for the rejects.
	RejectsInto *RejectsTable
	NewPipeline func() *flow.Pipeline
	// Warn, unless it is nil, takes the warnings in place of standard error. It is not called once a run has returned.
	Warn func(message string)

	// Metrics is nil in a job that must end.
	Metrics MetricsServer
}

// Exit statuses.
const (
	exitDone = iota
	exitFailed
	exitMisuse
)

// Main runs the job as a command, and returns its exit status.
func (j *Job) Main(args []string) int {
	command := j.command()
	command.IsCommand = true
	flags, err := command.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		return exitDone
	}
	if err == nil {
		err = j.runProcess(flags)
	}
	if err == nil {
		return exitDone
	}
	if flags != nil && flags.Log != "" {
		cli.NewConsole(j.Name, flags, nil).Log.Error("failed", "error", err)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %v\n", j.Name, err)
	}
	if errors.As(err, new(setting.Misuse)) {
		return exitMisuse
	}
	return exitFailed
}

func (j *Job) runProcess(flags *cli.Flags) error {
	runtime.GOMAXPROCS(flags.Threads)
	machine.PaceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	r, ended := newRun(j, flags, disk.Local), make(chan error, 1)
	go func() {
		_, err := r.runAndReport(ctx)
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case err := <-r.stuck:
		return flags.Environment.RedactError(err)
	}
}

// Run runs the job inside its caller's process, whose signals, cores and collector it leaves alone, and prints no
// progress or summary. Cancelling ctx stops the job as SIGTERM would. It returns the stats of a run that failed too.
func (j *Job) Run(ctx context.Context, args []string) (Stats, error) {
	flags, err := j.command().Parse(args)
	if err != nil {
		return Stats{}, err
	}
	flags.Quiet = true
	return newRun(j, flags, disk.Local).runAndReport(ctx)
}

// runAndReport runs the job with its metrics, and then prints its summary and writes its stats.
func (r *run) runAndReport(ctx context.Context) (Stats, error) {
	flags := r.flags
	defer r.console.Mute()
	if flags.Metrics != "" {
		server, err := r.Metrics(flags.Metrics, r.measure, r.ready)
		if err != nil {
			return Stats{}, fmt.Errorf("--metrics: %w", err)
		}
		defer func() { _ = server.Close() }()
	}
	r.console.Log.Info("started")
	err := flags.Environment.RedactError(r.execute(ctx))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err == nil && !flags.Quiet && flags.Log == "" {
		var summary strings.Builder
		r.summarize(&summary)
		fmt.Fprint(os.Stderr, flags.Environment.Redact(summary.String()))
	}
	stats := r.stats(err)
	r.console.Log.Info("ended", "rows_read", stats.RowsRead, "rows_written", stats.RowsWritten,
		"rows_rejected", stats.RowsRejected, "commits", r.totals.commits)
	if flags.Stats != "" {
		err = errors.Join(err, stats.write(flags.Stats))
	}
	return *stats, err
}

// command describes the job to its command line, which fills in the settings of its tables and rejects.
func (j *Job) command() *cli.Command {
	if j.Rejects == nil {
		j.Rejects = setting.Values{}
	}
	return &cli.Command{
		Description: j.Description, Code: j.Code,
		Name: j.Name, Inputs: j.inputs(), Tables: j.Tables, Outputs: j.Outputs, Joins: j.Joins,
		Rejects: j.Rejects, RejectsInto: j.RejectsInto.output(),
		Waits: j.Waiting != nil, HasMetrics: j.Metrics != nil, Params: j.Params, HasClock: j.Clock != nil,
	}
}

// newOperator returns the operator for a session.
func (j *Job) newOperator() Operator {
	if j.Waiting == nil {
		return new(stateless)
	}
	return j.Waiting
}

// inputs returns the tables whose rows arrive while the job runs, the stream first.
func (j *Job) inputs() []flow.Source {
	return append([]flow.Source{j.Stream}, j.newOperator().Inputs()...)
}

// readStores returns every table that the job reads.
func (j *Job) readStores() (stores []flow.Store) {
	for _, input := range j.inputs() {
		stores = append(stores, input)
	}
	for _, table := range j.Tables {
		stores = append(stores, table)
	}
	return stores
}

// backlog returns the rows that wait. It may be called at any time.
func (j *Job) backlog() flow.Backlog {
	backlog := j.newOperator().Status()
	if j.Parking != nil {
		backlog.Parked = j.Parking.Rows()
	}
	return backlog
}

// updated returns nil unless the job is an update.
func (j *Job) updated() *flow.UpdateCounts { return j.Outputs[0].Updated() }

func (j *Job) isUpdate() bool { return j.updated() != nil }
