package randomjob

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// awkwardNames clash with Go's words, with the generated code's, or with each other once they are in camel case.
var awkwardNames = []string{
	"type", "func", "len", "Vectors", "pack", "decode", "keys", "batch", "eval", "check", "computed", "worker", "w",
	"i", "t", "value", "key", "column", "input", "output",
	"a_b", "aB", "a b", "a__b", "id", "_id", "1st", "é", "名前", "select", "error", "nil", "string", "options", "in",
	"fields", "absent", "x*/y", "50%",
}

// names hands out each name once.
type names map[string]bool

func (d *draft) name(taken names, plain string) string {
	name := plain
	if d.chance(40) {
		name = pick(d, awkwardNames)
	}
	for taken[name] {
		name += "2"
	}
	taken[name] = true
	return name
}

func quoted(name string) string { return `"` + name + `"` }

// table is a stored table as one spec declares it. A column is declared when it is first drawn.
type table struct {
	store
	name string
	// stored is its place in Rows, from 1.
	stored   int
	declared []declared
	taken    names
	// more are its other keys. filter is its where, as SQL over the columns of the prefix "own".
	more          []string
	filter        string
	unique        string
	isVersioned   bool
	keepsOwnNames bool
	text          string
}

type declared struct {
	column
	as, text string
}

// relation is a table under an alias. In DuckDB, its columns have a prefix.
type relation struct {
	*table
	alias, prefix string
	derived
}

func (d *draft) newTable(s store, stored int) *relation {
	t := &table{
		store: s, name: d.name(d.tableNames, fmt.Sprint("t", len(d.tables))), stored: stored, taken: names{},
		filter: "true", text: s.reading(strconv.Itoa(stored)),
	}
	t.taken[numberColumn.name] = true
	t.declared = []declared{{numberColumn, numberColumn.name, `nr: int64 not null`}}
	d.tables = append(d.tables, t)
	if s.has(asksNumber) {
		t.more = append(t.more, "key: [nr]")
	}
	d.Uses = append(d.Uses, s.name)
	return d.newRelation(t, t.name)
}

func (d *draft) newRelation(t *table, alias string) *relation {
	d.relations++
	return &relation{table: t, alias: alias, prefix: fmt.Sprint("r", d.relations)}
}

// own returns the table as its own keys see it.
func (t *table) own() *relation { return &relation{table: t, alias: t.name, prefix: "own"} }

// column draws one of a family, if the table has any.
func (d *draft) column(r *relation, family string) (e expression, found bool) {
	if value, isDerived := d.derivedValue(r, family); isDerived {
		return value, true
	}
	held := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.family != family || !r.holds(c) })
	if len(held) == 0 {
		return e, false
	}
	return d.use(r, pick(d, held)), true
}

// declare returns the name that the spec gives a column.
func (d *draft) declare(t *table, c column) string {
	if at := slices.IndexFunc(t.declared, func(other declared) bool { return other.name == c.name }); at >= 0 {
		return t.declared[at].as
	}
	as, declaredType := c.name, c.declared
	if !t.keepsOwnNames {
		as = d.name(t.taken, c.name)
	}
	if !c.isNullable() && d.chance(60) {
		declaredType += " not null"
	}
	t.declared = append(t.declared, declared{c, as, fmt.Sprintf("%q: {type: %q, field: %s}", as, declaredType, c.name)})
	return as
}

func (d *draft) use(r *relation, c column) expression {
	return expression{
		spec: quoted(r.alias) + "." + quoted(d.declare(r.table, c)), sql: r.prefix + "_" + c.name, family: c.family,
	}
}

// condition draws one over the table's own columns, as one of its keys, and returns its SQL.
func (d *draft) condition(t *table, key string) string {
	e := d.expression("flag", 1, []*relation{t.own()})
	t.more = append(t.more, fmt.Sprintf("%s: %q", key, e.spec))
	return e.sql
}

func (t *table) spec() string {
	text := fmt.Sprintf("  %q:\n    %s\n", t.name, strings.Join(append([]string{t.text}, t.more...), "\n    ")) +
		"    columns:\n"
	for _, c := range t.declared {
		text += "      " + c.text + "\n"
	}
	return text
}

// rows returns a query of the relation, with any further values over its own columns.
func (r *relation) rows(more ...string) string {
	var own []string
	for _, c := range r.declared {
		own, more = append(own, fmt.Sprintf("%s as own_%[1]s", c.name)), append(more,
			fmt.Sprintf("own_%s as %s_%[1]s", c.name, r.prefix))
	}
	return fmt.Sprintf("(select %s from (select %s from '%d-*.parquet') where %s %s)", commas(more), commas(own),
		r.stored, r.filter, r.unique)
}
