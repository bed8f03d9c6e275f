package ir

import (
	"time"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Dedupe is the step that keeps the first row of each key.
type Dedupe struct {
	Key JoinKey
	// Fingerprint has each part of the key in words, which stay the same while the part does.
	Fingerprint []string
	// Within is nil if keys are never forgotten.
	Within *time.Duration
	// IsInner is set inside a collect, where the step compares only the rows that came from one outer row.
	IsInner bool
}

// Traits implements Step. A row that a later step drops has still claimed its key, and a NULL time is rejected.
func (d *Dedupe) Traits() Traits {
	return Traits{NeedsEveryRow: !d.IsInner, MayReject: d.Within != nil || expr.UsesEval(d.Key.expressions()...)}
}

// Accept implements Step.
func (d *Dedupe) Accept(v Visitor) { v.Dedupe(d) }

func (d *Dedupe) use(used usage) { used.add(d.Key.expressions()...) }

// SQL returns the parts of the key as they were written.
func (d *Dedupe) SQL() (parts []string) {
	for _, part := range d.Key.Parts {
		parts = append(parts, part.Expr.SQL)
	}
	return parts
}

func (d *Dedupe) explain(e *explainer) {
	e.heading("dedupe: keeps the first row of each key")
	e.line("key", d.SQL()...)
	switch {
	case d.IsInner:
		e.line("among", "the rows that come from one outer row")
	case d.Within == nil:
		e.line("forgets", "nothing; keys that outgrow --memory go to disk")
	default:
		e.line("forgets", "a key once the stream's greatest time is more than "+d.Within.String()+" past its row's")
	}
}

// Dedupes returns the dedupes that compare the rows of the whole stream, in order.
func (j *Job) Dedupes() (dedupes []*Dedupe) {
	for _, step := range j.Steps {
		if dedupe, is := step.(*Dedupe); is {
			dedupes = append(dedupes, dedupe)
		}
	}
	return dedupes
}

// CanDeferDedupe reports whether only an update comes after the job's first dedupe, so that the update can drop the
// repeats itself.
func (j *Job) CanDeferDedupe() bool {
	dedupes := j.Dedupes()
	return j.IsUpdate() && len(dedupes) > 0 && j.Steps[len(j.Steps)-1] == Step(dedupes[0])
}

// Clock is the step that reads the time of every row of the input, for the dedupes that forget.
type Clock struct{ Input *Table }

// Traits implements Step. Every row moves the greatest time.
func (*Clock) Traits() Traits { return Traits{NeedsEveryRow: true} }

// Accept implements Step.
func (c *Clock) Accept(v Visitor) { v.Clock(c) }

func (c *Clock) use(used usage) { used[expr.Ref{Relation: c.Input.Name, Column: c.Input.Time}] = true }

func (c *Clock) explain(e *explainer) {
	if !c.Input.Waits {
		e.line("time", schema.Quote(c.Input.Time))
	}
}

// RejectLate is the step that rejects the late rows which a Wait has let through, so that a dedupe could drop them.
type RejectLate struct{}

// Traits implements Step.
func (*RejectLate) Traits() Traits { return Traits{NeedsEveryRow: true, MayReject: true} }

// Accept implements Step.
func (r *RejectLate) Accept(v Visitor) { v.RejectLate(r) }

func (*RejectLate) use(usage) {}

func (*RejectLate) explain(e *explainer) { e.line("rejects", "the late rows that are left") }
