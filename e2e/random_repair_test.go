package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/internal/randomjob"
	"github.com/lookupgen/lookupgen/gen"
)

// offered is a repair of one output of a random job.
type offered struct {
	name, table, spec string
	output            randomjob.Job
}

var quotedWords = regexp.MustCompile(`"[^"]*"`)

// offeredRepairs asks for the repair of each output after each table, and counts the refusals by their first words.
func (p *proving) offeredRepairs(
	t *testing.T, name string, job randomjob.Repairable, random *rand.Rand,
) (all []offered) {
	t.Helper()
	planned, err := gen.Read(name, strings.NewReader(job.Spec))
	if err != nil {
		t.Fatalf("%v\n%s", err, job.Spec)
	}
	for _, table := range slices.Sorted(maps.Keys(job.Wrong)) {
		for _, output := range job.Outputs() {
			spec, err := planned.Repair(table, output.Table())
			if err == nil {
				all = append(all, offered{fmt.Sprint(name, "repair", len(all)), table, inAnyMode(spec, random), output})
				continue
			}
			_, reason, _ := strings.Cut(quotedWords.ReplaceAllString(err.Error(), "T"), ": ")
			p.counts["refused: "+strings.Join(strings.Fields(reason)[:2], " ")]++
			if strings.Contains(reason, "would have a mistake") || strings.Contains(reason, "exactly the value") {
				t.Errorf("the repair could not be proven: %v\n%s", err, job.Spec)
			}
		}
	}
	return all
}

// inAnyMode gives a repair one of the modes that its store has.
func inAnyMode(spec string, random *rand.Rand) string {
	mode := []string{"merge_on_read", "delete_insert", "x"}[random.IntN(3)]
	if other := spec + "  mode: " + mode + "\n"; accepts(other) {
		return other
	}
	return spec
}

// checkRepairs runs each job with a wrong table, and then the repair. That must leave the rows that DuckDB gives with
// the right table.
func (p *proving) checkRepairs(t *testing.T, first, end uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(*randomSeed, first))
	jobs, repairs, packed := map[string]randomjob.Repairable{}, map[string][]offered{}, map[string]string{}
	for number := first; number < end; number++ {
		name, job := fmt.Sprint("r", number), randomjob.NewRepairable(*randomSeed, number)
		repairs[name] = p.offeredRepairs(t, name, job, random)
		for _, repair := range repairs[name] {
			jobs[name], packed[name], packed[repair.name] = job, job.Spec, repair.spec
			if repair.output.Reader != "" {
				packed[name+"reader"+repair.output.Suffix] = repair.output.Reader
			}
		}
	}
	if len(jobs) == 0 {
		return
	}
	p.compile(t, packed)
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		for _, repair := range repairs[name] {
			t.Run(repair.name, func(t *testing.T) {
				defer func() {
					if t.Failed() {
						t.Logf("the spec is\n%s\nand its repair\n%s", jobs[name].Spec, repair.spec)
					}
				}()
				p.checkRepair(t, name, jobs[name], repair)
			})
		}
	}
}

func (p *proving) checkRepair(t *testing.T, name string, job randomjob.Repairable, repair offered) {
	t.Helper()
	out, output := repair.name+"x", repair.output
	for _, each := range job.Outputs() {
		p.prepare(t, each, out+each.Suffix)
	}
	wrong := p.command("OUT="+out, name, "--stats", out+".stats")
	wrong.Env = append(wrong.Env, job.Wrong[repair.table])
	if printed, err := wrong.CombinedOutput(); err != nil {
		t.Fatalf("with %s: %v: %s", job.Wrong[repair.table], err, printed)
	}
	written := p.rowsWritten(t, out+".stats", output)
	script := job.Oracle + "create table faults (output text, fault text, detail text);\n" +
		fmt.Sprintf("insert into faults select '%s', 'the wrong table gives %d rows', count(*) from %s "+
			"having count(*) <> %[2]d;\n", out, written, output.Want())
	if written > 0 {
		p.run(t, "OUT="+out, repair.name, "--stats", out+".first")
		p.run(t, "OUT="+out, repair.name, "--stats", out+".second", "--batch-rows", "7")
		if second := readFile(t, p.dir, out+".second"); !strings.Contains(second, `"rows_updated": 0,`) {
			t.Errorf("the same repair changes rows once more: %s", second)
		}
		if !strings.Contains(readFile(t, p.dir, out+".first"), `"rows_updated": 0,`) {
			p.counts["repairs that change rows"]++
		}
		if strings.Contains(repair.spec, "\n  mode: ") && output.Reader == "" {
			p.run(t, "OUT="+out, repair.name, "compact")
		}
		if output.Reader != "" {
			p.run(t, "OUT="+out+output.Suffix, name+"reader"+output.Suffix)
		}
		script += output.Differences(out+output.Suffix, false)
	}
	if faults := duck(t, p.dir, script+"from faults"); faults != "" {
		t.Errorf("after %s:\n%.4000s", repair.table, faults)
	}
	p.counts["repairs"]++
}
