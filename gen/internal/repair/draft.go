package repair

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/meaning"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// draft is a repair's spec as it is being written. Writing an expression notes the stored columns that it reads, and
// the steps that must be run again for it.
type draft struct {
	*repair
	usesComputed bool
	// stored has the output's values that the table has no bearing on, by what they compute. unfit has the ones that do
	// not read back as they were computed.
	stored map[meaning.Value]*storedValue
	unfit  map[meaning.Value]string
	// read has the stored values that the spec reads.
	read []*storedValue
	// rerun has the entry of joins for each step that is run again, and items those of the select of each collect.
	rerun map[ir.Step]*yaml.Node
	items map[*ir.Collect]map[string]string
	// written has the text of each earlier item of select that has been named.
	written map[*expr.Syntax]string
	// joining is the alias of the join whose own keys are being written. There it stands for a candidate, and not for
	// the match that the output has stored.
	joining string
	// values has the text of each assigned column.
	values []string

	// lacks are the columns that are needed and not stored. Storing the ones in instead would do as well.
	lacks, instead []string
	// refusal is the first other reason not to go on.
	refusal error

	// params are those that the spec declares. isConfined is set if it keeps to the output's replace_where.
	params     []*expr.Param
	isConfined bool
	// needsOneRun is set if the spec is right only for rows that were all written with one value of each parameter.
	needsOneRun bool
}

// storedValue is a column of the output, or a field of one.
type storedValue struct {
	// path has the column's name, and then those of its fields.
	path []string
	// value is what it holds.
	value *expr.Expr
}

func newDraft(r *repair, usesComputed bool) *draft {
	d := &draft{
		repair: r, usesComputed: usesComputed, stored: map[meaning.Value]*storedValue{},
		unfit: map[meaning.Value]string{}, rerun: map[ir.Step]*yaml.Node{}, items: map[*ir.Collect]map[string]string{},
		written: map[*expr.Syntax]string{}, params: r.job.Params,
	}
	for _, c := range r.output.StoredColumns() {
		if r.output.Table.Column(c.Name).Meta == schema.Data {
			d.addStored(c, nil)
		}
	}
	return d
}

func (d *draft) addStored(c *ir.Column, path []string) {
	path = append(slices.Clip(path), c.Name)
	for _, field := range c.Fields {
		d.addStored(field, path)
	}
	value := c.Selected
	if value == nil || d.affects(value) || !d.usesComputed && !value.IsName() {
		return
	}
	digest := d.meaning.Value(value)
	if why := d.whyUnfit(c, len(path) > 1); why != "" {
		d.unfit[digest] = fmt.Sprintf("its column %q %s", path[0], why)
	} else if d.stored[digest] == nil {
		d.stored[digest] = &storedValue{path: path, value: value}
		d.addElementFields(value, path)
	}
}

// addElementFields adds the fields of an unnest's element that is stored whole, as each is a column of its own.
func (d *draft) addElementFields(element *expr.Expr, path []string) {
	u, isUnnest := d.lineage.Step(element.Relation()).(*ir.Unnest)
	if !isUnnest || element.Type.Kind != schema.Struct {
		return
	}
	whole := expr.ColumnOf(expr.Ref{Relation: u.Element.Alias, Column: u.Whole}, element.Type, true)
	if d.meaning.Value(whole) != d.meaning.Value(element) {
		return
	}
	for _, field := range element.Type.Fields {
		value := expr.ColumnOf(expr.Ref{Relation: u.Element.Alias, Column: field.Name}, field.Type, true)
		if digest := d.meaning.Value(value); d.stored[digest] == nil {
			d.stored[digest] = &storedValue{path: append(slices.Clip(path), field.Name), value: value}
		}
	}
}

