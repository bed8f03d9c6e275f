package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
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
			env.Setenv("PATH", binDir+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("BIN", binDir)
			// A script may build a job, with the caches and the configuration that the tests have.
			for _, pair := range os.Environ() {
				if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GO") || name == "HOME" ||
					name == "XDG_CACHE_HOME" {
					env.Setenv(name, value)
				}
			}
			env.Setenv("FIXTURES", fixtures)
			env.Setenv("SPEC_PREFIX", strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")+"/")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "unescape": unescape},
	})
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
