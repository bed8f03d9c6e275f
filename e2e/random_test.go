package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/e2e/internal/pack"
	"github.com/lookupgen/lookupgen/e2e/internal/randomjob"
	"github.com/lookupgen/lookupgen/gen"
)

var (
	randomSeed  = flag.Uint64("random.seed", 1, "of the random jobs and their data")
	randomFirst = flag.Uint64("random.first", 0, "the number of the first random job")
	randomCount = flag.Uint64("random.count", 60, "how many random jobs to try")
)

func init() {
	for store, spec := range randomjob.Loaders() {
		addSpec("random/"+store, spec)
	}
}

// proving is where random jobs run: a folder with the tables, and the servers that have copies of them.
type proving struct {
	dir, binary string
	env         []string
	kafka       *cluster
	// counts say what has been tried.
	counts map[string]int
}

func newProving(t *testing.T) *proving {
	t.Helper()
	p := &proving{dir: t.ArtifactDir(), kafka: kafka(t), counts: map[string]int{}}
	var err error
	p.binary, err = jobBuilder.binaryOfFolder("random")
	must(t, err)
	p.env = []string{
		"DATA=" + p.dir, "S3=" + bucketOf(t, p.dir).url, "BROKERS=" + p.kafka.brokers, "PREFIX=" + p.kafka.prefix,
	}
	for _, store := range serverNames {
		p.env = append(p.env, strings.ToUpper(store)+"="+server(t, store).URL)
	}
	duck(t, p.dir, randomjob.Data(*randomSeed))
	for i := range randomjob.Rows {
		p.kafka.create(1, strconv.Itoa(i+1))
		for store := range randomjob.Loaders() {
			p.run(t, fmt.Sprint("TABLE=", i+1), "random/"+store)
		}
	}
	return p
}

func (p *proving) command(variable string, args ...string) *exec.Cmd {
	command := exec.Command(p.binary, args...)
	command.Dir, command.Env = p.dir, slices.Concat(os.Environ(), p.env, []string{variable})
	return command
}

func (p *proving) run(t *testing.T, variable string, args ...string) {
	t.Helper()
	if printed, err := p.command(variable, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v: %s", variable, args, err, printed)
	}
}

// prepare makes the place that a job writes to, where the job cannot.
func (p *proving) prepare(t *testing.T, job randomjob.Job, out string) {
	t.Helper()
	if slices.Contains(job.Uses, "into kafka") {
		p.kafka.create(1, out)
	} else if job.Updates != "" {
		must(t, os.Mkdir(filepath.Join(p.dir, out), 0o777))
		files, _ := filepath.Glob(filepath.Join(p.dir, "1-*."+job.Updates))
		for _, file := range files {
			writeFile(t, p.dir, filepath.Join(out, filepath.Base(file)), readFile(t, "", file))
		}
	}
}

// check runs a job as it is, with its other flags, and if it takes a checkpoint, through crashes. It holds each result
// to DuckDB's.
func (p *proving) check(t *testing.T, name string, job randomjob.Job, random *rand.Rand) {
	t.Helper()
	script := job.Oracle + "create table faults (output text, fault text, detail text);\n"
	for _, way := range []string{"plain", "flagged", "killed"} {
		out := name + way
		variable, args := "OUT="+out, []string{name, "--stats", out + ".stats"}
		if way == "killed" && !job.Resumes {
			break
		} else if way != "plain" {
			args = append(args, job.Flags...)
		}
		for _, output := range job.Outputs() {
			p.prepare(t, output, out+output.Suffix)
		}
		if way == "plain" {
			p.rehearse(t, name, out)
		}
		if way == "killed" {
			p.counts["kills"] += killUntilDone(t, 10*time.Millisecond+time.Duration(random.Int64N(5e6)), 1.5,
				func() *exec.Cmd {
					return p.command(variable,
						append(args, "--checkpoint", out+".state", "--commit-interval", "1ms")...)
				})
		} else {
			p.run(t, variable, args...)
		}
		if way == "plain" {
			p.checkRehearsal(t, out)
			script += p.checkTraces(t, name, out, job, random)
		}
		if way == "flagged" && job.Replacer != "" {
			p.run(t, variable, slices.Concat([]string{name + "replacer", "--rejects", out + ".outside"}, job.Flags)...)
		}
		if job.Updates == "parquet" {
			p.run(t, variable, name, "compact")
		}
		for _, output := range job.Outputs() {
			script += p.compareOutput(t, name, way, output)
		}
		rejects := randomjob.Rejects(p.dir, out)
		script += fmt.Sprintf("insert into faults select '%s', 'it rejects %d, as %[3]s', "+
			"count(distinct nr) from rejected having count(distinct nr) <> %[2]d;\n",
			out, bytes.Count(rejects, []byte("\n")), strings.ReplaceAll(fmt.Sprintf("%.300s", rejects), "'", "''"))
		p.counts["runs"]++
	}
	if faults := duck(t, p.dir, script+"from faults"); faults != "" {
		t.Errorf("with %q:\n%.4000s", job.Flags, faults)
	}
}

