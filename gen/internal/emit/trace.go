package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// named returns a stage under the heading by which --trace shows it.
func named(heading string, stage jen.Code) jen.Code {
	return jen.Qual(flowPkg, "Named").Call(jen.Lit(oneLine(heading)), stage)
}

// emitQuestion declares the method that tells --trace what a row asks of a join, and returns it.
func (g *generator) emitQuestion(join *ir.Join, heading string) jen.Code {
	f := g.streamFrame("trace", "trace"+g.relations[join.Alias].upper)
	question := func(name string) *jen.Statement { return jen.Id("q").Dot(name) }
	row := "i"
	if join.Asked == nil {
		row = "_"
	}
	f.method(f.name, commentLine("%s tells --trace what a row asks of %s.", f.name, join.Name)).
		Params(jen.Id(row).Int(), jen.Id("q").Op("*").Qual(lookupPkg, "Question")).BlockFunc(func(block *jen.Group) {
		block.Add(question("Join")).Op("=").Lit(oneLine(heading))
		block.Add(question("Table")).Op("=").Id(g.tables[join.Table].schema).Call()
		if narrowing := join.Narrowing(); narrowing != "" {
			block.Add(question("Where")).Op("=").Lit(oneLine(narrowing))
		}
		for _, asked := range join.Asked {
			own := g.streamFrame("trace", f.name+"Value")
			own.define(own.name, asked.Text)
			kind := "Value"
			if asked.IsRequired {
				kind = "Required"
			}
			block.Add(question(kind)).Call(jen.Lit(oneLine(asked.Text.SQL))).Dot("Put").Call(f.call(own.name))
		}
	})
	return jen.Id("w").Dot(f.name)
}
