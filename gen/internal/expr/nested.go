package expr

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The elements of [] and of [null] have the type of a bare NULL, until a neighbour or the output gives them another.
// An expression that takes such an element or field is the constant NULL, so that it may have any type.

// maxTypeParts is the most parts that the type of a computed value may have. Each struct_pack can double them.
const maxTypeParts = 10_000

// checkedType returns the type of a computed list or struct, and fails if it is past a limit.
func checkedType(at int, t schema.Type) schema.Type {
	switch parts, depth := measure(t); {
	case depth > maxTypeDepth:
		fail(at, "this value's type nests deeper than the limit of %d", maxTypeDepth)
	case parts > maxTypeParts:
		fail(at, "this value's type has more than %d parts, which is the limit", maxTypeParts)
	}
	return t
}

func measure(t schema.Type) (parts, depth int) {
	for _, f := range t.Fields {
		fieldParts, fieldDepth := measure(f.Type)
		parts, depth = parts+fieldParts, max(depth, fieldDepth)
	}
	return parts + 1, depth + 1
}

// asPart returns e as a list or a struct holds it: rounded if it is a quotient, and without a collation.
func asPart(e *Expr) *Expr {
	if e.Type.Nocase {
		return e.as(stringType)
	}
	return roundByDefault(e)
}

