package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A computed list or struct is appended to a vector. That is the output's own vector wherever it can be. Where another
// expression takes the value, it is a vector of the scratch struct, which has that one row.

// isBuilt reports whether an expression makes a new nested value, rather than find one.
func isBuilt(e *expr.Expr) bool {
	switch e.Op {
	case expr.MakeList, expr.MakeStruct, expr.Transform, expr.Fill, expr.JoinLists:
		return true
	}
	return false
}

// target is a vector that is appended to, as the receiver of a method and as an argument.
type target struct{ vector, pointer jen.Code }

func targetNamed(pointer string) target { return target{jen.Id(pointer), jen.Id(pointer)} }

func targetOf(vector jen.Code) target { return target{vector, jen.Op("&").Add(vector)} }

func (t target) call(method string, args ...jen.Code) *jen.Statement {
	return jen.Add(t.vector).Dot(method).Call(args...)
}

func (t target) elements() target { return targetOf(jen.Add(t.vector).Dot("Elems")) }

// endList returns the statement that makes a row of the elements which were appended last.
func (t target) endList() jen.Code {
	return t.call("EndAt", t.elements().call("Len"), jen.Qual(columnPkg, "Known"))
}

// children returns the vectors inside a nested one: its elements, its keys and values, or its fields.
func (g *generator) children(of jen.Code, t schema.Type) (children []target) {
	for i, field := range t.Fields {
		child := jen.Add(of)
		switch t.Kind {
		case schema.List:
			child.Dot("Elems")
		case schema.Map:
			child.Dot("Elems").Dot("Fields").Dot([...]string{"Key", "Value"}[i])
		default:
			child.Dot("Fields").Dot(g.structOf(t, "").fields[field.Name])
		}
		children = append(children, targetOf(child))
	}
	return children
}

// put adds the statements that append an expression's value to a vector.
func (f *frame) put(block *jen.Group, to target, e *expr.Expr) {
	switch {
	case e.IsNullConst():
		block.Add(f.appendNull(to, e.Type))
	case e.Op == expr.MakeList:
		f.putList(block, to, e)
	case e.Op == expr.MakeStruct:
		for i, field := range f.children(to.vector, e.Type) {
			f.put(block, field, e.Args[i])
		}
		block.Add(to.call("Extend", jen.Lit(1)))
	case e.Op == expr.JoinLists:
		f.putJoined(block, to, e)
	case e.Op == expr.Fill:
		args, nulls := f.operands(block, e)
		args = append([]operand{{term: term{code: to.pointer}}}, args...)
		f.putUnless(block, nulls, to, e.Type, f.callOf(e, args))
	case e.Op == expr.Transform || e.Op == expr.Let && isBuilt(e.Args[1]):
		name := f.methods().claim(f.name + "Build")
		f.defineBuilder(name, e)
		block.Add(f.call(name, append(variableArgs(e.FreeVariables()), to.pointer)...))
	case e.Nullable && !e.Type.IsNested() && (e.Op == expr.Column || e.Op == expr.Variable):
		o := f.operand(block, e)
		block.Add(to.call("Put", o.code, o.nulls[0].isKnown))
	case e.Nullable && !e.Type.IsNested() && isHelper(e):
		block.Add(to.call("Put", f.callHelper(e)))
	default:
		o := f.operand(block, e)
		f.putUnless(block, o.nulls, to, e.Type, f.appendKnown(to, e.Type, o.code))
	}
}

// putUnless adds a statement that appends NULL if any of the tests holds, and otherwise runs appendKnown.
func (f *frame) putUnless(block *jen.Group, nulls []nullTest, to target, t schema.Type, appendKnown jen.Code) {
	if nulls == nil {
		block.Add(appendKnown)
		return
	}
	block.If(anyNull(nulls).code).Block(f.appendNull(to, t)).Else().Block(appendKnown)
}

