package e2e

import (
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/internal/pack"
)

// specs holds every spec by its name, which is FOLDER/NAME. Test files add theirs as they are initialised.
var specs = map[string]string{}

func addSpec(name, text string) string {
	specs[name] = text
	return name
}

// binDir holds the tool, and a folder for each pack of jobs.
var binDir string

// trackSources lists the folders that binaries are built from. Go's test cache records what a running test lists, so
// a change there makes the test run again.
var trackSources = sync.OnceFunc(func() {
	for _, folder := range []string{"../cmd", "../internal", "../runtime"} {
		_ = filepath.WalkDir(folder, func(string, fs.DirEntry, error) error { return nil })
	}
})

// buildTool builds lookupgen at its first use, and returns its path.
var buildTool = sync.OnceValues(func() (string, error) {
	trackSources()
	return filepath.Join(binDir, "lookupgen"), pack.BuildCommand(binDir, "github.com/lookupgen/lookupgen/cmd/lookupgen")
})

func toolPath(t failer) string {
	t.Helper()
	tool, err := buildTool()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return tool
}

// A link costs as much as compiling several specs, and a test tends to use either one or two specs of a folder, or most
// of them. So the first jobs of a folder are built alone, and the next use builds all the rest. A small folder is built
// whole at once.
const (
	mostBuiltAlone = 2
	smallFolder    = 3
)

// builder compiles jobs when tests first ask for them.
type builder struct {
	mutex sync.Mutex
	// built holds the outcome for each spec that has been compiled.
	built map[string]buildResult
	// builtAlone counts, for each folder, the specs that have a binary of their own.
	builtAlone map[string]int
}

type buildResult struct {
	path string
	err  error
}

var jobBuilder = builder{built: map[string]buildResult{}, builtAlone: map[string]int{}}

// binaryOf returns the path of a binary that holds a job.
func (b *builder) binaryOf(name string) (string, error) {
	trackSources()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if _, exists := specs[name]; !exists {
		return "", fmt.Errorf("no spec is named %q", name)
	}
	if _, isBuilt := b.built[name]; !isBuilt {
		folder := path.Dir(name)
		names := b.unbuiltIn(folder)
		if len(names) > smallFolder && b.builtAlone[folder] < mostBuiltAlone {
			b.builtAlone[folder]++
			names = []string{name}
		}
		b.build(names)
	}
	return b.built[name].path, b.built[name].err
}

// binaryOfFolder returns the path of one binary that holds every job of a folder, or "" if the folder has none.
// The folder's jobs must not be asked for one by one as well.
func (b *builder) binaryOfFolder(folder string) (string, error) {
	trackSources()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if names := b.unbuiltIn(folder); len(names) > 0 {
		b.build(names)
	}
	for name, built := range b.built {
		if path.Dir(name) == folder {
			return built.path, built.err
		}
	}
	return "", nil
}

// buildAll links every job into one binary.
func (b *builder) buildAll() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.build(slices.Collect(maps.Keys(specs))).err
}

func (b *builder) unbuiltIn(folder string) (names []string) {
	for name := range specs {
		if _, isBuilt := b.built[name]; !isBuilt && path.Dir(name) == folder {
			names = append(names, name)
		}
	}
	return names
}

func (b *builder) build(names []string) buildResult {
	var outcome buildResult
	outcome.path, outcome.err = buildPack(names)
	for _, name := range names {
		b.built[name] = outcome
	}
	return outcome
}

func buildPack(names []string) (string, error) {
	dir, err := os.MkdirTemp(binDir, "pack-")
	if err != nil {
		return "", err
	}
	texts := map[string]string{}
	for _, name := range names {
		texts[name] = specs[name]
	}
	jobs, err := pack.New(dir, texts)
	if err != nil {
		return "", err
	}
	return jobs.Binary(), jobs.Build()
}

// jobPath returns the binary that holds a job. The binary takes the job's name before its flags.
func jobPath(t failer, name string) string {
	t.Helper()
	file, err := jobBuilder.binaryOf(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return file
}

func TestJobsAreBuiltAsTheTestWas(t *testing.T) {
	own, _ := debug.ReadBuildInfo()
	job, err := buildinfo.ReadFile(jobPath(t, notesJob))
	must(t, err)
	for _, setting := range own.Settings {
		isShared := slices.Contains([]string{"-race", "-tags", "-trimpath", "CGO_ENABLED"}, setting.Key)
		if isShared && !slices.Contains(job.Settings, setting) {
			t.Errorf("a job was built without %v, with %v", setting, job.Settings)
		}
	}
}
