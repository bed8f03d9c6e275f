package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// emitDecoder declares the loop that decodes a table's rows from text, and returns it as a function.
func (g *generator) emitDecoder(table *ir.Table, decoder ir.RowDecoder) jen.Code {
	names := g.tables[table]
	reader := g.runtime(decoder.Package, "Reader")
	next := "Next"
	if decoder.InRuns {
		next = "NextRun"
	}
	g.declare("decode", commentLine("decode appends a batch of the rows of %s.", table.Name)).
		Func().Params(jen.Id("c").Op("*").Id(names.columns)).Id("decode").Params(jen.Id("r").Op("*").Add(reader)).Block(
		jen.For(jen.Id("r").Dot(next).Call()).BlockFunc(func(loop *jen.Group) {
			for _, c := range table.Read() {
				vector := jen.Id("c").Dot(names.field(c))
				column := jen.Id("r").Dot("Column").Call()
				switch {
				case !decoder.InRuns:
					loop.Add(g.decodeField(vector, jen.Id("r").Dot("Cell").Call(), c, names.field(c)))
				case c.Meta == schema.Absence:
					loop.Add(eachCell(column, g.decodeField(vector, jen.Id("cell"), c, names.field(c))))
				default:
					loop.Add(g.decodeColumn(vector, column, c.Type, names.field(c)))
				}
			}
		}),
	)
	return names.method("decode")
}

// readInRuns are the types for which package text has a loop over a whole column.
var readInRuns = []string{"Int", "Float", "String", "Timestamp", "Timestamptz"}

// decodeColumn returns the statement that appends a column of a run to a vector.
func (g *generator) decodeColumn(vector, column jen.Code, t schema.Type, hint string) jen.Code {
	if slices.Contains(readInRuns, types.Of(t).Name) {
		return jen.Qual(textPkg, types.Of(t).Name+"s").Call(jen.Op("&").Add(vector), column)
	}
	byCell := g.decodeCell(vector, jen.Id("cell"), t, hint)
	if !t.IsShallow() {
		return eachCell(column, byCell)
	}
	byParts := jen.Id(g.partsDecoder(t, hint)).Call(jen.Op("&").Add(vector), jen.Id("parts"))
	return jen.For(jen.List(jen.Id("parts"), jen.Id("cell")).Op(":=").Range().Add(column).Dot("Nested")).
		Block(jen.If(jen.Id("parts").Op("!=").Nil()).Block(byParts).Else().Block(byCell))
}

func eachCell(column, statement jen.Code) jen.Code {
	return jen.For(jen.Id("cell").Op(":=").Range().Add(column).Dot("Cells")).Block(statement)
}

// partsDecoder returns the name of the function that appends many values of a shallow type, a field at a time.
func (g *generator) partsDecoder(t schema.Type, hint string) string {
	name, isNew := g.codec("decodeMany", t, hint)
	if !isNew {
		return name
	}
	declaration := g.declare("decode", commentLine("%s appends several of %s, a field at a time.", name, t))
	var body []jen.Code
	for _, p := range g.parts(t, hint) {
		if p.Type.IsNested() {
			body = append(body, jen.Id(g.partsDecoder(p.Type, p.hint)).Call(jen.Op("&").Add(p.vector), jen.Id("parts")))
		} else {
			body = append(body, g.decodeColumn(p.vector, jen.Id("parts").Dot("Column").Call(), p.Type, p.hint))
		}
	}
	if ends := jen.Id("v").Dot("Ends"); t.Kind == schema.List {
		length := jen.Id("v").Dot("Elems").Dot("Len").Call()
		body = append(body, jen.Add(ends).Op("=").Id("parts").Dot("AppendEnds").Call(ends, length))
	} else {
		body = append(body, jen.Id("v").Dot("Extend").Call(jen.Id("parts").Dot("Len").Call()))
	}
	declaration.Func().Id(name).
		Params(jen.Id("v").Op("*").Add(g.vectorType(t, hint)), jen.Id("parts").Op("*").Qual(textPkg, "Parts")).
		Block(body...)
	return name
}

