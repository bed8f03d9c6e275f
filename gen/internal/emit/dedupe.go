package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// emitDedupes adds the statement of newJob that describes the dedupes, if there are any, and returns the job's field
// for them.
func (g *generator) emitDedupes(block *jen.Group) []jen.Code {
	dedupes := g.job.Dedupes()
	if dedupes == nil {
		return nil
	}
	var steps []jen.Code
	for _, d := range dedupes {
		fields := []jen.Code{keyed("Key", jen.Index().String().Add(literals(d.Fingerprint)))}
		if d.Within != nil {
			fields = append(fields, keyed("Forgets", jen.True()))
		}
		if d.Within != nil && *d.Within > 0 {
			fields = append(fields, keyed("Within", durationLiteral(*d.Within)))
		}
		steps = append(steps, jen.Values(fields...))
	}
	fields := []jen.Code{keyed("List", jen.Index().Add(g.runtime("dedupe", "Step")).Add(multiline(steps...)))}
	first := slices.Index(g.job.Steps, ir.Step(dedupes[0]))
	if ir.MayReject(g.job.Steps[first+1:]) || slices.ContainsFunc(g.job.Outputs, (*ir.Output).MayReject) {
		fields = append(fields, keyed("MayReject", jen.True()))
	}
	if slices.ContainsFunc(g.job.Steps[:first], isUnnest) {
		fields = append(fields, keyed("FollowsUnnest", jen.True()))
	}
	if g.job.CanDeferDedupe() {
		fields = append(fields, keyed("IsLast", jen.True()))
	}
	g.dedupes = g.globals.claim("dedupes")
	block.Id(g.dedupes).Op(":=").Op("&").Add(g.runtime("dedupe", "Steps")).Add(multiline(fields...))
	block.Line()
	return []jen.Code{keyed("Dedupes", jen.Id(g.dedupes))}
}

func isUnnest(step ir.Step) bool {
	_, is := step.(*ir.Unnest)
	return is
}

// Dedupe implements ir.Visitor.
func (p *pipeline) Dedupe(dedupe *ir.Dedupe) {
	g := p.g
	g.dedupeCount++
	f := g.streamFrame("joins", "keysOfDedupe"+strconv.Itoa(g.dedupeCount))
	f.emitKeys(dedupe.Key)
	keys := jen.Id("w").Dot(f.name)
	var stage jen.Code
	if dedupe.IsInner {
		stage = g.runtime("dedupe", "Inner").Call(keys)
	} else {
		stage = jen.Id(g.dedupes).Dot("Stage").Call(jen.Lit(slices.Index(g.job.Dedupes(), dedupe)), keys)
	}
	p.stages = append(p.stages, named(p.within+"dedupe by "+strings.Join(dedupe.SQL(), ", "), stage))
}

// Clock implements ir.Visitor.
func (p *pipeline) Clock(clock *ir.Clock) {
	stream := address(p.g.relations[clock.Input.Name].member)
	p.stages = append(p.stages, jen.Id(p.g.dedupes).Dot("Clock").Call(stream))
}

// RejectLate implements ir.Visitor.
func (p *pipeline) RejectLate(*ir.RejectLate) {
	p.stages = append(p.stages, p.g.runtime("temporal", "RejectLate"))
}
