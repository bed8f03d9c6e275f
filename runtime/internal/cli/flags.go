package cli

import (
	"cmp"
	"errors"
	"flag"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
)

// Limits on flags, far above any use, that keep a slip of the finger from exhausting memory.
const maxThreads, maxBatchRows = 1024, 1 << 22

// UsualInterval is the time between commits unless a flag or a cheap commit says otherwise.
const UsualInterval = 30 * time.Second

// Flags are the values of the flags that every job has. The values of its stores' flags are in their tables' settings.
type Flags struct {
	Threads, Memory int
	// BatchRows and CommitInterval are 0 unless they were given.
	BatchRows      int
	CommitInterval time.Duration
	// Limit is exec.NoLimit unless it was given.
	Limit                    int64
	Stats, Checkpoint, State string
	DryRun, Compact, Quiet   bool
	Adopt                    bool
	Metrics, Log             string
	LogLevel                 slog.Level
	// Maintained is nil unless the run is adopt, or compact in a job that is no update. It then has the job's datasets.
	Maintained []flow.Output
	// WritesRejectsTable is set if the spec has a table for the rejects, and this run writes it.
	WritesRejectsTable bool
	// Environment has the secrets that the settings took from files. Whatever the job prints goes through it.
	Environment setting.Environment
	// Params has the text of each parameter.
	Params setting.Params
	// Now is nil unless it was given. It is in microseconds since 1970.
	Now *int64
	// Trace is nil unless it was given. DryRun is then set too.
	Trace *trace.Row

	showsVersion bool
}

func (c *Command) defineFlags(f *Flags) *flagSet {
	s := &flagSet{FlagSet: flag.NewFlagSet(c.Name, flag.ContinueOnError)}
	s.SetOutput(io.Discard)
	s.addParams(c.Params)
	if c.HasClock {
		s.addNow(f)
	}
	s.addNumber("threads", "use this `count` of cores", strconv.Itoa(runtime.GOMAXPROCS(0)), &f.Threads,
		setting.ParseCount, maxThreads)
	s.addNumber("batch-rows",
		"work on this `count` of rows at a time; by default 1024, or 4096 in a job that waits for stores or versions",
		"", &f.BatchRows, setting.ParseCount, maxBatchRows)
	s.addNumber("memory", "keep buffers within this `size`, and scanned tables within as much again or else on disk",
		"1GiB", &f.Memory,
		setting.ParseSize, exec.NoLimit)
	s.Int64Var(&f.Limit, "limit", exec.NoLimit, "")
	s.describe("limit", "read only this `count` of rows from the stream; such a trial replaces no stored rows", "")
	s.addSetting("rejects", setting.RejectsPath.Setting, c.Rejects)
	s.addSetting("max-rejects", setting.RejectsMax.Setting, c.Rejects)
	s.StringVar(&f.Checkpoint, "checkpoint", "", "")
	s.describe("checkpoint", "keep the job's progress in this `folder`, and go on from there", "")
	s.Func("commit-interval", "", func(text string) (err error) {
		f.CommitInterval, err = setting.ParsePeriod(text)
		return err
	})
	s.describe("commit-interval", "with a checkpoint or a group, or if the stream does not end or is piped, "+
		"commit after each such `duration`; 1s to a pipe or a topic", UsualInterval.String())
	s.StringVar(&f.State, "state", "auto", "")
	s.describe("state",
		"keep what a temporal join waits with in this `place`: memory, pebble, or auto, which spills past --memory",
		"auto")
	s.StringVar(&f.Stats, "stats", "", "")
	s.describe("stats", "write the counts as JSON to this `file`, on failure too", "")
	s.StringVar(&f.Metrics, "metrics", "", "")
	s.describe("metrics",
		"in a job that need not end, serve /metrics, /healthz and /readyz on this `address`, like 127.0.0.1:9464", "")
	s.StringVar(&f.Log, "log", "", "")
	s.describe("log", "print structured logs in this `format`, text or json, in place of progress and the summary; "+
		"text with --metrics", "")
	s.TextVar(&f.LogLevel, "log-level", slog.LevelInfo, "")
	s.describe("log-level", "log from this `level` up: debug, which has each commit, info, warn or error", "info")
	s.BoolVar(&f.Quiet, "quiet", false, "")
	s.describe("quiet", "print no progress and no summary", "")
	if c.Outputs != nil {
		s.addDryRun(f)
	}
	s.BoolVar(&f.showsVersion, "version", false, "")
	s.describe("version", "print the spec's name and digest, and the version of lookupgen", "")
	for n, input := range c.Inputs {
		definitions := input.Settings()
		if n > 0 {
			definitions = outsideGroup(definitions)
		}
		if c.Waits {
			definitions = append(definitions, setting.Lateness.Setting, setting.Idle.Setting)
		}
		if input.Table().Time != "" && c.HasMetrics {
			definitions = append(definitions, setting.MaxAhead.Setting)
		}
		s.addTable(input.Table(), definitions, isRead)
	}
	for _, table := range c.Tables {
		s.addTable(table.Table(), outsideGroup(table.Settings()), isRead)
	}
	for _, output := range c.written() {
		s.addTable(output.Table(), output.Settings(), isWritten)
	}
	return s
}

