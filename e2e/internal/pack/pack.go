// Package pack compiles many specs into one binary, named job, which takes the name of a spec before its flags.
package pack

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen"
)

// Pack is generated packages in a module of their own, which takes the runtime from this one.
type Pack struct {
	dir string
	// DetectsRaces builds it with the race detector.
	DetectsRaces bool
}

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
	sources := gen.Files{}
	var imports, mains strings.Builder
	for i, name := range slices.Sorted(maps.Keys(specs)) {
		job, err := gen.Read(name, strings.NewReader(specs[name]))
		if err != nil {
			return Pack{}, err
		}
		files, err := job.Generate("job")
		if err != nil {
			return Pack{}, err
		}
		for file, content := range files {
			sources[filepath.Join("jobs", name, file)] = content
		}
		fmt.Fprintf(&imports, "import job%d %q\n", i, "pack/jobs/"+name)
		fmt.Fprintf(&mains, "%q: job%d.Main,\n", name, i)
	}
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return Pack{}, err
	}
	sources["job/main.go"] = fmt.Appendf(nil, mainSource, &imports, &mains)
	sources["go.mod"] = []byte("module pack\n\ngo 1.26\n")
	p := Pack{dir: dir}
	for name, content := range sources {
		path := filepath.Join(dir, "source", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return p, err
		} else if err := os.WriteFile(path, content, 0o666); err != nil {
			return p, err
		}
	}
	return p, p.run("work", "init", ".", strings.TrimSpace(string(root)))
}

func (p Pack) run(args ...string) error {
	command := exec.Command("go", args...)
	// the compiler spends a fifth of its time collecting
	command.Dir, command.Env = filepath.Join(p.dir, "source"), append(os.Environ(), "GOGC=800")
	if p.DetectsRaces && args[0] == "build" {
		command.Args, command.Env = slices.Insert(command.Args, 2, "-race"), append(command.Env, "CGO_ENABLED=1")
	}
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", args[0], err, printed)
	}
	return nil
}

// Build writes the binary to the pack's folder. more are further flags of go build, and then further commands to build.
func (p Pack) Build(more ...string) error {
	return p.run(slices.Concat([]string{"build", "-ldflags=-s", "-o", p.dir}, more, []string{"./job"})...)
}

// Vet runs go vet on the generated packages.
func (p Pack) Vet() error { return p.run("vet", "./jobs/...") }
