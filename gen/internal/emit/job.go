package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// emitJob declares newJob and the worker, and with them everything that they call.
func (g *generator) emitJob() {
	worker := g.declare("job",
		says("worker holds one goroutine's batch: the rows of the stream, and what the steps add to them."))
	g.declare("job", says("newJob ties the stores and the steps together.")).
		Func().Id("newJob").Params(jen.Id("options").Id("Options")).Op("*").Qual(jobPkg, "Job").
		BlockFunc(func(block *jen.Group) {
			fields := []jen.Code{
				keyed("Name", jen.Lit(g.job.Name)), keyed("Warn", jen.Id("options").Dot("Warn")),
				keyed("Stream", g.storeCall(g.job.Stream, g.job.Stream.Store)),
			}
			finders := map[*ir.Join]string{}
			fields = append(fields, g.emitJoined(block, finders)...)
			if g.job.Update != nil {
				fields = append(fields, keyed("Sink", g.updateSink()))
			} else {
				fields = append(fields, keyed("Sink", g.storeCall(g.job.Sink, g.job.Sink.Store)))
			}
			if slices.ContainsFunc(g.job.Tables(), func(t *ir.Table) bool {
				return (t.Follows || t.IsTopic) && (t == g.job.Stream || t.Waits)
			}) {
				fields = append(fields, keyed("Metrics", g.runtime("metrics", "Serve")))
			}
			if g.job.Rejects != nil {
				fields = append(fields, keyed("Rejects", settingValues(g.job.Rejects)))
			}
			block.Return(jen.Op("&").Qual(jobPkg, "Job").
				Add(lines(append(fields, keyed("NewPipeline", g.pipeline(finders)))...)))
		})
	worker.Type().Id("worker").StructFunc(func(fields *jen.Group) {
		fields.Qual(flowPkg, "Batch")
		stream := g.relations[g.job.Stream.Name]
		fields.Id(stream.member).Id(stream.columns)
		for _, join := range g.job.Joins {
			names := g.relations[join.Alias]
			if join.Lookup != nil {
				fields.Id(names.request).Id(names.params)
			}
			if join.Gathered != nil {
				fields.Id(names.member).Id(names.columns)
			}
		}
		if u := g.job.Update; u != nil {
			names := g.relations[u.Match.Alias]
			fields.Id(names.member).Id(names.columns)
			if u.Match.Lookup != nil {
				fields.Id(names.request).Id(names.params)
			}
		}
		if g.computes {
			fields.Id("computed").Id("computedColumns")
		}
	})
}

// emitJoined adds the statements that make the joined tables, and returns the job's fields that list them.
func (g *generator) emitJoined(block *jen.Group, finders map[*ir.Join]string) (fields []jen.Code) {
	if g.job.Joins == nil {
		return nil
	}
	var tables, waiting []jen.Code
	for _, table := range g.job.Joined {
		switch {
		case table.Waits:
			waiting = append(waiting, jen.Id(g.emitVersions(block, table, finders)))
		case table.AskedBy == nil:
			tables = append(tables, jen.Id(g.emitScan(block, table, finders)))
		default:
			finders[table.AskedBy] = g.emitAsked(block, table)
			tables = append(tables, jen.Id(finders[table.AskedBy]))
		}
		block.Line()
	}
	var aliases, temporal []string
	for _, join := range g.job.Joins {
		aliases = append(aliases, join.Alias)
		if join.AsOf != nil {
			temporal = append(temporal, join.Alias)
		}
	}
	if tables != nil {
		fields = append(fields, keyed("Tables", jen.Index().Qual(flowPkg, "Joined").Values(tables...)))
	}
	fields = append(fields, keyed("Joins", jen.Index().String().Add(literals(aliases))))
	if temporal != nil {
		fields = append(fields, keyed("AsOf", jen.Index().String().Add(literals(temporal))))
	}
	if waiting != nil {
		fields = append(fields, keyed("Waiting", g.waitingJoin(waiting)))
	}
	return fields
}

func address(member string) jen.Code { return jen.Op("&").Id("w").Dot(member) }

// newPipeline returns the call that makes a worker's pipeline from an input to the method that appends its output.
func newPipeline(input jen.Code, appender string, stages []jen.Code) jen.Code {
	args := append([]jen.Code{jen.List(address("Batch"), input, jen.Id("w").Dot(appender))}, stages...)
	return jen.Qual(flowPkg, "NewPipeline").
		Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: stages != nil}, args...)
}

// pipeline returns the function that makes a worker's pipeline.
func (g *generator) pipeline(finders map[*ir.Join]string) jen.Code {
	var stages []jen.Code
	if g.job.Stream.Where != nil && !g.job.Stream.Waits {
		stages = append(stages, g.filterStage("passingStream", g.job.Stream.Where))
	}
	for _, join := range g.job.Joins {
		stages = append(stages, g.joinStage(join, finders[join]))
	}
	if g.job.Where != nil {
		stages = append(stages, g.filterStage("passing", g.job.Where))
	}
	appender := "appendChanges"
	if g.job.Update == nil {
		appender, stages = "appendOutput", append(stages, g.emitSelect()...)
	}
	if g.job.Layout != nil {
		stages = append(stages, g.layoutStage())
	}
	return jen.Func().Params().Op("*").Qual(flowPkg, "Pipeline").Block(
		jen.Id("w").Op(":=").New(jen.Id("worker")),
		jen.Return(newPipeline(address(g.relations[g.job.Stream.Name].member), appender, stages)),
	)
}
