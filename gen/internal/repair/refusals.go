package repair

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A repair changes values, and neither adds a row nor removes one. This file refuses the jobs in which the corrected
// table has a say in which rows there are, and the outputs that cannot be updated.

// errRows returns the refusal for a part of the job by which the table decides which rows exist.
func errRows(format string, args ...any) error {
	return fmt.Errorf("it decides which rows exist, by %s. Only a full run can add or remove rows",
		fmt.Sprintf(format, args...))
}

func (r *repair) checkTable() error {
	joins := slices.DeleteFunc(r.job.Joins(), func(join *ir.Join) bool { return !r.isCorrected(join.Table) })
	switch {
	case r.job.InPlace() != nil:
		return errors.New("this job updates its table in place already, so run it again")
	case r.job.IsUpdate():
		return errors.New("this job is an update, and what it has written depends on what the table held before")
	case r.isCorrected(r.job.Input):
		return errors.New("it is the stream, which decides which rows exist; run the job again")
	case len(joins) == 0:
		return errors.New("the job does not join it")
	}
	for _, join := range joins {
		if err := r.checkRepeatable(join); err != nil {
			return err
		}
	}
	return nil
}

// checkRepeatable refuses a join that would not find again what it has found in the job.
func (r *repair) checkRepeatable(join *ir.Join) error {
	name := join.Table.Name
	isSamePlace := func(output *ir.Output) bool {
		return store.IsSamePlace(r.spec.Table(output.Table.Name), r.spec.Table(name))
	}
	switch {
	case join.Table.Waits:
		return fmt.Errorf("rows wait for the versions of %q, so what a row has met depends on when it came; "+
			"run the job in full", name)
	case slices.ContainsFunc(r.job.Outputs, isSamePlace):
		return fmt.Errorf("the job writes %q too, so that table no longer holds what its rows were joined to", name)
	}
	return nil
}

func (r *repair) checkSteps() error {
	for _, step := range r.job.Steps {
		if !ir.DecidesRows(step) || !r.affectsStep(step) {
			continue
		}
		switch step := step.(type) {
		case *ir.Join:
			return errJoinRows(step)
		case *ir.Collect:
			return errRows("on_miss: reject in the collect %q", step.Name)
		case *ir.Filter:
			return errRows("where: %s", step.Condition.SQL)
		case *ir.Unnest:
			return errRows("the unnest of %s", step.List.SQL)
		case *ir.Dedupe:
			return errRows("the dedupe by %s", step.SQL()[0])
		}
	}
	return nil
}

func errJoinRows(join *ir.Join) error {
	switch {
	case join.Kind != "left":
		return errRows("the %s join of %q", join.Kind, join.Name)
	case join.RejectMisses:
		return errRows("on_miss: reject in the join of %q", join.Name)
	}
	return errRows("the join of %q, where a row may have several matches, as on does not equate a whole key of %q "+
		"and there is no first_by", join.Name, join.Table.Name)
}

func (r *repair) checkOutput() error {
	output, table := r.output, r.output.Table
	isAssigned := func(name string) bool {
		return slices.ContainsFunc(r.assigned, func(c *ir.Column) bool { return c.Name == name })
	}
	mode := store.WriteMode(r.target()).Value
	switch {
	case r.affects(output.Where):
		return errRows("the where of the output %q: %s", table.Name, output.Where.SQL)
	case r.affects(output.DeleteWhen):
		return errRows("the delete_when of %q", table.Name)
	case slices.ContainsFunc(table.Key, isAssigned):
		return errRows("the key of %q", table.Name)
	case table.Replace != nil && slices.ContainsFunc(table.Replace.Columns, isAssigned):
		return errRows("the replace_where of %q", table.Name)
	case mode == "overwrite_partitions" && slices.ContainsFunc(table.PartitionBy, isAssigned):
		return errRows("the partitions that a run overwrites in %q", table.Name)
	}
	hasRest := slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Meta == schema.Rest })
	for _, c := range r.assigned {
		if table.Column(c.Name).Meta == schema.Rest || hasRest && c.Type.Holds(schema.Struct) {
			return fmt.Errorf("%q may have unlisted fields of a record, which assigning it would lose", c.Name)
		}
	}
	return r.checkUpdatable()
}

func (r *repair) checkUpdatable() error {
	target, name := r.target(), r.output.Table.Name
	kept := store.Of(target)
	format := store.FormatOf(target)
	switch {
	case !kept.Roles.Has(connector.Target) || !kept.Roles.Has(connector.Source):
		return fmt.Errorf("%q is in %s, whose rows cannot be read and updated in place", name, kept.Name)
	case store.Setting(target, connector.Path.Setting) == "-":
		return fmt.Errorf("%q is standard output, which cannot be updated", name)
	case kept.Partitions == connector.FolderPartitions && !format.InFiles.Has(connector.Target):
		return fmt.Errorf("%q is in %s files, which cannot be updated", name, format.Name)
	case kept.Updates.ByKey && r.output.Table.Key == nil:
		return fmt.Errorf("an update finds the rows of a %s table by their key, and %q declares none", kept.Name, name)
	}
	return nil
}

