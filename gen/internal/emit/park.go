package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// emitLots adds the statement of newJob that describes the joins which park rows, if there are any, and returns the
// job's field for them.
func (g *generator) emitLots(block *jen.Group) []jen.Code {
	var lots []jen.Code
	for number, lot := range g.job.Lots() {
		retry := lot.Join.Lookup.Retry
		fields := []jen.Code{keyed("Join", jen.Lit(lot.Join.Name)), keyed("Times", jen.Lit(retry.Times))}
		if retry.Every > 0 {
			fields = append(fields, keyed("Every", durationLiteral(retry.Every)))
		}
		fields = append(fields, keyed("Columns", jen.Index().String().Add(literals(lot.Words()))))
		if len(lot.Repeats) > 0 {
			fields = append(fields, keyed("Repeats", jen.Index().String().Add(literals(lot.Repeats))))
		}
		lots = append(lots, multiline(fields...))
		block.Id(g.finders[lot.Join]).Dot("ParkMisses").Call(jen.Lit(number))
	}
	if lots == nil {
		return nil
	}
	g.lots = g.globals.claim("lots")
	block.Id(g.lots).Op(":=").Op("&").Add(g.runtime("park", "Lots")).
		Values(keyed("List", jen.Index().Add(g.runtime("park", "Lot")).Add(multiline(lots...))))
	block.Line()
	return []jen.Code{keyed("Parking", jen.Id(g.lots))}
}

// addAroundPoints emits the job's own steps. Those before the point of a lot go inside its stage, so that a row which
// was parked can pass them by.
func (p *pipeline) addAroundPoints(steps []ir.Step) {
	g, outside, done := p.g, len(p.stages), 0
	for number, lot := range g.job.Lots() {
		p.add(steps[done:lot.Point])
		done = lot.Point
		var vectors []jen.Code
		for _, k := range lot.Kept {
			names := g.relations[k.Alias]
			vectors = append(vectors, jen.Op("&").Id("w").Dot(names.member).Dot(names.field(k.Column)))
		}
		others := jen.List(jen.Lit(number), jen.Index().Qual(columnPkg, "Vector").Values(vectors...))
		earlier := append([]jen.Code(nil), p.stages[outside:]...)
		p.stages = append(p.stages[:outside], callWithStages(jen.Id(g.lots).Dot("Point"), others, earlier))
	}
	p.add(steps[done:])
}
