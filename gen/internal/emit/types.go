package emit

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// valueType returns the Go type of a value.
func (g *generator) valueType(t schema.Type) *jen.Statement {
	switch info := types.Of(t); {
	case t.IsNested():
		return jen.Qual(columnPkg, "Ref").Types(g.vectorType(t, ""))
	case info.InValue:
		return jen.Qual(valuePkg, info.Go)
	default:
		return jen.Id(info.Go)
	}
}

// vectorType returns the Go type of a vector. A struct type that is met for the first time is named after hint.
func (g *generator) vectorType(t schema.Type, hint string) *jen.Statement {
	generic := func(name string, args ...jen.Code) *jen.Statement { return jen.Qual(columnPkg, name).Types(args...) }
	switch {
	case t.Kind == schema.List:
		return generic("List", g.vectorType(t.Element(), hint))
	case t.Kind == schema.Map:
		return generic("List", generic("Struct",
			generic("Entry", g.vectorType(t.Fields[0].Type, hint), g.vectorType(t.Fields[1].Type, hint))))
	case t.Kind == schema.Struct:
		return generic("Struct", jen.Id(g.structOf(t, hint).name))
	case types.Of(t).Go == "string":
		return jen.Qual(columnPkg, "Bytes")
	}
	return generic("Fixed", g.valueType(t))
}

func (g *generator) structOf(t schema.Type, hint string) *structNames {
	if known := g.structs[t.String()]; known != nil {
		return known
	}
	hint = cmp.Or(hint, typeNoun(t))
	var names []string
	for _, field := range t.Fields {
		names = append(names, field.Name)
	}
	s := &structNames{g.globals.claim(lowerName(upperName(hint)) + "Fields"), goNames(names, "Vectors")}
	g.structs[t.String()] = s
	var vectors []vector
	for _, field := range t.Fields {
		vectors = append(vectors, vector{
			s.fields[field.Name], field.Type, "the field " + schema.Quote(field.Name) + ": " + field.Type.String(),
		})
	}
	g.emitSet(s.name, "holds the fields of a struct", vectors)
	return s
}

// vector is a field of a generated struct of vectors.
type vector struct {
	name  string
	typ   schema.Type
	about string
}

func (g *generator) emitSet(name, about string, vectors []vector) {
	declaration := g.declare("columns", commentLine("%s %s.", name, about))
	method := g.declare("columns", commentLine("Vectors implements column.Set."))
	var addresses []jen.Code
	// A comment above each field keeps gofmt from aligning them, so a new column changes no other line.
	declaration.Type().Id(name).StructFunc(func(fields *jen.Group) {
		for _, v := range vectors {
			fields.Comment("//" + commentLine("%s is %s.", v.name, v.about))
			fields.Id(v.name).Add(g.vectorType(v.typ, v.name))
			addresses = append(addresses, jen.Op("&").Id("c").Dot(v.name))
		}
	})
	method.Func().Params(jen.Id("c").Op("*").Id(name)).Id("Vectors").Params().Index().Qual(columnPkg, "Vector").Block(
		jen.Return(jen.Index().Qual(columnPkg, "Vector").Add(multiline(addresses...))),
	)
}

// schemaType returns the expression that describes a type to the runtime.
func schemaType(t schema.Type) *jen.Statement {
	of := func(name string, args ...jen.Code) *jen.Statement { return jen.Qual(schemaPkg, name).Call(args...) }
	switch {
	case t.Kind == schema.Decimal:
		return of("DecimalOf", jen.Lit(t.Precision), jen.Lit(t.Scale))
	case t.IsTimestamp():
		return of(types.Of(t).Kind+"Of", jen.Lit(t.Precision))
	case t.Nocase:
		return of("NocaseString")
	case t.Kind == schema.List:
		return of("ListOf", schemaType(t.Element()))
	case t.Kind == schema.Map:
		return of("MapOf", schemaType(t.Fields[0].Type), schemaType(t.Fields[1].Type))
	case t.Kind == schema.Struct:
		var fields []jen.Code
		for _, field := range t.Fields {
			fields = append(fields, jen.Qual(schemaPkg, "Field").Values(keyed("Name", jen.Lit(field.Name)),
				keyed("Type", schemaType(field.Type))))
		}
		return jen.Qual(schemaPkg, "StructOf").Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true},
			fields...)
	}
	return of("Of", jen.Qual(schemaPkg, types.Of(t).Kind))
}
