// Package e2e tests jobs as their users run them. A full run links every spec into one binary. A run that selects tests
// builds each job when a test first uses it.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestMain(m *testing.M) {
	log.SetFlags(0)
	flag.Parse()
	var err error
	if binDir, err = os.MkdirTemp("", "lookupgen-e2e-"); err == nil {
		err = addScriptSpecs()
	}
	if err == nil && runsEveryTest() {
		err = jobBuilder.buildAll()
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

// addScriptSpecs adds each NAME.yaml of a script as scripts/SCRIPT/NAME.
// Specs that are not to be compiled end in .yml.
func addScriptSpecs() error {
	scripts, err := filepath.Glob("testdata/scripts/*.txtar")
	for _, script := range scripts {
		archive, err := txtar.ParseFile(script)
		if err != nil {
			return err
		}
		for _, file := range archive.Files {
			if name, isSpec := strings.CutSuffix(file.Name, ".yaml"); isSpec {
				addSpec("scripts/"+strings.TrimSuffix(filepath.Base(script), ".txtar")+"/"+name, string(file.Data))
			}
		}
	}
	return err
}

func runsEveryTest() bool {
	return flag.Lookup("test.run").Value.String() == "" && flag.Lookup("test.list").Value.String() == ""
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

// jobCommand returns the command that runs a job. If the job does not build, starting the command returns the error.
func jobCommand(dir, name string, flags ...string) *exec.Cmd {
	file, err := jobBuilder.binaryOf(name)
	command := exec.Command(file, append([]string{name}, flags...)...)
	command.Dir, command.Err = dir, err
	return command
}

func toolCommand(dir string, args ...string) *exec.Cmd {
	file, err := buildTool()
	command := exec.Command(file, args...)
	command.Dir, command.Err = dir, err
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
