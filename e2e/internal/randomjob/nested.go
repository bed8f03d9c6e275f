package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// derived are the values that an unnest or a collect adds. They are drawn as if they were columns of the relation that
// was joined last before it.
type derived struct {
	values []expression
	// positions are the columns that order the rows of its unnests, in DuckDB.
	positions []string
}

// orderOf returns the columns by which DuckDB gives the rows of some relations in the job's order.
func orderOf(scope []*relation) (order []string) {
	for _, r := range scope {
		order = append(append(order, r.prefix+"_nr"), r.positions...)
	}
	return order
}

// derivedValue sometimes draws a value of a family that a step has added to a relation.
func (d *draft) derivedValue(r *relation, family string) (e expression, found bool) {
	values := slices.DeleteFunc(slices.Clone(r.values), func(e expression) bool { return e.family != family })
	if len(values) == 0 || d.chance(25) {
		return e, false
	}
	return pick(d, values), true
}

// addNested sometimes draws an unnest or a collect, and reports whether it did.
func (d *draft) addNested() bool {
	const longestList = 3
	switch {
	case d.chance(12) && d.fanOut*longestList <= d.mostFanOut:
		d.addUnnest()
		d.fanOut *= longestList
	case d.chance(14) && d.collects < 2:
		d.addCollect()
	default:
		return false
	}
	return true
}

// newPrefix returns the prefix of the columns that a step adds in DuckDB.
func (d *draft) newPrefix() string {
	d.relations++
	return fmt.Sprint("r", d.relations)
}

// addValues makes values part of the last relation in scope.
func (d *draft) addValues(values []expression, positions ...string) {
	last := len(d.scope) - 1
	extended := *d.scope[last]
	extended.values = slices.Concat(extended.values, values)
	extended.positions = slices.Concat(extended.positions, positions)
	d.scope = append(slices.Clone(d.scope[:last]), &extended)
}

func (d *draft) addUnnest() {
	list := d.expression(pick(d, []string{"list", "points", "points", "map"}), d.IntN(3)/2, d.scope)
	alias, position, prefix := d.name(d.tableNames, "item"), d.name(d.tableNames, "n"), d.newPrefix()
	// Such a name would hide a column from the conditions that do not give its table.
	alias, position = alias+" of "+prefix, position+" of "+prefix
	part := func(family, path string) expression {
		return expression{spec: quoted(alias) + path, sql: prefix + "_element" + path, family: family}
	}
	values := map[string][]expression{
		"list":   {part("index", "")},
		"points": {part("point", ""), part("int", ".x"), part("text", ".label")},
		"map":    {part("text", ".key"), part("list", ".value")},
	}[list.family]
	values = append(values, expression{spec: quoted(position), sql: prefix + "_position", family: "int"})
	d.addValues(values, prefix+"_position")

	elements := list.sql
	if list.family == "map" {
		elements = "map_entries(" + elements + ")"
	}
	keepsEmpty := d.chance(40)
	script := fmt.Sprintf("create or replace table rows as select *, unnest(%s) as %s_element, "+
		"generate_subscripts(%[1]s, 1) as %[2]s_position from rows", elements, prefix)
	if keepsEmpty {
		script += fmt.Sprintf(" union all select *, null, null from rows where coalesce(len(%s), 0) = 0", elements)
	}
	d.steps = append(d.steps, writtenStep{
		entry: fmt.Sprintf("  - {unnest: %q, as: %q, position: %q, keep_empty: %t}\n",
			list.spec, alias, position, keepsEmpty),
		script: func(string) string { return script + ";\n" },
	})
	d.Uses = append(d.Uses, "unnest")
}

// writtenStep is a step whose text is settled.
type writtenStep struct {
	entry  string
	script func(stream string) string
}

func (s writtenStep) spec() string             { return s.entry }
func (s writtenStep) sql(stream string) string { return s.script(stream) }

func (d *draft) addCollect() {
	outer := *d
	d.steps, d.isOrdered = nil, true
	d.mostFanOut = d.fanOut * max(2, 50/d.fanOut)
	d.collects++
	for more := true; more; more = d.chance(35) {
		if d.chance(40) {
			d.addUnnest()
		} else {
			d.addJoin()
		}
		d.addFanOutDedupe()
	}
	d.collects--
	steps, where := d.steps, conjunction(nil)
	entry := "    joins:\n"
	for _, step := range steps {
		for line := range strings.Lines(step.spec()) {
			entry += "    " + line
		}
	}
	if d.chance(30) {
		where = d.expression("flag", 1, d.scope)
		entry += fmt.Sprintf("    where: %q\n", where.spec)
	}

	alias, prefix := d.name(d.tableNames, "folded"), d.newPrefix()
	entry = fmt.Sprintf("  - collect: %q\n%s    select:\n", alias, entry)
	var values []expression
	var folded, joined []string
	for taken := (names{}); len(values) < 2 || d.chance(75); {
		e, name, column := d.aggregate(), d.name(taken, "a"), fmt.Sprint(prefix, "_a", len(values))
		entry += fmt.Sprintf("      - %q\n", e.spec+" as "+quoted(name))
		values = append(values, expression{spec: quoted(alias) + "." + quoted(name), sql: column, family: e.family})
		folded = append(folded, e.sql+" as "+column)
		if strings.HasPrefix(e.spec, "count") {
			column = fmt.Sprintf("coalesce(%s, 0) as %[1]s", column)
		}
		joined = append(joined, column)
	}
	d.scope, d.fanOut, d.mostFanOut = outer.scope, outer.fanOut, outer.mostFanOut
	d.isOrdered = outer.isOrdered && !d.waits
	d.addValues(values)
	d.steps = append(outer.steps, writtenStep{entry: entry, script: func(stream string) string {
		script := fmt.Sprintf("create table %s as select rowid as %[1]s_place, * from rows;\n"+
			"create or replace table rows as from %[1]s;\n", prefix)
		for _, step := range steps {
			script += step.sql(stream)
		}
		return script + fmt.Sprintf("create or replace table rows as select %s.* exclude (%[1]s_place), %s from %[1]s "+
			"left join (select %[1]s_place, %[3]s from rows where %s group by 1) using (%[1]s_place);\n",
			prefix, commas(joined), commas(folded), where.sql)
	}})
	d.Uses = append(d.Uses, "collect")
}