func isFlexible(e *Expr) bool { return e.literal || e.Type.Kind == schema.Null }

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func mapped[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// listOf returns the list of some items, in their common type.
func listOf(at int, items []*Expr) *Expr {
	elements := mapped(unify(at, items...), asPart)
	var element schema.Type
	if len(elements) > 0 {
		element = elements[0].Type
	}
	e := build(MakeList, checkedType(at, schema.ListOf(element)), false, elements...)
	e.items, e.literal = items, all(items, isFlexible)
	return e
}

func structOf(at int, names []string, items []*Expr) *Expr {
	values := mapped(items, asPart)
	t := schema.StructOf()
	for i, name := range names {
		t.Fields = append(t.Fields, schema.Field{Name: name, Type: values[i].Type})
	}
	e := build(MakeStruct, checkedType(at, t), false, values...)
	e.items, e.literal = items, all(items, isFlexible)
	return e
}

// bindStruct binds struct_pack, or a struct in braces.
func (b *binder) bindStruct(n *node) *Expr {
	var names []string
	seen := map[string]bool{}
	for _, name := range n.names {
		if name.text == "" {
			fail(name.start, "a name cannot be empty")
		} else if seen[strings.ToLower(name.text)] {
			fail(name.start, "the struct has two fields named %q", name.text)
		}
		names = append(names, name.text)
		seen[strings.ToLower(name.text)] = true
	}
	return structOf(n.start, names, b.operands(n.args))
}

func fieldName(f schema.Field) string { return f.Name }

// fieldIndex returns the position of the field that a name means, or -1.
func fieldIndex(t schema.Type, name string) int {
	found := pick(t.Fields, name, fieldName)
	return slices.IndexFunc(t.Fields, func(f schema.Field) bool { return len(found) == 1 && f.Name == found[0].Name })
}

// adaptNested gives the items of a list or a struct of literals the types of its neighbour's parts.
func adaptNested(at int, e *Expr, neighbour schema.Type) *Expr {
	if e.Type.Kind != neighbour.Kind {
		return e
	}
	items := slices.Clone(e.items)
	for i, item := range items {
		if e.Op == MakeList {
			items[i] = adapt(at, item, neighbour.Element())
		} else if other := fieldIndex(neighbour, e.Type.Fields[i].Name); other >= 0 {
			items[i] = adapt(at, item, neighbour.Fields[other].Type)
		}
	}
	var adapted *Expr
	if e.Op == MakeList {
		adapted = listOf(at, items)
	} else {
		adapted = structOf(at, mapped(e.Type.Fields, fieldName), items)
	}
	// As a literal, it would be adapted again by each list around it, which doubles the work at every level.
	return adapted.as(adapted.Type).named(e.SQL)
}

// commonNested is common for two types of one nested kind. Two structs give one with the fields of both.
func commonNested(a, b schema.Type) (t schema.Type, related bool) {
	t = schema.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
	for _, f := range b.Fields {
		at := fieldIndex(a, f.Name)
		if at < 0 {
			t.Fields = append(t.Fields, f)
			continue
		}
		t.Fields[at].Type, related = common(a.Fields[at].Type, f.Type)
		if !related {
			return t, false
		}
	}
	return t, true
}

// settled returns a type with int32 in place of each bare NULL.
func settled(t schema.Type) schema.Type {
	if t.Kind == schema.Null {
		return int32Type
	} else if t.IsNested() {
		t.Fields = mapped(t.Fields, func(f schema.Field) schema.Field {
			return schema.Field{Name: f.Name, Type: settled(f.Type)}
		})
	}
	return t
}

// castNested converts between two types of one nested kind. castPart converts each element, value or field.
func castNested(at int, e *Expr, to schema.Type, castPart func(*Expr, schema.Type) *Expr) *Expr {
	convert := func(part *Expr, to schema.Type) *Expr {
		if part.unrounded != nil {
			part = part.unrounded
		}
		if part.SQL == "" {
			part = part.named("a part of " + e.SQL)
		}
		return castPart(part, to)
	}
	switch from := e.Type; {
	case e.Op == MakeList:
		return build(MakeList, to, false,
			mapped(e.Args, func(arg *Expr) *Expr { return convert(arg, to.Element()) })...)
	case e.Op == MakeStruct:
		return castFields(e.Args, from, to, convert)
	case e.Op == Transform && to.Kind == schema.List && from.Kind == e.Args[0].Type.Kind:
		return transform(to, e.Args[0], e.Name, e.Test, convert(e.Args[1], to.Element()))
	case to.Kind == schema.List:
		return transform(to, e, "element", nil, convert(variable("element", "", from.Element()), to.Element()))
	case to.Kind == schema.Map:
		key, value := entryVariables("entry", from)
		keyType := to.Fields[0].Type
		// Any other conversion might make two keys equal.
		if !key.Type.Equal(keyType) && (!key.Type.IsInteger() || !keyType.IsInteger()) {
			fail(at, "cannot convert the keys of %s (%s) to %s", e.inMessage(), from, keyType)
		}
		return transform(to, e, "entry", nil, cast(at, key, keyType), convert(value, to.Fields[1].Type))
	}
	return withFields(e, func(fields []*Expr) *Expr { return castFields(fields, e.Type, to, convert) })
}

// castFields matches fields by name. A field that only the result has is NULL.
func castFields(fields []*Expr, from, to schema.Type, convert func(*Expr, schema.Type) *Expr) *Expr {
	return build(MakeStruct, to, false, mapped(to.Fields, func(f schema.Field) *Expr {
		if at := fieldIndex(from, f.Name); at >= 0 {
			return convert(fields[at], f.Type)
		}
		return null(f.Type)
	})...)
}

// checkSameFields fails if a written struct and its column differ in the names of their fields.
func checkSameFields(e *Expr, to schema.Type) {
	for _, f := range e.Type.Fields {
		if fieldIndex(to, f.Name) < 0 {
			fail(0, "%s has the field %q, but %s has no field of that name", e.inMessage(), f.Name, to)
		}
	}
	for _, f := range to.Fields {
		if fieldIndex(e.Type, f.Name) < 0 {
			fail(0, "%s has the field %q, but %s has no field of that name", to, f.Name, e.inMessage())
		}
	}
}

// withFields returns what use makes of the fields of a struct, which is evaluated once. It is NULL if the struct is.
func withFields(of *Expr, use func(fields []*Expr) *Expr) *Expr {
	if of.Op == MakeStruct {
		return use(of.Args)
	}
	return let(of, func(whole *Expr) *Expr {
		return use(mapped(of.Type.Fields, func(f schema.Field) *Expr { return field(0, whole, f.Name) }))
	})
}

// let returns what use makes of a nested value, which is evaluated once. It is NULL if that value is.
func let(of *Expr, use func(whole *Expr) *Expr) *Expr {
	whole := variable("whole", "", of.Type).named(of.SQL)
	whole.Nullable = false
	result := use(whole)
	if of.IsNullConst() {
		return null(result.Type)
	}
	e := build(Let, result.Type, of.Nullable || result.Nullable, of, result)
	e.Name = "whole"
	return e
}

// inLists names a helper of package lists.
func inLists(name string) Func { return Func{Package: types.Runtime + "lists", Name: name} }

func (f Func) failing() Func {
	f.Fails = true
	return f
}

// fills returns the nested value that f appends to a vector.
func (f Func) fills(t schema.Type, args ...*Expr) *Expr {
	e := strict(Fill, t, args...)
	if e.Op == Fill {
		e.Func = f
	}
	return e
}

// MayOutgrow reports whether a computed list can be very much larger than what it is made of. Generated code then
// checks it against value.MaxBuilt as it grows.
func (e *Expr) MayOutgrow() bool {
	if e.Op == MakeList {
		return len(e.Args) > 1 && HoldsList(e.Type.Element())
	}
	if e.Op != Transform {
		return e.Op == JoinLists
	}
	result := e.Args[len(e.Args)-1]
	isOwnElement := result.Op == Variable && result.owner == e.Name
	return !isOwnElement && (result.Type.IsNested() || types.Of(result.Type).Go == "string")
}
