package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/scripts. In them, job NAME runs the script's NAME.yaml.
func TestScripts(t *testing.T) {
	fixtures, err := filepath.Abs("testdata")
	must(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			script := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
			if err := provideBinaries(env, script); err != nil {
				return err
			}
			// A script may build a job, with the caches and the configuration that the tests have.
			for _, pair := range os.Environ() {
				if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GO") || name == "HOME" ||
					name == "XDG_CACHE_HOME" {
					env.Setenv(name, value)
				}
			}
			env.Setenv("FIXTURES", fixtures)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "unescape": unescape},
	})
}

// provideBinaries builds the script's jobs, and the tool if the script names it, and puts them on its PATH.
func provideBinaries(env *testscript.Env, script string) error {
	text, err := os.ReadFile(filepath.Join("testdata/scripts", script+".txtar"))
	if err != nil {
		return err
	}
	if strings.Contains(string(text), "lookupgen ") {
		if _, err := buildTool(); err != nil {
			return err
		}
	}
	jobs, err := jobBuilder.binaryOfFolder("scripts/" + script)
	if err != nil {
		return err
	}
	folders := []string{binDir, env.Getenv("PATH")}
	if jobs != "" {
		folders = slices.Insert(folders, 0, filepath.Dir(jobs))
	}
	env.Setenv("PATH", strings.Join(folders, string(filepath.ListSeparator)))
	env.Setenv("BIN", binDir)
	env.Setenv("SPEC_PREFIX", "scripts/"+script+"/")
	return nil
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("exit status %d, not %s", status, args[0])
	}
}

// unescape FILE TEXT writes text with Go's escapes to a file.
func unescape(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}