// aggregates are templates by the family of their result. The first operand is the value, and a second is its rank.
var aggregates = [][2]string{
	{"count", "count(*)"}, {"count", "count({any})"}, {"count", "count(distinct {ordered})"},
	{"count", "sum({index})"}, {"count", "sum({int})"}, {"count", "sum(distinct {index})"},
	{"decimal", "sum({price})"}, {"edgefloat", "avg({index})"}, {"edgefloat", "sum({index} * 0.25::double)"},
	{"flag", "bool_and({flag})"}, {"flag", "bool_or({flag})"},
	{"text", "string_agg({text}, '; ')"}, {"text", "string_agg({index})"},
	{"list", "list({index}::integer)"}, {"points", "list({point})"},
	{"", "min({ordered})"}, {"", "max({ordered})"}, {"", "first({any})"}, {"", "last({any})"},
	{"", "arg_min({any}, {ordered})"}, {"", "arg_max({any}, {ordered})"},
}

// aggregate draws an aggregate of the inner rows of a collect.
func (d *draft) aggregate() expression {
	drawn := pick(d, aggregates)
	e := expression{family: drawn[0]}
	var operands []expression
	e.spec = operand.ReplaceAllStringFunc(strings.TrimSuffix(drawn[1], ")"), func(hole string) string {
		family := hole[1 : len(hole)-1]
		if family == "ordered" {
			family = pick(d, ordered)
		}
		// The last relation has the inner values, so it is drawn more often.
		scope := append(d.scope[len(d.scope)-1:len(d.scope):len(d.scope)], pick(d, d.scope))
		operands = append(operands, d.expression(family, d.IntN(3)/2, scope))
		return operands[len(operands)-1].spec
	})
	if e.family == "" {
		e.family = operands[0].family
	}
	name, _, _ := strings.Cut(drawn[1], "(")
	order := d.innerOrder(&e)
	filter := conjunction(nil)
	e.spec += ")"
	if d.chance(25) {
		filter = d.expression("flag", 1, d.scope)
		e.spec += " filter (where " + filter.spec + ")"
	}

	// DuckDB has no collations here, and does not say which of several equal values it picks.
	if direction, picks := map[string]string{"min": "", "max": " desc"}[strings.TrimPrefix(name, "arg_")]; picks {
		value, rank := operands[0], operands[len(operands)-1]
		e.sql = fmt.Sprintf("first(%s order by %s%s, %s) filter (%s and %[1]s is not null and %[2]s is not null)",
			value.sql, rank.compared(false), direction, commas(order), filter.sql)
		return e
	}
	e.sql = operand.ReplaceAllStringFunc(strings.TrimSuffix(drawn[1], ")"), func(string) string {
		return operands[0].compared(name == "count" && operands[0].family == "nocase")
	})
	if name == "first" || name == "last" {
		e.sql = name + "(" + operands[0].sql
	}
	if !strings.Contains(e.sql, "(distinct ") && name != "count" {
		e.sql += " order by " + commas(order)
	}
	e.sql += ") filter (" + filter.sql + ")"
	return e
}

// innerOrder sometimes adds an order by to an aggregate, and always if the inner rows have no order of their own. It
// returns the whole order in which DuckDB must see those rows.
func (d *draft) innerOrder(e *expression) (order []string) {
	var keys []string
	if d.chance(30) {
		key := d.sortKey(d.expression(pick(d, ordered), 0, d.scope))
		keys, order = append(keys, key.spec), append(order, key.sql)
	}
	for _, r := range d.scope {
		if !d.isOrdered {
			keys = append(keys, d.use(r, numberColumn).spec)
			for _, value := range r.values {
				if slices.Contains(r.positions, value.sql) {
					keys = append(keys, value.spec)
				}
			}
		}
	}
	if keys != nil && e.spec != "count(*" {
		e.spec += " order by " + commas(keys)
	}
	return append(order, orderOf(d.scope)...)
}
