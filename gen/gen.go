// Package gen compiles a spec to Go.
package gen

import (
	"errors"
	"fmt"
	"go/token"
	"io"
	"os"

	"github.com/lookupgen/lookupgen/gen/internal/emit"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/plan"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
)

// Job is a spec that has been checked and planned.
type Job struct {
	plan     *ir.Job
	warnings []string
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

// Read reads a spec, which messages call by name.
func Read(name string, from io.Reader) (*Job, error) {
	written, mistakes, err := spec.Read(name, from, store.Names())
	if err != nil {
		return nil, Mistakes{err}
	}
	if written != nil {
		if planned := plan.Plan(written, mistakes); mistakes.Len() == 0 {
			return &Job{planned, mistakes.Warnings()}, nil
		}
	}
	return nil, Mistakes{mistakes}
}

// Name returns the spec's name.
func (j *Job) Name() string { return j.plan.Name }

// Warnings returns what the spec says that may not be meant, each at file:line:col.
func (j *Job) Warnings() []string { return j.warnings }

// PackageName returns the spec's name as that of a Go package.
func (j *Job) PackageName() string { return emit.PackageName(j.plan.Name) }

// Explain returns the plan as text.
func (j *Job) Explain() string { return plan.Explain(j.plan) }

// Generate returns the job's Go package. The same spec always gives the same bytes.
func (j *Job) Generate(packageName string) (Files, error) {
	if !token.IsIdentifier(packageName) || packageName == "_" {
		return nil, Mistakes{fmt.Errorf("%q cannot be the name of a Go package", packageName)}
	}
	return emit.Files(j.plan, packageName)
}
