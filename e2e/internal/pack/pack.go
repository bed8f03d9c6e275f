// Package pack compiles many specs into one binary, named job, which takes the name of a spec before its flags.
//
// Every build has the configuration of the running test (cgo, -trimpath, -race and build tags), so that it reuses the
// packages that were compiled for the test.
package pack

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen"
)

// Pack is a set of generated packages in a module of their own, which takes the runtime from this checkout.
type Pack struct{ dir string }

const goVersion = "go 1.26.0\n"

const mainSource = `package main

import "os"
%s
var jobs = map[string]func([]string) int{
%s}

func main() {
	name := os.Getenv("SPEC_PREFIX") + os.Args[1]
	job, found := jobs[name]
	if !found {
		panic("the pack has no spec named " + name)
	}
	os.Exit(job(os.Args[2:]))
}
`

// New generates specs, by name, in a folder.
func New(dir string, specs map[string]string) (Pack, error) {
	sources, err := generate(specs)
	if err != nil {
		return Pack{}, err
	}
	printed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return Pack{}, fmt.Errorf("finding the checkout: %w", err)
	}
	checkout := strings.TrimSpace(string(printed))

	// Without -trimpath, a package's folder is part of its key in Go's build cache. So the compiler sees the sources
	// through an overlay, in a folder whose name is the same in every run. Vet needs the real folder.
	p, fixed := Pack{dir}, filepath.Join(checkout, "bin", "pack")
	overlay := map[string]string{}
	for name := range sources {
		overlay[filepath.Join(fixed, name)] = p.source(name)
	}
	sources["overlay.json"], err = json.Marshal(map[string]any{"Replace": overlay})
	if err != nil {
		return Pack{}, err
	}
	sources["build.work"] = fmt.Appendf(nil, "%suse %q\nuse %q\n", goVersion, checkout, fixed)
	sources["vet.work"] = fmt.Appendf(nil, "%suse %q\nuse .\n", goVersion, checkout)
	for name, content := range sources {
		if err := os.MkdirAll(filepath.Dir(p.source(name)), 0o777); err != nil {
			return Pack{}, err
		}
		if err := os.WriteFile(p.source(name), content, 0o666); err != nil {
			return Pack{}, err
		}
	}
	return p, nil
}

// generate returns the files of the module.
func generate(specs map[string]string) (gen.Files, error) {
	sources := gen.Files{"go.mod": []byte("module pack\n\n" + goVersion)}
	var imports, mains strings.Builder
	for i, name := range slices.Sorted(maps.Keys(specs)) {
		job, err := gen.Read(name, strings.NewReader(specs[name]))
		if err != nil {
			return nil, err
		}
		files, err := job.Generate("job")
		if err != nil {
			return nil, err
		}
		for file, content := range files {
			sources[filepath.Join("jobs", name, file)] = content
		}
		fmt.Fprintf(&imports, "import job%d %q\n", i, "pack/jobs/"+name)
		fmt.Fprintf(&mains, "%q: job%d.Main,\n", name, i)
	}
	sources["job/main.go"] = fmt.Appendf(nil, mainSource, &imports, &mains)
	return sources, nil
}

func (p Pack) source(name string) string { return filepath.Join(p.dir, "source", name) }

// Binary returns the path that Build writes to.
func (p Pack) Binary() string { return filepath.Join(p.dir, "job") }

// Build compiles and links the pack, with further flags of go build.
func (p Pack) Build(flags ...string) error {
	flags = slices.Concat(flags, []string{"-overlay=overlay.json", "-ldflags=-s", "-o", p.Binary(), "pack/job"})
	return p.run("build.work", goCommand("build", flags...))
}

// Vet runs go vet on the generated packages.
func (p Pack) Vet() error { return p.run("vet.work", goCommand("vet", "./jobs/...")) }

func (p Pack) run(workspace string, command *exec.Cmd) error {
	command.Dir = p.source(".")
	command.Env = append(command.Env, "GOWORK="+p.source(workspace))
	return run(command)
}

// BuildCommand builds a main package of this checkout into a folder.
func BuildCommand(dir, importPath string) error {
	return run(goCommand("build", "-ldflags=-s", "-o", dir, importPath))
}

func goCommand(verb string, args ...string) *exec.Cmd {
	command := exec.Command("go", verb, "-buildvcs=false")
	command.Env = append(os.Environ(), "GOGC=800") // The compiler otherwise spends a fifth of its time collecting.
	if info, found := debug.ReadBuildInfo(); found {
		for _, setting := range info.Settings {
			switch setting.Key {
			case "-trimpath", "-race", "-tags":
				command.Args = append(command.Args, setting.Key+"="+setting.Value)
			case "CGO_ENABLED":
				command.Env = append(command.Env, setting.Key+"="+setting.Value)
			}
		}
	}
	command.Args = append(command.Args, args...)
	return command
}

func run(command *exec.Cmd) error {
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", command.Args[1], err, printed)
	}
	return nil
}
