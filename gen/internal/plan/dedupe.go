package plan

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// maxDedupes is the most dedupes of one job. They share its memory, and a group's position has a number for each.
const maxDedupes = 32

// dedupe plans a dedupe. Its key lacks the parts that have mistakes.
func (p *planner) dedupe(from *spec.Dedupe) *ir.Dedupe {
	d := &ir.Dedupe{IsInner: p.collects > 0}
	namesColumn := false
	for _, text := range from.Key {
		value, mistake := expr.Value(text.Value, p.scope)
		var keyed *expr.Expr
		if mistake == nil {
			keyed, mistake = expr.Keyed(value)
		}
		if mistake != nil {
			text.Report(p.mistakes, mistake)
			continue
		}
		words := keyInWords(value)
		if slices.Contains(d.Fingerprint, words) {
			p.mistakes.Add(text.Pos, "%q is in the key twice", text.Value)
		}
		if value.IsNullConst() {
			p.mistakes.Add(text.Pos, "a key with a NULL part repeats nothing, so this dedupe would keep every row")
		}
		namesColumn = namesColumn || relations(value) != nil
		d.Fingerprint = append(d.Fingerprint, words)
		d.Key.Parts = append(d.Key.Parts, ir.KeyPart{Expr: keyed})
	}
	if !namesColumn && len(from.Key) > 0 && len(d.Key.Parts) == len(from.Key) {
		p.mistakes.Warn(from.Key[0].Pos, "this key names no column, so every row repeats the first")
	}
	p.planWithin(from, d)
	return d
}

// keyInWords spells a column in one way, however the spec names it.
func keyInWords(value *expr.Expr) string {
	name := strings.Join(strings.Fields(value.SQL), " ")
	if value.Op == expr.Column {
		name = schema.Quote(value.Ref.Relation) + "." + schema.Quote(value.Ref.Column)
	}
	return name + " " + value.Type.String()
}

func (p *planner) planWithin(from *spec.Dedupe, d *ir.Dedupe) {
	if !from.Within.Given() {
		if !d.IsInner && p.neverEnds(p.job.Input) {
			p.mistakes.Add(from.At.Pos, "%q does not end, so this dedupe would keep its keys for ever; "+
				"give it within, such as within: 24h", p.stream.Name.Value)
		}
		return
	}
	within, err := setting.ParseDuration(from.Within.Value)
	switch {
	case d.IsInner:
		p.mistakes.Add(from.Within.Pos,
			"inside a collect a dedupe compares only the rows that come from one row, so within has no effect")
	case strings.Contains(from.Within.Value, "$"):
		p.mistakes.Add(from.Within.Pos, "within is compiled into the job, so it cannot name a parameter or a variable")
	case err != nil:
		p.mistakes.Add(from.Within.Pos, "within: %v", err)
	case p.stream == nil:
	case !p.stream.Time.Given():
		p.mistakes.Add(from.Within.Pos, "within is measured in the stream's time; give %q time: {column: ...}",
			p.stream.Name.Value)
	default:
		d.Within = &within
	}
}

// hasWithin reports whether a dedupe measures the stream's time.
func (p *planner) hasWithin() bool {
	return slices.ContainsFunc(p.spec.Steps, func(s spec.Step) bool {
		return s.Dedupe != nil && s.Dedupe.Within.Given()
	})
}

// checkDedupeTime warns of what the stream's time has beside its column, if only dedupes use it.
func (p *planner) checkDedupeTime(stream *spec.Table) {
	if lateness := timing(stream, setting.Lateness.Setting); lateness.Given() && !p.hasWaitedTable() {
		p.mistakes.Warn(lateness.Pos, "lateness has no effect here: it is for a join with as_of that rows wait for, "+
			"and a dedupe takes no row for late")
	}
}

// aroundDedupes adds to the listed steps those that their dedupes need.
func (p *planner) aroundDedupes(listed []ir.Step) []ir.Step {
	input, count, afterDedupes := p.job.Input, 0, 0
	hasWaited := false
	for n, step := range listed {
		hasWaited = hasWaited || slices.ContainsFunc(step.Traits().Joins, waits)
		if _, isDedupe := step.(*ir.Dedupe); isDedupe {
			count++
			if !hasWaited {
				afterDedupes = n + 1
			}
		}
	}
	if count == 0 || input == nil {
		return listed
	}
	if count > maxDedupes {
		p.mistakes.Add(p.firstDedupe().At.Pos, "a job has at most %d dedupes, and this one has %d", maxDedupes, count)
	}
	if input.Waits {
		listed = slices.Insert(listed, afterDedupes, ir.Step(new(ir.RejectLate)))
	}
	if p.hasWithin() {
		keepTiming(p.stream, input)
		listed = slices.Insert(listed, 0, ir.Step(&ir.Clock{Input: input}))
	}
	return listed
}

// checkDedupedUpdate warns of an update that is to reject its misses and cannot.
func (p *planner) checkDedupedUpdate() {
	if !p.job.IsUpdate() || p.job.Dedupes() == nil || !p.job.Outputs[0].Update.Match.RejectMisses {
		return
	}
	if !p.job.CanDeferDedupe() || p.hasDeadLettersInGroup() {
		p.mistakes.Warn(p.firstDedupe().At.Pos,
			"a miss of the update will fail the job, as this dedupe may have dropped other rows in its favour; "+
				"for the update to reject it, the job must have one dedupe, which is the last of joins, no where, "+
				"and in a group no dead-letter topic")
	}
}

func (p *planner) hasDeadLettersInGroup() bool {
	input := p.job.Input
	return input != nil && input.Settings[connector.Group.Name] != nil && p.job.RejectsInto != nil &&
		store.Of(p.spec.Table(p.spec.RejectsInto.Value)).HoldsMessages
}

func (p *planner) firstDedupe() *spec.Dedupe {
	return p.spec.Steps[slices.IndexFunc(p.spec.Steps, func(s spec.Step) bool { return s.Dedupe != nil })].Dedupe
}

// markDedupes marks the keys of the dedupes among some steps. If one is misspelt, no row repeats another.
func (e essentials) markDedupes(steps []ir.Step) {
	for _, step := range steps {
		switch step := step.(type) {
		case *ir.Collect:
			e.markDedupes(step.Steps)
		case *ir.Dedupe:
			clear(e.traced)
			for _, part := range step.Key.Parts {
				e.markUsedBy(part.Expr)
			}
		}
	}
}

func waits(join *ir.Join) bool { return join.Table != nil && join.Table.Waits }
