package emit

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// emitRanking adds the statement of newJob that puts an index in the order of a join's first_by, and returns its
// variable.
func (g *generator) emitRanking(block *jen.Group, join *ir.Join, index string) string {
	names := g.relations[join.Alias]
	f := g.tableFrame(join.Table, "rankFor"+names.upper)
	texts := expr.SortSQL(join.Ranking.Keys)
	comment := commentWithSQL(strings.Join(texts, ", "),
		"%s appends the leading keys of first_by that depend on the table alone:", f.name)
	if texts == nil {
		comment = []string{commentLine("%s appends nothing, as first_by names no column of the table.", f.name)}
	}
	f.emitRowEncoder(comment, func(body *jen.Group) { f.appendSortKeys(body, "k", join.Ranking.Keys) })
	var ties jen.Code = jen.Nil()
	if join.Ranking.IsWhole {
		ties = g.tiesMethod(join)
	}
	variable := g.globals.claim(names.base + "RankedFor" + names.upper)
	block.Id(variable).Op(":=").Id(index).Dot("RankedBy").Call(names.method(f.name), ties)
	return variable
}

// tiesName is the name of the method that breaks a table's ties. No other method of a table has it as a prefix.
const tiesName = "tieKey"

// tiesMethod returns the function that breaks the ties of a join's first_by, and declares it once for the table.
//
// The declared columns decide, in order. Rows that are equal in all of them may still differ in ways that equality
// ignores and the output keeps, such as letter case. Those differences decide last.
func (g *generator) tiesMethod(join *ir.Join) jen.Code {
	names := g.tables[join.Table]
	if names.methods[tiesName] {
		return names.method(tiesName)
	}
	f := g.tableFrame(join.Table, tiesName)
	comment := commentLine(
		"%s appends what decides between rows that first_by ranks alike: every declared column, in order.",
		f.name)
	f.emitRowEncoder([]string{comment}, func(body *jen.Group) {
		appendVector := func(function string, c *schema.Column) {
			body.Id("k").Op("=").Qual(keyPkg, function).Call(jen.Id("k"), jen.Op("&").Id("t").Dot(names.field(c)), f.j)
		}
		for _, column := range join.Ties {
			if column.Type.IsNested() {
				appendVector("AppendNested", join.Table.Column(column.Stored().Ref.Column))
			} else {
				f.appendSortKeys(body, "k", []expr.SortKey{{Expr: column.Ordered()}})
			}
		}
		for i := range join.Table.Columns {
			c := &join.Table.Columns[i]
			if c.Type.Nocase || c.Type.Holds(schema.Float32) || c.Type.Holds(schema.Float64) ||
				c.Meta == schema.Absence {
				appendVector("AppendExact", c)
			}
		}
	})
	return names.method(f.name)
}

// emitRowEncoder declares the frame's method as a lookup.RowEncoder, whose body appends to k.
func (f *frame) emitRowEncoder(comment []string, body func(*jen.Group)) {
	f.method(f.name, comment...).Params(append(f.params(), jen.Id("k").Index().Byte())...).Index().Byte().
		BlockFunc(func(block *jen.Group) {
			body(block)
			block.Return(jen.Id("k"))
		})
}
