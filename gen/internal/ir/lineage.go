package ir

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Lineage knows which columns of tables each value of a job depends on.
type Lineage struct {
	// tables has the table of each alias, less the aliases of unnests and collects.
	tables map[string]*Table
	// steps has the step that makes each relation but the first.
	steps     map[string]Step
	ancestors map[expr.Ref][]Ancestor
}

// Ancestor is a value that a column of an unnest or a collect is made from.
type Ancestor struct {
	Value *expr.Expr
	// IsPart is set if the column is the part of the value that Path leads to, and nothing is computed.
	IsPart bool
	Path   []string
}

// Source is a column of a table.
type Source struct{ Table, Column string }

// Sources are what a value depends on.
type Sources struct {
	// Values are the columns that it is computed from. Keys are the others, which decide from which rows those come.
	Values, Keys []Source
	// Tables are the tables that have any bearing on it, even if only by whether they have a row.
	Tables []*Table
	// Steps are the steps that have one.
	Steps []Step
}

// Lineage returns the lineage of a job that has been pruned.
func (j *Job) Lineage() *Lineage {
	l := &Lineage{
		tables: map[string]*Table{j.Input.Name: j.Input}, steps: map[string]Step{},
		ancestors: map[expr.Ref][]Ancestor{},
	}
	if u := j.Outputs[0].Update; u != nil {
		l.tables[u.Match.Alias] = u.Match.Table
	}
	l.addSteps(j.Steps)
	return l
}

func (l *Lineage) addSteps(steps []Step) {
	for _, step := range steps {
		switch step := step.(type) {
		case *Join:
			l.tables[step.Alias], l.steps[step.Alias] = step.Table, step
		case *Unnest:
			l.addUnnest(step)
		case *Collect:
			l.addCollect(step)
		}
	}
}

func (l *Lineage) addUnnest(u *Unnest) {
	l.steps[u.Element.Alias] = u
	// The parts of a map are its key and its value. A list has its element between it and the element's fields.
	var element []string
	if u.List.Type.Kind == schema.List {
		element = []string{u.List.Type.Fields[0].Name}
	}
	for _, c := range u.Element.Table.Read() {
		from := Ancestor{Value: u.List, IsPart: u.List.IsStored(), Path: element}
		if u.IsField(c) {
			from.Path = append(from.Path, c.Name)
		} else if c.Name != u.Whole {
			continue
		}
		l.ancestors[expr.Ref{Relation: u.Element.Alias, Column: c.Name}] = []Ancestor{from}
	}
}

func (l *Lineage) addCollect(c *Collect) {
	l.steps[c.Outer.Alias] = c
	l.addSteps(c.Steps)
	add := func(column *expr.Expr, values []*expr.Expr) {
		for _, value := range values {
			l.ancestors[column.Ref] = append(l.ancestors[column.Ref], Ancestor{Value: value})
		}
	}
	for _, argument := range slices.Concat(c.Arguments, c.Computed) {
		add(argument.Column, argument.Expressions())
	}
	for _, aggregate := range c.Aggregates {
		add(aggregate.Column, aggregate.Inputs())
	}
}

// Ancestors returns what a column of an unnest or a collect is made from. It returns nil for any other.
func (l *Lineage) Ancestors(column expr.Ref) []Ancestor { return l.ancestors[column] }

// Step returns the join, the unnest or the collect that has an alias, or nil.
func (l *Lineage) Step(alias string) Step { return l.steps[alias] }

// Of returns what some values depend on. It ignores one that is nil.
func (l *Lineage) Of(values ...*expr.Expr) Sources {
	s := l.newSearch()
	s.addAll(values, &s.Values)
	return s.finish()
}

// OfStep returns what decides the rows that leave a step.
func (l *Lineage) OfStep(step Step) Sources {
	s := l.newSearch()
	s.pending = []Step{step}
	return s.finish()
}

// search gathers the values first, and then the keys of the steps that it has met on the way.
type search struct {
	*Lineage
	Sources
	pending []Step
	seen    map[expr.Ref]bool
	found   map[Source]bool
}

func (l *Lineage) newSearch() *search {
	return &search{Lineage: l, seen: map[expr.Ref]bool{}, found: map[Source]bool{}}
}

func (s *search) addAll(values []*expr.Expr, to *[]Source) {
	for _, value := range values {
		if value != nil {
			value.Refs(func(ref expr.Ref) { s.add(ref, to) })
		}
	}
}

func (s *search) add(ref expr.Ref, to *[]Source) {
	if s.seen[ref] {
		return
	}
	s.seen[ref] = true
	if step := s.steps[ref.Relation]; step != nil && ref.Column != SourceColumn {
		s.pending = append(s.pending, step)
	}
	if table := s.tables[ref.Relation]; table != nil {
		s.addColumn(table, ref.Column, to)
	}
	for _, ancestor := range s.ancestors[ref] {
		s.addAll([]*expr.Expr{ancestor.Value}, to)
	}
}

func (s *search) addColumn(table *Table, name string, to *[]Source) {
	s.addTable(table)
	source := Source{Table: table.Name, Column: name}
	if c := table.Column(name); !s.found[source] && c.Meta != schema.Unchanged {
		s.found[source] = true
		*to = append(*to, source)
	}
}

func (s *search) addTable(table *Table) {
	if !slices.Contains(s.Tables, table) {
		s.Tables = append(s.Tables, table)
	}
}

func (s *search) finish() Sources {
	for ; len(s.pending) > 0; s.pending = s.pending[1:] {
		if step := s.pending[0]; !slices.Contains(s.Steps, step) {
			s.Steps = append(s.Steps, step)
			s.addKeys(step)
		}
	}
	return s.Sources
}

func (s *search) addKeys(step Step) {
	switch step := step.(type) {
	case *Join:
		s.addAll(step.Deciders(), &s.Keys)
		s.addOwnKeys(step.Table)
	case *Unnest:
		s.addAll([]*expr.Expr{step.List}, &s.Keys)
	case *Collect:
		s.pending = append(s.pending, step.Steps...)
	case *Filter:
		s.addAll([]*expr.Expr{step.Condition}, &s.Keys)
	case *Dedupe:
		s.addAll(step.Key.expressions(), &s.Keys)
	}
}

// addOwnKeys adds the columns by which a joined table decides which rows it has.
func (s *search) addOwnKeys(table *Table) {
	s.addTable(table)
	for _, condition := range []*expr.Expr{table.DeclaredWhere, table.DeleteWhen} {
		if condition != nil {
			condition.Refs(func(ref expr.Ref) { s.addColumn(table, ref.Column, &s.Keys) })
		}
	}
	if table.Versioned {
		s.addColumn(table, table.Time, &s.Keys)
	}
}

// String returns the columns in words.
func (s Sources) String() string {
	words := cmp.Or(listed(s.Values), "no column")
	if s.Keys != nil {
		words += "; rows picked by " + listed(s.Keys)
	}
	return words
}

func listed(sources []Source) string {
	var names []string
	for _, source := range sources {
		names = append(names, schema.Quote(source.Table)+"."+schema.Quote(source.Column))
	}
	return strings.Join(names, ", ")
}
