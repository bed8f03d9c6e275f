// Package gen compiles a spec to Go.
package gen

import (
	"errors"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"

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
	path     string
	spec     *spec.Spec
	mistakes *diag.List
}

// Mistakes is the error for a spec that is wrong or cannot be read. Its text has each mistake at file:line:col.
type Mistakes struct{ error }

// Load reads the spec in a file.
func Load(path string) (*Job, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Mistakes{fmt.Errorf("%s: %w", path, errors.Unwrap(err))}
	}
	defer func() { _ = file.Close() }() // it was only read
	return Read(path, file)
}

// Read reads a spec. name is the spec's path. Messages use it, and its folder decides in which Go module the spec's
// functions are found.
func Read(name string, from io.Reader) (*Job, error) {
	written, mistakes, err := spec.Read(name, from, store.Names())
	if err != nil {
		return nil, Mistakes{err}
	}
	if written == nil {
		return nil, Mistakes{mistakes}
	}
	planned := plan.Plan(written, userfunc.Load(written.Functions, filepath.Dir(name), mistakes), mistakes)
	if mistakes.Len() == 0 {
		spectest.Check(written, planned, mistakes)
	}
	if mistakes.Len() > 0 {
		return nil, Mistakes{mistakes}
	}
	return &Job{planned, mistakes.Warnings(), name, written, mistakes}, nil
}

// FunctionsFolder returns the folder from which the packages of the spec's functions are found. It is empty if the spec
// uses only Go's standard library.
func (j *Job) FunctionsFolder() string {
	for _, f := range j.plan.Functions {
		if !f.IsStandard {
			return filepath.Dir(j.path)
		}
	}
	return ""
}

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
