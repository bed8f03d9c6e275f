// Package e2e tests jobs as their users run them. Every spec here is compiled into one binary, so that the tests link
// once.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lookupgen/lookupgen/e2e/internal/pack"
)

// binDir holds lookupgen, and job, which takes the name of a spec before its flags.
var binDir string

// specs are the specs to compile, by name. Test files add theirs as they are initialised.
var specs = map[string]string{}

var onlySpecs = flag.String("specs", "",
	"compile only the specs whose names match this pattern, which saves minutes with -run")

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

func buildBinaries() error {
	wanted, err := regexp.Compile(*onlySpecs)
	if err != nil {
		return err
	}
	maps.DeleteFunc(specs, func(name, _ string) bool { return !wanted.MatchString(name) })
	jobs, err := pack.New(binDir, specs)
	if err != nil {
		return err
	}
	return jobs.Build("github.com/lookupgen/lookupgen/cmd/lookupgen")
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
