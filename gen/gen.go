// Package gen compiles a spec to Go.
package gen

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/emit"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/plan"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/spectest"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/gen/internal/userfunc"
)

// Job is a spec that has been checked and planned.
type Job struct {
	plan     *ir.Job
	warnings []string
	// The spec that the job was planned from.
	spec     *spec.Spec
	mistakes *diag.List
}

// Mistakes is the error for a spec that is wrong or cannot be read. Its text has each mistake at file:line:col.
type Mistakes struct{ error }

// Load reads the spec in a file, and the files that it includes.
func Load(path string) (*Job, error) { return LoadProfile(path, "") }

// LoadProfile is Load for a spec as one of its profiles changes it. An empty name stands for no profile.
func LoadProfile(path, profile string) (*Job, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return ReadProfile(path, profile, file)
}

func open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Mistakes{fmt.Errorf("%s: %w", path, errors.Unwrap(err))}
	}
	return file, nil
}

// Read reads a spec. name is the spec's path. Messages use it, included files are found from its folder, and that
// folder decides in which Go module the spec's functions are found.
func Read(name string, from io.Reader) (*Job, error) { return ReadProfile(name, "", from) }

// ReadProfile is Read for a spec as one of its profiles changes it. An empty name stands for no profile.
func ReadProfile(name, profile string, from io.Reader) (*Job, error) {
	job, err := compile(name, profile, from)
	if err != nil {
		return nil, err
	}
	if job.mistakes.Len() > 0 {
		return nil, Mistakes{job.mistakes}
	}
	return job, nil
}

// compile returns a job that may have mistakes, and then has no plan and perhaps no spec.
func compile(name, profile string, from io.Reader) (*Job, error) {
	written, mistakes, err := spec.Read(name, from, profile, store.Names())
	if err != nil {
		return nil, Mistakes{err}
	}
	job := &Job{spec: written, mistakes: mistakes}
	if written == nil {
		return job, nil
	}
	job.plan = plan.Plan(written, userfunc.Load(written.Functions, filepath.Dir(name), mistakes), mistakes)
	if mistakes.Len() == 0 {
		spectest.Check(written, job.plan, mistakes)
	}
	job.warnings = mistakes.Warnings()
	return job, nil
}

// Check finds the mistakes of the spec in a file, as it is written and under each of its profiles. If there are none,
// it returns the warnings.
func Check(path string) (warnings []string, err error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	// The file may be a pipe, which can be read only once.
	var source bytes.Buffer
	job, err := compile(path, "", io.TeeReader(file, &source))
	if err != nil {
		return nil, err
	}
	for _, profile := range job.Profiles() {
		changed, err := compile(path, profile, bytes.NewReader(source.Bytes()))
		if err != nil {
			return nil, err
		}
		job.mistakes.Adopt(changed.mistakes, fmt.Sprintf(" (with the profile %q)", profile))
	}
	if job.mistakes.Len() > 0 {
		return nil, Mistakes{job.mistakes}
	}
	return job.mistakes.Warnings(), nil
}

// Profiles returns the names of the spec's profiles.
func (j *Job) Profiles() []string {
	if j.spec == nil {
		return nil
	}
	return slices.Clone(j.spec.Profiles)
}

// FunctionsFolder returns the first of FunctionsFolders. It is empty if the spec uses only Go's standard library.
func (j *Job) FunctionsFolder() string {
	if folders := j.FunctionsFolders(); folders != nil {
		return folders[0]
	}
	return ""
}

// FunctionsFolders returns the folders from which the packages of the spec's functions are found: that of the spec, and
// those of included files. One that finds an internal package comes first, as the job can be built only there.
func (j *Job) FunctionsFolders() []string { return userfunc.Folders(j.plan.Functions) }

// CustomTables returns the names of the tables that only the user's own program can serve.
func (j *Job) CustomTables() (names []string) {
	for _, table := range j.plan.JoinedTables() {
		if table.IsCustom {
			names = append(names, table.Name)
		}
	}
	return names
}

// Name returns the spec's name.
func (j *Job) Name() string { return j.plan.Name }

// Warnings returns the parts of the spec that may not be intended, each at file:line:col.
func (j *Job) Warnings() []string { return j.warnings }

// PackageName returns the spec's name as a Go package name.
func (j *Job) PackageName() string { return emit.PackageName(j.plan.Name) }

// Explain returns the plan as text.
func (j *Job) Explain() string { return j.plan.Explain() }

// Generate returns the job's Go package. The same spec always gives the same bytes.
func (j *Job) Generate(packageName string) (Files, error) {
	if !token.IsIdentifier(packageName) || packageName == "_" {
		return nil, Mistakes{fmt.Errorf("%q cannot be the name of a Go package", packageName)}
	}
	return emit.Files(j.plan, packageName)
}
