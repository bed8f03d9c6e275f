// Package diff says what a change of a spec does to the job's output, its checkpoint and its sinks. It needs no data:
// it takes the checkpoint and the sinks to be what the old spec has made.
package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/meaning"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Side is one of the two specs.
type Side struct {
	Spec *spec.Spec
	Job  *ir.Job

	meaning *meaning.Job
	lineage *ir.Lineage
}

// Report is the difference between two specs.
type Report struct {
	Outputs []Output
	// Rows has each reason why the new job may give other rows, whichever their output.
	Rows       []string
	Checkpoint Verdict
}

// Output is the difference in one table that either job writes or updates.
type Output struct {
	Name string
	// Columns has the columns that differ, in the new order, and then those that are removed.
	Columns []Column
	Sink    Verdict
}

// Column is a column that differs.
type Column struct {
	Name   string
	Change Change
	// Detail has its type or its expression, as they were and as they are.
	Detail string
}

// Change is how a column differs.
type Change string

// The changes.
const (
	Added      Change = "added"
	Removed    Change = "removed"
	Retyped    Change = "retyped"
	Recomputed Change = "computed otherwise"
)

// Verdict is the answer to whether the new job can go on where the old one has left off.
type Verdict struct {
	// Summary is the answer in words. Refusals has the reasons if it is no, and Notes what else to know.
	Summary         string
	Refusals, Notes []string
}

// Holds reports whether the answer is yes.
func (v Verdict) Holds() bool { return v.Refusals == nil }

// IsCompatible reports whether the checkpoint resumes, and every sink takes the new rows.
func (r *Report) IsCompatible() bool {
	return r.Checkpoint.Holds() && !slices.ContainsFunc(r.Outputs, func(o Output) bool { return !o.Sink.Holds() })
}

// Of compares two specs.
func Of(before, after Side) *Report {
	before.meaning, after.meaning = meaning.Of(before.Job, nil), meaning.Of(after.Job, nil)
	before.lineage, after.lineage = before.Job.Lineage(), after.Job.Lineage()
	c := &comparison{before: before, after: after}
	c.pairOutputs()
	report := &Report{Rows: c.rows(), Checkpoint: c.checkpoint()}
	for _, p := range c.pairs {
		report.Outputs = append(report.Outputs, Output{Name: p.name(), Columns: c.columns(p), Sink: c.sink(p)})
	}
	return report
}

type comparison struct {
	before, after Side
	pairs         []pair
}

// pair is an output of both jobs. One of the two is nil if the output is only in the other job.
type pair struct{ before, after *ir.Output }

func (p pair) name() string {
	if p.after != nil {
		return p.after.Table.Name
	}
	return p.before.Table.Name
}

// written returns the outputs, and then the table of rejects if there is one.
func (s Side) written() []*ir.Output {
	if s.Job.RejectsInto == nil {
		return s.Job.Outputs
	}
	return append(slices.Clip(s.Job.Outputs), s.Job.RejectsInto)
}

func (s Side) table(output *ir.Output) *spec.Table { return s.declared(output.Table) }

// declared returns a table of the spec, with the defaults of the parameters in its settings.
func (s Side) declared(planned *ir.Table) *spec.Table {
	table := *s.Spec.Table(planned.Name)
	table.Settings = slices.Clone(table.Settings)
	for i := range table.Settings {
		values := slices.Clone(table.Settings[i].Values)
		for n := range values {
			values[n].Value = s.meaning.WithDefaults(values[n].Value)
		}
		table.Settings[i].Values = values
	}
	return &table
}

func (c *comparison) isSamePlace(p pair) bool {
	return p.before != nil && p.after != nil && store.IsSameTable(c.before.table(p.before), c.after.table(p.after))
}

// pairOutputs pairs the outputs by their place, as one may have been renamed, and then by their name. If each job has
// one output that is left, those are a pair too.
func (c *comparison) pairOutputs() {
	unpaired := slices.Clone(c.before.written())
	for _, output := range c.after.written() {
		c.pairs = append(c.pairs, pair{after: output})
	}
	isSameName := func(p pair) bool { return p.before.Table.Name == p.after.Table.Name }
	areOnly := func(p pair) bool {
		return len(c.before.Job.Outputs) == 1 && len(c.after.Job.Outputs) == 1 &&
			p.before == c.before.Job.Outputs[0] && p.after == c.after.Job.Outputs[0]
	}
	for _, isPair := range []func(pair) bool{c.isSamePlace, isSameName, areOnly} {
		for i, p := range c.pairs {
			at := slices.IndexFunc(unpaired, func(before *ir.Output) bool { return isPair(pair{before, p.after}) })
			if p.before == nil && at >= 0 {
				c.pairs[i].before = unpaired[at]
				unpaired = slices.Delete(unpaired, at, at+1)
			}
		}
	}
	for _, output := range unpaired {
		c.pairs = append(c.pairs, pair{before: output})
	}
}

// String returns the report as text.
func (r *Report) String() string {
	var text strings.Builder
	line := func(label, words string) {
		fmt.Fprintf(&text, "%-11s %s\n", label, strings.Join(strings.Fields(words), " "))
	}
	verdict := func(label, subject string, v Verdict) {
		line(label, subject+v.Summary)
		for _, reason := range slices.Concat(v.Refusals, v.Notes) {
			line("", "- "+reason)
		}
	}
	for _, output := range r.Outputs {
		for _, c := range output.Columns {
			line("column", fmt.Sprintf("%s.%s is %s: %s", schema.Quote(output.Name), c.Name, c.Change, c.Detail))
		}
	}
	if text.Len() == 0 {
		line("columns", "are the same")
	}
	rows := Verdict{Summary: "are the same"}
	if r.Rows != nil {
		rows = Verdict{Summary: "may differ: other rows may result", Notes: r.Rows}
	}
	verdict("rows", "", rows)
	verdict("checkpoint", "", r.Checkpoint)
	for _, output := range r.Outputs {
		verdict("sink", schema.Quote(output.Name)+" ", output.Sink)
	}
	return text.String()
}
