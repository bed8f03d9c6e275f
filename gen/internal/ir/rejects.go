package ir

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// RejectAlias is the relation whose columns are connector.RejectFields. No spec can give that alias.
const RejectAlias = "\x00reject"

// KeepsRejects reports whether the spec sets rejected rows aside. Otherwise the first of them fails the job.
func (j *Job) KeepsRejects() bool {
	hasPlace := j.RejectsInto != nil || j.Rejects[setting.RejectsPath.Name] != nil
	return hasPlace && !slices.Contains(j.Rejects[setting.RejectsMax.Name], "0")
}

func (j *Job) explainRejects(e *explainer) {
	output := j.RejectsInto
	if output == nil {
		return
	}
	e.heading("rejects into %s: %s", output.Table.Name, output.Table.About)
	e.line("max", j.Rejects[setting.RejectsMax.Name]...)
	e.line("key", output.Table.Key...)
	e.steps(output.Steps)
	e.sql(output.Table)
	output.explainColumns(e)
}
