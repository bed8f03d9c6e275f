package emit

import "github.com/dave/jennifer/jen"

// runClock returns the job's clock, as newJob and a table's functions see it.
func runClock() *jen.Statement { return jen.Id(paramsVariable).Dot("clock") }

// emitClock gives the worker its clock, and returns the job's field for its own.
func (g *generator) emitClock(block *jen.Group) jen.Code {
	g.workerFields = append(g.workerFields, jen.Id(g.clockMember).Qual(jobPkg, "BatchClock"))
	if g.job.TimedTable != "" {
		block.Add(runClock()).Dot("LoadedTable").Op("=").Lit(g.job.TimedTable)
	}
	return keyed("Clock", jen.Op("&").Add(runClock()))
}

// clockStages returns the stages that a worker's pipeline starts with.
func (g *generator) clockStages() []jen.Code {
	if !g.job.UsesClock {
		return nil
	}
	return []jen.Code{jen.Id("w").Dot(g.clockMember).Dot("Stage")}
}

// startingBatch returns a worker's encoder of keys that is the first to see a batch, outside any pipeline.
func (g *generator) startingBatch(method string) jen.Code {
	if !g.job.UsesClock {
		return jen.Id("w").Dot(method)
	}
	return jen.Func().Params(keysParam()).Block(
		jen.Id("w").Dot(g.clockMember).Dot("StartBatch").Call(),
		jen.Id("w").Dot(method).Call(jen.Id("keys")),
	)
}

// now returns the time. The planner leaves it in a table's functions only where it stands still.
func (f *frame) now() jen.Code {
	if f.onWorker {
		return jen.Id("w").Dot(f.clockMember).Dot("Now").Call()
	}
	return runClock().Dot("Start").Call()
}
