package expr

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

var stringsType = schema.ListOf(stringType)

func (c *call) list(i int) *Expr {
	return c.accept(i, "a list", schema.ListOf(schema.Type{}), func(t schema.Type) bool {
		return t.Kind == schema.List
	})
}

// listContains is false, and not NULL, if the value is missing from a list that has a NULL.
func listContains(c *call) *Expr {
	list, wanted := c.list(0), c.args[1]
	if list.IsNullConst() || wanted.IsNullConst() {
		return null(boolType)
	}
	if list.Op == MakeList && len(list.items) > 0 && all(list.items, func(e *Expr) bool { return e.literal }) {
		return in(&call{c.name, c.at, nil, slices.Concat([]*Expr{wanted}, list.items)})
	}
	if list.Type.Element().Kind == schema.Null {
		list = cast(c.at, list, schema.ListOf(asPart(wanted).Type))
	}
	element := local("entry", list.Type.Element()).named("an element of " + list.SQL)
	element, wanted = alignForCompare(c.at, element, wanted)
	e := strict(Contains, boolType, list, wanted)
	e.Test = ordered("=", element, local("wanted", wanted.Type))
	return e
}

func isList(e *Expr) bool { return e.Type.Kind == schema.List }

// joinLists returns the elements of some lists in their common type. It is NULL if any of the lists is.
func joinLists(at int, lists ...*Expr) *Expr {
	lists = unify(at, lists...)
	whole := lists[0]
	for _, next := range lists[1:] {
		whole = strict(JoinLists, whole.Type, whole, next)
	}
	return whole
}

// concatLists takes a list that is NULL for an empty one.
func concatLists(c *call) *Expr {
	lists := unify(c.at, c.args...)
	empty := build(MakeList, lists[0].Type, false)
	return joinLists(c.at, mapped(lists, func(list *Expr) *Expr { return coalesce(list, empty) })...)
}

// stringSplit does not split at a separator that is NULL.
func stringSplit(c *call) *Expr {
	text, separator := c.text(0), c.text(1)
	parts := inLists("Split").fills(stringsType, text, separator)
	if !separator.Nullable || text.IsNullConst() {
		return parts
	}
	whole := inLists("Whole").fills(stringsType, text)
	return build(Case, stringsType, true, isNull(separator), whole, parts)
}

// arrayToString skips NULLs, and is NULL if the list has nothing else. A separator that is NULL is a comma.
func arrayToString(c *call) *Expr {
	list := cast(c.nodes[0].start, c.list(0), stringsType)
	separator := coalesce(c.text(1), constant(stringType, ","))
	if list.IsNullConst() {
		return null(stringType)
	}
	return let(list, func(whole *Expr) *Expr {
		return build(Case, stringType, true, inLists("HasOnlyNulls").of(boolType, whole), null(stringType),
			joined(whole, separator))
	})
}

func joined(list, separator *Expr) *Expr {
	return inLists("Join").failing().of(stringType, list, separator)
}

func regexpExtractAll(c *call) *Expr {
	pattern, _ := c.pattern(3, "")
	pattern.Func = inLists("MustPattern")
	if c.args[1].Op == ParamValue {
		pattern.Func = inLists("CompilePattern")
	}
	group := symbol("WholeMatch")
	if len(c.args) > 2 {
		group = c.integer(2)
	}
	return inLists("ExtractAll").failing().fills(stringsType, c.text(0), pattern, group)
}
