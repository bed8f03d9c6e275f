package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// emitJob declares newJob and the worker, and with them everything that they call.
func (g *generator) emitJob() {
	worker := g.declare("job",
		commentLine("worker holds one goroutine's batch: the rows of the stream, and what the steps add to them."))
	g.declare("job", commentLine("newJob ties the stores and the steps together.")).
		Func().Id("newJob").Params(jen.Id("options").Id("Options")).Op("*").Qual(jobPkg, "Job").
		BlockFunc(g.emitNewJobBody)
	worker.Type().Id("worker").Struct(append([]jen.Code{jen.Qual(flowPkg, "Batch")}, g.workerFields...)...)
}

func (g *generator) emitNewJobBody(block *jen.Group) {
	input := g.relations[g.job.Input.Name]
	g.addWorkerField(input.member, input.columns)
	fields := []jen.Code{
		keyed("Name", jen.Lit(g.job.Name)),
		keyed("Code", jen.Id("generatedCode")),
		keyed("Warn", jen.Id("options").Dot("Warn")),
		keyed("Stream", g.storeCall(g.job.Input, g.job.Input.Store)),
	}
	fields = append(fields, g.emitParamValues(block)...)
	fields = append(fields, g.helpField()...)
	fields = append(fields, g.emitJoinedTables(block)...)
	fields = append(fields, g.emitLots(block)...)
	fields = append(fields, g.emitDedupes(block)...)
	fields = append(fields, joinAliases(g.job.Joins())...)

	p := &pipeline{g: g, stages: g.clockStages()}
	p.addAroundPoints(g.job.Steps)
	outputs, newPipeline := g.emitOutputs(p, address(input.member))
	fields = append(fields, p.jobFields...)
	fields = append(fields, outputs...)

	if g.job.MayNotEnd() {
		fields = append(fields, keyed("Metrics", g.runtime("metrics", "Serve")))
	}
	if g.job.Rejects != nil {
		fields = append(fields, keyed("Rejects", settingValues(g.job.Rejects)))
	}
	fields = append(fields, g.emitRejects()...)
	fields = append(fields, keyed("NewPipeline", jen.Func().Params().Op("*").Qual(flowPkg, "Pipeline").Block(
		g.newWorker(),
		jen.Return(newPipeline),
	)))
	block.Return(jen.Op("&").Qual(jobPkg, "Job").Add(multiline(fields...)))
}

// emitJoinedTables adds the statements that make the joined tables. It returns the job's field that lists them, less
// the tables that rows wait for, which belong to the wait.
func (g *generator) emitJoinedTables(block *jen.Group) []jen.Code {
	var tables []jen.Code
	for _, table := range g.job.JoinedTables() {
		switch {
		case table.Waits:
			g.emitVersions(block, table)
		case table.LookupJoin != nil:
			tables = append(tables, jen.Id(g.emitRemoteTable(block, table)))
		default:
			tables = append(tables, jen.Id(g.emitScan(block, table)))
		}
		block.Line()
	}
	if tables == nil {
		return nil
	}
	return []jen.Code{keyed("Tables", jen.Index().Qual(flowPkg, "Joined").Values(tables...))}
}

// joinAliases returns the job's fields that name its joins in the stats.
func joinAliases(joins []*ir.Join) (fields []jen.Code) {
	var aliases, temporal []string
	for _, join := range joins {
		if !slices.Contains(aliases, join.Name) {
			aliases = append(aliases, join.Name)
		}
		if join.AsOf != nil && !slices.Contains(temporal, join.Name) {
			temporal = append(temporal, join.Name)
		}
	}
	if aliases != nil {
		fields = append(fields, keyed("Joins", jen.Index().String().Add(literals(aliases))))
	}
	if temporal != nil {
		fields = append(fields, keyed("AsOf", jen.Index().String().Add(literals(temporal))))
	}
	return fields
}

func (g *generator) addWorkerField(name, typeName string) {
	g.workerFields = append(g.workerFields, jen.Id(name).Id(typeName))
}

// address returns a pointer to a field of the worker.
func address(member string) jen.Code { return jen.Op("&").Id("w").Dot(member) }
