package emit

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

var helperNouns = map[expr.Op]string{
	expr.In: "In", expr.Case: "Case", expr.Coalesce: "Coalesce", expr.Try: "Try",
	expr.Element: "Element", expr.Entry: "Entry", expr.Extreme: "Extreme",
	expr.MakeList: "List", expr.MakeStruct: "Struct", expr.Transform: "List", expr.Fill: "List",
	expr.JoinLists: "List", expr.Contains: "Contains", expr.Decode: "Cast",
}

// helper returns the method that computes a part of an expression.
func (f *frame) helper(e *expr.Expr) string {
	if e.Op == expr.Outlined {
		e = e.Args[0]
	}
	if e.Op == expr.Shared {
		return f.sharedHelper(e)
	}
	if f.helpers[e] == "" {
		f.helpers[e] = f.methods().claim(f.name + cmp.Or(helperNouns[e.Op], "Part"))
		f.define(f.helpers[e], e)
	}
	return f.helpers[e]
}

// define declares a method that returns an expression's value. If the value may be NULL, the method also returns
// whether it is known.
func (f *frame) define(name string, e *expr.Expr) {
	comment := []string{commentLine("%s computes a part of %s.", name, f.name)}
	if e.SQL != "" && f.onBounds {
		comment = commentWithSQL(e.SQL, "%s reports whether the bounds of a row group allow a row that passes", name)
	} else if e.SQL != "" {
		comment = commentWithSQL(e.SQL, "%s computes", name)
	}
	results := []jen.Code{f.valueType(e.Type)}
	if e.Nullable {
		results = append(results, jen.Bool())
	}
	body := &body{f.inner(), e.Type, e.Nullable}
	f.method(name, comment...).Params(f.helperParams(e)...).Params(results...).BlockFunc(func(block *jen.Group) {
		body.returns(block, e)
	})
}

// body builds the statements of a method that define declares.
type body struct {
	*frame
	result   schema.Type
	nullable bool
}

func (b *body) known(value jen.Code) jen.Code {
	if b.nullable {
		return jen.Return(value, jen.True())
	}
	return jen.Return(value)
}

func (b *body) null() jen.Code { return jen.Return(b.zero(b.result), jen.False()) }

// guarded returns the operands of e. It first adds a statement that returns NULL if any of them is NULL.
func (b *body) guarded(block *jen.Group, e *expr.Expr) []operand {
	args, nulls := b.operands(block, e)
	b.returnIfNull(block, nulls)
	return args
}

func (b *body) returnIfNull(block *jen.Group, nulls []nullTest) {
	if nulls != nil {
		block.If(anyNull(nulls).code).Block(b.null())
	}
}

// returns adds statements that return an expression.
func (b *body) returns(block *jen.Group, e *expr.Expr) {
	e = e.Cut()
	switch last := len(e.Args) - 1; {
	case e.IsNullConst():
		block.Add(b.null())
	case e.Op == expr.Const:
		block.Add(b.known(b.constant(e.Type, e.Value, false)))
	case e.Op == expr.Case:
		for i := 0; i < last; i += 2 {
			condition := b.truth(block, e.Args[i], true)
			block.If(condition.code).BlockFunc(func(then *jen.Group) { b.returns(then, e.Args[i+1]) })
		}
		b.returns(block, e.Args[last])
	case e.Op == expr.Coalesce:
		for _, arg := range e.Args[:last] {
			o := b.operand(block, arg)
			block.If(allKnown(o.nulls).code).Block(b.known(o.code))
		}
		b.returns(block, e.Args[last])
	case e.Op == expr.Try:
		o := b.operand(block, e.Args[0])
		b.returnIfNull(block, o.nulls)
		block.Return(jen.Qual(valuePkg, "Tried").Call(b.eval(), o.code))
	case e.Op == expr.In:
		b.returnIn(block, e)
	case e.Op == expr.Element:
		b.returnElement(block, e)
	case e.Op == expr.Entry:
		b.returnEntry(block, e)
	case e.Op == expr.Extreme:
		b.returnExtreme(block, e)
	case e.Op == expr.Maybe:
		args := b.guarded(block, e)
		block.Return(b.callOf(e, args))
	case e.Op == expr.Decode:
		b.returnDecoded(block, e)
	case e.Op == expr.Contains:
		b.returnContains(block, e)
	case e.Op == expr.Let:
		b.returnLet(block, e)
	case isBuilt(e):
		b.returnBuilt(block, e)
	case isThreeValued(e):
		b.returnLogic(block, e)
	default:
		o := b.operand(block, e)
		b.returnIfNull(block, o.nulls)
		block.Add(b.known(o.code))
	}
}