func (g *generator) decodeField(vector, cell jen.Code, c *schema.Column, hint string) jen.Code {
	if c.Meta == schema.Absence {
		return jen.Add(vector).Dot("Put").Call(jen.Qual(textPkg, "Absent").Call(cell))
	}
	return g.decodeCell(vector, cell, c.Type, hint)
}

// decodeCell returns the statement that appends a cell to a vector.
func (g *generator) decodeCell(vector, cell jen.Code, t schema.Type, hint string) jen.Code {
	if t.IsNested() {
		return jen.Id(g.nestedDecoder(t, hint)).Call(jen.Op("&").Add(vector), cell)
	}
	return jen.Add(vector).Dot("Put").Call(g.readCell(cell, t))
}

// readCell returns the call that gives a scalar cell's value, and whether it is known.
func (g *generator) readCell(cell jen.Code, t schema.Type) jen.Code {
	read := jen.Qual(textPkg, types.Of(t).Name)
	if types.Of(t).Generic {
		read.Types(g.valueType(t))
	}
	return read.Call(cell)
}

// part is a vector inside the nested vector v.
type part struct {
	vector jen.Code
	schema.Field
	hint string
}

func (g *generator) parts(t schema.Type, hint string) (parts []part) {
	v := func() *jen.Statement { return jen.Id("v") }
	for i, field := range t.Fields {
		switch t.Kind {
		case schema.List:
			parts = append(parts, part{v().Dot("Elems"), field, hint + "Element"})
		case schema.Map:
			name := [...]string{"Key", "Value"}[i]
			parts = append(parts, part{v().Dot("Elems").Dot("Fields").Dot(name), field, hint + name})
		default:
			name := g.structOf(t, hint).fields[field.Name]
			parts = append(parts, part{v().Dot("Fields").Dot(name), field, hint + name})
		}
	}
	return parts
}

// codec returns the name of the function that decodes or encodes a nested type, and whether the caller must declare it.
func (g *generator) codec(verb string, t schema.Type, hint string) (name string, isNew bool) {
	key := verb + t.String()
	isNew = g.codecs[key] == ""
	if isNew {
		g.codecs[key] = g.globals.claim(verb + hint)
	}
	return g.codecs[key], isNew
}

func (g *generator) nestedDecoder(t schema.Type, hint string) string {
	name, isNew := g.codec("decode", t, hint)
	if !isNew {
		return name
	}
	declaration := g.declare("decode", commentLine("%s appends a %s.", name, t))
	var cells []jen.Code
	for _, p := range g.parts(t, hint) {
		cells = append(cells, g.decodeCell(p.vector, jen.Id("cells").Dot("Cell").Call(), p.Type, p.hint))
	}
	open := "Struct"
	body := append(cells, jen.Id("v").Dot("Extend").Call(jen.Lit(1)))
	if t.Kind != schema.Struct {
		if t.Kind == schema.Map {
			cells = append(cells, jen.Id("v").Dot("Elems").Dot("Extend").Call(jen.Lit(1)))
		}
		open = "Items"
		body = []jen.Code{
			jen.For(jen.Id("cells").Dot("Next").Call()).Block(cells...),
			jen.Id("v").Dot("EndAt").Call(jen.Id("v").Dot("Elems").Dot("Len").Call(), jen.Qual(columnPkg, "Known")),
		}
	}
	declaration.Func().Id(name).Params(jen.Id("v").Op("*").Add(g.vectorType(t, hint)),
		jen.Id("cell").Op("*").Qual(textPkg, "Cell")).Block(
		append([]jen.Code{
			jen.List(jen.Id("cells"), jen.Id("known")).Op(":=").Id("cell").Dot(open).Call(),
			jen.If(jen.Op("!").Id("known")).Block(g.appendNull(targetNamed("v"), t), jen.Return()),
		}, body...)...,
	)
	return name
}

func writer(method string, args ...jen.Code) *jen.Statement {
	return jen.Id("w").Dot(method).Call(args...)
}

