package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/templates"
)

func contextParam() jen.Code { return jen.Id("ctx").Qual("context", "Context") }

// emitAPI declares the rows of the joiner, and returns what the package's users call.
// It follows the stores, which have declared the readers.
func (g *generator) emitAPI(packageName string) templates.API {
	api := templates.API{
		Header: strings.TrimPrefix(g.header(), "// "), Package: packageName, Spec: g.job.Name, Readers: g.readers,
	}
	if !g.hasJoiner() {
		return api
	}
	output := g.job.OnlyOutput().Table
	stream, sink := g.tables[g.job.Input], g.tables[output]
	in := g.emitRow("Input", "is a row of "+g.job.Input.Name+", with the columns that the job uses. Nil is NULL.",
		stream.columns, nativeFields(stream, g.job.Input.Read()))
	out := g.emitRow("Output", "is a row of "+output.Name+". Nil is NULL.", sink.columns,
		nativeFields(sink, output.Read()))
	api.Joiner = &templates.Joiner{InputCodec: jen.Add(in).GoString(), OutputCodec: jen.Add(out).GoString()}
	return api
}

// hasJoiner reports whether a row's result can be had as soon as the row is given.
func (g *generator) hasJoiner() bool {
	holdsRows := func(step ir.Step) bool { return step.Traits().HoldsRows }
	return g.job.OnlyOutput().Update == nil && !slices.ContainsFunc(g.job.Steps, holdsRows)
}

// emitReader declares the interface of a custom store, and adds to args what ties it into the job.
func (g *generator) emitReader(args *jen.Group, table *ir.Table) {
	names, upper := g.tables[table], g.relations[table.LookupJoin.Alias].upper
	reader, key, row := g.globals.claim(upper+"Reader"), g.globals.claim(upper+"Key"), g.globals.claim(upper+"Row")
	var keyFields []nativeField
	for i, parameter := range table.Parameters() {
		parameter.NotNull = true
		keyFields = append(keyFields, nativeField{g.parameterFields(table)[i], parameter})
	}
	rest := slices.DeleteFunc(table.Read(), func(c *schema.Column) bool {
		return slices.ContainsFunc(keyFields, func(f nativeField) bool { return f.Name == c.Name })
	})
	args.Add(g.emitRow(key, "is what "+table.Name+" is asked for.", names.params, keyFields))
	args.Add(g.emitRow(row, "is the other columns of "+table.Name+" that the job uses. Nil is NULL.", names.columns,
		nativeFields(names, rest)))
	field := g.optionFields.claim(upper)
	args.Id("options").Dot(field)
	g.readers = append(g.readers, templates.Reader{Field: field, Type: reader, Table: oneLine(table.Name)})
	g.declare("rows", says("%s is the pipeline's own store of %s.", reader, table.Name)).Type().Id(reader).Interface(
		jen.Comment("Lookup calls found with every row of each of the keys, which are distinct, and that key's index.").
			Line().
			Comment("A key without rows is a miss. Several calls may be under way, "+
				"and ctx ends at the table's timeout.").Line().
			Comment("An error fails the job, unless it is that timeout or custom.Transient marks it.").Line().
			Id("Lookup").Params(contextParam(), jen.Id("keys").Index().Id(key), jen.Id("found").Func().
			Params(jen.Id("index").Int(), jen.Id("row").Id(row))).Error(),
	)
}
