// Package build links a job's generated code with the embedded runtime into a static binary.
package build

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lookupgen/lookupgen"
	"github.com/lookupgen/lookupgen/gen"
	"github.com/lookupgen/lookupgen/internal/release"
	"github.com/lookupgen/lookupgen/templates"
)

// The job's package has a folder of its own in the runtime's module.
const modulePath, jobPackage = "github.com/lookupgen/lookupgen", "dedicated/generated"

// module is every file of the Go module that a binary is built in, by its path.
type module map[string][]byte

func newModule(job *gen.Job) (module, error) {
	if custom := job.CustomTables(); custom != nil {
		return nil, fmt.Errorf("table %q is custom, so only a program of your own can run this job: "+
			"generate its package, and give its Options a reader", custom[0])
	}
	generated, err := job.Generate(job.PackageName())
	if err != nil {
		return nil, err
	}
	m := module{path.Join(path.Dir(jobPackage), "main.go"): templates.Main(modulePath + "/" + jobPackage)}
	for name, content := range generated {
		m[path.Join(jobPackage, name)] = content
	}
	return m, fs.WalkDir(lookupgen.Module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !isForTests(name) {
			m[name], err = lookupgen.Module.ReadFile(name)
		}
		return err
	})
}

// isForTests reports whether a file is a test, or is in a package that only tests import, such as storetest.
func isForTests(name string) bool {
	return strings.HasSuffix(name, "_test.go") || strings.HasSuffix(path.Dir(name), "test")
}

// Binary writes a job's binary to a file, for the system that GOOS and GOARCH name.
func Binary(ctx context.Context, job *gen.Job, output string) error {
	m, err := newModule(job)
	if err != nil {
		return err
	}
	return m.build(ctx, job, output)
}

func (m module) build(ctx context.Context, job *gen.Job, output string, environment ...string) error {
	if err := m.checkGo(ctx); err != nil {
		return err
	}
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "lookupgen-build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // a leftover in the temporary folder is no failure
	for name, content := range m {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, content, 0o666)); err != nil {
			return err
		}
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; if it is the job's package, name the binary with -o", output)
	}
	from, target := dir, []string{"./" + path.Dir(jobPackage)}
	environment = append(environment, "GOWORK=off")
	if job.FunctionsFolder() != "" {
		if from, target, err = besideFunctions(ctx, job, dir); err != nil {
			return err
		}
		environment = append(environment, "GOWORK="+filepath.Join(dir, "go.work"))
	}
	// Without -trimpath the folder's name would be part of every cache key.
	command := exec.CommandContext(ctx, "go",
		append([]string{"build", "-mod=readonly", "-trimpath", "-buildvcs=false",
			"-ldflags=-s " + release.LinkerFlag(), "-o", output},
			target...)...)
	command.Dir, command.Env = from, append(append(os.Environ(), "CGO_ENABLED=0"), environment...)
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, strings.TrimSpace(string(printed)))
	}
	return nil
}

func (m module) checkGo(ctx context.Context) error {
	file, err := modfile.ParseLax("go.mod", m["go.mod"], nil)
	if err != nil {
		return err
	}
	wanted := "go" + file.Go.Version
	command := exec.CommandContext(ctx, "go", "env", "GOVERSION")
	command.Dir = os.TempDir() // away from any module that asks for another toolchain
	printed, err := command.Output()
	if err != nil {
		return fmt.Errorf("building a job takes %s or later, from https://go.dev/dl: %w", wanted, err)
	}
	if found, _, _ := strings.Cut(strings.TrimSpace(string(printed)), " "); version.IsValid(found) &&
		version.Compare(found, wanted) < 0 {
		return fmt.Errorf("building a job takes %s or later, from https://go.dev/dl, and this is %s", wanted, found)
	}
	return nil
}