// emitEncoder declares the loop that encodes a table's rows as text, and returns it as a function.
func (g *generator) emitEncoder(table *ir.Table, objects bool) jen.Code {
	names := g.tables[table]
	g.declare("encode", commentLine("encode writes rows of %s.", table.Name)).
		Func().Params(jen.Id("c").Op("*").Id(names.columns)).Id("encode").Params(jen.Id("w").Op("*").Qual(textPkg,
		"Writer"), jen.Id("rows").Int()).Block(
		jen.For(jen.Id("i").Op(":=").Range().Id("rows")).BlockFunc(func(loop *jen.Group) {
			var putBack []jen.Code
			if slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Meta == schema.Rest }) {
				loop.Id("start").Op(":=").Len(jen.Id("w").Dot("Buffer"))
			}
			if objects {
				loop.Add(writer("Open", jen.LitRune('{'), jen.Qual(textPkg, "NotNull")))
			}
			for _, c := range table.InFiles() {
				to := jen.Id("w")
				if c.Meta == schema.Rest {
					putBack = append(putBack,
						writer("PutBack", jen.Id("start"), jen.Op("&").Id("c").Dot(names.field(c)), jen.Id("i")))
					continue
				} else if objects {
					to = member(c.Path()[0])
				}
				loop.Add(g.encodeValue(to, jen.Id("c").Dot(names.field(c)), "i", c.Type, names.field(c)))
			}
			if objects {
				loop.Add(writer("Close", jen.LitRune('}')))
			}
			for _, statement := range append(putBack, writer("EndRow")) {
				loop.Add(statement)
			}
		}),
	)
	return names.method("encode")
}

// member returns the call that writes a JSON key. Its value is the writer.
func member(name string) *jen.Statement {
	return writer("Key", jen.Lit(string(text.AppendJSONString(nil, name))+":"))
}

func (g *generator) encodeValue(to, vector jen.Code, row string, t schema.Type, hint string) jen.Code {
	args := []jen.Code{to, jen.Op("&").Add(vector), jen.Id(row)}
	switch {
	case t.IsNested():
		return jen.Id(g.nestedEncoder(t, hint)).Call(args...)
	case t.Kind == schema.Decimal:
		args = append(args, jen.Qual(valuePkg, "Scale").Call(jen.Lit(t.Scale)))
	case t.IsTimestamp():
		args = append(args, jen.Qual(valuePkg, "Digits").Call(jen.Lit(t.Precision)))
	}
	return jen.Qual(textPkg, "Put"+types.Of(t).Name).Call(args...)
}

func (g *generator) nestedEncoder(t schema.Type, hint string) string {
	name, isNew := g.codec("encode", t, hint)
	if !isNew {
		return name
	}
	declaration := g.declare("encode", commentLine("%s writes a %s.", name, t))
	parts := g.parts(t, hint)
	item := func(p part) jen.Code { return g.encodeValue(jen.Id("w"), p.vector, "at", p.Type, p.hint) }
	eachItem := jen.For(
		jen.List(jen.Id("at"), jen.Id("end")).Op(":=").Id("v").Dot("Span").Call(jen.Id("i")), jen.Id("at").Op("<").
			Id("end"), jen.Id("at").Op("++"),
	)
	opener, closer := '{', '}'
	var body []jen.Code
	switch t.Kind {
	case schema.List:
		opener = '['
		closer = ']'
		body = []jen.Code{eachItem.Block(item(parts[0]))}
	case schema.Map:
		body = []jen.Code{eachItem.Block(
			jen.Id("start").Op(":=").Len(jen.Id("w").Dot("Buffer")), item(parts[0]), writer("Colon", jen.Id("start")),
			item(parts[1]),
		)}
	default:
		for _, p := range parts {
			body = append(body, g.encodeValue(member(p.Name), p.vector, "i", p.Type, p.hint))
		}
	}
	declaration.Func().Id(name).Params(jen.Id("w").Op("*").Qual(textPkg, "Writer"),
		jen.Id("v").Op("*").Add(g.vectorType(t, hint)), jen.Id("i").Int()).Block(
		jen.If(writer("Open", jen.LitRune(opener), jen.Id("v").Dot("IsNull").Call(jen.Id("i")))).
			Block(append(body, writer("Close", jen.LitRune(closer)))...),
	)
	return name
}