// returnLogic returns an AND or an OR that may be NULL. Usually the condition is tested twice, for true and for false.
// If it contains another such condition, or is cut into parts, each branch is evaluated only once. Otherwise each level
// of nesting would double the work.
func (b *body) returnLogic(block *jen.Group, e *expr.Expr) {
	if !e.Any(func(part *expr.Expr) bool { return part.Cut() != part || !isLogic(part) && part.Any(isThreeValued) }) {
		block.If(b.truth(nil, e, true).code).Block(b.known(jen.True()))
		block.Return(jen.False(), b.truth(nil, e, false).code)
		return
	}
	decisive := e.Op == expr.Or
	var nulls []nullTest
	for _, arg := range e.Args {
		if arg.IsNullConst() {
			nulls = append(nulls, nullTest{jen.True(), jen.False()})
			continue
		}
		o := b.operand(block, arg)
		block.If(allKnown(o.nulls, o.is(decisive)).code).Block(b.known(jen.Lit(decisive)))
		nulls = append(nulls, o.nulls...)
	}
	block.Return(jen.Lit(!decisive), allKnown(nulls).code)
}

func isThreeValued(e *expr.Expr) bool { return e.Nullable && (e.Op == expr.And || e.Op == expr.Or) }

func isLogic(e *expr.Expr) bool { return e.Op == expr.And || e.Op == expr.Or || e.Op == expr.Not }

func (b *body) returnIn(block *jen.Group, e *expr.Expr) {
	args := b.guarded(block, e)
	choices := jen.CaseFunc(func(list *jen.Group) {
		for _, choice := range args[1:] {
			list.Add(choice.code)
		}
	})
	block.Switch(args[0].code).Block(choices.Block(b.known(jen.True())))
	block.Add(b.known(jen.False()))
}

func (b *body) returnElement(block *jen.Group, e *expr.Expr) {
	args := b.guarded(block, e)
	list, elements := args[0], jen.Add(args[0].vector).Dot("Elems")
	block.List(jen.Id("at"), jen.Id("exists")).Op(":=").Add(list.vector).Dot("Position").Call(list.row, args[1].code)
	block.If(jen.Op("!").Id("exists").Op("||").Add(nullAt(elements, jen.Id("at")).isNull)).Block(b.null())
	block.Add(b.known(at(elements, jen.Id("at"), nil).code))
}

func (b *body) returnEntry(block *jen.Group, e *expr.Expr) {
	args := b.guarded(block, e)
	entries := func(part string) jen.Code { return jen.Add(args[0].vector).Dot("Elems").Dot("Fields").Dot(part) }
	block.Var().Id("wanted").Add(b.valueType(e.Args[1].Type)).Op("=").Add(args[1].code)
	block.Add(eachElement(args[0].vector, args[0].row)).Block(
		jen.If(jen.Id("entry").Op(":=").Add(at(entries("Key"), jen.Id("at"), nil).code),
			b.truth(nil, e.Test, true).code).Block(
			jen.Return(at(entries("Value"), jen.Id("at"), nil).code, nullAt(entries("Value"), jen.Id("at")).isKnown),
		),
	)
	block.Add(b.null())
}

func (b *body) returnExtreme(block *jen.Group, e *expr.Expr) {
	block.Var().Id("best").Add(b.valueType(e.Type))
	block.Id("found").Op(":=").False()
	for _, arg := range e.Args {
		o := b.operand(block, arg)
		consider := jen.If(jen.Id("candidate").Op(":=").Add(o.code),
			jen.Op("!").Id("found").Op("||").Add(b.truth(nil, e.Test, true).code)).Block(
			jen.List(jen.Id("best"), jen.Id("found")).Op("=").List(jen.Id("candidate"), jen.True()),
		)
		if o.nulls != nil {
			consider = jen.If(allKnown(o.nulls).code).Block(consider)
		}
		block.Add(consider)
	}
	if e.Nullable {
		block.Return(jen.Id("best"), jen.Id("found"))
	} else {
		block.Add(b.known(jen.Id("best")))
	}
}

// appendValue adds the statements that append an expression's value to a vector. A computed value gets its own method.
func (f *frame) appendValue(loop *jen.Group, vector jen.Code, name string, e *expr.Expr, sql string) {
	switch {
	case e.Type.IsNested():
		own := f.streamFrame(f.file, name)
		own.defineBuilder(own.name, e)
		loop.Add(f.call(own.name, jen.Op("&").Add(vector)))
		f.check(loop, sql, e)
		return
	case e.Op == expr.Column && e.Nullable:
		o := f.operand(loop, e)
		loop.Add(vector).Dot("Put").Call(o.code, o.nulls[0].isKnown)
		return
	case e.Op == expr.Column || e.Op == expr.Const && !e.Nullable:
		loop.Add(vector).Dot("Append").Call(f.operand(loop, e).code)
		return
	}
	own := f.streamFrame(f.file, name)
	own.define(own.name, e)
	put := "Append"
	if e.Nullable {
		put = "Put"
	}
	loop.Add(vector).Dot(put).Call(f.call(own.name))
	f.check(loop, sql, e)
}
