package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/types"
)

func keysParam() jen.Code { return jen.Id("keys").Op("*").Qual(keyPkg, "Batch") }

func keys(method string, args ...jen.Code) jen.Code { return jen.Id("keys").Dot(method).Call(args...) }

// emitKeys declares the frame's method as the encoder of a key.
func (f *frame) emitKeys(k ir.JoinKey, params ...jen.Code) {
	evaluated := append([]*expr.Expr{k.Guard}, k.NotNull...)
	texts := []string{}
	for _, part := range k.Parts {
		evaluated = append(evaluated, part.Expr)
		texts = append(texts, part.Expr.SQL)
	}
	sql := strings.Join(texts, ", ")
	if k.Guard != nil {
		sql = strings.TrimSpace(sql + " where " + k.Guard.SQL)
	}
	comment := commentWithSQL(sql, "%s adds each row's key:", f.name)
	if sql == "" {
		comment = []string{commentLine("%s gives every row the same key, as nothing is equated.", f.name)}
	}
	method := f.method(f.name, comment...).Params(append(f.signature(params...), keysParam())...)
	if vectors := f.singleStringKey(k); vectors != nil {
		method.Block(keys("Strings", vectors...))
		return
	} else if !expr.UsesEval(evaluated...) ||
		k.Guard == nil && !slices.ContainsFunc(evaluated[1:], func(e *expr.Expr) bool { return e.Nullable }) {
		method.Block(f.eachRow(func(loop *jen.Group) {
			f.addKey(loop, k, jen.Continue())
			f.check(loop, sql, evaluated...)
		}))
		return
	}
	// The row gets its own method, so that every early return still reaches the check.
	one := f.methods().claim(f.name + "Row")
	method.Block(f.eachRow(func(loop *jen.Group) {
		loop.Add(f.call(one, jen.Id("keys")))
		f.check(loop, sql, evaluated...)
	}))
	f.method(one, commentLine("%s adds one row's key.", one)).Params(append(f.params(), keysParam())...).
		BlockFunc(func(block *jen.Group) { f.addKey(block, k, jen.Return()) })
}

// singleStringKey returns the arguments of key.Batch.Strings if the key is a probe by one unchanged column of text.
// Otherwise it returns nil.
func (f *frame) singleStringKey(k ir.JoinKey) []jen.Code {
	if !f.probes || len(k.Parts) != 1 || k.Guard != nil || k.Parts[0].MatchesNull ||
		k.Parts[0].Expr.Op != expr.Column || types.Of(k.Parts[0].Expr.Type).Key != "String" {
		return nil
	}
	text, _ := f.vector(k.Parts[0].Expr.Ref)
	vectors := []jen.Code{jen.Op("&").Add(text)}
	for _, needed := range k.NotNull {
		if needed.Op != expr.Column {
			return nil
		} else if vector, _ := f.vector(needed.Ref); needed.Nullable {
			vectors = append(vectors, jen.Op("&").Add(vector).Dot("Nulls"))
		}
	}
	return vectors
}

func (f *frame) addKey(block *jen.Group, k ir.JoinKey, done jen.Code) {
	if k.Guard != nil {
		passes := f.truth(block, k.Guard, true)
		block.If(passes.negated().code).Block(keys("Skip"), done)
	}
	var parts []operand
	var nulls []nullTest
	for _, part := range k.Parts {
		o := f.operand(block, part.Expr)
		parts = append(parts, o)
		if !part.MatchesNull {
			nulls = append(nulls, o.nulls...)
		}
	}
	for _, needed := range k.NotNull {
		if needed.Nullable {
			test := f.nullness(needed, true)
			nulls = append(nulls, nullTest{isNull: test.code})
		}
	}
	if nulls != nil {
		block.If(anyNull(nulls).code).Block(keys("Null"), done)
	}
	if len(parts) == 0 {
		block.Add(keys("Word", jen.Lit(0)))
		return
	}
	if word := types.Of(k.Parts[0].Expr.Type).Word; len(parts) == 1 && word != "" && !k.Parts[0].MatchesNull {
		block.Add(keys("Word", jen.Qual(keyPkg, word+"Word").Call(parts[0].code)))
		return
	}
	block.Id("k").Op(":=").Add(keys("Begin"))
	for i, part := range k.Parts {
		block.Add(appendPart("k", parts[i], expr.SortKey{Expr: part.Expr}, part.MatchesNull))
	}
	block.Add(keys("End", jen.Id("k")))
}