// Parse parses the flags, and resolves and checks every setting. It returns flag.ErrHelp after printing the help,
// or the version.
func (c *Command) Parse(args []string) (*Flags, error) {
	f := new(Flags)
	set := c.defineFlags(f)
	args = c.takeCommand(f, args)
	err := set.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(os.Stdout, set)
		return nil, err
	case err != nil:
		return nil, setting.Misusef("%s%s", strings.Replace(err.Error(), " -", " --", 1), set.hint(err))
	case f.showsVersion:
		c.printVersion(os.Stdout)
		return nil, flag.ErrHelp
	case set.Arg(0) == "compact" || set.Arg(0) == "adopt":
		return nil, setting.Misusef("%s comes before the flags", set.Arg(0))
	case set.NArg() > 0 && len(set.params) > 0 && !strings.Contains(set.params[len(set.params)-1], "="):
		return nil, setting.Misusef("--param takes a name and its value as one argument, like --param day=2026-04-03")
	case set.NArg() > 0 && (f.Adopt || f.Compact):
		return nil, setting.Misusef("adopt and compact take only flags; the folder is the table's path, " +
			"which --TABLE.path changes")
	case set.NArg() > 0:
		return nil, setting.Misusef("argument %d follows no flag; a table's file is given as --TABLE.path FILE, "+
			"and if the shell expanded a glob, quote it", len(args)-set.NArg()+1)
	case f.State != "auto" && f.State != "memory" && f.State != "pebble":
		return nil, setting.Misusef("--state is auto, memory or pebble")
	case f.Log != "" && f.Log != "text" && f.Log != "json":
		return nil, setting.Misusef("--log is text or json")
	case f.Metrics != "" && !c.HasMetrics:
		return nil, setting.Misusef("--metrics is for a job that need not end, " +
			"whose stream is a topic or is followed; --stats has the counts of this one")
	case f.Limit < 0:
		return nil, setting.Misusef("--limit is negative")
	}
	if err := startTrace(f); err != nil {
		return nil, err
	}
	return c.resolve(f, set)
}

// resolve checks the flags that must go together, and resolves and checks the settings.
func (c *Command) resolve(f *Flags, set *flagSet) (_ *Flags, err error) {
	switch {
	case c.maintains(f):
		return f, c.resolveMaintained(f, set)
	case f.Limit != exec.NoLimit && f.Compact:
		return nil, setting.Misusef("--limit counts the rows of a stream, and compact reads none")
	case f.Limit != exec.NoLimit && c.isUpdate() && c.Joins != nil && c.Outputs[0].Caps().Input == nil:
		return nil, setting.Misusef("--limit counts the rows of a stream, and an update in place has none; " +
			"to try it on some rows, give it a where")
	case f.Limit != exec.NoLimit && c.isUpdate() && !f.DryRun:
		return nil, setting.Misusef("--limit is for trying a job out, and this one changes stored rows; add --dry-run")
	}
	if f.Compact && c.Params != nil { // which evaluates none of the update's expressions
		c.Params.RequireOnlyIn(set.texts())
	}
	if f.Params, err = c.resolveParams(set.params); err != nil {
		return nil, err
	}
	folder := setting.Setting{Form: setting.Path}
	if f.Checkpoint, err = f.Environment.Expand(&folder, f.Checkpoint, f.Params); err != nil {
		return nil, setting.Misusef("--checkpoint: %v", err)
	}
	if f.Metrics != "" && !f.Quiet {
		f.Log = cmp.Or(f.Log, "text")
	}
	if f.Compact { // which reads no stream
		f.Checkpoint = ""
	}
	if err := c.chooseRejects(f, set); err != nil {
		return nil, err
	}
	if err := set.resolve(f.Params, &f.Environment); err != nil {
		return nil, f.Environment.RedactError(err)
	}
	if c.Outputs == nil {
		return f, nil
	}
	c.settleDryRun(f)
	err = cmp.Or(c.checkFiles(f), c.checkDestinations())
	for _, output := range c.written() {
		err = cmp.Or(err, c.checkGroup(f, output), c.checkCheckpoint(f, output))
	}
	return f, f.Environment.RedactError(err)
}
