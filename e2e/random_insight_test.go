package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/internal/randomjob"
)

// stamps returns the size and the time of each file and folder of a run's outputs.
func (p *proving) stamps(t *testing.T, out string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, pattern := range []string{out + "*", "warehouse/*" + out + "*", "warehouse/*/*" + out + "*"} {
		roots, _ := filepath.Glob(filepath.Join(p.dir, pattern))
		for _, root := range roots {
			must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
				if err == nil {
					found[path] = fmt.Sprint(info.Size(), info.ModTime())
				}
				return err
			}))
		}
	}
	return found
}

// rehearse makes a dry run, which must leave no file. If it left rows on a server, the real run would be refused.
func (p *proving) rehearse(t *testing.T, name, out string) {
	t.Helper()
	before := p.stamps(t, out)
	p.run(t, "OUT="+out, name, "--dry-run", "--stats", "dry-"+out)
	if after := p.stamps(t, out); !maps.Equal(before, after) {
		t.Errorf("the dry run has changed %v to %v", before, after)
	}
}

// checkRehearsal holds the counts of the dry run to those of the real one.
func (p *proving) checkRehearsal(t *testing.T, out string) {
	t.Helper()
	var dry, actual struct {
		Read     int `json:"rows_read"`
		Written  int `json:"rows_written"`
		Filtered int `json:"rows_filtered"`
		Rejected int `json:"rows_rejected"`
		Outputs  any
		Joins    map[string]struct{ Hits, Misses int }
	}
	must(t, json.Unmarshal([]byte(readFile(t, p.dir, "dry-"+out)), &dry))
	must(t, json.Unmarshal([]byte(readFile(t, p.dir, out+".stats")), &actual))
	if !reflect.DeepEqual(dry, actual) {
		t.Errorf("the dry run counts %+v, and the real one %+v", dry, actual)
	}
}

func (p *proving) trace(t *testing.T, name, out, at string) string {
	t.Helper()
	before := p.stamps(t, out)
	printed, err := p.command("OUT="+out, name, "--trace", at).CombinedOutput()
	if err != nil || !maps.Equal(before, p.stamps(t, out)) {
		t.Fatalf("--trace %s fails, or changes a file: %v: %s", at, err, printed)
	}
	p.counts["traces"]++
	return string(printed)
}

// checkTraces traces a row that was rejected, and a row of the stream. It returns the SQL that holds the rows which the
// latter is said to write to the oracle.
func (p *proving) checkTraces(t *testing.T, name, out string, job randomjob.Job, random *rand.Rand) (script string) {
	t.Helper()
	if job.Updates != "" { // whose table has changed since
		return ""
	}
	if line, _, found := bytes.Cut(randomjob.Rejects(p.dir, out), []byte("\n")); found {
		var reject struct{ At string }
		must(t, json.Unmarshal(line, &reject))
		if way := p.trace(t, name, out, reject.At); !strings.Contains(way, "\nrejected as ") ||
			strings.Contains(way, "\n  writes ") {
			t.Errorf("%s was rejected, and its trace is\n%s", line, way)
		}
	}
	if job.FirstFile == "" {
		return ""
	}
	const mostShown = 60
	number := random.IntN(4)
	way := p.trace(t, name, out, fmt.Sprintf("%s/%s:%d", p.dir, job.FirstFile, number+1))
	for _, output := range job.Outputs() {
		_, rest, _ := strings.Cut(way, "\ninto "+output.Table()+"\n")
		rest, _, _ = strings.Cut(rest, "\ninto ")
		script += fmt.Sprintf("insert into faults select '%s', 'the trace of row %d writes %d', count(*) from %s "+
			"where nr = %[2]d having least(count(*), %[5]d) <> %[3]d;\n",
			out+output.Suffix, number, strings.Count("\n"+rest, "\n  writes "), output.Want(), mostShown)
	}
	return script
}