func (f *frame) putList(block *jen.Group, to target, e *expr.Expr) {
	if !e.MayOutgrow() {
		for _, element := range e.Args {
			f.put(block, to.elements(), element)
		}
		block.Add(to.endList())
		return
	}
	isWithinLimit := jen.Op("!").Add(f.watchSize(block, to, e.Type))
	f.put(block, to.elements(), e.Args[0])
	for _, element := range e.Args[1:] {
		block.If(isWithinLimit).BlockFunc(func(then *jen.Group) { f.put(then, to.elements(), element) })
	}
	block.Add(to.endList())
}

// putJoined appends no elements for a row that has failed, so that lists which keep doubling stop at the limit.
func (f *frame) putJoined(block *jen.Group, to target, e *expr.Expr) {
	lists, nulls := f.operands(block, e)
	checkSize := f.watchSize(block, to, e.Type)
	copies := []jen.Code{f.appendElements(to, e.Type, lists[0].code), f.appendElements(to, e.Type, lists[1].code)}
	joining := jen.If(jen.Op("!").Add(f.batch()).Dot("Eval").Dot("Failed").Call()).
		Block(append(copies, checkSize)...).Line().Add(to.endList())
	f.putUnless(block, nulls, to, e.Type, joining)
}

// watchSize notes the size of a vector. It returns a call that fails the row, and is true, if the vector has grown by
// more than the limit since.
func (f *frame) watchSize(block *jen.Group, of target, t schema.Type) jen.Code {
	before := jen.Id(f.locals.claim("sizeBefore"))
	size := f.sizeOf(of, t)
	block.Add(before).Op(":=").Add(size)
	return jen.Add(f.batch()).Dot("Exceeds").Call(jen.Add(size).Op("-").Add(before))
}

// defineBuilder declares a method that appends a nested expression's value to the vector out.
func (f *frame) defineBuilder(name string, e *expr.Expr) {
	comment := []string{commentLine("%s appends a part of %s to out.", name, f.name)}
	if e.SQL != "" {
		comment = commentWithSQL(e.SQL, "%s appends to out", name)
	}
	method := f.method(name, comment...)
	inner, out := f.inner(), targetNamed("out")
	params := append(f.helperParams(e), jen.Id("out").Op("*").Add(f.vectorType(e.Type, "")))
	method.Params(params...).BlockFunc(func(block *jen.Group) {
		if e.Op != expr.Transform && (e.Op != expr.Let || !isBuilt(e.Args[1])) {
			inner.put(block, out, e)
			return
		}
		of := inner.operand(block, e.Args[0])
		if of.nulls != nil {
			block.If(anyNull(of.nulls).code).Block(f.appendNull(out, e.Type), jen.Return())
		}
		if e.Op == expr.Transform {
			inner.putTransformed(block, out, e, of)
			return
		}
		inner.putWith(block, out, e, of)
	})
}

// putWith adds the call of a method that appends the result of a Let, whose variable is of.
func (f *frame) putWith(block *jen.Group, out target, e *expr.Expr, of operand) {
	name := f.methods().claim(f.name + "Build")
	f.defineBuilder(name, e.Args[1])
	block.Add(f.call(name, append(letArgs(block, e, of), out.pointer)...))
}

// letArgs returns the variables that the result of a Let takes. Its own variable is of.
func letArgs(block *jen.Group, e *expr.Expr, of operand) []jen.Code {
	free := e.Args[1].FreeVariables()
	args := variableArgs(free)
	if at := slices.IndexFunc(free, func(v *expr.Expr) bool { return v.Name == e.Name }); at >= 0 {
		args[at] = of.code
	} else {
		block.Id("_").Op("=").Add(of.code)
	}
	return args
}

