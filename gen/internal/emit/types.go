package emit

import (
	"math"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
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
		return generic("List", generic("Struct", generic("Entry", g.vectorType(t.Fields[0].Type, hint), g.vectorType(t.Fields[1].Type, hint))))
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
	var names []string
	for _, field := range t.Fields {
		names = append(names, field.Name)
	}
	s := &structNames{g.globals.claim(lowerName(upperName(hint)) + "Fields"), settle(names, "Vectors")}
	g.structs[t.String()] = s
	var vectors []vector
	for _, field := range t.Fields {
		vectors = append(vectors, vector{s.fields[field.Name], field.Type, schema.Quote(field.Name) + " " + field.Type.String()})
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
	declaration, method := g.declare("columns", says("%s %s.", name, about)), g.declare("columns", says("Vectors implements column.Set."))
	var addresses []jen.Code
	// A comment above each field keeps gofmt from aligning them, so a new column changes no other line.
	declaration.Type().Id(name).StructFunc(func(fields *jen.Group) {
		for _, v := range vectors {
			fields.Comment("//" + says("%s is %s.", v.name, v.about))
			fields.Id(v.name).Add(g.vectorType(v.typ, v.name))
			addresses = append(addresses, jen.Op("&").Id("c").Dot(v.name))
		}
	})
	method.Func().Params(jen.Id("c").Op("*").Id(name)).Id("Vectors").Params().Index().Qual(columnPkg, "Vector").Block(
		jen.Return(jen.Index().Qual(columnPkg, "Vector").Add(lines(addresses...))),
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
			fields = append(fields, jen.Qual(schemaPkg, "Field").Values(keyed("Name", jen.Lit(field.Name)), keyed("Type", schemaType(field.Type))))
		}
		return jen.Qual(schemaPkg, "StructOf").Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}, fields...)
	}
	return of("Of", jen.Qual(schemaPkg, types.Of(t).Kind))
}

func (g *generator) zero(t schema.Type) *jen.Statement {
	switch info := types.Of(t); {
	case t.IsNested() || info.InValue:
		return jen.Parens(g.valueType(t).Values())
	case info.Go == "string":
		return jen.Lit("")
	case t.Kind == schema.Bool:
		return jen.False()
	}
	return jen.Lit(0)
}

// constant returns a value that is not NULL. A number has no Go type unless typed is set.
// Composite literals are in parentheses, as they may stand in the condition of an if.
func (g *generator) constant(t schema.Type, v any, typed bool) *jen.Statement {
	var number string
	switch v := v.(type) {
	case value.Decimal:
		if t.Kind == schema.Decimal {
			return decimalConstant(v)
		}
		number = string(value.AppendDecimal(nil, v, 0))
	case float64:
		if special := specialFloat(v); special != nil {
			return g.valueType(t).Call(special)
		}
		if number = string(value.AppendFloat(nil, v)); t.Kind == schema.Float32 {
			number = string(value.AppendFloat(nil, float32(v)))
		}
	case value.UUID:
		return jen.Qual(valuePkg, "UUID").Call(jen.Index().Byte().Call(jen.Lit(string(v[:]))))
	case value.IP:
		return jen.Parens(ipConstant(v))
	case value.CIDR:
		return jen.Parens(jen.Qual(valuePkg, "CIDR").Values(keyed("First", ipConstant(v.First)), keyed("Bits", jen.Lit(int(v.Bits)))))
	default:
		return jen.Lit(v)
	}
	if typed {
		return g.valueType(t).Call(jen.Id(number))
	}
	return jen.Id(number)
}

func specialFloat(f float64) *jen.Statement {
	switch {
	case math.IsNaN(f):
		return jen.Qual("math", "NaN").Call()
	case math.IsInf(f, 0):
		return jen.Qual("math", "Inf").Call(jen.Lit(int(math.Copysign(1, f))))
	case f == 0 && math.Signbit(f):
		return jen.Qual("math", "Copysign").Call(jen.Lit(0), jen.Lit(-1))
	}
	return nil
}

func hex(word uint64) jen.Code { return jen.Id("0x" + strconv.FormatUint(word, 16)) }

func decimalConstant(d value.Decimal) *jen.Statement {
	if digits, fits := value.FitDecimal[int64](d); fits {
		return jen.Qual(valuePkg, "DecimalOf").Types(jen.Int64()).Call(jen.Lit(int(digits)))
	}
	return jen.Parens(jen.Qual(valuePkg, "Decimal").Values(keyed("Lo", hex(d.Lo)), keyed("Hi", jen.Lit(int(d.Hi)))))
}

func ipConstant(ip value.IP) *jen.Statement {
	return jen.Qual(valuePkg, "IP").Values(keyed("Hi", hex(ip.Hi)), keyed("Lo", hex(ip.Lo)), keyed("V6", jen.Lit(ip.V6)))
}
