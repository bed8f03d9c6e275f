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
	name := n.text
	if n.kind == nameNode && len(n.names) == 1 && n.names[0].kind == wordToken {
		name = strings.ToLower(n.names[0].text)
	}
	t, isClock := clockNames[name]
	isCall := isClock && n.kind == callNode && !b.scope.hasUserFunction(name)
	isKeyword := isClock && n.kind == nameNode && strings.HasPrefix(name, "current_") && !b.hasColumn(n.names[0])
	if !isCall && !isKeyword {
		return nil
	}
	if len(n.args) > 0 {
		fail(n.start, "%s takes no arguments", name)
	}
	b.scope.params().UsesClock = true
	return cast(n.start, &Expr{Op: Now, Type: schema.TimestamptzOf(6)}, t)
}

// hasColumn reports whether a name is a column's, a lambda's parameter's or that of an earlier item of select.
func (b *binder) hasColumn(name token) bool {
	_, isEarlier := b.scope.earlier([]token{name})
	return isEarlier || pick(b.parameters, name.text, nameOf) != nil ||
		slices.ContainsFunc(b.scope, func(r *Relation) bool {
			return r.Hidden == "" && pick(r.Columns, name.text, nameOf) != nil
		})
}

// HasClock reports whether e, which may be nil, asks for the time.
func (e *Expr) HasClock() bool {
	return e != nil && e.Any(func(part *Expr) bool { return part.Op == Now })
}
