// Package repair writes the spec that brings a job's output up to date after one of its joined tables was corrected.
//
// That spec updates the output in place. It assigns the columns that depend on the table, by the job's own expressions,
// in which the output's stored columns stand for the stream's. It is then compiled, and offered only if each of its
// values has the very meaning that it has in the job.
package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/meaning"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
)

// Request names the table that was corrected. Output may be empty, unless several outputs depend on that table.
type Request struct{ Table, Output string }

// repair is what is known of a request.
type repair struct {
	spec    *spec.Spec
	job     *ir.Job
	lineage *ir.Lineage
	meaning *meaning.Job
	// table is the corrected table, and output the one that is repaired.
	table  *spec.Table
	output *ir.Output
	// assigned are the output's columns that depend on the table.
	assigned []*ir.Column
}

// Spec returns the text of the spec, or the reason why no spec would give the rows of a full run.
func Spec(s *spec.Spec, job *ir.Job, request Request) (string, error) {
	r := &repair{spec: s, job: job, lineage: job.Lineage(), meaning: meaning.Of(job, nil)}
	r.table = s.Table(request.Table)
	if r.table == nil {
		var names []string
		for _, table := range s.Tables {
			names = append(names, table.Name.Value)
		}
		return "", fmt.Errorf("unknown table %q%s", request.Table, diag.Suggest(request.Table, names))
	}
	text, err := r.write(request.Output)
	if err != nil {
		return "", fmt.Errorf("no repair is offered for %q: %w", request.Table, err)
	}
	return text, nil
}

func (r *repair) write(output string) (string, error) {
	if err := r.checkTable(); err != nil {
		return "", err
	}
	if err := r.checkSteps(); err != nil {
		return "", err
	}
	if err := r.chooseOutput(output); err != nil {
		return "", err
	}
	if err := r.checkOutput(); err != nil {
		return "", err
	}
	if err := r.checkRejects(); err != nil {
		return "", err
	}
	// A stored column that was computed saves storing what it was computed from, but may have been rounded.
	text, err := r.try(true)
	if errors.As(err, new(unproven)) {
		return r.try(false)
	}
	return text, err
}

// try writes the spec and proves it right. usesComputed lets it read stored columns that are more than a copy.
func (r *repair) try(usesComputed bool) (string, error) {
	d := newDraft(r, usesComputed)
	if err := d.fill(); err != nil {
		return "", err
	}
	planned, err := d.compile()
	if err != nil {
		return "", err
	}
	if err := d.settleParams(planned); err != nil {
		return "", err
	}
	if planned, err = d.compile(); err != nil {
		return "", err
	}
	return d.text(), d.prove(planned)
}

// isCorrected reports whether a table of the job has the corrected rows, under whatever name.
func (r *repair) isCorrected(table *ir.Table) bool {
	declared := r.spec.Table(table.Name)
	return declared == r.table || declared != nil && store.IsSamePlace(declared, r.table)
}

// affects reports whether the corrected table has a bearing on some values. Any of them may be nil.
func (r *repair) affects(values ...*expr.Expr) bool {
	return slices.ContainsFunc(r.lineage.Of(values...).Tables, r.isCorrected)
}

func (r *repair) affectsStep(step ir.Step) bool {
	return slices.ContainsFunc(r.lineage.OfStep(step).Tables, r.isCorrected)
}

func (r *repair) affectsColumn(c *ir.Column) bool {
	return slices.ContainsFunc(c.Leaves(), func(leaf ir.Leaf) bool { return r.affects(leaf.Value()) })
}

// chooseOutput picks the one output that depends on the table, or the one that is named.
func (r *repair) chooseOutput(name string) error {
	var all, affected []string
	for _, output := range r.job.Outputs {
		all = append(all, output.Table.Name)
		isAffected := r.affects(output.Where) || slices.ContainsFunc(output.Columns, r.affectsColumn)
		if isAffected && (name == "" || name == output.Table.Name) {
			affected = append(affected, output.Table.Name)
			r.output = output
		}
	}
	switch {
	case name != "" && !slices.Contains(all, name):
		return fmt.Errorf("the job has no output %q%s", name, diag.Suggest(name, all))
	case affected == nil:
		return errors.New("no column that is written depends on it, so there is nothing to repair")
	case len(affected) > 1:
		return fmt.Errorf("the outputs %s depend on it, and a spec updates one table; repair each with --output NAME",
			strings.Join(affected, ", "))
	}
	for _, c := range r.output.StoredColumns() {
		if r.affectsColumn(c) {
			r.assigned = append(r.assigned, c)
		}
	}
	return nil
}

// target returns the spec's table of the output.
func (r *repair) target() *spec.Table { return r.spec.Table(r.output.Table.Name) }

// isOnServer reports whether the output is a SQL table, whose columns may have other types than the spec gives them.
func (r *repair) isOnServer() bool {
	return store.Takes(r.target(), connector.Target, connector.Verbatim.Name)
}
