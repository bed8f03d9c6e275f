package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// pipeline turns a list of steps into the stages of a worker. Each of its methods declares the Go of one type of step.
type pipeline struct {
	g      *generator
	stages []jen.Code
	// suffix ends the names of the steps of one of several outputs.
	suffix string
	// within starts the headings under which a trace shows the steps of a collect.
	within string
	// jobFields are the fields of job.Job for the steps that the job runs itself, outside the workers.
	jobFields []jen.Code
}

// add emits the steps in order.
func (p *pipeline) add(steps []ir.Step) {
	for _, step := range steps {
		step.Accept(p)
	}
}

var filterNames = map[ir.Clause]string{
	ir.InputWhere: "passingStream", ir.JobWhere: "passing", ir.CollectWhere: "passingInner",
}

// Filter implements ir.Visitor.
func (p *pipeline) Filter(filter *ir.Filter) {
	stage := p.g.filterStage(filterNames[filter.Clause], filter.Condition)
	p.stages = append(p.stages, named(p.within+"where "+filter.Condition.SQL, stage))
}

// Wait implements ir.Visitor.
func (p *pipeline) Wait(wait *ir.Wait) {
	p.jobFields = append(p.jobFields, keyed("Waiting", p.g.waitCall(wait)))
}

// Join implements ir.Visitor.
func (p *pipeline) Join(join *ir.Join) { p.stages = append(p.stages, p.g.joinStage(join, p.within)) }

// Unnest implements ir.Visitor.
func (p *pipeline) Unnest(unnest *ir.Unnest) {
	heading := p.within + "unnest " + unnest.List.SQL + " as " + unnest.Name
	p.stages = append(p.stages, named(heading, p.g.unnestStage(unnest)))
}

// Collect implements ir.Visitor.
func (p *pipeline) Collect(collect *ir.Collect) {
	inner := &pipeline{g: p.g, within: p.within + "collect " + collect.Name + ": "}
	inner.add(collect.Steps)
	p.stages = append(p.stages, p.g.collectStage(collect, inner.stages))
}

// Compute implements ir.Visitor.
func (p *pipeline) Compute(compute *ir.Compute) {
	p.stages = append(p.stages, p.g.computeStage(compute, p.suffix))
}

// Layout implements ir.Visitor.
func (p *pipeline) Layout(layout *ir.Layout) {
	p.stages = append(p.stages, p.g.layoutStage(layout, p.suffix))
}

// call returns the call that makes the pipeline, which leads from input to the worker's method named appender.
func (p *pipeline) call(input jen.Code, appender string) jen.Code {
	others := jen.List(address("Batch"), input, jen.Id("w").Dot(appender))
	return callWithStages(jen.Qual(flowPkg, "NewPipeline"), others, p.stages)
}
