package expr

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Scope is the tables that an expression may name.
type Scope []*Relation

// Relation is a table under its alias.
type Relation struct {
	Alias string
	// Table is the name of the table behind the alias.
	Table   string
	Columns []Named
	// Bare are the element and the position of an unnest, which are named without an alias.
	Bare []Named
	// Aggregation is set on a relation without a name, in the scope of a collect's select.
	Aggregation *Aggregation
	// Hidden, if it is set, says why the relation's columns cannot be used here.
	Hidden string
	// Broken is set if a mistake elsewhere left its columns unknown.
	Broken bool
	// Functions are the user's own. An expression may call the functions of any relation in its scope.
	Functions []*UserFunction
	// earlier are the columns of select so far. Like Functions, they belong to the whole scope.
	earlier []Named
	// Params are the job's. An expression may name them if any relation in its scope has them.
	Params *Params
}

// Named is an expression with a name. Expr is nil if a mistake elsewhere left it unknown.
type Named struct {
	// Path is the name, or the names of the structs around it and then its own.
	Path []string
	Expr *Expr
	// Stored, unless it is nil, is the path in a JSON object to which a star writes the column back.
	Stored []string
	// isEarlier is set if a name has turned out to be an earlier item of select.
	isEarlier bool
}

// pick returns the items that have this name. If there are none, it returns the items whose name differs only in case.
func pick[T any](items []T, name string, nameOf func(T) string) (picked []T) {
	for _, item := range items {
		if nameOf(item) == name {
			picked = append(picked, item)
		}
	}
	if picked != nil {
		return picked
	}
	for _, item := range items {
		if strings.EqualFold(nameOf(item), name) {
			picked = append(picked, item)
		}
	}
	return picked
}

func aliasOf(r *Relation) string { return r.Alias }

func nameOf(n Named) string { return n.Path[0] }

func (r *Relation) names() (names []string) {
	for _, column := range r.Columns {
		names = append(names, schema.Quote(nameOf(column)))
	}
	return names
}

func (s Scope) relation(name token) *Relation {
	found := pick(s, name.text, aliasOf)
	if len(found) != 1 {
		var aliases []string
		for _, r := range s {
			aliases = append(aliases, schema.Quote(r.Alias))
			if r.Table == name.text {
				fail(name.start, "table %q is called %q here", name.text, r.Alias)
			}
		}
		fail(name.start, "unknown table %q%s", name.text, diag.Suggest(name.text, aliases))
	}
	if found[0].Hidden != "" {
		fail(name.start, "%s", found[0].Hidden)
	}
	if found[0].Broken {
		panic(reported)
	}
	return found[0]
}

func (r *Relation) column(name token) Named {
	found := pick(r.Columns, name.text, nameOf)
	if len(found) != 1 {
		fail(name.start, "%q declares no column %q%s", r.Alias, name.text, diag.Suggest(name.text, r.names()))
	}
	return found[0]
}

// resolve returns the column that names start with, and the names that are left, which are its fields.
func (s Scope) resolve(names []token) (Named, []token) {
	if bare, isBare := s.bare(names[0]); isBare && len(names) == 1 {
		return bare, nil
	}
	var candidates []Named
	var owners, known []string
	broken := false
	for _, r := range s {
		if r.Hidden != "" {
			continue
		}
		for _, column := range pick(r.Columns, names[0].text, nameOf) {
			candidates = append(candidates, column)
			owners = append(owners,
				schema.Quote(r.Alias)+"."+schema.Quote(nameOf(column)))
		}
		known = append(known, r.names()...)
		known = append(known, (&Relation{Columns: r.earlier}).names()...)
		broken = broken || r.Broken
	}
	if len(names) > 1 && (len(candidates) == 0 && !broken || pick(s, names[0].text, aliasOf) != nil) {
		return s.relation(names[0]).column(names[1]), names[2:]
	}
	switch name := names[0]; {
	case len(candidates) > 1:
		fail(name.start, "column %q is ambiguous; write %s", name.text, strings.Join(owners, " or "))
	case len(candidates) == 0 && broken:
		panic(reported)
	case len(candidates) == 0:
		s.failUnknown(name, known)
	}
	return candidates[0], names[1:]
}

func (s Scope) failUnknown(name token, known []string) {
	for _, r := range s {
		if r.Hidden != "" && pick(slices.Concat(r.Columns, r.Bare), name.text, nameOf) != nil {
			fail(name.start, "%s", r.Hidden)
		}
	}
	slices.Sort(known)
	hint := diag.Suggest(name.text, slices.Compact(known))
	if name.kind == quotedToken {
		hint += " (text goes in single quotes)"
	}
	fail(name.start, "unknown column %q%s", name.text, hint)
}