// whyUnfit says why a column does not give back the value that select has put in it, or returns nothing.
func (d *draft) whyUnfit(c *ir.Column, isField bool) string {
	from, to := c.Selected.Type, c.Type
	// Such a conversion fails unless it is exact, so the column can be read with the type that it was given.
	isReversible := from.IsInteger() && to.IsInteger() ||
		from.Kind == to.Kind && (from.Kind == schema.String || from.Kind == schema.Decimal || from.IsTimestamp())
	// Text respells JSON and cannot tell its null from NULL, and a server may reorder its fields.
	keepsJSON := d.output.Table.IsColumnar || store.Of(d.target()).Store == connector.Pebble
	// The spec checks the width of a float that is a column of PostgreSQL, by its setting verbatim.
	keepsFloat := !d.isOnServer() || from.IsFloat() && !isField && store.Of(d.target()).Store == connector.Postgres
	switch {
	case !from.Equal(to) && (isField || !isReversible || !c.Selected.IsName()):
		return fmt.Sprintf("has it as %s, and not as %s", to, from)
	case from.Holds(schema.JSON) && !keepsJSON:
		return "may have its JSON spelled in another way"
	case from.Holds(schema.Map) && d.isOnServer():
		return "may have the entries of its map in another order"
	case (from.Holds(schema.Float32) || from.Holds(schema.Float64)) && !keepsFloat:
		return "may be narrower on the server, which takes the nearest float"
	}
	return ""
}

// fill writes the value of each assigned column.
func (d *draft) fill() error {
	for _, c := range d.assigned {
		d.values = append(d.values, d.columnText(c, nil))
	}
	name := d.output.Table.Name
	switch {
	case d.refusal != nil:
		return d.refusal
	case d.lacks != nil:
		advice := "Add that to select"
		if d.instead != nil {
			advice += ", or else " + strings.Join(d.instead, ", ")
		}
		return fmt.Errorf("it needs %s, which %q lacks. %s; that serves for the rows that are written from then on",
			strings.Join(d.lacks, ", "), name, advice)
	}
	if connector.AddsColumns(d.output.Table.Settings) {
		for _, stored := range d.read {
			if stored.value.Nullable {
				return fmt.Errorf("it needs the column %q, and %q has new_columns, so a NULL there may only mean that "+
					"the row is older than the column. If no row is, repair a copy of the spec without new_columns",
					stored.path[0], name)
			}
		}
	}
	return nil
}

func (d *draft) refuse(err error) { d.refusal = cmp.Or(d.refusal, err) }

// columnText returns the new value of a column. In a struct, the fields that do not depend on the table keep theirs.
func (d *draft) columnText(c *ir.Column, path []string) string {
	path = append(slices.Clip(path), c.Name)
	switch {
	case c.Expr == nil:
		var names, values []string
		for _, field := range c.Fields {
			names = append(names, field.Name)
			values = append(values, d.columnText(field, path))
		}
		return structText(names, values)
	case d.affects(c.Value()):
		return d.rewrite(c.Value())
	}
	return d.readStored(&storedValue{path: path, value: c.Value()})
}

func structText(names, values []string) string {
	var fields []string
	for i, name := range names {
		fields = append(fields, schema.Quote(name)+" := "+values[i])
	}
	return "struct_pack(" + strings.Join(fields, ", ") + ")"
}

func (d *draft) readStored(stored *storedValue) string {
	d.read = append(d.read, stored)
	text := schema.Quote(d.output.Table.Name)
	for _, name := range stored.path {
		text += "." + schema.Quote(name)
	}
	return text
}

// replacement is new text for the bytes of an expression's source from start up to end.
type replacement struct {
	start, end int
	text       string
}

// longestValue bounds what earlier names of select may expand to, as each may double the last.
const longestValue = 1 << 20

// rewrite returns an expression of the job as the repair spells it.
func (d *draft) rewrite(e *expr.Expr) string {
	syntax := e.Syntax
	if syntax.Fields != nil {
		var values []string
		for _, part := range syntax.Parts {
			values = append(values, d.rewrite(part))
		}
		return structText(syntax.Fields, values)
	}
	replacements := d.replace(e, nil)
	slices.SortStableFunc(replacements, func(a, b replacement) int { return cmp.Compare(a.start, b.start) })
	var text strings.Builder
	at := syntax.Start
	for _, each := range replacements {
		if each.start >= at {
			text.WriteString(syntax.Source[at:each.start] + each.text)
			at = each.end
		}
		if text.Len() > longestValue {
			d.refuse(errors.New("its expressions are too long once the earlier names of select are written out"))
			return "null"
		}
	}
	return text.String() + syntax.Source[at:syntax.End]
}