// checkRejects refuses a job that sets a row aside or writes it, depending on the table. In a job without rejects such
// a row fails the run, as it fails the repair.
func (r *repair) checkRejects() error {
	if !r.job.KeepsRejects() {
		return nil
	}
	cause := r.failingStep(r.job.Steps, false)
	for _, output := range r.job.Outputs { // A row that fails for one output is written to none.
		if cause == "" {
			cause = r.failingOutput(output)
		}
	}
	if cause == "" {
		return nil
	}
	return fmt.Errorf("it decides which rows exist, because the job has rejects and %s. Only a full run can add or "+
		"remove rows. If no row was rejected for that, repair a copy of the spec without rejects", cause)
}

// failingStep says how a step may reject a row because of the table, or returns nothing. isReached is set if the table
// decides which rows reach the steps.
func (r *repair) failingStep(steps []ir.Step, isReached bool) string {
	for _, step := range steps {
		cause := ""
		switch step := step.(type) {
		case *ir.Join:
			cause = r.failingJoin(step, isReached)
		case *ir.Collect:
			cause = r.failingCollect(step, isReached || r.affectsStep(step))
		case *ir.Filter:
			cause = r.failing(isReached, step.Condition)
		case *ir.Unnest:
			cause = r.failing(isReached, step.List)
		case *ir.Dedupe:
			for _, part := range step.Key.Parts {
				cause += r.failing(isReached, part.Expr)
			}
		}
		if cause != "" {
			return cause
		}
	}
	return ""
}

func (r *repair) failingJoin(join *ir.Join, isReached bool) string {
	isAffected := isReached || r.affectsStep(join)
	switch {
	case !isAffected:
		return ""
	case join.Lookup != nil:
		return fmt.Sprintf("a row is rejected if its match in %q cannot be read", join.Name)
	}
	// The rest of on and first_by are evaluated only for the candidates that the table has.
	if cause := r.failing(true, append(expr.SortExprs(join.FirstBy), join.Residual)...); cause != "" {
		return cause
	}
	asked := []*expr.Expr{join.Guard}
	for _, part := range join.Parts {
		asked = append(asked, part.Expr)
	}
	if join.AsOf != nil {
		asked = append(asked, join.AsOf.Expr)
	}
	return r.failing(isReached || r.affects(join.Guard), asked...)
}

func (r *repair) failingCollect(c *ir.Collect, isReached bool) string {
	if !isReached {
		return r.failing(false, collected(c)...)
	}
	for _, aggregate := range c.Aggregates {
		if aggregate.CanFail {
			return aggregate.Column.SQL + " can fail"
		}
	}
	if cause := r.failingStep(c.Steps, true); cause != "" {
		return cause
	}
	return r.failing(true, collected(c)...)
}

// collected returns what a collect evaluates beside its steps and its aggregates.
func collected(c *ir.Collect) (values []*expr.Expr) {
	for _, argument := range slices.Concat(c.Arguments, c.Computed) {
		values = append(values, argument.Expressions()...)
	}
	return values
}

func (r *repair) failingOutput(output *ir.Output) string {
	isReached := r.affects(output.Where, output.DeleteWhen)
	kept := store.Of(r.spec.Table(output.Table.Name))
	// Files and Pebble hold every value of a type. A server, a catalog or a topic has limits of its own.
	isScreened := kept.Partitions != connector.FolderPartitions && kept.Store != connector.Pebble
	values := []*expr.Expr{output.Where, output.DeleteWhen}
	for _, leaf := range output.Leaves() {
		values = append(values, leaf.Value())
		if isScreened && (isReached || r.affects(leaf.Value())) {
			return fmt.Sprintf("%s may not hold a value of %s", kept.Name, leaf.Path)
		}
	}
	for _, step := range output.Steps {
		if layout, isLayout := step.(*ir.Layout); isLayout {
			for _, folder := range layout.Folders {
				if folder.Expr.CanFail() && (isReached || r.affects(folder.Expr)) {
					return "a value of " + folder.SQL + " may be unable to name a folder"
				}
			}
			values = append(values, expr.SortExprs(layout.SortKeys)...)
		}
	}
	return r.failing(isReached, values...)
}

// failing names one of some values that can fail because of the table, or returns nothing. Any of them may be nil.
func (r *repair) failing(isReached bool, values ...*expr.Expr) string {
	for _, value := range values {
		if value != nil && value.CanFail() && (isReached || r.affects(value)) {
			return value.SQL + " can fail"
		}
	}
	return ""
}
