package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
)

// emitRejects declares the way from the fields of a reject to the rows of their table. It returns the job's field for
// that table, if there is one.
func (g *generator) emitRejects() []jen.Code {
	output := g.job.RejectsInto
	if output == nil {
		return nil
	}
	input := g.emitRejectFields()
	p := &pipeline{g: g, suffix: g.outputSuffix(output)}
	p.add(output.Steps)
	newPipeline := jen.Func().Params().Op("*").Qual(flowPkg, "Pipeline").
		Block(g.newWorker(), jen.Return(p.call(address(input), g.emitAppender(output))))
	return []jen.Code{keyed("RejectsInto", jen.Op("&").Qual(jobPkg, "RejectsTable").Add(multiline(
		keyed("Output", g.sink(output)),
		keyed("NewPipeline", newPipeline),
	)))}
}

// emitRejectFields declares the vectors that the runtime fills with rejects, and returns the worker's field for them.
func (g *generator) emitRejectFields() (member string) {
	var names []string
	for _, field := range connector.RejectFields {
		names = append(names, field.Name)
	}
	table := &tableNames{columns: g.globals.claim("rejectFields"), fields: goNames(names, "Vectors")}
	var vectors []vector
	for _, field := range connector.RejectFields {
		vectors = append(vectors, vector{table.field(&field), field.Type, aboutColumn(&field)})
	}
	g.emitSet(table.columns, "holds the fields of some rejects", vectors)
	member = g.members.claim("rejects")
	g.addWorkerField(member, table.columns)
	g.relations[ir.RejectAlias] = &relationNames{tableNames: table, member: member}
	return member
}
