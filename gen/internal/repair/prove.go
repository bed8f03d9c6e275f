package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/meaning"
	"github.com/lookupgen/lookupgen/gen/internal/plan"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// unproven is the error for a spec that has been written, but cannot be shown to give the job's values.
type unproven struct{ error }

// compile plans the spec as a user's would be.
func (d *draft) compile() (*ir.Job, error) {
	written, mistakes, err := spec.Read("the repair", strings.NewReader(d.text()), "", store.Names())
	if err != nil {
		return nil, err
	}
	var planned *ir.Job
	if written != nil {
		planned = plan.Plan(written, d.job.Functions, mistakes)
	}
	if mistakes.Len() > 0 {
		return nil, unproven{fmt.Errorf("its spec would have a mistake:\n%w", mistakes)}
	}
	if planned.UsesClock {
		return nil, errClock
	}
	return planned, nil
}

// settleParams keeps the parameters that the planned spec uses. It refuses one that the rows may have had several
// values of, as the repair has only one.
func (d *draft) settleParams(planned *ir.Job) error {
	target := d.target()
	var varying []string
	for _, p := range planned.Params {
		// Each value of a parameter in the output's own settings has a table of its own.
		if !p.IsUnused && !namesParam(target, p.Name) {
			varying = append(varying, p.Name)
		}
	}
	mode := store.WriteMode(target).Value
	isCreated := mode == "" || mode == "create"
	replace := d.output.Table.Replace
	switch {
	case varying == nil:
		d.isConfined = replace != nil && !replace.Holds.HasParam() && !replace.Holds.HasClock()
	case replace != nil && isDisjoint(replace.Holds):
		d.isConfined = true
	case replace == nil && mode == "overwrite":
	case replace == nil && isCreated && store.Takes(target, connector.Target, connector.OneRun.Name):
		d.needsOneRun = store.MayBeDataset(target)
	default:
		return fmt.Errorf("it needs the parameter %s, and %q keeps the rows of runs that may each have had another "+
			"value. If an expression has it, add $%[1]s to select; that serves for the rows that are written from "+
			"then on. If every run had the same, repair a copy of the spec that has the value in its place",
			varying[0], target.Name.Value)
	}
	if d.isConfined { // which may take more of them
		var err error
		if planned, err = d.compile(); err != nil {
			return err
		}
	}
	d.params = nil
	for _, p := range planned.Params {
		if !p.IsUnused {
			d.params = append(d.params, p)
		}
	}
	return nil
}

// isDisjoint reports whether two runs replace either the same rows, or none in common.
func isDisjoint(replaced *expr.Expr) bool {
	isColumn := func(e *expr.Expr) bool { return e.Op == expr.Column }
	for _, part := range replaced.Conjuncts() {
		isEquality := part.Op == expr.Compare && part.Name == "=" || part.Op == expr.Same
		isMixed := func(side *expr.Expr) bool { return side.HasParam() && side.Any(isColumn) }
		if part.HasClock() || part.HasParam() && (!isEquality || slices.ContainsFunc(part.Args, isMixed)) {
			return false
		}
	}
	return true
}

func namesParam(table *spec.Table, name string) bool {
	return slices.ContainsFunc(table.Settings, func(s spec.Setting) bool {
		return slices.ContainsFunc(s.Values, func(value spec.Text) bool {
			return slices.Contains(setting.Names(value.Value), name)
		})
	})
}

// prove checks that each column gets the value that the job gives it, if the stored columns have theirs.
func (d *draft) prove(planned *ir.Job) error {
	stored := func(relation string, path []string) (string, bool) {
		at := slices.IndexFunc(d.read, func(s *storedValue) bool { return slices.Equal(s.path, path) })
		if at < 0 || relation != d.output.Table.Name {
			return "", false
		}
		return d.meaning.Value(d.read[at].value).Content, true
	}
	repaired, columns := meaning.Of(planned, stored), planned.Outputs[0].Columns
	for i, c := range d.assigned {
		if i >= len(columns) || repaired.Column(columns[i]) != d.meaning.Column(c) {
			return unproven{fmt.Errorf("the stored columns of %q would not give %q exactly the value that the job "+
				"does; add to select, as they are, the columns that it is computed from", d.output.Table.Name, c.Name)}
		}
	}
	return nil
}