// putTransformed adds the loop of a Transform. One element is the work of a method, since Go refuses a variable that is
// not used, but not a parameter.
func (f *frame) putTransformed(block *jen.Group, out target, e *expr.Expr, of operand) {
	name := f.methods().claim(f.name + "Each")
	outer := e.Captured()
	params, args := append(f.params(), f.variableParams(outer)...), variableArgs(outer)
	suffixes := []string{""}
	if e.Args[0].Type.Kind == schema.Map {
		suffixes = []string{expr.KeySuffix, expr.ValueSuffix}
	}
	for i, child := range f.children(of.vector, e.Args[0].Type) {
		ref := f.refType(e.Args[0].Type.Fields[i].Type)
		params = append(params, jen.Id(e.Name+suffixes[i]).Add(ref))
		args = append(args, jen.Add(ref).Values(keyed("In", child.pointer), keyed("Row", jen.Id("at"))))
	}
	position := e.Name + expr.PositionSuffix
	if e.Any(func(part *expr.Expr) bool { return part.Op == expr.Position && part.Name == position }) {
		params = append(params, jen.Id(position).Int64())
		args = append(args, jen.Int64().Call(jen.Id("at").Op("-").Id("first").Op("+").Lit(1)))
	}
	goesOn := jen.Id("at").Op("<").Id("end")
	if e.MayOutgrow() {
		goesOn.Op("&&").Op("!").Add(f.watchSize(block, out, e.Type))
	}
	block.List(jen.Id("first"), jen.Id("end")).Op(":=").Add(of.vector).Dot("Span").Call(of.row)
	block.For(jen.Id("at").Op(":=").Id("first"), goesOn, jen.Id("at").Op("++")).
		Block(f.call(name, append(args, out.pointer)...))
	block.Add(out.endList())

	params = append(params, jen.Id("out").Op("*").Add(f.vectorType(e.Type, "")))
	f.method(name, commentLine("%s appends to the elements of out what one element gives.", name)).Params(params...).
		BlockFunc(func(block *jen.Group) { f.inner().putElement(block, out, e) })
}

func (f *frame) putElement(block *jen.Group, out target, e *expr.Expr) {
	if e.Test != nil {
		block.If(f.truth(block, e.Test, true).negated().code).Block(jen.Return())
	}
	for i, child := range f.children(out.vector, e.Type) {
		f.put(block, child, e.Args[1+i])
	}
	if e.Type.Kind == schema.Map {
		block.Add(out.elements().call("Extend", jen.Lit(1)))
	}
}

// returnBuilt builds a value in a vector of the scratch struct, and returns its row.
func (b *body) returnBuilt(block *jen.Group, e *expr.Expr) {
	built := b.emptyScratch(block, e.Type)
	b.put(block, built, e)
	if e.Nullable {
		block.Return(built.call("At", jen.Lit(0)), nullAt(built.vector, jen.Lit(0)).isKnown)
	} else {
		block.Add(b.known(built.call("At", jen.Lit(0))))
	}
}

// emptyScratch adds a vector to the scratch struct, and the statements that empty it.
func (f *frame) emptyScratch(block *jen.Group, t schema.Type) target {
	built := targetNamed(f.locals.claim("built"))
	block.Add(built.pointer).Op(":=").Add(f.scratchField(f.name, f.vectorType(t, "")))
	block.Add(f.reset(built, t))
	return built
}

func (b *body) returnLet(block *jen.Group, e *expr.Expr) {
	of := b.operand(block, e.Args[0])
	b.returnIfNull(block, of.nulls)
	result := b.call(b.helper(e.Args[1]), letArgs(block, e, of)...)
	if e.Args[1].Nullable {
		block.Return(result)
	} else {
		block.Add(b.known(result))
	}
}

func (b *body) returnContains(block *jen.Group, e *expr.Expr) {
	args := b.guarded(block, e)
	elements := jen.Add(args[0].vector).Dot("Elems")
	block.Var().Id("wanted").Add(b.valueType(e.Args[1].Type)).Op("=").Add(args[1].code)
	isWanted := allKnown([]nullTest{nullAt(elements, jen.Id("at"))}, b.truth(nil, e.Test, true))
	block.Add(eachElement(args[0].vector, args[0].row)).Block(
		jen.If(jen.Id("entry").Op(":=").Add(at(elements, jen.Id("at"), nil).code), isWanted.code).
			Block(b.known(jen.True())),
	)
	block.Add(b.known(jen.False()))
}

// eachElement returns the head of a loop in which at is each element of a row of a list.
func eachElement(vector, row jen.Code) *jen.Statement {
	return jen.For(jen.List(jen.Id("at"), jen.Id("end")).Op(":=").Add(vector).Dot("Span").Call(row),
		jen.Id("at").Op("<").Id("end"), jen.Id("at").Op("++"))
}
