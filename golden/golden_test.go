// Package golden holds a small spec for each feature, beside what lookupgen makes of it. Each case is a folder
// testdata/GROUP/NAME, in which only spec.yaml is written by hand:
//
//	spec.yaml      the spec
//	plan.txt       what explain prints
//	warnings.txt   the warnings, if there are any
//	*.gen.go       the generated code that the feature is about
//	manifest.json  what the Python module is told of a job for Spark
//	mistakes.txt   in the group mistakes, the only result
//
// Comments in the spec say what to keep:
//
//	# Shows: joins.gen.go newJob keysOf* ordersColumns.Pack
//	# For: spark
//
// Shows has patterns for whole files, and for declarations by name. For is spark or tests, and adapts the job as the
// command of that kind would. All of a case's code is type-checked, whether or not it is shown.
//
// go test ./golden -update rewrites the results.
package golden

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/lookupgen/lookupgen/gen"
)

var update = flag.Bool("update", false, "rewrite the results")

const specFile = "spec.yaml"

// example is a case's spec.
type example struct {
	// name is GROUP/NAME.
	name, dir string
	spec      []byte
}

func examples(t *testing.T) (all []example) {
	t.Helper()
	dirs, err := filepath.Glob("testdata/*/*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, dir := range dirs {
		spec, err := os.ReadFile(filepath.Join(dir, specFile))
		must(t, err)
		all = append(all, example{name: strings.TrimPrefix(filepath.ToSlash(dir), "testdata/"), dir: dir, spec: spec})
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (e example) isIn(group string) bool { return strings.HasPrefix(e.name, group+"/") }

// directive returns the rest of the spec's comment line that starts with a word and a colon.
func (e example) directive(word string) string {
	for line := range strings.Lines(string(e.spec)) {
		if rest, found := strings.CutPrefix(line, "# "+word+":"); found {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

// compile returns the case's job, and its results other than Go.
func (e example) compile(t *testing.T) (*gen.Job, map[string][]byte) {
	t.Helper()
	job, err := gen.Read(specFile, bytes.NewReader(e.spec))
	must(t, err)
	results := map[string][]byte{}
	if warnings := job.Warnings(); warnings != nil {
		results["warnings.txt"] = []byte(strings.Join(warnings, "\n") + "\n")
	}
	switch target := e.directive("For"); target {
	case "":
	case "spark":
		var module []byte
		job, module, err = job.ForSpark()
		must(t, err)
		results["manifest.json"] = manifestOf(t, module)
	case "tests":
		job, _, err = job.Tests()
		must(t, err)
	default:
		t.Fatalf("For is spark or tests, not %q", target)
	}
	results["plan.txt"] = []byte(job.Explain())
	return job, results
}

var quotedManifest = regexp.MustCompile(`"\{\\"name\\".*\}"`)

// manifestOf returns the one part of the Python module that varies with the job.
func manifestOf(t *testing.T, module []byte) []byte {
	t.Helper()
	manifest, err := strconv.Unquote(string(quotedManifest.Find(module)))
	must(t, err)
	var indented bytes.Buffer
	must(t, json.Indent(&indented, []byte(manifest+"\n"), "", "  "))
	return indented.Bytes()
}

// results returns the files that belong beside the case's spec.
func (e example) results(t *testing.T) map[string][]byte {
	t.Helper()
	if e.isIn("mistakes") {
		_, err := gen.Read(specFile, bytes.NewReader(e.spec))
		if !errors.As(err, new(gen.Mistakes)) {
			t.Fatalf("the spec has no mistakes: %v", err)
		}
		return map[string][]byte{"mistakes.txt": []byte(err.Error() + "\n")}
	}
	job, results := e.compile(t)
	if e.isIn("warnings") && results["warnings.txt"] == nil {
		t.Fatal("the spec draws no warning")
	}
	generated, err := job.Generate(job.PackageName())
	must(t, err)
	maps.Copy(results, excerpts(t, generated, strings.Fields(e.directive("Shows"))))
	return results
}

// stored returns the files that are beside the case's spec.
func (e example) stored(t *testing.T) map[string][]byte {
	t.Helper()
	entries, err := os.ReadDir(e.dir)
	must(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		if entry.Name() != specFile {
			files[entry.Name()], err = os.ReadFile(filepath.Join(e.dir, entry.Name()))
			must(t, err)
		}
	}
	return files
}

func TestGolden(t *testing.T) {
	for _, e := range examples(t) {
		t.Run(e.name, func(t *testing.T) {
			stored, fresh := e.stored(t), e.results(t)
			all := maps.Clone(stored)
			maps.Copy(all, fresh)
			for _, name := range slices.Sorted(maps.Keys(all)) {
				path := filepath.Join(e.dir, name)
				switch {
				case bytes.Equal(stored[name], fresh[name]):
				case !*update:
					t.Errorf("if this is meant, run make golden:\n%s",
						diff.Diff(path, stored[name], "now", fresh[name]))
				case fresh[name] == nil:
					must(t, os.Remove(path))
				default:
					must(t, os.WriteFile(path, fresh[name], 0o666))
				}
			}
		})
	}
}
