package emit

import (
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// parameterFields returns the field of each parameter of a lookup. If a column is compared twice, its second field gets
// a number.
func (g *generator) parameterFields(table *ir.Table) (fields []string) {
	taken := newNamespace("Vectors")
	for _, p := range table.Predicates {
		fields = append(fields, taken.claim(g.tables[table].fields[p.Column]))
	}
	return fields
}

// emitParams declares the struct of a request to a table.
func (g *generator) emitParams(table *ir.Table) {
	names, join := g.tables[table], table.LookupJoin
	var vectors []vector
	for i, field := range g.parameterFields(table) {
		p := join.Lookup.Parameters[i]
		vectors = append(vectors, vector{field, p.Expr.Type, "the parameter of " + p.Predicate})
	}
	g.emitSet(names.params, "holds a request to "+join.Alias+": a row for each distinct key", vectors)
}

// emitRemoteTable adds the statements of newJob that make a table which is looked up, and returns its variable.
func (g *generator) emitRemoteTable(block *jen.Group, table *ir.Table) string {
	names, join := g.tables[table], table.LookupJoin
	g.emitParams(table)
	variable := g.globals.claim(names.base + "Lookup")
	g.finders[join] = variable
	block.Id(variable).Op(":=").Qual(lookupPkg, "Ask").Types(jen.Id(names.columns)).
		Call(g.storeCall(table, table.Store))
	g.emitTableWhere(block, table, variable)
	if retry := join.Lookup.Retry; retry.Times > 0 {
		every := jen.Lit(int(retry.Every)).Op("*").Qual("time", "Nanosecond")
		if retry.Every%time.Millisecond == 0 {
			every = jen.Lit(int(retry.Every.Milliseconds())).Op("*").Qual("time", "Millisecond")
		}
		block.Id(variable).Dot("RetryMisses").Call(
			jen.Qual(lookupPkg, "Retry").Values(keyed("Times", jen.Lit(retry.Times)), keyed("Every", every)))
	}
	return variable
}

// emitRequest declares the method that fills a join's request. It returns the request's address and the method.
func (g *generator) emitRequest(join *ir.Join) (params, ask jen.Code) {
	names := g.relations[join.Alias]
	g.addWorkerField(names.request, names.params)
	f := g.streamFrame("joins", "ask"+names.upper)
	request := jen.Id("w").Dot(names.request)
	f.i = jen.Int().Call(jen.Id("row"))
	f.method(f.name, commentLine("%s appends the keys of these rows to the request.", f.name)).
		Params(jen.Id("rows").Index().Int32()).Block(
		jen.For(jen.List(jen.Id("_"), jen.Id("row")).Op(":=").Range().Id("rows")).BlockFunc(func(loop *jen.Group) {
			for i, field := range g.parameterFields(join.Table) {
				parameter := join.Lookup.Parameters[i]
				f.appendValue(loop, jen.Add(request).Dot(field), f.name+field, parameter.Expr, parameter.SQL)
			}
		}),
	)
	return jen.Op("&").Add(request), jen.Id("w").Dot(f.name)
}

// emitKeySerializer declares and returns the function that appends the order-preserving bytes of one part of a stored
// key. The parts come from a lookup's parameters, or else from the table's rows.
func (g *generator) emitKeySerializer(table *ir.Table) jen.Code {
	names := g.tables[table]
	owner := names.params
	fields := g.parameterFields(table)
	columns := table.Parameters()
	if table.LookupJoin == nil {
		owner = names.columns
		for _, name := range table.Key {
			fields = append(fields, names.fields[name])
			columns = append(columns, table.Column(name))
		}
	}
	encoded := func(i int) jen.Code {
		return jen.Return(appendKeyPart(columns[i].Type, jen.Id("c").Dot(fields[i]).Dot("At").Call(jen.Id("row"))))
	}
	body, part := encoded(0), "_"
	if len(fields) > 1 {
		body = jen.Switch(jen.Id("part")).BlockFunc(func(cases *jen.Group) {
			for i := range len(fields) - 1 {
				cases.Case(jen.Lit(i)).Block(encoded(i))
			}
			cases.Default().Block(encoded(len(fields) - 1))
		})
		part = "part"
	}
	g.declare("keys",
		commentLine("appendKey appends one part of a row's key in %s, as bytes that sort as it does.", table.Name)).
		Func().Params(jen.Id("c").Op("*").Id(owner)).Id("appendKey").
		Params(jen.Id("k").Index().Byte(), jen.List(jen.Id(part), jen.Id("row")).Int()).Index().Byte().Block(body)
	return jen.Parens(jen.Op("*").Id(owner)).Dot("appendKey")
}

func appendKeyPart(t schema.Type, value jen.Code) jen.Code {
	name := "Append" + types.Of(t).Key
	if t.Nocase {
		name = "AppendLower"
	}
	return jen.Qual(keyPkg, name).Call(jen.Id("k"), value)
}
