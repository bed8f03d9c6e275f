package emit

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

var duplicatesNames = map[string]string{"fail": "Fail", "first": "KeepFirst", "last": "KeepLast"}

// emitScan adds the statements of newJob that make a scanned table. It returns
// the table's variable, and notes the variable of each join's index in finders.
func (g *generator) emitScan(block *jen.Group, table *ir.Table) string {
	names := g.tables[table]
	scan := g.globals.claim(names.base + "Scan")
	block.Id(scan).Op(":=").Qual(lookupPkg, "Scan").Types(jen.Id(names.columns)).Call(g.storeCall(table, table.Store))
	g.emitTableWhere(block, table, scan)
	g.emitDeleteWhen(block, table, scan)
	if table.MarksBadKeys {
		block.Id(scan).Dot("MarkBadKeys").Call()
	}
	if table.Versioned {
		block.Id(scan).Dot("Versions").Call(g.emitVersionKeys(table, scan)...)
		return scan
	}
	index := func(x *ir.Index, method, suffix string, more ...jen.Code) {
		f := g.tableFrame(table, "keys"+suffix)
		f.emitKeys(x.JoinKey, batchParam())
		if x.Bounds != nil {
			bounds := g.tableFrame(table, "bounds"+suffix)
			bounds.emitBounds(x.Bounds, batchParam())
			method = "RangeIndex"
			more = append(more, names.method(bounds.name))
		}
		call := jen.Id(scan).Dot(method).Call(append([]jen.Code{names.method(f.name)}, more...)...)
		variable := ""
		for _, join := range g.job.JoinsTo(table) {
			if join.Index == x && variable == "" {
				variable = g.globals.claim(names.base + "Index" + suffix)
				call = jen.Id(variable).Op(":=").Add(call)
			}
			if join.Index == x {
				g.finders[join] = variable
			}
		}
		block.Add(call)
	}
	if table.KeyIndex != nil {
		more := []jen.Code{jen.Qual(lookupPkg, duplicatesNames[table.Duplicates])}
		for _, name := range table.Key {
			more = append(more, jen.Lit(name))
		}
		index(table.KeyIndex, "Key", "", more...)
	}
	for _, x := range table.Indexes {
		index(x, "Index", "For"+g.relations[x.Alias].upper)
	}
	for _, join := range g.job.JoinsTo(table) {
		if join.Ranking != nil {
			g.finders[join] = g.emitRanking(block, join, g.finders[join])
		}
	}
	return scan
}

func (g *generator) emitTableWhere(block *jen.Group, table *ir.Table, variable string) {
	if table.Where != nil {
		f := g.tableFrame(table, "passing")
		f.emitFilter(table.Where, batchParam())
		block.Id(variable).Dot("Where").Call(g.tables[table].method(f.name))
	}
}

// joinStage declares a join's methods, and returns its stage.
func (g *generator) joinStage(join *ir.Join, within string) jen.Code {
	names, finder := g.relations[join.Alias], g.finders[join]
	method := func(name string) jen.Code { return jen.Id("w").Dot(name) }
	fields := []jen.Code{keyed("Alias", jen.Lit(join.Name)), keyed("Kind", jen.Qual(lookupPkg, upperName(join.Kind)))}
	if join.RejectMisses {
		fields = append(fields, keyed("RejectMisses", jen.True()))
	}
	f := g.streamFrame("joins", "keysOf"+names.upper)
	f.probes = true
	f.emitKeys(join.JoinKey)
	fields = append(fields, keyed("Keys", method(f.name)))
	if join.Bounds != nil {
		bounds := g.streamFrame("joins", "boundsOf"+names.upper)
		bounds.emitBounds(join.Bounds)
		fields = append(fields, keyed("Bounds", method(bounds.name)))
	}
	if join.Order != ir.TableOrder {
		fields = append(fields, keyed("Order", jen.Qual(lookupPkg, string(join.Order))))
	}
	var over jen.Code = jen.Id(finder)
	if join.Lookup != nil {
		over = jen.Id(finder).Dot("With").Call(g.emitRequest(join))
	} else if join.AsOf != nil {
		over = g.asOfFinder(join, finder)
	}
	if join.Residual != nil || join.FirstBy != nil {
		fields = append(fields, keyed("Match", method(g.emitMatch(join))))
	}
	if join.Ties != nil {
		fields = append(fields, keyed("Ties", g.tiesMethod(join)))
	}
	if join.Gathered != nil {
		g.addWorkerField(names.member, names.columns)
		fields = append(fields, keyed("Append", method(g.emitGather(join))),
			keyed("Into", jen.Op("&").Id("w").Dot(names.member)))
	}
	fields = append(fields, keyed("Trace", g.emitQuestion(join, within+join.InWords())))
	return jen.Comment("//"+commentLine("%s", join.InWords())).Line().
		Qual(lookupPkg, "Join").Types(jen.Id(names.columns)).Add(multiline(fields...)).Dot("Over").Call(over)
}

func (g *generator) emitMatch(join *ir.Join) string {
	f := g.pairFrame(join, "match"+g.relations[join.Alias].upper)
	matches := func(name string) *jen.Statement { return jen.Id("m").Dot(name) }
	f.i, f.j = matches("Row"), matches("Candidate")
	evaluated := append(expr.SortExprs(join.FirstBy), join.Residual)
	var clauses []string
	if join.Residual != nil {
		clauses = append(clauses, join.Residual.SQL)
	}
	if join.FirstBy != nil {
		clauses = append(clauses, "first by "+strings.Join(expr.SortSQL(join.FirstBy), ", "))
	}
	accept := func(block *jen.Group) {
		if join.FirstBy == nil {
			block.Add(matches("Accept").Call())
			return
		}
		block.Id("rank").Op(":=").Add(matches("Rank").Call())
		f.appendSortKeys(block, "rank", join.FirstBy)
		block.Add(matches("Offer").Call(jen.Id("rank")))
	}
	sql := strings.Join(clauses, "; ")
	f.method(f.name, commentWithSQL(sql, "%s picks the matches among the candidates:", f.name)...).
		Params(f.tableParam(), jen.Id("m").Op("*").Qual(lookupPkg, "Matches")).Block(
		jen.For(matches("Next").Call()).BlockFunc(func(loop *jen.Group) {
			if join.Residual == nil {
				accept(loop)
			} else {
				passes := f.truth(loop, join.Residual, true)
				loop.If(passes.code).BlockFunc(accept)
			}
			f.check(loop, sql, evaluated...)
		}),
	)
	return f.name
}

func (g *generator) emitGather(join *ir.Join) string {
	names := g.relations[join.Alias]
	f := g.pairFrame(join, "gather"+names.upper)
	f.method(f.name, commentLine("%s gives each row of the batch its columns of %s.", f.name, join.Alias)).
		Params(f.tableParam(), jen.Id("rows").Index().Int32()).BlockFunc(func(block *jen.Group) {
		for _, c := range join.Gathered {
			block.Id("w").Dot(names.member).Dot(names.field(c)).Dot("Gather").
				Call(jen.Op("&").Id("t").Dot(names.field(c)), jen.Id("rows"))
		}
	})
	return f.name
}
