package ir

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Explain returns the plan as text, in the order in which a row meets its parts.
func (j *Job) Explain() string {
	e := &explainer{lineage: j.Lineage()}
	e.params(j.Params)
	if j.Profile != "" {
		e.heading("profile %s", j.Profile)
	}
	if u := j.InPlace(); u != nil {
		e.heading("from %s: %s, in place", u.Match.Table.Name, u.Match.Table.About)
		e.table(u.Match.Table)
	} else if !j.Input.IsPlaceholder {
		e.heading("from %s: %s", j.Input.Name, j.Input.About)
		e.reading(j.Input)
	}
	e.steps(j.Steps)
	for _, output := range j.Outputs {
		output.explain(e)
	}
	j.explainRejects(e)
	return e.text.String()
}

// explainer builds the text of a plan: headings, each with labelled lines under it.
type explainer struct {
	text    strings.Builder
	lineage *Lineage
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (e *explainer) heading(format string, args ...any) {
	e.text.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n")
}

func (e *explainer) verbatim(label, text string) { fmt.Fprintf(&e.text, "  %-9s %s\n", label, text) }

// line adds nothing if there are no items.
func (e *explainer) line(label string, items ...string) {
	if len(items) > 0 {
		e.verbatim(label, oneLine(strings.Join(items, ", ")))
	}
}

// condition adds nothing if the condition is nil.
func (e *explainer) condition(label string, condition *expr.Expr) {
	if condition != nil {
		e.line(label, condition.SQL)
	}
}

// sql adds nothing if the statement is nil.
func (e *explainer) sql(table *Table) {
	if table.Query != nil {
		e.verbatim("sql", table.Query(&table.Table))
	}
}

func (e *explainer) steps(steps []Step) {
	for _, step := range steps {
		step.explain(e)
	}
}

// sources says where each column of an output comes from.
func (e *explainer) sources(output *Output) {
	for _, c := range output.StoredColumns() {
		for _, leaf := range c.Leaves() {
			e.line("lineage", leaf.Path+" from "+e.lineage.Of(leaf.Value()).String())
		}
	}
}

// table says how a joined or updated table is read, and which of its rows count.
func (e *explainer) table(table *Table) {
	e.reading(table)
	if table.IsWrittenToo {
		e.line("sees", "the table as it was when the run started, since this job writes it too")
	}
	e.condition("where", table.Where)
	e.time(table)
	e.condition("deletes", table.DeleteWhen)
}

// reading says what is read from a table's store.
func (e *explainer) reading(table *Table) {
	var read, unread []string
	for _, c := range table.Columns {
		switch {
		case c.Meta == schema.Absence || c.Meta == schema.Change || c.Meta == schema.Unchanged:
		case c.Unread:
			unread = append(unread, schema.Quote(c.Name))
		default:
			read = append(read, schema.Quote(c.Name))
		}
	}
	e.line("reads", read...)
	e.line("skips", unread...)
	if table.Loads != "" {
		e.line("loads", table.Loads)
	}
	for _, c := range table.Conditions {
		parts := "folders"
		if c.Possible != nil {
			parts += " and row groups"
		}
		e.line("prunes", parts+" by "+c.Holds.SQL)
	}
	for _, v := range table.BoundValues {
		e.line("binds", v.Condition)
	}
	e.sql(table)
}

func (e *explainer) time(table *Table) {
	if table.Waits {
		lateness := table.Settings[setting.Lateness.Name][0]
		e.line("time", fmt.Sprintf("%s, up to %s late", schema.Quote(table.Time), lateness))
	} else if table.Time != "" {
		e.line("time", schema.Quote(table.Time))
	}
}
