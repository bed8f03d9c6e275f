package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/internal/randomjob"
	"github.com/lookupgen/lookupgen/gen"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// revised is a random job, a change of its spec, and what diff says of that.
type revised struct {
	randomjob.Job
	next       string
	changes    []string
	difference *gen.Difference
}

func revise(t *testing.T, number uint64) revised {
	t.Helper()
	var job randomjob.Job
	for attempt := uint64(0); job.Spec == "" || job.Updates != ""; attempt++ {
		job = randomjob.New(*randomSeed, 1<<40|number<<8|attempt)
	}
	before, err := gen.Read("old", strings.NewReader(job.Spec))
	must(t, err)
	for random := rand.New(rand.NewPCG(*randomSeed, number)); ; {
		next, changes := randomjob.Mutated(job.Spec, random)
		if after, err := gen.Read("new", strings.NewReader(next)); err == nil {
			return revised{Job: job, next: next, changes: changes, difference: before.Diff(after)}
		}
	}
}

// checkDiffs holds each verdict of diff on a random change to what the two jobs then do.
func (p *proving) checkDiffs(t *testing.T, first, end uint64) {
	t.Helper()
	jobs, packed := map[string]revised{}, map[string]string{}
	for number := first; number < end; number++ {
		name, job := fmt.Sprint("d", number), revise(t, number)
		jobs[name], packed[name], packed[name+"new"] = job, job.Spec, job.next
	}
	p.compile(t, packed)
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		job := jobs[name]
		t.Run(name, func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Logf("after %q, diff says\n%s\nof\n%s\nand\n%s", job.changes, job.difference, job.Spec, job.next)
				}
			}()
			p.checkRowsVerdict(t, name, job)
			p.checkSinkVerdict(t, name, job)
			p.checkCheckpointVerdict(t, name, job)
			p.counts["diffs"]++
		})
	}
}

// prepareBoth makes the places of both jobs.
func (p *proving) prepareBoth(t *testing.T, job revised, out string) {
	t.Helper()
	for _, output := range job.Outputs() {
		p.prepare(t, output, out+output.Suffix)
	}
	if job.isMoved() {
		p.prepare(t, job.Job, out+strings.Repeat("moved", strings.Count(job.next, "moved")))
	}
}

func (r revised) isMoved() bool { return strings.Contains(r.next, "${OUT}moved") }

// checkRowsVerdict runs each job by itself. If the rows are said to be the same, so must every column be that is not
// named.
func (p *proving) checkRowsVerdict(t *testing.T, name string, job revised) {
	t.Helper()
	was, now := name+"was", name+"now"
	p.prepareBoth(t, job, was)
	p.prepareBoth(t, job, now)
	p.run(t, "OUT="+was, name, "--stats", was+".stats")
	p.run(t, "OUT="+now, name+"new", "--stats", now+".stats")
	if job.difference.Rows != nil {
		return
	}
	p.counts["diffs with the same rows"]++
	for n, output := range job.Outputs() {
		rows := p.rowsWritten(t, was+".stats", output)
		if after := p.rowsWritten(t, now+".stats", output); after != rows {
			t.Errorf("%s gets %d rows, and got %d", output.Table(), after, rows)
		}
		liesOtherwise := n == 0 && (job.isMoved() || slices.Contains(job.changes, "drop the layout"))
		if output.Files(was) == "" || rows == 0 || liesOtherwise {
			continue
		}
		same := strings.Join(unnamed(output.Columns(), job.difference, n), ", ")
		a := fmt.Sprintf("select %s from %s", same, output.Files(was+output.Suffix))
		b := fmt.Sprintf("select %s from %s", same, output.Files(now+output.Suffix))
		if rows := duck(t, p.dir, fmt.Sprintf("((%s) except all (%s)) limit 2", a, b)); rows != "" {
			t.Errorf("only the old job has %.2000s", rows)
		}
	}
}

// unnamed returns the columns of an output that diff does not name.
func unnamed(columns []string, difference *gen.Difference, output int) (quoted []string) {
	for _, column := range columns {
		isNamed := false
		for _, c := range difference.Outputs[output].Columns {
			isNamed = isNamed || strings.HasPrefix(c.Name+".", schema.Quote(column)+".")
		}
		if !isNamed {
			quoted = append(quoted, `"`+column+`"`)
		}
	}
	return quoted
}

func (r revised) sinksHold() bool {
	for _, output := range r.difference.Outputs {
		if !output.Sink.Holds() {
			return false
		}
	}
	return true
}

// checkSinkVerdict has the new job append to the tables of the old.
func (p *proving) checkSinkVerdict(t *testing.T, name string, job revised) {
	t.Helper()
	args := []string{name + "new"}
	for _, output := range job.Outputs() {
		if mode := output.Appending(); mode != "" {
			args = append(args, "--"+output.Table()+".write", mode)
		}
	}
	if strings.Contains(job.Spec, "dead_letters") {
		args = append(args, "--dead_letters.write", "append")
	}
	// Without rows, a partitioned dataset has no columns yet, and a server is not asked to take any.
	if p.rowsWritten(t, name+"was.stats", job.Job) == 0 || p.rowsWritten(t, name+"now.stats", job.Job) == 0 {
		return
	}
	printed, err := p.command("OUT="+name+"was", args...).CombinedOutput()
	if (err == nil) != job.sinksHold() {
		t.Errorf("the append ends with %v: %s", err, printed)
	}
	p.counts[fmt.Sprint("sink verdicts that are ", job.sinksHold())]++
}

// checkCheckpointVerdict has the new job resume the checkpoint of the old.
func (p *proving) checkCheckpointVerdict(t *testing.T, name string, job revised) {
	t.Helper()
	out, verdict := name+"kept", job.difference.Checkpoint
	p.prepareBoth(t, job, out)
	printed, err := p.command("OUT="+out, name, "--checkpoint", out+".state").CombinedOutput()
	if (err == nil) == strings.HasPrefix(verdict.Summary, "none is kept") {
		t.Fatalf("with a checkpoint, the old job ends with %v: %s", err, printed)
	}
	if err != nil || !job.sinksHold() {
		return
	}
	for _, flags := range [][]string{{"--dry-run"}, nil} {
		before := p.stamps(t, out)
		args := append([]string{name + "new", "--checkpoint", out + ".state"}, flags...)
		printed, err = p.command("OUT="+out, args...).CombinedOutput()
		if (err == nil) != verdict.Holds() || flags != nil && !maps.Equal(before, p.stamps(t, out)) {
			t.Errorf("with the checkpoint and %q, the new job ends with %v, or changes files: %s", flags, err, printed)
		}
	}
	p.counts[fmt.Sprint("checkpoint verdicts that are ", verdict.Holds())]++
}
