// Package meaning gives each value of a planned job a digest of what it computes. Two values have the same digest only
// if they are equal for every row, even in two jobs, however their tables, joins and columns are named.
package meaning

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Value is the digest of a value. Its type stands apart from the rest, because the compiler gives a value another type
// in place where both have the same representation.
type Value struct{ Content, Type string }

// Job has the digests of one job.
type Job struct {
	// Stored, unless it is nil, is asked first for the Content of each column, or each field of one.
	Stored func(relation string, path []string) (content string, isKnown bool)

	plan *ir.Job
	// tables has the table of each alias that has one.
	tables map[string]*ir.Table
	// relations has the digest of the rows that each alias stands for, and twins counts the steps with each digest.
	relations map[string]string
	twins     map[string]int
	// derived has what gives the Content of each column of a collect.
	derived map[expr.Ref]func() string
	// shared has the Content of the earlier items of select, which may be reached in exponentially many ways.
	shared map[*expr.Expr]string
	steps  map[ir.Step]string
}

// Of returns the digests of a job. stored becomes its Stored.
func Of(plan *ir.Job, stored func(relation string, path []string) (string, bool)) *Job {
	j := &Job{
		Stored: stored, plan: plan, tables: map[string]*ir.Table{plan.Input.Name: plan.Input},
		relations: map[string]string{plan.Input.Name: "stream"}, twins: map[string]int{},
		derived: map[expr.Ref]func() string{}, shared: map[*expr.Expr]string{}, steps: map[ir.Step]string{},
	}
	if u := plan.Outputs[0].Update; u != nil {
		j.tables[u.Match.Alias], j.relations[u.Match.Alias] = u.Match.Table, "target"
	}
	j.addSteps(plan.Steps)
	return j
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// Value returns the digest of an expression of the job's rows. That of nil is the zero Value.
func (j *Job) Value(e *expr.Expr) Value { return j.value(e, scope{}) }

// Column returns the digest of a column that is written.
func (j *Job) Column(c *ir.Column) Value {
	if c.Expr != nil {
		return j.Value(c.Value())
	}
	var fields []Value
	for _, field := range c.Fields {
		fields = append(fields, j.Column(field))
	}
	return Value{Content: digest(expr.MakeStruct, fields), Type: c.Type.String()}
}

// scope is the table, under an alias, whose rows an expression is choosing among. Its zero value stands for none.
type scope struct {
	alias string
	table *ir.Table
}

func (j *Job) value(e *expr.Expr, in scope) Value {
	if e == nil {
		return Value{}
	}
	return Value{Content: j.content(e, in), Type: e.Type.String()}
}

func (j *Job) values(all []*expr.Expr, in scope) (values []Value) {
	for _, e := range all {
		values = append(values, j.value(e, in))
	}
	return values
}

func (j *Job) content(e *expr.Expr, in scope) string {
	if content, isKnown := j.storedContent(e, in); isKnown {
		return content
	}
	switch e.Op {
	case expr.Column:
		return j.column(e.Ref, in)
	case expr.Indirect, expr.Outlined:
		return j.content(e.Args[0], in)
	case expr.Shared:
		if j.shared[e.Args[0]] == "" {
			j.shared[e.Args[0]] = j.content(e.Args[0], in)
		}
		return j.shared[e.Args[0]]
	case expr.MakeStruct:
		return digest(e.Op, j.values(e.Args, in))
	}
	name, args := inOneOrder(e, j.values(e.Args, in))
	return digest(e.Op, name, e.Func, e.Value, args, j.value(e.Test, in), j.defaultOf(e))
}

func (j *Job) storedContent(e *expr.Expr, in scope) (content string, isKnown bool) {
	var path []string
	for ; j.Stored != nil && (e.Op == expr.Field || e.Op == expr.Indirect); e = e.Args[0] {
		if e.Op == expr.Field {
			path = slices.Insert(path, 0, e.Name)
		}
	}
	if j.Stored == nil || e.Op != expr.Column || in.table != nil && e.Ref.Relation == in.alias {
		return "", false
	}
	return j.Stored(e.Ref.Relation, slices.Insert(path, 0, e.Ref.Column))
}

// defaultOf returns the default of the parameter that an expression is, as a run may not be given another value.
func (j *Job) defaultOf(e *expr.Expr) string {
	for _, p := range j.plan.Params {
		if (e.Op == expr.ParamValue || e.Op == expr.Static) && p.Name == e.Name && p.Default != nil {
			return "=" + *p.Default
		}
	}
	return ""
}

var (
	mirrored    = map[string]string{">": "<", ">=": "<="}
	commutative = []string{"Add", "AddDecimal", "AddFloat", "AddFraction", "Mul", "MulDecimal", "MulFraction"}
)

// inOneOrder returns an operation's name and its arguments, which it sorts if their order makes no difference.
func inOneOrder(e *expr.Expr, args []Value) (string, []Value) {
	name := e.Name
	switch {
	case e.Op == expr.Compare && mirrored[name] != "":
		slices.Reverse(args)
		name = mirrored[name]
	case e.Op == expr.Compare && (name == "=" || name == "<>"), e.Op == expr.Same,
		e.Op == expr.Call && slices.Contains(commutative, e.Func.Name) && len(args) == 2,
		(e.Op == expr.And || e.Op == expr.Or) && !e.CanFail():
		sortValues(args)
	case e.Op == expr.In:
		sortValues(args[1:])
	}
	return name, args
}

func sortValues(values []Value) {
	slices.SortFunc(values, func(a, b Value) int {
		return slices.Compare([]string{a.Content, a.Type}, []string{b.Content, b.Type})
	})
}

func (j *Job) column(ref expr.Ref, in scope) string {
	switch table := j.tables[ref.Relation]; {
	case in.table != nil && ref.Relation == in.alias:
		return digest("own", Reading(in.table, ref.Column), ref.Absence)
	case table != nil:
		return digest(j.relations[ref.Relation], Reading(table, ref.Column), ref.Absence)
	case j.derived[ref] != nil:
		content := j.derived[ref]()
		j.derived[ref] = func() string { return content }
		return content
	}
	return digest(j.relations[ref.Relation], ref.Column)
}

// Reading returns the digest of how a table's column is read from its store.
func Reading(table *ir.Table, name string) string {
	c := table.Column(name)
	var place any = c.Path()
	switch {
	case c.Meta == schema.Rest:
		place = listedFields(table)
	case c.Meta != schema.Data:
		place = c.Meta
	case isByPosition(table):
		place = slices.IndexFunc(table.Stored(), func(other schema.Column) bool { return other.Name == name })
	}
	return digest(place, c.Type.String(), c.Format, c.Zone, c.Nulls, spellings(table, c))
}

// listedFields returns the fields that a rest column leaves out.
func listedFields(table *ir.Table) (fields []string) {
	for _, c := range table.Columns {
		if c.Meta == schema.Data {
			fields = append(fields, digest(c.Path(), c.Type.String()))
		}
	}
	slices.Sort(fields)
	return fields
}

// spellings returns the table's settings by which the same text may be another value of a column.
func spellings(table *ir.Table, c *schema.Column) (values [][]string) {
	add := func(matters bool, names ...string) {
		for _, name := range names {
			if matters {
				values = append(values, table.Settings[name])
			}
		}
	}
	add(c.Nulls == nil, connector.Nulls.Name)
	add(c.Type.IsNumber(), connector.DecimalMark.Name, connector.Thousands.Name)
	add(c.Type.Holds(schema.String), connector.Encoding.Name, connector.Dialect.Name, connector.Quote.Name,
		connector.Escape.Name)
	return values
}