// rowsWritten returns what a file of stats counts for an output.
func (p *proving) rowsWritten(t *testing.T, file string, output randomjob.Job) int {
	t.Helper()
	type counts struct {
		Written int `json:"rows_written"`
	}
	var stats struct {
		counts
		Outputs map[string]counts
	}
	must(t, json.Unmarshal([]byte(readFile(t, p.dir, file)), &stats))
	if stats.Outputs != nil {
		return stats.Outputs[output.Table()].Written
	}
	return stats.Written
}

// compareOutput returns the SQL that holds one output of a run to the oracle.
func (p *proving) compareOutput(t *testing.T, name, way string, output randomjob.Job) (script string) {
	t.Helper()
	// A restart counts only its own rows, so the first run tells whether there are files to read.
	out, written := name+way+output.Suffix, p.rowsWritten(t, name+"plain.stats", output)
	p.counts["rows"] += written
	if output.Updates != "" || written > 0 {
		if output.Reader != "" {
			p.run(t, "OUT="+out, name+"reader"+output.Suffix)
		}
		script = output.Differences(out, way != "killed")
	}
	if output.Updates == "" {
		script += fmt.Sprintf(
			"insert into faults select '%s', 'rows_written is %d', count(*) from %s having count(*) <> %[2]d;\n",
			out, written, output.Want())
	}
	return script
}

// settledConditions are what go vet would call redundant or suspect, if they were generated as they are written.
var settledConditions = selecting("b or false or false", "b and true and true", "b or null or null",
	"b or 1 = 2 or 1 = 2", "b and 'x' < 'y' and 'x' < 'y'", "a = null or a = null or b")

func accepts(spec string) bool {
	_, err := gen.Read("random", strings.NewReader(spec))
	return err == nil
}

// compile makes some specs the ones that are run from here on.
func (p *proving) compile(t *testing.T, specs map[string]string) pack.Pack {
	t.Helper()
	compiled, err := pack.New(t.TempDir(), specs)
	must(t, err)
	must(t, compiled.Build("-gcflags=pack/...=-N -l -dwarf=false")) // in a third of the time
	p.binary = compiled.Binary()
	return compiled
}

// checkPack compiles and checks the jobs of some numbers, beside one that only has to compile and not crash.
func (p *proving) checkPack(t *testing.T, first, end uint64) {
	t.Helper()
	jobs := map[string]randomjob.Job{}
	packed := map[string]string{
		"illtyped": randomjob.IllTyped(*randomSeed<<32+first, 100, accepts), "settled": settledConditions,
	}
	for number := first; number < end; number++ {
		name, job := fmt.Sprint("j", number), randomjob.New(*randomSeed, number)
		if _, err := gen.Read(name, strings.NewReader(job.Spec)); err != nil {
			t.Errorf("%v\n%s", err, job.Spec)
			continue
		}
		jobs[name], packed[name] = job, job.Spec
		if job.Replacer != "" {
			packed[name+"replacer"] = job.Replacer
		}
		for _, output := range job.Outputs() {
			if output.Reader != "" {
				packed[name+"reader"+output.Suffix] = output.Reader
			}
		}
	}
	if err := p.compile(t, packed).Vet(); err != nil {
		t.Error(err)
	}
	p.run(t, fmt.Sprint("OUT=illtyped", first), "illtyped")
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Logf("the spec is\n%s\nand the oracle\n%s", jobs[name].Spec, jobs[name].Oracle)
				}
			}()
			p.check(t, name, jobs[name], rand.New(rand.NewPCG(*randomSeed, first)))
		})
		for _, used := range slices.Compact(slices.Sorted(slices.Values(append(jobs[name].Uses, "jobs")))) {
			p.counts[used]++
		}
	}
}

func TestRandomJobsAgreeWithDuckDB(t *testing.T) {
	needDuck(t)
	t.Parallel()
	const jobsInPack = 100
	p, end := newProving(t), *randomFirst+*randomCount
	for first := *randomFirst; first < end; first += jobsInPack {
		last := min(first+jobsInPack, end)
		t.Run(fmt.Sprint("rows/", first), func(t *testing.T) { p.checkPack(t, first, last) })
		// These compile more specs for each job, so they take a third as many.
		last = first + (last-first+2)/3
		t.Run(fmt.Sprint("repairs/", first), func(t *testing.T) { p.checkRepairs(t, first, last) })
		t.Run(fmt.Sprint("diffs/", first), func(t *testing.T) { p.checkDiffs(t, first, last) })
	}
	t.Log(p.counts)
}
