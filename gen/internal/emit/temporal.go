package emit

import (
	"slices"
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func (g *generator) emitDeleteWhen(block *jen.Group, table *ir.Table, variable string) {
	if table.DeleteWhen != nil {
		f := g.tableFrame(table, "deleting")
		f.emitFilter(table.DeleteWhen, batchParam())
		block.Id(variable).Dot("DeleteWhen").Call(g.tables[table].method(f.name))
	}
}

// emitVersionKeys declares and returns the encoder of each of a versioned table's keyings. It also records the table's
// variable as the finder of each join to the table.
func (g *generator) emitVersionKeys(table *ir.Table, variable string) (encoders []jen.Code) {
	for _, join := range g.job.JoinsTo(table) {
		g.finders[join] = variable
	}
	for _, keying := range table.Keyings() {
		name := "keys"
		if keying != table.KeyIndex {
			name += "For" + g.relations[keying.Alias].upper
		}
		f := g.tableFrame(table, name)
		f.emitKeys(keying.JoinKey, batchParam())
		encoders = append(encoders, g.tables[table].method(f.name))
	}
	return encoders
}

// keyingList returns the keyings of a table that rows wait for, and that declares no key.
func (g *generator) keyingList(table *ir.Table, encoders []jen.Code) jen.Code {
	var keyings []jen.Code
	for n, keying := range table.Keyings() {
		keyings = append(keyings,
			jen.Values(keyed("Parts", jen.Lit(keying.PartsInWords())), keyed("Keys", encoders[n])))
	}
	return jen.Index().Add(g.runtime("temporal", "Keying")).Types(jen.Id(g.tables[table].columns)).
		Add(multiline(keyings...))
}

// emitVersions adds the statements of newJob that make a table which rows wait for.
func (g *generator) emitVersions(block *jen.Group, table *ir.Table) {
	variable := g.globals.claim(g.tables[table].base + "Versions")
	source, encoders := g.storeCall(table, table.Store), g.emitVersionKeys(table, variable)
	constructor, args := "Versions", []jen.Code{source, encoders[0]}
	if table.KeyIndex == nil {
		constructor, args[1] = "VersionsBy", g.keyingList(table, encoders)
	}
	named := map[string]bool{}
	for _, join := range g.job.JoinsTo(table) {
		if !named[join.Name] {
			args = append(args, jen.Lit(join.Name))
		}
		named[join.Name] = true
	}
	block.Id(variable).Op(":=").Add(g.runtime("temporal", constructor)).Call(args...)
	g.emitDeleteWhen(block, table, variable)
	g.emitRowSerializer(table)
	g.versions[table] = variable
}

// waitCall returns the call that makes the stream's rows wait.
func (g *generator) waitCall(wait *ir.Wait) jen.Code {
	names := g.tables[wait.Input]
	g.emitRowSerializer(wait.Input)
	var where jen.Code = jen.Nil()
	if wait.Where != nil {
		f := g.tableFrame(wait.Input, "passing")
		f.emitFilter(wait.Where, batchParam())
		where = names.method(f.name)
	}
	args := []jen.Code{where}
	for _, table := range wait.Tables {
		args = append(args, jen.Id(g.versions[table]))
	}
	call := g.runtime("temporal", "Wait").Types(jen.Id(names.columns)).Call(args...)
	if wait.LookAhead > 0 {
		call.Dot("LookAhead").Call(durationLiteral(wait.LookAhead))
	}
	if g.job.Dedupes() != nil {
		call.Dot("InOrder").Call()
	}
	if wait.MayRejectLater {
		call.Dot("MayReject").Call()
	}
	return call
}

// emitRowSerializer declares the methods that pack a table's rows into the job's state, and unpack them.
func (g *generator) emitRowSerializer(table *ir.Table) {
	names, columns := g.tables[table], table.Read()
	slices.SortStableFunc(columns, func(a, b *schema.Column) int { return strings.Compare(a.Name, b.Name) })
	method := func(name, comment string) *jen.Statement {
		return g.declare("state", commentLine(comment, name, table.Name)).Func().
			Params(jen.Id("c").Op("*").Id(names.columns)).Id(name)
	}
	method("Pack", "%s appends a row of %s in its stored form, with the columns in the order of their names.").
		Params(jen.Id("dst").Index().Byte(), jen.Id("row").Int()).Index().Byte().BlockFunc(func(block *jen.Group) {
		for _, c := range columns {
			block.Id("dst").Op("=").Id("c").Dot(names.field(c)).Dot("Pack").Call(jen.Id("dst"), jen.Id("row"))
		}
		block.Return(jen.Id("dst"))
	})
	method("Unpack", "%s appends the row of %s that src starts with, and returns the rest.").
		Params(jen.Id("src").Index().Byte()).Index().Byte().BlockFunc(func(block *jen.Group) {
		for _, c := range columns {
			block.Id("src").Op("=").Id("c").Dot(names.field(c)).Dot("Unpack").Call(jen.Id("src"))
		}
		block.Return(jen.Id("src"))
	})
}

// asOfFinder declares the method that gives each row's time, and returns the finder that uses it.
func (g *generator) asOfFinder(join *ir.Join, versions string) jen.Code {
	f := g.streamFrame("joins", "timesOf"+g.relations[join.Alias].upper)
	at := join.AsOf.Expr
	f.method(f.name, commentLine("%s appends the time at which each row is joined to %s.", f.name, join.Alias)).
		Params(jen.Id("times").Op("*").Add(g.vectorType(at.Type, ""))).Block(f.eachRow(func(loop *jen.Group) {
		f.appendValue(loop, jen.Id("times"), "timeOf"+g.relations[join.Alias].upper, at, at.SQL)
	}))
	fields := []jen.Code{keyed("Append", jen.Id("w").Dot(f.name)), keyed("Digits", jen.Lit(at.Type.Precision))}
	if join.AsOf.Strict {
		fields = append(fields, keyed("Strict", jen.True()))
	}
	if join.AsOf.Direction != ir.Backward {
		fields = append(fields, keyed("Direction", jen.Qual(lookupPkg, upperName(join.AsOf.Direction))))
	}
	if join.AsOf.Tolerance != nil {
		fields = append(fields, keyed("Tolerance", jen.New(durationLiteral(*join.AsOf.Tolerance))))
	}
	if keying := slices.Index(join.Table.Keyings(), join.Index); keying > 0 {
		fields = append(fields, keyed("Keying", jen.Lit(keying)))
	}
	times := jen.Values(fields...)
	if len(fields) > 3 {
		times = multiline(fields...)
	}
	return jen.Id(versions).Dot("AsOf").Call(jen.Qual(lookupPkg, "RowTimes").Add(times))
}

// durationLiteral returns a duration as a count of the largest unit that divides it.
func durationLiteral(d time.Duration) jen.Code {
	unit, name := time.Nanosecond, "Nanosecond"
	for larger, largerName := range map[time.Duration]string{
		time.Microsecond: "Microsecond", time.Millisecond: "Millisecond", time.Second: "Second", time.Minute: "Minute",
		time.Hour: "Hour",
	} {
		if larger > unit && d%larger == 0 {
			unit, name = larger, largerName
		}
	}
	return jen.Lit(int(d/unit)).Op("*").Qual("time", name)
}
