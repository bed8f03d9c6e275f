package job

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/spelling"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// Limits on flags, far above any use, that keep a slip of the finger from exhausting memory.
const maxThreads, maxBatchRows = 1024, 1 << 22

type flags struct {
	threads, batchRows, memory int
	limit                      int64
	stats, checkpoint, state   string
	// commitInterval is 0 unless it was given.
	commitInterval  time.Duration
	dryRun, compact bool
	quiet           bool
	metrics, log    string
	logLevel        slog.Level
}

// settingFlag is the flag of one setting. A table that is read twice has two sets of values.
type settingFlag struct {
	name    string
	setting *setting.Setting
	values  []setting.Values
	given   bool
	// readsFiles is set for the path of a table that is read.
	readsFiles bool
}

func (f *settingFlag) String() string { return "" }

func (f *settingFlag) Set(text string) error {
	if f.given && f.readsFiles && text != f.values[0][f.setting.Name][0] {
		return errors.New(
			"it is given twice, and only one would be read; several files take a glob, such as '{a,b}.csv'")
	}
	for _, values := range f.values {
		if !f.given || !f.setting.List {
			values[f.setting.Name] = nil
		}
		values[f.setting.Name] = append(values[f.setting.Name], text)
	}
	f.given = true
	return nil
}

// flagSet keeps its flags in the order of the help.
type flagSet struct {
	*flag.FlagSet
	help     strings.Builder
	settings []*settingFlag
}

func (s *flagSet) describe(name, usage, shown string) {
	operand, usage := flag.UnquoteUsage(&flag.Flag{Usage: usage, Value: s.Lookup(name).Value})
	if shown != "" {
		usage += " [" + shown + "]"
	}
	fmt.Fprintf(&s.help, "  --%s %s\t%s\n", name, strings.ToUpper(operand), usage)
}

func (s *flagSet) addSetting(name string, definition *setting.Setting, values setting.Values) *settingFlag {
	if known := s.Lookup(name); known != nil {
		f := known.Value.(*settingFlag)
		f.values = append(f.values, values)
		return f
	}
	f := &settingFlag{name: name, setting: definition, values: []setting.Values{values}}
	s.Var(f, name, "")
	s.settings = append(s.settings, f)
	shown := definition.Default
	if inSpec := values[definition.Name]; inSpec != nil {
		shown = strings.Join(inSpec, " ")
	}
	s.describe(name, definition.Help, shown)
	return f
}

func (s *flagSet) addNumber(name, usage, shown string, into *int, parse func(string) (int, error), most int) {
	*into, _ = parse(shown)
	s.Func(name, "", func(text string) (err error) {
		*into, err = parse(text)
		if *into > most {
			return fmt.Errorf("it is over the limit of %d", most)
		}
		return err
	})
	s.describe(name, usage, shown)
}

func (j *Job) defineFlags(f *flags) *flagSet {
	s := &flagSet{FlagSet: flag.NewFlagSet(j.Name, flag.ContinueOnError)}
	s.SetOutput(io.Discard)
	s.addNumber("threads", "use this `count` of cores", strconv.Itoa(runtime.GOMAXPROCS(0)), &f.threads,
		setting.ParseCount, maxThreads)
	s.addNumber("batch-rows",
		"work on this `count` of rows at a time; by default 1024, or 4096 in a job that waits for stores or versions",
		"", &f.batchRows, setting.ParseCount, maxBatchRows)
	s.addNumber("memory", "keep buffers within this `size`; scanned tables come on top", "1GiB", &f.memory,
		setting.ParseSize, exec.NoLimit)
	s.Int64Var(&f.limit, "limit", exec.NoLimit, "")
	s.describe("limit", "read only this `count` of rows from the stream; such a trial replaces no stored rows", "")
	if j.Rejects == nil {
		j.Rejects = setting.Values{}
	}
	s.addSetting("rejects", setting.RejectsPath.Setting, j.Rejects)
	s.addSetting("max-rejects", setting.RejectsMax.Setting, j.Rejects)
	s.StringVar(&f.checkpoint, "checkpoint", "", "")
	s.describe("checkpoint", "keep the job's progress in this `folder`, and go on from there", "")
	s.Func("commit-interval", "", func(text string) (err error) {
		f.commitInterval, err = setting.ParsePeriod(text)
		return err
	})
	s.describe("commit-interval", "with a checkpoint or a group, or if the stream does not end or is piped, "+
		"commit after each such `duration`; 1s to a pipe or a topic", usualInterval.String())
	s.StringVar(&f.state, "state", "auto", "")
	s.describe("state",
		"keep what a temporal join waits with in this `place`: memory, pebble, or auto, which spills past --memory",
		"auto")
	s.StringVar(&f.stats, "stats", "", "")
	s.describe("stats", "write the counts as JSON to this `file`, on failure too", "")
	s.StringVar(&f.metrics, "metrics", "", "")
	s.describe("metrics",
		"in a job that need not end, serve /metrics, /healthz and /readyz on this `address`, like 127.0.0.1:9464", "")
	s.StringVar(&f.log, "log", "", "")
	s.describe("log", "print structured logs in this `format`, text or json, in place of progress and the summary; "+
		"text with --metrics", "")
	s.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "")
	s.describe("log-level", "log from this `level` up: debug, which has each commit, info, warn or error", "info")
	s.BoolVar(&f.quiet, "quiet", false, "")
	s.describe("quiet", "print no progress and no summary", "")
	if j.updates() {
		s.BoolVar(&f.dryRun, "dry-run", false, "")
		s.describe("dry-run", "report what would be updated, and change nothing", "")
	}
	listed := map[string]bool{}
	for _, store := range j.stores() {
		table := store.Table()
		if table.Settings == nil {
			table.Settings = setting.Values{}
		}
		if !listed[table.Name] {
			listed[table.Name] = true
			s.help.WriteString("\t\n")
		}
		definitions := store.Settings()
		if source, isSource := store.(flow.Source); isSource && j.Waiting != nil &&
			slices.Contains(j.inputs(), source) {
			definitions = append(definitions, setting.Lateness.Setting, setting.Idle.Setting)
		}
		for _, definition := range definitions {
			added := s.addSetting(flagName(table.Name)+"."+definition.Name, definition, table.Settings)
			added.readsFiles = store != flow.Store(j.Sink) &&
				(definition == connector.Path.Setting || definition == connector.ObjectPath.Setting)
		}
	}
	return s
}

