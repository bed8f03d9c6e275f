package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The methods of a nested vector reach its children through an interface, which suits a batch but not a row. So each
// nested type gets its own functions for what an expression does to one row.

// vectorFunction returns the name of a function whose first parameter is the vector v, and declares it once.
// The comment follows the name, and ends with the type.
func (g *generator) vectorFunction(verb, comment string, t schema.Type, declare func(signature) jen.Code) jen.Code {
	name, isNew := g.codec(verb, t, typeNoun(t))
	if isNew {
		declaration := g.declare("vectors", commentLine("%s %s %s.", name, comment, t))
		declaration.Func().Id(name).Add(declare(func(more ...jen.Code) *jen.Statement {
			return jen.Params(append([]jen.Code{jen.Id("v").Op("*").Add(g.vectorType(t, typeNoun(t)))}, more...)...)
		}))
	}
	return jen.Id(name)
}

// signature returns the parameters of a vectorFunction, given those after the vector.
type signature func(more ...jen.Code) *jen.Statement

// typeNoun returns a short name for a type, such as StringList.
func typeNoun(t schema.Type) string {
	switch t.Kind {
	case schema.List:
		return typeNoun(t.Element()) + "List"
	case schema.Map:
		return typeNoun(t.Fields[1].Type) + "Map"
	case schema.Struct:
		return upperName(t.Fields[0].Name) + "Struct"
	}
	return types.Of(t).Kind
}

// eachChild returns what do makes of each vector inside v.
func (g *generator) eachChild(t schema.Type, do func(target, schema.Type) jen.Code) (codes []jen.Code) {
	for i, child := range g.children(jen.Id("v"), t) {
		codes = append(codes, do(child, t.Fields[i].Type))
	}
	return codes
}

// appendNull returns the statement that appends NULL to a vector.
func (g *generator) appendNull(to target, t schema.Type) jen.Code {
	if t.Kind != schema.Struct {
		return to.call("AppendNull")
	}
	return jen.Add(g.vectorFunction("appendNull", "appends NULL as a", t, func(params signature) jen.Code {
		v := targetNamed("v")
		own := []jen.Code{v.call("SetNull", v.call("Len")), v.call("Extend", jen.Lit(1))}
		return params().Block(append(g.eachChild(t, g.appendNull), own...)...)
	})).Call(to.pointer)
}

// appendKnown returns the statement that appends a value to a vector. Only a nested value may still be NULL.
func (g *generator) appendKnown(to target, t schema.Type, value jen.Code) jen.Code {
	if !t.IsNested() {
		return to.call("Append", value)
	}
	return jen.Add(g.vectorFunction("copy", "appends a copy of a", t, func(params signature) jen.Code {
		return params(jen.Id("from").Add(g.valueType(t))).Block(g.copyStatements(t)...)
	})).Call(to.pointer, value)
}

// appendElements returns the statement that appends the elements of a list to the row that a vector has yet to end.
func (g *generator) appendElements(to target, t schema.Type, list jen.Code) jen.Code {
	return jen.Add(g.vectorFunction("extend", "appends the elements of a", t, func(params signature) jen.Code {
		return params(jen.Id("from").Add(g.valueType(t))).Block(g.copyElements(t))
	})).Call(to.pointer, list)
}

// The functions that copy take the value as a column.Ref named from.
var fromVector, fromRow jen.Code = jen.Id("from").Dot("In"), jen.Id("from").Dot("Row")

func (g *generator) copyStatements(t schema.Type) []jen.Code {
	v := targetNamed("v")
	ifNull := jen.If(nullAt(fromVector, fromRow).isNull).Block(g.appendNull(v, t), jen.Return())
	if t.Kind == schema.Struct {
		return append(append([]jen.Code{ifNull}, g.copyChildren(t, fromRow)...), v.call("Extend", jen.Lit(1)))
	}
	return []jen.Code{ifNull, g.copyElements(t), v.endList()}
}

func (g *generator) copyElements(t schema.Type) jen.Code {
	copies := g.copyChildren(t, jen.Id("at"))
	if t.Kind == schema.Map {
		copies = append(copies, targetNamed("v").elements().call("Extend", jen.Lit(1)))
	}
	return eachElement(fromVector, fromRow).Block(copies...)
}

// copyChildren returns the statements that copy one row of each vector inside from.
func (g *generator) copyChildren(t schema.Type, row jen.Code) (copies []jen.Code) {
	sources := g.children(fromVector, t)
	for i, child := range g.children(jen.Id("v"), t) {
		source := at(sources[i].vector, row, nil).code
		if part := t.Fields[i].Type; part.IsNested() {
			copies = append(copies, g.appendKnown(child, part, source))
		} else {
			copies = append(copies, child.call("Put", source, nullAt(sources[i].vector, row).isKnown))
		}
	}
	return copies
}

// reset returns the statement that empties a vector.
func (g *generator) reset(of target, t schema.Type) jen.Code {
	if !t.IsNested() {
		return of.call("Reset")
	}
	return jen.Add(g.vectorFunction("reset", "empties a vector of", t, func(params signature) jen.Code {
		v := targetNamed("v")
		own := []jen.Code{v.call("ResetOwn")}
		if t.Kind == schema.Map {
			own = append(own, v.elements().call("ResetOwn"))
		}
		return params().Block(append(own, g.eachChild(t, g.reset)...)...)
	})).Call(of.pointer)
}

// sizeOf returns about how many bytes a flat vector takes.
func (g *generator) sizeOf(of target, t schema.Type) jen.Code {
	if !t.IsNested() {
		return of.call("Size", jen.Lit(0), of.call("Len"))
	}
	return jen.Add(g.vectorFunction("sizeOf", "returns the bytes in a vector of", t, func(params signature) jen.Code {
		sum := jen.Lit(8).Op("*").Id("v").Dot("Len").Call()
		for _, size := range g.eachChild(t, g.sizeOf) {
			sum.Op("+").Add(size)
		}
		return params().Int().Block(jen.Return(sum))
	})).Call(of.pointer)
}
