package expr

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// clockNames has the type that each name of the time gives. All may be called without arguments.
var clockNames = map[string]schema.Type{
	"now": schema.TimestamptzOf(6), "current_timestamp": schema.TimestamptzOf(6),
	"today": dateType, "current_date": dateType,
}

// bindClock binds a name of the time, and returns nil for any other node. A column or a function of the user's own
// goes before such a name.
func (b *binder) bindClock(n *node) *Expr {
	var name string
	switch {
	case n.kind == callNode && !b.scope.hasFunction(n.text):
		name = n.text
	case n.kind == nameNode && len(n.names) == 1 && n.names[0].kind == wordToken && !b.scope.hasColumn(n.names[0].text):
		name = strings.ToLower(n.names[0].text)
	}
	t, isClock := clockNames[name]
	switch {
	case !isClock || n.kind == nameNode && !strings.HasPrefix(name, "current_"):
		return nil
	case len(n.args) > 0:
		fail(n.start, "%s takes no arguments", name)
	}
	b.scope.params().UsesClock = true
	return cast(n.start, &Expr{Op: Now, Type: schema.TimestamptzOf(6)}, t)
}

func (s Scope) hasFunction(name string) bool {
	return slices.ContainsFunc(s, func(r *Relation) bool {
		return slices.ContainsFunc(r.Functions, func(f *UserFunction) bool { return f.Name == name })
	})
}

func (s Scope) hasColumn(name string) bool {
	return slices.ContainsFunc(s, func(r *Relation) bool {
		return r.Hidden == "" && pick(r.Columns, name, nameOf) != nil
	})
}

// HasClock reports whether e, which may be nil, asks for the time.
func (e *Expr) HasClock() bool {
	return e != nil && e.Any(func(part *Expr) bool { return part.Op == Now })
}
