package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// emitOutputs ends a pipeline in the job's outputs. It returns the job's fields that describe them, and the call that
// makes the pipeline.
func (g *generator) emitOutputs(p *pipeline, input jen.Code) (fields []jen.Code, call jen.Code) {
	list := jen.Index().Qual(flowPkg, "Output")
	var sinks, routes []jen.Code
	switch first := g.job.Outputs[0]; {
	case g.job.InPlace() != nil: // which runs the job's steps too
		list.Values(g.updateSink(first, p.stages))
		call = (&pipeline{g: g}).call(input, "appendChanges")
	case first.Update != nil: // which runs its steps inside its sink
		list.Values(g.updateSink(first, nil))
		call = p.call(input, "appendChanges")
	case len(g.job.Outputs) == 1: // whose steps only extend the job's
		if first.Where != nil {
			p.stages = append(p.stages, named("where "+first.Where.SQL, g.filterStage("passingOutput", first.Where)))
		}
		p.add(first.Steps)
		list.Values(g.sink(first))
		call = p.call(input, g.emitAppender(first))
	default:
		for _, output := range g.job.Outputs {
			sinks = append(sinks, g.sink(output))
			routes = append(routes, g.emitRoute(output))
		}
		list.Add(multiline(sinks...))
		call = callWithStages(jen.Qual(flowPkg, "NewTrunk"), jen.List(address("Batch"), input), p.stages).
			Dot("Fork").Custom(argumentLines, routes...)
	}
	fields = []jen.Code{keyed("Outputs", list)}
	if g.job.CountsOutputs {
		fields = append(fields, keyed("CountsOutputs", jen.True()))
	}
	return fields, call
}

func (g *generator) sink(output *ir.Output) jen.Code {
	if output.Table.Upsert != nil {
		return g.upsertSink(output.Table)
	}
	return jen.Qual(jobPkg, "Write").Call(g.storeCall(output.Table, output.Table.Store))
}

// emitRoute declares the where, the steps and the appender of one of several outputs, and returns its route.
func (g *generator) emitRoute(output *ir.Output) jen.Code {
	p := &pipeline{g: g, suffix: g.outputSuffix(output)}
	passing := jen.Nil()
	if output.Where != nil {
		f := g.streamFrame("select", "passing"+p.suffix)
		f.emitFilterOf("the rows that go to "+output.Table.Name, output.Where)
		passing = jen.Id("w").Dot(f.name)
	}
	p.add(output.Steps)
	appender := jen.Id("w").Dot(g.emitAppender(output))
	others := jen.List(jen.Lit(output.Table.Name), passing, appender)
	return callWithStages(jen.Qual(flowPkg, "NewRoute"), others, p.stages)
}

// outputSuffix returns what ends the names that belong to an output. It is empty if the job has no other.
func (g *generator) outputSuffix(output *ir.Output) string {
	if len(g.job.Outputs) == 1 && output == g.job.Outputs[0] {
		return ""
	}
	return g.tables[output.Table].upper
}

// ownName returns the name of something that each output has. newModel has reserved it for a job's only output.
func ownName(in namespace, reserved, suffix string) string {
	if suffix == "" {
		return reserved
	}
	return in.claim(reserved + suffix)
}

var argumentLines = jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}

// callWithStages returns a call whose stages, if it has any, are each on a line after its other arguments.
func callWithStages(function *jen.Statement, others jen.Code, stages []jen.Code) *jen.Statement {
	if stages == nil {
		return function.Call(others)
	}
	return function.Custom(argumentLines, append([]jen.Code{others}, stages...)...)
}
