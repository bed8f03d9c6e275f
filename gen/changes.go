package gen

import (
	"github.com/lookupgen/lookupgen/gen/internal/diff"
	"github.com/lookupgen/lookupgen/gen/internal/repair"
)

// Repair returns the spec that brings the job's output up to date after a joined table was corrected. output may be
// empty, unless several outputs depend on that table. If no spec would give the rows of a full run, the error is a
// Mistakes that says why.
func (j *Job) Repair(table, output string) (spec string, err error) {
	spec, err = repair.Spec(j.spec, j.plan, repair.Request{Table: table, Output: output})
	if err != nil {
		return "", Mistakes{err}
	}
	return spec, nil
}

// Difference is what a change of a spec does to the job's output, its checkpoint and its sinks.
type Difference = diff.Report

// Diff compares the job with the one that is to take its place.
func (j *Job) Diff(next *Job) *Difference {
	return diff.Of(diff.Side{Spec: j.spec, Job: j.plan}, diff.Side{Spec: next.spec, Job: next.plan})
}
