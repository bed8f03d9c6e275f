package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func contextParam() jen.Code { return jen.Id("ctx").Qual("context", "Context") }

// emitAPI declares what the package's users call. It follows the stores, which have declared the readers.
func (g *generator) emitAPI() {
	options, args := jen.Id("options"), jen.Id("options").Dot("Args")
	job := jen.Id("newJob").Call(options)
	g.declare("api", says("If this is undefined, go.mod requires an older lookupgen than the one that generated this package: upgrade it.")).
		Const().Id("_").Op("=").Qual(jobPkg, "IfUndefinedUpgradeTheLookupgenModuleV2")
	g.declare("api", says("Options are what a caller gives the job.")).Type().Id("Options").Struct(append([]jen.Code{
		jen.Comment(`Args are the flags of the job's command, such as "--threads", "2".`).Line().Id("Args").Index().String(),
		jen.Comment("Warn, unless it is nil, takes the warnings in place of standard error.").Line().Id("Warn").Func().Params(jen.Id("message").String()),
	}, g.readers...)...)
	g.declare("api", says("Stats is what a run did, as --stats writes it.")).Type().Id("Stats").Op("=").Qual(jobPkg, "Stats")
	g.declare("api", says("Main runs the job as a command with these arguments, and returns its exit status.")).
		Func().Id("Main").Params(jen.Id("args").Index().String()).Int().Block(
		jen.Return(jen.Id("MainWith").Call(jen.Id("Options").Values(keyed("Args", jen.Id("args"))))),
	)
	g.declare("api", says("MainWith is Main for a job that needs more options.")).
		Func().Id("MainWith").Params(jen.Add(options).Id("Options")).Int().Block(jen.Return(jen.Add(job).Dot("Main").Call(args)))
	g.declare("api", says("Run runs the job inside this process, and prints no progress or summary. The end of ctx is as SIGTERM"),
		says("is to the command. The stats are of a run that failed too.")).
		Func().Id("Run").Params(contextParam(), jen.Add(options).Id("Options")).Params(jen.Id("Stats"), jen.Error()).Block(
		jen.Return(jen.Add(job).Dot("Run").Call(jen.Id("ctx"), args)),
	)
	if !g.hasJoiner() {
		return
	}
	stream, sink := g.tables[g.job.Stream], g.tables[g.job.Sink]
	in := g.emitRow("Input", "is a row of "+g.job.Stream.Name+", with the columns that the job uses. Nil is NULL.", stream.columns, nativeFields(stream, g.job.Stream.Read()))
	out := g.emitRow("Output", "is a row of "+g.job.Sink.Name+". Nil is NULL.", sink.columns, nativeFields(sink, g.job.Sink.Read()))
	g.declare("api", says("Joiner turns rows of Input into rows of Output by its method Join. It is safe for concurrent use, and must be closed.")).
		Type().Id("Joiner").Op("=").Qual(jobPkg, "Joiner").Types(jen.Id("Input"), jen.Id("Output"))
	g.declare("api", says("NewJoiner loads the job's scanned tables and connects to its stores. It opens neither the stream nor the sink.")).
		Func().Id("NewJoiner").Params(contextParam(), jen.Add(options).Id("Options")).Params(jen.Op("*").Id("Joiner"), jen.Error()).Block(
		jen.Return(jen.Qual(jobPkg, "NewJoiner").Call(jen.Id("ctx"), job, args, in, out)),
	)
}

// hasJoiner reports whether a row's result can be had as soon as the row is given.
func (g *generator) hasJoiner() bool { return g.job.Update == nil && !g.job.Stream.Waits }

// packageComment returns the lines of the package's documentation.
func (g *generator) packageComment(name string) []string {
	comment := []string{
		"// Package " + name + " runs the job that the spec " + g.job.Name + " describes.", "//", "// As a command:", "//", "//\tos.Exit(" + name + ".Main(os.Args[1:]))",
		"//", "// Inside a program:", "//", "//\tstats, err := " + name + ".Run(ctx, " + name + ".Options{})",
	}
	if !g.hasJoiner() {
		return comment
	}
	return append(comment, "//", "// For rows that the program has itself:", "//",
		"//\tjoiner, err := "+name+".NewJoiner(ctx, "+name+".Options{})", "//\t...", "//\tjoined, rejects, err := joiner.Join(ctx, rows)")
}

// emitReader declares the interface of a custom store, and adds to args what ties it into the job.
func (g *generator) emitReader(args *jen.Group, table *ir.Table) {
	names, upper := g.tables[table], g.relations[table.AskedBy.Alias].upper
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
	args.Add(g.emitRow(row, "is the other columns of "+table.Name+" that the job uses. Nil is NULL.", names.columns, nativeFields(names, rest)))
	field := g.optionFields.claim(upper)
	args.Id("options").Dot(field)
	g.readers = append(g.readers, jen.Comment("//"+says("%s serves the table %s.", field, table.Name)).Line().Id(field).Id(reader))
	g.declare("rows", says("%s is the pipeline's own store of %s.", reader, table.Name)).Type().Id(reader).Interface(
		jen.Comment("Lookup calls found with every row of each of the keys, which are distinct, and that key's index.").Line().
			Comment("A key without rows is a miss. Several calls may be under way, and ctx ends at the table's timeout.").Line().
			Comment("An error fails the job, unless it is that timeout or custom.Transient marks it.").Line().
			Id("Lookup").Params(contextParam(), jen.Id("keys").Index().Id(key), jen.Id("found").Func().Params(jen.Id("index").Int(), jen.Id("row").Id(row))).Error(),
	)
}
