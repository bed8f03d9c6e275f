package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Explain returns a job's plan as text, in the order in which a row meets it.
func Explain(job *ir.Job) string {
	var e explainer
	if job.Update == nil || job.Update.HasStream {
		e.heading("from %s: %s", job.Stream.Name, job.Stream.About)
		e.reading(job.Stream)
	}
	for _, join := range job.Joins {
		e.join(join)
	}
	if job.Where != nil {
		e.heading("where %s", job.Where.SQL)
	}
	if job.Update != nil {
		e.update(job)
		return e.String()
	}
	e.heading("into %s: %s", job.Sink.Name, job.Sink.About)
	e.line("key", job.Sink.Key...)
	var layout []string
	for _, key := range job.Layout {
		layout = append(layout, key.SQL)
	}
	e.line("folders", layout[:len(job.Sink.PartitionBy)]...)
	e.line("sorts", layout[len(job.Sink.PartitionBy):]...)
	if job.Sink.Query != nil {
		fmt.Fprintf(&e.Builder, "  %-9s %s\n", "sql", job.Sink.Query())
	}
	e.outputs("", job.Outputs, job.Sink.IsColumnar)
	return e.String()
}

type explainer struct{ strings.Builder }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (e *explainer) heading(format string, args ...any) {
	e.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n")
}

// line prints nothing if there are no items.
func (e *explainer) line(label string, items ...string) {
	if len(items) > 0 {
		fmt.Fprintf(&e.Builder, "  %-9s %s\n", label, oneLine(strings.Join(items, ", ")))
	}
}

func (e *explainer) condition(label string, condition *expr.Expr) {
	if condition != nil {
		e.line(label, condition.SQL)
	}
}

func (e *explainer) reading(table *ir.Table) {
	var read, unread []string
	for _, c := range table.Columns {
		switch {
		case c.Meta == schema.Absence || c.Meta == schema.Change:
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
	if table.Query != nil {
		fmt.Fprintf(&e.Builder, "  %-9s %s\n", "sql", table.Query())
	}
	e.condition("where", table.Where)
	if table.Waits {
		e.line("time",
			fmt.Sprintf("%s, up to %s late", schema.Quote(table.Time), table.Settings[setting.Lateness.Name][0]))
	} else if table.Time != "" {
		e.line("time", schema.Quote(table.Time))
	}
	e.condition("deletes", table.DeleteWhen)
}

func (e *explainer) join(join *ir.Join) {
	name := join.Table.Name
	if join.Alias != name {
		name += " as " + join.Alias
	}
	switch {
	case join.Lookup != nil:
		e.heading("%s join %s: lookup in %s", join.Kind, name, join.Table.About)
		e.lookup(join)
	case join.AsOf != nil:
		e.heading("%s join %s: versions of %s, %s", join.Kind, name, join.Table.About,
			map[bool]string{true: "which rows wait for", false: "read whole"}[join.Table.Waits])
		e.reading(join.Table)
		e.condition("asks if", join.Guard)
		e.line("hashes", join.Equalities...)
		e.line(map[bool]string{true: "before", false: "as of"}[join.AsOf.Strict], join.AsOf.Expr.SQL)
	default:
		e.heading("%s join %s: scan of %s", join.Kind, name, join.Table.About)
		e.scan(join)
	}
	e.exhaustive(join)
	e.condition("keeps", join.Residual)
	var order, gathered []string
	for _, key := range join.FirstBy {
		order = append(order, key.SQL)
	}
	for _, c := range join.Gathered {
		if c.Meta != schema.Absence {
			gathered = append(gathered, schema.Quote(c.Name))
		}
	}
	e.line("first by", order...)
	e.line("adds", gathered...)
	if join.RejectMisses {
		e.line("on miss", "reject")
	}
}

func (e *explainer) lookup(join *ir.Join) {
	e.reading(join.Table)
	e.condition("asks if", join.Guard)
	for _, p := range join.Lookup.Parameters {
		e.line("sends", fmt.Sprintf("%s with %s as %s", p.Predicate, p.SQL, p.Expr.Type))
	}
	e.line("pushes", join.Lookup.Pushed...)
	if retry := join.Lookup.Retry; retry.Times > 0 {
		e.line("retries", fmt.Sprintf("a miss %d times, every %s", retry.Times, retry.Every))
	}
}

func (e *explainer) scan(join *ir.Join) {
	e.reading(join.Table)
	if join.Table.Key != nil {
		e.line("key", fmt.Sprintf("%s (duplicates: %s)", strings.Join(join.Table.Key, ", "), join.Table.Duplicates))
	}
	e.condition("indexes", join.Index.Guard)
	e.condition("asks if", join.Guard)
	e.line("hashes", join.Equalities...)
	if join.Equalities == nil && join.Ranges == nil {
		e.line("hashes", "nothing: every row of the table is a candidate")
	}
	e.line("ranges", join.Ranges...)
	if join.Ranking != nil {
		var keys []string
		for _, key := range join.Ranking.Keys {
			keys = append(keys, key.SQL)
		}
		e.line("ranks", keys...)
	}
}

func (e *explainer) exhaustive(join *ir.Join) {
	if join.Exhaustive != "" {
		e.line("tests", join.Exhaustive+", for each row of the stream")
	}
}

func (e *explainer) outputs(prefix string, outputs []*ir.Output, isColumnar bool) {
	for _, o := range outputs {
		name := prefix + schema.Quote(o.Name)
		if o.Expr == nil {
			e.outputs(name+".", o.Fields, isColumnar)
			continue
		}
		declaration := name + " " + o.Type.String()
		if !o.Expr.Nullable {
			declaration += " not null"
		}
		label := "computes"
		if o.Converted ||
			o.Expr.Op == expr.Column && isColumnar && (o.Type.Holds(schema.IP) || o.Type.Holds(schema.CIDR)) {
			label = "converts"
		} else if o.Expr.Op == expr.Column {
			label = "copies"
		}
		e.line(label, declaration+" = "+o.Expr.SQL)
	}
}

func (e *explainer) update(job *ir.Job) {
	u, table := job.Update, job.Update.Match.Table
	if u.Patches {
		e.heading("update %s: %s, %s", table.Name, table.About, u.Mode)
	} else {
		e.heading("update %s: %s", table.Name, table.About)
	}
	var updated, required []string
	for _, c := range job.Sink.Columns {
		updated = append(updated, schema.Quote(c.Name))
	}
	switch {
	case u.WholeRows:
		required = []string{"whole rows, with the columns that are not listed"}
	case u.ByKey:
		required = table.Key
	default:
		required = []string{
			"no column, as rows are found by position; one that moves or is inserted again is copied whole",
		}
	}
	e.line("updates", cmp.Or(strings.Join(updated, ", "), "nothing"))
	e.line("requires", required...)
	e.reading(table)
	e.condition("asks if", u.Match.Guard)
	e.condition("indexes", u.Match.Index.Guard)
	e.line("hashes", u.Match.Equalities...)
	if u.OrderedBy != "" {
		e.line("prunes", "row groups by the keys of the changes")
	}
	e.line("ranges", u.Match.Ranges...)
	e.exhaustive(u.Match)
	e.condition("keeps", u.Test)
	e.outputs("", job.Outputs, false)
	if u.Statement != nil && updated != nil {
		fmt.Fprintf(&e.Builder, "  %-9s %s\n", "sql", u.Statement())
	}
	if u.Match.RejectMisses {
		e.line("on miss", "reject")
	}
}
