package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// unnestStage declares an unnest's methods, and returns its stage.
func (g *generator) unnestStage(u *ir.Unnest) jen.Code {
	names := g.relations[u.Element.Alias]
	fields := []jen.Code{keyed("Alias", jen.Lit(u.Name))}
	if u.KeepsEmpty {
		fields = append(fields, keyed("KeepsEmpty", jen.True()))
	}
	method, lists := g.emitLists(u)
	fields = append(fields, keyed("Lists", jen.Id("w").Dot(method)))
	fields = append(fields, g.carryField(u.FanOut)...)
	fields = append(fields, g.copiedField(u)...)
	if g.emitDerived(u.Element, "holds the elements of "+u.List.SQL) {
		if gather := g.emitElements(u, lists); gather != "" {
			fields = append(fields, keyed("Gather", jen.Id("w").Dot(gather)))
		}
		fields = append(fields, keyed("Into", address(names.member)))
	}
	if u.Position != "" {
		fields = append(fields, g.fieldIfRead("Position", u.Element, u.Position)...)
	}
	if u.Source != nil {
		fields = append(fields, g.fieldIfRead("Source", u.Element, u.Source.Ref.Column)...)
	}
	return g.runtime("nested", "Unnest").Add(multiline(fields...)).Dot("Stage").Call()
}

// emitLists declares the method that finds each row's list. It returns its name, and the vector that has the lists.
func (g *generator) emitLists(u *ir.Unnest) (method string, vector jen.Code) {
	names := g.relations[u.Element.Alias]
	f := g.streamFrame("joins", "listsOf"+names.upper)
	declaration := f.method(f.name, commentWithSQL(u.List.SQL, "%s adds each row's elements:", f.name)...).
		Params(jen.Id("lists").Op("*").Add(g.runtime("nested", "Lists")))
	addSpan := func(loop *jen.Group, row jen.Code) {
		loop.Id("lists").Dot("Add").Call(jen.Add(vector).Dot("Span").Call(row))
	}
	if u.List.IsStored() {
		declaration.Block(f.eachRow(func(loop *jen.Group) {
			list := f.operand(loop, u.List)
			vector = list.vector
			addSpan(loop, list.row)
		}))
		return f.name, vector
	}
	member := g.members.claim(names.member + "Lists")
	g.workerFields = append(g.workerFields, jen.Id(member).Add(g.vectorType(u.List.Type, names.upper)))
	vector = jen.Id("w").Dot(member)
	declaration.Block(jen.Add(vector).Dot("Reset").Call(), f.eachRow(func(loop *jen.Group) {
		f.appendValue(loop, vector, "listOf"+names.upper, u.List, u.List.SQL)
		addSpan(loop, f.row())
	}))
	return f.name, vector
}

// emitElements declares the method that copies the parts of the elements that are used, and returns its name. It
// returns nothing if no part is.
func (g *generator) emitElements(u *ir.Unnest, lists jen.Code) string {
	names := g.relations[u.Element.Alias]
	elements := func() *jen.Statement { return jen.Op("&").Add(lists).Dot("Elems") }
	isMap := u.List.Type.Kind == schema.Map
	var copies []jen.Code
	for _, c := range u.Element.Table.Read() {
		to := jen.Id("w").Dot(names.member).Dot(names.field(c))
		switch {
		case u.IsField(c) && isMap:
			copies = append(copies,
				to.Dot("Gather").Call(elements().Dot("Fields").Dot(upperName(c.Name)), jen.Id("at")))
		case u.IsField(c):
			field := g.structOf(u.List.Type.Element(), u.Name).fields[c.Name]
			copies = append(copies, to.Dot("Gather").Call(elements().Dot("Fields").Dot(field), jen.Id("at")))
		case c.Name == u.Whole && isMap:
			copies = append(copies,
				g.runtime("nested", "GatherEntries").Call(jen.Op("&").Add(to), elements(), jen.Id("at")))
		case c.Name == u.Whole:
			copies = append(copies, to.Dot("Gather").Call(elements(), jen.Id("at")))
		}
	}
	if copies == nil {
		return ""
	}
	f := g.streamFrame("joins", "gather"+names.upper)
	f.method(f.name, commentLine("%s gives each new row its %s.", f.name, u.Name)).
		Params(jen.Id("at").Index().Int32()).Block(copies...)
	return f.name
}

// emitDerived declares the struct of a relation that a step computes, and the worker's field for it. It does neither,
// and reports false, if none of its columns is used.
func (g *generator) emitDerived(r ir.Relation, about string) bool {
	names := g.relations[r.Alias]
	var vectors []vector
	for _, c := range r.Table.Read() {
		vectors = append(vectors, vector{names.field(c), c.Type, aboutColumn(c)})
	}
	if vectors == nil {
		return false
	}
	g.emitSet(names.columns, about, vectors)
	g.addWorkerField(names.member, names.columns)
	return true
}

// vectorAddress returns a pointer to the worker's vector for a column.
func (g *generator) vectorAddress(ref expr.Ref) jen.Code {
	vector, _ := g.reservedFrame("").vector(ref)
	return jen.Op("&").Add(vector)
}

// fieldIfRead returns a field of a stage that points to a column of a relation, or nothing if the column is not used.
func (g *generator) fieldIfRead(name string, r ir.Relation, column string) []jen.Code {
	if r.Table.Column(column).Unread {
		return nil
	}
	return []jen.Code{keyed(name, g.vectorAddress(expr.Ref{Relation: r.Alias, Column: column}))}
}

// carryField returns the field of a stage that lists the vectors which it repeats, or nothing if there are none.
func (g *generator) carryField(fanOut ir.FanOut) []jen.Code {
	var vectors []jen.Code
	for _, ref := range fanOut.Carried {
		vectors = append(vectors, g.vectorAddress(ref))
	}
	if vectors == nil {
		return nil
	}
	return []jen.Code{keyed("Carry", jen.Index().Qual(columnPkg, "Vector").Add(multiline(vectors...)))}
}

// copiedField returns the field of an unnest's stage that names the lists which later steps copy, or nothing.
func (g *generator) copiedField(u *ir.Unnest) []jen.Code {
	var lists []jen.Code
	for _, list := range u.Copied {
		fields := []jen.Code{keyed("Vector", g.vectorAddress(list.Column))}
		if list.Source != u.Source.Ref {
			fields = append(fields, keyed("Source", g.vectorAddress(list.Source)))
		}
		lists = append(lists, jen.Values(fields...))
	}
	if lists == nil {
		return nil
	}
	return []jen.Code{keyed("Copied", jen.Index().Add(g.runtime("nested", "Copied")).Add(multiline(lists...)))}
}

// indirectOperand returns a column at the row that another column gives.
func (f *frame) indirectOperand(e *expr.Expr) operand {
	vector, _ := f.vector(e.Args[0].Ref)
	sources, current := f.vector(e.Args[1].Ref)
	row := jen.Int().Call(jen.Add(sources).Dot("At").Call(current))
	if !e.Nullable {
		return at(vector, row, nil)
	}
	return at(vector, row, []nullTest{nullAt(vector, row)})
}
