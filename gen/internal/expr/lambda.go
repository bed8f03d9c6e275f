package expr

import (
	"slices"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The names of a Transform's variables are its own Name with one of these after it. Its element has none.
const (
	KeySuffix      = "Key"
	ValueSuffix    = "Value"
	PositionSuffix = "Position"
)

func variable(owner, suffix string, t schema.Type) *Expr {
	return &Expr{Op: Variable, Type: t, Nullable: true, Name: owner + suffix, owner: owner}
}

func entryVariables(owner string, of schema.Type) (key, value *Expr) {
	key = variable(owner, KeySuffix, of.Fields[0].Type)
	key.Nullable = false
	return key, variable(owner, ValueSuffix, of.Fields[1].Type)
}

// transform returns the results for each element or entry that passes test. A nil test passes all of them.
func transform(t schema.Type, of *Expr, name string, test *Expr, results ...*Expr) *Expr {
	if of.IsNullConst() {
		return null(t)
	}
	e := build(Transform, t, of.Nullable, append([]*Expr{of}, results...)...)
	e.Name, e.Test = name, test
	if test != nil {
		e.size += test.size
	}
	return e
}

// FreeVariables returns each Variable and Position in e that belongs to an expression around e.
func (e *Expr) FreeVariables() []*Expr {
	if e == nil || e.Op == Shared {
		return nil
	} else if e.Op == Variable || e.Op == Position {
		return []*Expr{e}
	}
	if e.Op == Transform || e.Op == Let {
		return union(e.Args[0].FreeVariables(), e.Captured())
	}
	return freeIn(e.Args)
}

// Captured returns the variables from around a Transform or a Let that its results and its test use.
func (e *Expr) Captured() []*Expr {
	used := union(freeIn(e.Args[1:]), e.Test.FreeVariables())
	return slices.DeleteFunc(used, func(v *Expr) bool { return v.owner == e.Name })
}

func freeIn(parts []*Expr) (free []*Expr) {
	for _, part := range parts {
		free = union(free, part.FreeVariables())
	}
	return free
}

func union(variables, more []*Expr) []*Expr {
	for _, v := range more {
		if !slices.ContainsFunc(variables, func(other *Expr) bool { return other.Name == v.Name }) {
			variables = append(variables, v)
		}
	}
	return variables
}

// lambdaFunctions take a list and a lambda. The value says whether the function filters.
var lambdaFunctions = map[string]bool{
	"list_transform": false, "list_apply": false, "array_transform": false, "list_filter": true, "array_filter": true,
}

// bindLambdaCall binds list_transform and list_filter.
func (b *binder) bindLambdaCall(n *node) *Expr {
	if len(n.args) != 2 || n.args[1].kind != lambdaNode {
		fail(n.start, "%s takes a list and a lambda, as in %[1]s(tags, x -> ...)", n.text)
	}
	list := (&call{n.text, n.start, n.args, b.operands(n.args[:1])}).list(0)
	name := "element"
	if b.lambdas > 0 {
		name += strconv.Itoa(b.lambdas + 1)
	}
	element := variable(name, "", list.Type.Element())
	if element.Type.Kind == schema.Null {
		element = null(element.Type)
	}
	position := &Expr{Op: Position, Type: int64Type, Name: name + PositionSuffix, owner: name}
	body := b.bindLambda(n.args[1], element, position)
	if !lambdaFunctions[n.text] {
		body = asPart(body)
		return transform(checkedType(n.start, schema.ListOf(body.Type)), list, name, nil, body)
	}
	if body.Type.IsNumber() {
		body = cast(n.start, body, boolType)
	}
	return transform(list.Type, list, name, asCondition(n.args[1].args[0].start, body), element)
}

func (b *binder) bindLambda(n *node, arguments ...*Expr) *Expr {
	if len(n.names) > len(arguments) {
		fail(n.names[len(arguments)].start, "a lambda takes an element and its position, and no more")
	}
	if len(n.names) == 2 && n.names[0].text == n.names[1].text {
		fail(n.names[1].start, "the lambda has two parameters named %q", n.names[1].text)
	}
	inner := *b
	inner.parameters, inner.lambdas, inner.exact = slices.Clone(b.parameters), b.lambdas+1, nil
	for i, name := range n.names {
		inner.parameters = append(inner.parameters, Named{Path: []string{name.text}, Expr: arguments[i]})
	}
	return inner.operand(n.args[0])
}

// resolve is Scope.resolve with two more kinds of name. A lambda's parameter hides a column or a table, and those hide
// an earlier name of select.
func (b *binder) resolve(names []token) (Named, []token) {
	if found := pick(b.parameters, names[0].text, nameOf); found != nil {
		return found[len(found)-1], names[1:]
	}
	if earlier, found := b.scope.earlier(names); found {
		earlier.isEarlier = true
		return earlier, names[len(earlier.Path):]
	}
	return b.scope.resolve(names)
}
