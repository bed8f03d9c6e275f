// Package e2e tests jobs as their users run them. Every spec here is compiled into one binary, so that the tests link once.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lookupgen/lookupgen/gen"
)

// binDir holds lookupgen, and job, which takes the name of a spec before its flags.
var binDir string

// specs are the specs to compile, by name. Test files add theirs as they are initialised.
var specs = map[string]string{}

var onlySpecs = flag.String("specs", "", "compile only the specs whose names match this pattern, which saves minutes with -run")

func addSpec(name, text string) string {
	specs[name] = text
	return name
}

func TestMain(m *testing.M) {
	log.SetFlags(0)
	flag.Parse()
	var err error
	if binDir, err = os.MkdirTemp("", "lookupgen-e2e-"); err == nil {
		err = addScriptSpecs()
	}
	if err == nil {
		err = buildBinaries()
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		log.Print(err)
	}
	if err := errors.Join(removeServers(), os.RemoveAll(binDir)); err != nil {
		log.Print(err)
	}
	os.Exit(status)
}

// addScriptSpecs adds each NAME.yaml of a script as SCRIPT/NAME. Specs that are not to be compiled end in .yml.
func addScriptSpecs() error {
	scripts, err := filepath.Glob("testdata/scripts/*.txtar")
	for _, script := range scripts {
		archive, err := txtar.ParseFile(script)
		if err != nil {
			return err
		}
		for _, file := range archive.Files {
			if name, isSpec := strings.CutSuffix(file.Name, ".yaml"); isSpec {
				addSpec(strings.TrimSuffix(filepath.Base(script), ".txtar")+"/"+name, string(file.Data))
			}
		}
	}
	return err
}

// buildBinaries lays the generated packages over this folder, where they find the module's runtime.
func buildBinaries() error {
	overlay := map[string]string{}
	add := func(path string, content []byte) error {
		overlay[path] = filepath.Join(binDir, fmt.Sprint("source", len(overlay)))
		return os.WriteFile(overlay[path], content, 0o666)
	}
	wanted, err := regexp.Compile(*onlySpecs)
	if err != nil {
		return err
	}
	maps.DeleteFunc(specs, func(name, _ string) bool { return !wanted.MatchString(name) })
	var imports, mains strings.Builder
	for i, name := range slices.Sorted(maps.Keys(specs)) {
		job, err := gen.Read(name, strings.NewReader(specs[name]))
		if err != nil {
			return err
		}
		files, err := job.Generate("job")
		if err != nil {
			return err
		}
		for file, content := range files {
			if err := add(filepath.Join("jobs", name, file), content); err != nil {
				return err
			}
		}
		fmt.Fprintf(&imports, "import job%d %q\n", i, "github.com/lookupgen/lookupgen/e2e/jobs/"+name)
		fmt.Fprintf(&mains, "%q: job%d.Main,\n", name, i)
	}
	main := fmt.Sprintf(`package main
import "os"
%s
var jobs = map[string]func([]string) int{
%s}
func main() { os.Exit(jobs[os.Getenv("SPEC_PREFIX")+os.Args[1]](os.Args[2:])) }`, &imports, &mains)
	if err := add("job/main.go", []byte(main)); err != nil {
		return err
	}
	encoded, err := json.Marshal(map[string]any{"Replace": overlay})
	if err == nil {
		err = os.WriteFile(filepath.Join(binDir, "overlay.json"), encoded, 0o666)
	}
	if err != nil {
		return err
	}
	build := exec.Command("go", "build", "-overlay", filepath.Join(binDir, "overlay.json"), "-o", binDir, "./job", "../cmd/lookupgen")
	build.Stderr = os.Stderr
	return build.Run()
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// result is what a job did.
type result struct {
	status         int
	stdout, stderr string
}

func jobCommand(dir, name string, flags ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(binDir, "job"), append([]string{name}, flags...)...)
	command.Dir = dir
	return command
}

func tryJob(t failer, dir, name string, flags ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := jobCommand(dir, name, flags...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil || strings.Contains(stderr.String(), "goroutine ") {
		t.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// runJob returns the standard output of a job that must succeed.
func runJob(t failer, dir, name string, flags ...string) string {
	t.Helper()
	r := tryJob(t, dir, name, flags...)
	if r.status != 0 {
		t.Fatalf("%s %q: exit status %d: %s", name, flags, r.status, r.stderr)
	}
	return r.stdout
}

func writeFile(t failer, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
		t.Fatalf("%v", err)
	}
}

func readFile(t failer, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(content)
}
