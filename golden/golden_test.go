// Package golden holds one small spec for each feature, with the plan and the Go that it gives, or its mistakes.
// make golden rewrites them.
package golden

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/lookupgen/lookupgen/gen"
)

var update = flag.Bool("update", false, "rewrite the results")

// results returns what follows a spec in its archive.
func results(t *testing.T, spec txtar.File) []txtar.File {
	t.Helper()
	job, err := gen.Read(spec.Name, strings.NewReader(string(spec.Data)))
	if err != nil {
		return []txtar.File{{Name: "mistakes", Data: []byte(err.Error() + "\n")}}
	}
	generated, err := job.Generate(job.PackageName())
	if err != nil {
		t.Fatal(err)
	}
	files := []txtar.File{{Name: "plan", Data: []byte(job.Explain())}}
	for _, name := range slices.Sorted(maps.Keys(generated)) {
		files = append(files, txtar.File{Name: name, Data: generated[name]})
	}
	return files
}

func archives(t *testing.T) map[string]*txtar.Archive {
	t.Helper()
	paths, err := filepath.Glob("*.txtar")
	found := map[string]*txtar.Archive{}
	for _, path := range paths {
		if err == nil {
			found[path], err = txtar.ParseFile(path)
		}
	}
	if err != nil || len(found) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	return found
}

func TestGolden(t *testing.T) {
	for path, archive := range archives(t) {
		fresh := &txtar.Archive{Comment: archive.Comment}
		for _, file := range archive.Files {
			if strings.HasSuffix(file.Name, ".yaml") {
				fresh.Files = append(append(fresh.Files, file), results(t, file)...)
			}
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(fresh), 0o666); err != nil {
				t.Fatal(err)
			}
		} else if changes := diff.Diff(path, txtar.Format(archive), "now", txtar.Format(fresh)); len(changes) > 0 {
			t.Errorf("if this is meant, run make golden:\n%s", changes)
		}
	}
}

func TestGoldenCodeTypeChecks(t *testing.T) {
	config := &packages.Config{
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax, Overlay: map[string][]byte{},
	}
	var patterns []string
	for path, archive := range archives(t) {
		here, err := os.Getwd()
		if err != nil {
			t.Fatal(err)
		}
		var dir string
		for _, file := range archive.Files {
			if name, isSpec := strings.CutSuffix(file.Name, ".yaml"); isSpec {
				dir = filepath.Join(here, strings.TrimSuffix(path, ".txtar"), name)
			}
			if strings.HasSuffix(file.Name, ".go") {
				config.Overlay[filepath.Join(dir, file.Name)], patterns = file.Data, append(patterns, dir)
			}
		}
	}
	loaded, err := packages.Load(config, slices.Compact(patterns)...)
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Errorf("%d packages: %v", len(loaded), err)
	}
}