// replace appends the replacements in an expression: a stored column for each of its largest parts that the output
// has, and a full name for every other column.
func (d *draft) replace(e *expr.Expr, to []replacement) []replacement {
	syntax := e.Syntax
	text := ""
	switch stored := d.storedAs(e); {
	case e.Op == expr.Now:
		d.refuse(errClock)
	case stored != nil:
		text = d.readStored(stored)
	case syntax.Earlier != nil:
		text = d.earlierText(syntax.Earlier)
	case syntax.Column != "":
		text = d.nameText(e)
	}
	if text != "" {
		return append(to, replacement{syntax.Start, syntax.End, text})
	}
	for _, field := range syntax.Implied { // whose value may get another name
		to = append(to, replacement{field.Start, field.Start, schema.Quote(field.Name) + " := "})
	}
	for _, part := range syntax.Parts {
		to = d.replace(part, to)
	}
	return to
}

var errClock = errors.New("a column that depends on it also depends on now(), which was another time for each run")

// storedAs returns the stored value that an expression is equal to, or nil.
func (d *draft) storedAs(e *expr.Expr) *storedValue {
	isVariable := func(part *expr.Expr) bool { return part.Op == expr.Column || part.Op == expr.ParamValue }
	isCandidate := func(part *expr.Expr) bool { return part.Op == expr.Column && part.Ref.Relation == d.joining }
	if !e.Any(isVariable) || e.Any(isCandidate) || e.HasClock() {
		return nil
	}
	return d.stored[d.meaning.Value(e)]
}

// earlierText writes an earlier item of select out, as an update has no such names.
func (d *draft) earlierText(item *expr.Expr) string {
	if d.written[item.Syntax] == "" {
		text := d.rewrite(item)
		switch {
		case item.IsName():
		case item.IsExactNumber() || item.Type.IsFloat() && strings.Contains(text, "/"):
			text = fmt.Sprintf("cast(%s as %s)", text, item.Type)
		default:
			text = "(" + text + ")"
		}
		d.written[item.Syntax] = text
	}
	return d.written[item.Syntax]
}

// nameText returns the name of a column that the output lacks, and has the step that gives it run again.
func (d *draft) nameText(e *expr.Expr) string {
	step, column := d.lineage.Step(e.Relation()), e.Syntax.Column
	text := schema.Quote(column)
	if !e.Syntax.IsBare {
		text = schema.Quote(nameOf(step, d.job.Input.Name)) + "." + text
	}
	lacks := len(d.lacks)
	isOuter := step == nil || slices.Contains(d.job.Steps, step)
	switch {
	case !isOuter: // so its collect is being written
	case d.affectsStep(step) || d.canRepeat(step):
		d.addStep(step)
	default:
		d.lack(text, e)
		return text
	}
	if collect, isCollect := step.(*ir.Collect); isCollect {
		d.addItem(collect, column)
	}
	if isOuter && len(d.lacks) > lacks && !d.affectsStep(step) && !slices.Contains(d.instead, text) {
		d.instead = append(d.instead, text)
	}
	return text
}

// nameOf returns what the spec calls the relation of a step, or the stream if there is no step.
func nameOf(step ir.Step, stream string) string {
	switch step := step.(type) {
	case *ir.Join:
		return step.Name
	case *ir.Unnest:
		return step.Name
	case *ir.Collect:
		return step.Name
	}
	return stream
}

// canRepeat reports whether a step that the table has no bearing on would give a stored row again what it gave it in
// the job. step may be nil.
func (d *draft) canRepeat(step ir.Step) bool {
	switch step := step.(type) {
	case *ir.Join:
		return step.MatchesOnce && d.checkRepeatable(step) == nil
	case *ir.Collect:
		return !slices.ContainsFunc(step.Traits().Joins, func(j *ir.Join) bool { return d.checkRepeatable(j) != nil })
	}
	return false
}

func (d *draft) lack(name string, value *expr.Expr) {
	if why := d.unfit[d.meaning.Value(value)]; why != "" {
		d.refuse(fmt.Errorf("it needs %s from %q, and %s. Add to select what the job computes from it, as far as "+
			"that needs no %q", name, d.output.Table.Name, why, d.table.Name.Value))
	}
	if join, isJoin := d.lineage.Step(value.Relation()).(*ir.Join); isJoin && join.Table.Waits {
		name += " (of a join that waits, which cannot be run again)"
	}
	if !slices.Contains(d.lacks, name) {
		d.lacks = append(d.lacks, name)
	}
}
