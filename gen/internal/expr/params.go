package expr

import (
	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// This file has the values that a run gives its expressions: the spec's params, and the time. What a lookup sends to
// its store is a Parameter.

// Param is an entry of a spec's params.
type Param struct {
	Name, Description string
	Type              schema.Type
	// Default is nil if every run must give a value.
	Default *string
	// Broken is set if a mistake left its type unknown.
	Broken bool
	// InExpression is set once an expression names it.
	InExpression bool
	// IsQuoted is set once an expression has a string that is only its name after a $, as if to name it.
	IsQuoted bool
	// IsUnused is set if no setting names it either, so that a run need not give it.
	IsUnused bool
	// StoredIn names a table whose versions depend on it and outlast a run, if there is one.
	StoredIn string
}

// Params is what the expressions of one job may take from its run. Compiling an expression records here what it uses.
type Params struct {
	Declared []*Param
	// UsesClock is set once an expression asks for the time.
	UsesClock bool
}

// params returns the parameters that a scope's expressions may name.
func (s Scope) params() *Params {
	for _, r := range s {
		if r.Params != nil {
			return r.Params
		}
	}
	return new(Params)
}

// bindParam binds $name.
func (b *binder) bindParam(n *node) *Expr {
	declared := b.scope.params().Declared
	found := pick(declared, n.text, func(p *Param) string { return p.Name })
	switch {
	case len(declared) == 0:
		fail(n.start, "unknown parameter %q; declare it, as in params: {%s: string}", n.text, n.text)
	case len(found) != 1:
		var names []string
		for _, p := range declared {
			names = append(names, p.Name)
		}
		fail(n.start, "unknown parameter %q%s", n.text, diag.Suggest(n.text, names))
	}
	found[0].InExpression = true
	if found[0].Broken {
		panic(reported)
	}
	return &Expr{Op: ParamValue, Type: found[0].Type, Name: found[0].Name}
}

// noteQuoted records that a string constant spells a parameter, if it does.
func (p *Params) noteQuoted(text string) {
	for _, declared := range p.Declared {
		declared.IsQuoted = declared.IsQuoted || text == "$"+declared.Name
	}
}

// HasParam reports whether e names a parameter.
func (e *Expr) HasParam() bool { return e.Any(isParam) }

// Names reports whether e, which may be nil, names this parameter.
func (e *Expr) Names(p *Param) bool {
	return e != nil && e.Any(func(part *Expr) bool { return isParam(part) && part.Name == p.Name })
}

func isParam(e *Expr) bool { return e.Op == ParamValue || e.Op == Static && e.Name != "" }

// Spelled returns a scalar as its text, with a result that may be NULL whether or not e may.
func Spelled(e *Expr) *Expr {
	text := cast(0, e, stringType).named(e.SQL)
	text.Nullable = true
	return text
}

// compiledParam returns an argument as a value that the job compiles when it starts, if the argument is a parameter.
// Otherwise it returns nil. compile takes the parameter's text after a prefix, and may return an error too.
func (c *call) compiledParam(i int, compile Func, prefix string) *Expr {
	if c.args[i].Op != ParamValue {
		return nil
	}
	return &Expr{Op: Static, Func: compile, Name: c.text(i).Name, Value: prefix}
}

func paramFunc(name string) Func { return Func{Package: types.Runtime + "param", Name: name} }
