package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

func describeLayout(table *ir.Table) (fields []jen.Code) {
	if table.PartitionBy != nil {
		fields = append(fields, keyed("PartitionBy", jen.Index().String().Add(literals(table.PartitionBy))))
	}
	if table.Sorted {
		fields = append(fields, keyed("Sorted", jen.True()))
	}
	var columns []jen.Code
	for _, by := range table.SortedBy {
		parts := []jen.Code{keyed("Name", jen.Lit(by.Name))}
		if by.Descending {
			parts = append(parts, keyed("Descending", jen.True()))
		}
		if by.NullsFirst {
			parts = append(parts, keyed("NullsFirst", jen.True()))
		}
		columns = append(columns, jen.Values(parts...))
	}
	if columns != nil {
		fields = append(fields, keyed("SortedBy", jen.Index().Qual(schemaPkg, "SortColumn").Add(multiline(columns...))))
	}
	return fields
}

// layoutStage declares the encoder of the key that places each written row, and returns its stage.
func (g *generator) layoutStage(layout *ir.Layout, suffix string) jen.Code {
	f := g.streamFrame("keys", "layoutKeys"+suffix)
	all := slices.Concat(layout.Folders, layout.SortKeys)
	sql := strings.Join(expr.SortSQL(all), ", ")
	f.method(f.name,
		commentWithSQL(sql, "%s adds each row's folders and sort keys, as bytes that sort as they do:", f.name)...).
		Params(jen.Id("keys").Op("*").Qual(columnPkg, "Bytes")).Block(f.eachRow(func(loop *jen.Group) {
		loop.Id("k").Op(":=").Id("keys").Dot("Data")
		for _, folder := range layout.Folders {
			loop.Add(appendPart("k", f.operand(loop, folder.Expr), folder, true))
		}
		f.appendSortKeys(loop, "k", layout.SortKeys)
		loop.Add(keys("Extend", jen.Id("k")))
		f.check(loop, sql, expr.SortExprs(all)...)
	}))
	return jen.Qual(flowPkg, "Layout").Call(jen.Id("w").Dot(f.name))
}

// emitConditions declares the filters that are pushed down to a table's store, and adds them to the store's arguments.
func (g *generator) emitConditions(args *jen.Group, table *ir.Table) {
	for _, c := range table.Conditions {
		filter := func(verb, what string, condition *expr.Expr) jen.Code {
			if condition == nil {
				return jen.Nil()
			}
			f := g.newFrame("prune", verb+upperName(c.Columns[0]), frame{
				table: g.tables[table], onBounds: condition == c.Possible,
			})
			f.emitFilterOf(what, condition, batchParam())
			return g.tables[table].method(f.name)
		}
		args.Line().Add(g.runtime("store/file", "Where")).CallFunc(func(inner *jen.Group) {
			inner.Add(filter("foldersOf", "the folders whose values pass", c.Holds))
			inner.Add(filter("boundsOf",
				"the row groups, with their least values in row j and their greatest in the next, that may pass",
				c.Possible))
			for _, name := range c.Columns {
				inner.Lit(name)
			}
		})
	}
}
