package emit

import (
	"regexp"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// nativeTypes are the package and the name of the Go type that users see for each kind that is not built into Go.
var nativeTypes = map[schema.Kind][2]string{
	schema.JSON: {"encoding/json", "RawMessage"}, schema.Decimal: {"encoding/json", "Number"},
	schema.UUID: {"github.com/google/uuid", "UUID"},
	schema.Date: {"time", "Time"}, schema.Timestamp: {"time", "Time"}, schema.Timestamptz: {"time", "Time"},
	schema.Time: {"time", "Duration"}, schema.Duration: {"time", "Duration"}, schema.IP: {"net/netip", "Addr"},
	schema.CIDR: {"net/netip", "Prefix"},
}

// scalar returns the conversion between a value and the Go type that users see.
func (g *generator) scalar(t schema.Type) *jen.Statement {
	conversion := g.runtime("native", types.Of(t).Kind)
	switch {
	case t.Kind == schema.Decimal:
		return conversion.Call(jen.Lit(t.Precision), jen.Lit(t.Scale))
	case t.IsTimestamp():
		return conversion.Call(jen.Lit(t.Precision))
	case t.Kind == schema.Bool || t.IsNumber():
		return g.runtime("native", "Plain").Types(g.valueType(t)).Call()
	}
	return conversion.Call()
}

// native returns the Go type that users see for a column, and its codec. A struct is named after hint.
func (g *generator) native(t schema.Type, nullable bool, hint string) (goType, codec jen.Code) {
	of := func(name string, args ...jen.Code) jen.Code { return g.runtime("native", name).Call(args...) }
	switch t.Kind {
	case schema.List:
		element, inner := g.native(t.Element(), true, hint+"Element")
		goType, codec = jen.Index().Add(element), of("List", inner)
	case schema.Map:
		key, keyCodec := g.native(t.Fields[0].Type, false, hint+"Key")
		element, inner := g.native(t.Fields[1].Type, true, hint+"Value")
		goType = jen.Index().Add(g.runtime("native", "Entry")).Types(key, element)
		codec = of("Map", keyCodec, inner)
	case schema.Struct:
		names := g.structOf(t, hint)
		var fields []nativeField
		for _, field := range t.Fields {
			fields = append(fields, nativeField{
				names.fields[field.Name], &schema.Column{Name: field.Name, Type: field.Type},
			})
		}
		name := g.globals.claim(hint)
		goType = jen.Id(name)
		codec = of("Struct", g.emitRow(name, "is a struct.", names.name, fields))
	default:
		goType, codec = g.valueType(t), of("Fixed", g.scalar(t))
		if types.Of(t).Go == "string" {
			codec = of("Text", g.scalar(t))
		}
		if named, isNamed := nativeTypes[t.Kind]; isNamed {
			goType = jen.Qual(named[0], named[1])
		} else if t.Kind == schema.Bytes {
			goType = jen.Index().Byte()
		}
	}
	switch {
	case !nullable:
		return goType, codec
	case t.Kind == schema.List || t.Kind == schema.Map || t.Kind == schema.Bytes || t.Kind == schema.JSON:
		return goType, of("OrNil", codec)
	}
	return jen.Op("*").Add(goType), of("Pointer", codec)
}

// nativeField is a column and its field name, which is the same in the struct of vectors and in the row.
type nativeField struct {
	name string
	*schema.Column
}

func nativeFields(names *tableNames, columns []*schema.Column) (fields []nativeField) {
	for _, c := range columns {
		fields = append(fields, nativeField{names.field(c), c})
	}
	return fields
}

var isValidTag = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// emitRow declares a row's struct, and the function that ties it to a struct of vectors. It returns a call of that
// function.
func (g *generator) emitRow(name, about, set string, fields []nativeField) jen.Code {
	declaration := g.declare("rows", commentLine("%s %s", name, about))
	function := g.globals.claim(lowerName(name) + "Codec")
	var members, codecs []jen.Code
	at := func(row string) *jen.Statement {
		return jen.Func().Params(jen.Id("c").Op("*").Id(set), jen.Id(row).Op("*").Id(name))
	}
	vector := func(f nativeField) jen.Code { return jen.Op("&").Id("c").Dot(f.name) }
	for i, f := range fields {
		if f.Meta == schema.Absence {
			codecs = append(codecs, g.runtime("native", "Absence").
				Call(at("_").Params(jen.Op("*").Add(g.vectorType(f.Type, "")), jen.Qual(columnPkg, "Vector")).
					Block(jen.Return(vector(f), vector(fields[i-1])))))
			continue
		}
		goType, codec := g.native(f.Type, !f.NotNull || f.HasDefault, name+f.name)
		member := jen.Comment("//" + commentLine("%s is %s.", f.name, aboutColumn(f.Column))).Line().
			Add(g.columnComment(f.Column)).Id(f.name).Add(goType)
		if isValidTag.MatchString(f.Name) {
			member.Tag(map[string]string{"json": f.Name})
		}
		members = append(members, member)
		codecs = append(codecs,
			g.runtime("native", "Column").Call(jen.Lit(f.Name), codec,
				at("r").Params(jen.Op("*").Add(g.vectorType(f.Type, f.name)), jen.Op("*").Add(goType)).
					Block(jen.Return(vector(f), jen.Op("&").Id("r").Dot(f.name)))))
	}
	declaration.Type().Id(name).Struct(members...)
	all := g.runtime("native", "Fields").Types(jen.Id(set), jen.Id(name))
	g.declare("codecs", commentLine("%s ties each field of %s to its vector.", function, name)).Func().
		Id(function).Params().
		Add(all).Block(jen.Return(jen.Add(all).Add(multiline(codecs...))))
	return jen.Id(function).Call()
}