// appendPart returns the statement that appends a value's order-preserving bytes to a buffer. If marked is set, the
// bytes start with a marker that says whether the value is NULL.
func appendPart(buffer string, o operand, order expr.SortKey, marked bool) jen.Code {
	mark := func(name string) *jen.Statement { return jen.Append(jen.Id(buffer), jen.Qual(keyPkg, name)) }
	to, start := jen.Id(buffer), jen.Len(jen.Id(buffer))
	if marked {
		to, start = mark("Known"), start.Op("+").Lit(1)
	}
	encoded := jen.Qual(keyPkg, "Append"+types.Of(order.Expr.Type).Key).Call(to, o.code)
	if order.Descending {
		encoded = jen.Qual(keyPkg, "Descend").Call(encoded, start)
	}
	known := jen.Id(buffer).Op("=").Add(encoded)
	if !marked || o.nulls == nil {
		return known
	}
	null := mark("NullLast")
	if order.NullsFirst {
		null = mark("NullFirst")
	}
	return jen.If(anyNull(o.nulls).code).Block(jen.Id(buffer).Op("=").Add(null)).Else().Block(known)
}

// appendSortKeys adds statements that append sort keys to a buffer.
func (f *frame) appendSortKeys(block *jen.Group, buffer string, sortKeys []expr.SortKey) {
	for _, key := range sortKeys {
		o := f.operand(block, key.Expr)
		block.Add(appendPart(buffer, o, key, key.Expr.Nullable))
	}
}

// emitBounds declares the frame's method as the encoder of one side of a join's ranges.
func (f *frame) emitBounds(bounds []ir.Bound, params ...jen.Code) {
	batches := []string{"first", "second"}
	var texts []string
	var evaluated []*expr.Expr
	for _, bound := range bounds {
		texts = append(texts, bound.Expr.SQL)
		evaluated = append(evaluated, bound.Expr)
	}
	if len(bounds) == 1 {
		batches[1] = "_"
	}
	canFail := slices.ContainsFunc(evaluated, (*expr.Expr).CanFail)
	params = append(params, jen.List(jen.Id(batches[0]), jen.Id(batches[1])).Op("*").Qual(keyPkg, "Batch"))
	comment := commentWithSQL(strings.Join(texts, ", "), "%s adds each row's side of the ranges:", f.name)
	f.method(f.name, comment...).Params(f.signature(params...)...).Block(f.eachRow(func(loop *jen.Group) {
		var ends, endsAfterFailure []jen.Code
		for i, bound := range bounds {
			batch, buffer := jen.Id(batches[i]), batches[i]+"Key"
			o := f.operand(loop, bound.Expr)
			loop.Id(buffer).Op(":=").Add(batch).Dot("Begin").Call()
			loop.Add(appendPart(buffer, o, bound.SortKey, true))
			method := "End"
			if bound.Strict {
				method = "EndAbove"
			}
			end := jen.Add(batch).Dot(method).Call(jen.Id(buffer))
			ends = append(ends, end)
			if bound.CanFail {
				end = jen.Add(batch).Dot("Skip").Call()
			}
			endsAfterFailure = append(endsAfterFailure, end)
		}
		finish := f.batch().Dot("Finish").Call()
		if canFail {
			loop.If(finish.Op("!=").Nil()).BlockFunc(func(failed *jen.Group) {
				failed.Comment("The condition raises the error, unless an earlier part of it protects the expression.")
				for _, end := range endsAfterFailure {
					failed.Add(end)
				}
				failed.Continue()
			})
		} else if expr.UsesEval(evaluated...) {
			loop.Id("_").Op("=").Add(finish).Comment("Finish frees the strings. Nothing here can fail.")
		}
		for _, end := range ends {
			loop.Add(end)
		}
	}))
}