// flagName returns a table's name without what the name of a flag cannot hold.
func flagName(table string) string {
	name := strings.ReplaceAll(table, "=", "%3D")
	if rest, found := strings.CutPrefix(name, "-"); found {
		return "%2D" + rest
	}
	return name
}

// parseFlags also resolves every setting. It returns flag.ErrHelp after printing the help.
func (j *Job) parseFlags(args []string) (*flags, error) {
	f := new(flags)
	set := j.defineFlags(f)
	f.compact = j.updates() && len(args) > 0 && args[0] == "compact"
	if f.compact {
		args = args[1:]
	}
	err := set.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		j.printHelp(os.Stdout, set)
		return nil, err
	case err != nil:
		return nil, setting.Misusef("%s%s", strings.Replace(err.Error(), " -", " --", 1), set.hint(err))
	case set.Arg(0) == "compact":
		return nil, setting.Misusef("compact comes before the flags, and only an update has it")
	case set.NArg() > 0:
		return nil, setting.Misusef("argument %d follows no flag; if the shell expanded a glob, quote it",
			len(args)-set.NArg()+1)
	case f.state != "auto" && f.state != "memory" && f.state != "pebble":
		return nil, setting.Misusef("--state is auto, memory or pebble")
	case f.log != "" && f.log != "text" && f.log != "json":
		return nil, setting.Misusef("--log is text or json")
	case f.metrics != "" && j.Metrics == nil:
		return nil, setting.Misusef("--metrics is for a job that need not end, " +
			"whose stream is a topic or is followed; --stats has the counts of this one")
	case f.limit < 0:
		return nil, setting.Misusef("--limit is negative")
	case f.limit != exec.NoLimit && j.updates() && !f.dryRun && !f.compact:
		return nil, setting.Misusef("--limit is for trying a job out, and this one changes stored rows; add --dry-run")
	}
	if f.checkpoint, err = setting.Expand(f.checkpoint, os.LookupEnv); err != nil {
		return nil, setting.Misusef("--checkpoint: %v", err)
	}
	if f.metrics != "" && !f.quiet {
		f.log = cmp.Or(f.log, "text")
	}
	if f.compact { // which reads no stream
		f.checkpoint = ""
	}
	for _, each := range set.settings {
		for _, values := range each.values {
			if err := each.setting.Resolve(values); err != nil && values[connector.Frame.Name] == nil {
				return nil, setting.Misusef("--%s: %v", each.name, err)
			}
		}
	}
	for _, each := range set.settings {
		for _, values := range each.values {
			if fault, err := connector.CheckText(values); fault == each.setting {
				return nil, setting.Misusef("--%s: %v", each.name, err)
			}
		}
	}
	if j.onlyJoins {
		return f, nil
	}
	return f, cmp.Or(j.checkFiles(f), j.checkGroup(f), j.checkCheckpoint(f))
}

// hint suggests the flag that an unknown one is closest to.
func (s *flagSet) hint(err error) string {
	unknown, found := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if strings.HasSuffix(unknown, "."+connector.FileFormat.Name) {
		return "; a format shapes the code, so change it in the spec and build again"
	}
	var names []string
	s.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	if closest := spelling.Closest(unknown, names); found && closest != "" {
		return "; did you mean --" + closest + "?"
	}
	return "; --help lists the flags"
}

func (j *Job) printHelp(to io.Writer, set *flagSet) {
	work := "Reads " + j.Stream.Table().Name
	if len(j.Joins) > 0 {
		work += ", joins " + strings.Join(j.Joins, ", ") + ","
	}
	usage := j.Name + " [flags]"
	work += " and writes "
	if j.updates() {
		usage += "\n       " + j.Name + " compact [flags]   folds pending changes into plain files"
		work = strings.TrimPrefix(strings.Replace(work, "and writes", "and updates", 1), "Reads  and ")
		work = strings.ToUpper(work[:1]) + work[1:]
	}
	columns := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(columns, `Usage: %s

%s%s. Built by lookupgen.

%s
Values in brackets apply without the flag. In a setting, ${NAME} and ${NAME:-default}
come from the environment. Exit status: 0 done, 1 failed, 2 wrong flags.
`, usage, work, j.Sink.Table().Name, set.help.String())
	_ = columns.Flush()
}
