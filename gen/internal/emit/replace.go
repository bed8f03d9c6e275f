package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// emitReplace declares the filter of a table's replace_where, and returns the condition that its sink takes.
func (g *generator) emitReplace(table *ir.Table) jen.Code {
	replace := table.Replace
	f := g.newFrame("replace", "replaced", frame{table: g.tables[table]})
	f.emitFilterOf("the rows that this run replaces, and so may write", replace.Holds, batchParam())
	condition := jen.Line().Add(g.runtime("replace", "Where")).CallFunc(func(args *jen.Group) {
		args.Lit(oneLine(replace.Holds.SQL))
		args.Add(f.table.method(f.name))
		for _, name := range replace.Columns {
			args.Lit(name)
		}
	})
	if replace.IsBound {
		return condition.Dot("Bound").Call()
	}
	return condition
}
