package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// returnDecoded returns a cast from JSON, which calls the decoders that a JSON file would have.
func (b *body) returnDecoded(block *jen.Group, e *expr.Expr) {
	args := b.guarded(block, e)
	cast := jen.Id(b.locals.claim("cast"))
	block.Add(cast).Op(":=").Add(b.scratchField(b.name+"Cast", jen.Qual(textPkg, "Cast")))
	block.If(jen.Op("!").Add(cast).Dot("IsPrepared").Call()).
		Block(jen.Add(cast).Dot("Prepare").Call(schemaType(e.Type)))
	cell := jen.Add(cast).Dot("Cell").Call(args[0].code)
	var result, isKnown jen.Code
	if e.Type.IsNested() {
		built := b.emptyScratch(block, e.Type)
		block.Id(b.nestedDecoder(e.Type, typeNoun(e.Type))).Call(built.pointer, cell)
		result, isKnown = built.call("At", jen.Lit(0)), nullAt(built.vector, jen.Lit(0)).isKnown
	} else {
		name := b.locals.claim("decoded")
		result, isKnown = jen.Id(name), jen.Id(name+"Known")
		block.List(result, isKnown).Op(":=").Add(b.readCell(cell, e.Type))
	}
	if !e.Func.Trial {
		block.Add(cast).Dot("Check").Call(b.eval())
	} else if e.Type.Holds(schema.Map) {
		block.Comment("A key that cannot be read would be NULL, which no map allows.")
		block.If(jen.Add(cast).Dot("Failed").Call()).Block(b.null())
	}
	block.Return(result, isKnown)
}
