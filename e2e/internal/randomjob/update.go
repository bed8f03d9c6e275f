package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// assignable are columns that hold every value of their family.
var assignable = strings.Fields("flag i32 i64 word raw born wall instant uid numbers point")

// mostRounds is more changes than ever hit one row.
const mostRounds = 9

// update draws a job that changes the first table.
func (d *draft) update() {
	s := pick(d, []store{stores[0], stores[0], stores[0], stores[1], stores[2]})
	d.Updates, d.file, d.mostFanOut = s.name, "/*."+s.name, 1
	var where expression
	if d.chance(80) {
		where = d.stream(2)
	}
	target := d.newTable(s, 1)
	target.keepsOwnNames, target.text = true, fmt.Sprintf(`file: {path: "${DATA}/${OUT}/", format: %s}`, s.name)
	scope, keys := append([]*relation{target}, d.scope...), []string{fmt.Sprintf("table: %q", target.name)}
	mode := "copy_on_write"
	if s.name == "parquet" {
		mode = pick(d, []string{mode, "merge_on_read", "delete_insert"})
	}
	hits := conjunction(nil)
	if d.chance(50) {
		hits = d.expression("flag", 2, scope)
		keys = append(keys, fmt.Sprintf("where: %q", hits.spec))
	}
	var on expression
	if d.scope != nil {
		on = compare(d.use(target, pick(d, []column{numberColumn, refColumn})), "=", d.use(d.scope[0], refColumn))
		keys = append(keys, fmt.Sprintf("on: %q", on.spec))
	}
	var set, replaced []string
	for _, c := range columns {
		if slices.Contains(assignable, c.name) && (d.chance(20) || c.name == "point" && set == nil) {
			old, value := d.use(target, c), d.expression(c.family, 1+d.IntN(2), scope)
			if value.sql == old.sql {
				value = expression{spec: "null", sql: "null"}
			}
			set, replaced = append(set, fmt.Sprintf("%s: %q", c.name, value.spec)), append(replaced,
				fmt.Sprintf("if(hit, %s, %s)::%s as %[2]s", value.sql, old.sql, c.sql))
		}
	}
	keys = append(keys, "mode: "+mode, "set: {"+commas(set)+"}")
	if d.chance(30) && s.name != "json" {
		value := d.expression("text", 2, scope)
		keys, replaced = append(keys, fmt.Sprintf("add: {added: %q}", value.spec)), append(replaced,
			fmt.Sprintf("if(hit, %s, added) as added", value.sql))
		d.outputs = append(d.outputs, output{expression{sql: "added"}, "added"})
	}
	d.Spec = d.head("", where) + "update:\n  " + strings.Join(keys, "\n  ") + "\n"
	d.isOrdered, d.Uses = mode != "delete_insert", append(d.Uses, "update", mode)
	d.updateOracle(target, where, on, hits, replaced)
}

// updateOracle applies the changes in rounds, of which each has one change for a row.
func (d *draft) updateOracle(target *relation, where, on, hits expression, replaced []string) {
	// What the spec does not declare must be kept too.
	target.declared = nil
	var values []string
	for _, c := range storedColumns() {
		if c.family != "edgedecimal" {
			d.outputs = append(d.outputs, output{d.use(target, c), c.name})
		}
	}
	for _, o := range d.outputs {
		values = append(values, o.sql+" as "+o.name)
	}
	d.use(target, columns[slices.IndexFunc(columns, func(c column) bool { return c.family == "edgedecimal" })])
	round := func(from, hit string) string {
		return fmt.Sprintf("create or replace table target as select columns('^(%s_|added)') from (select * replace "+
			"(%s) from (select *, %s and %s as hit from %s));\n",
			target.prefix, commas(replaced), hit, hits.sql, from)
	}
	d.Oracle = "create table target as from " + target.rows("null::varchar as added") + ";\n"
	if d.scope == nil {
		d.Oracle += prelude + round("target", "true")
	} else {
		d.Oracle += d.joined(where) +
			fmt.Sprintf("create table changes as select *, row_number() over (partition by %s_ref order by %[1]s_nr) "+
				"as turn from rows;\n", d.scope[0].prefix)
		for turn := range mostRounds {
			d.Oracle += round(fmt.Sprintf("target left join changes on %s and turn = %d", on.sql, turn+1),
				"turn is not null")
		}
	}
	d.Oracle += fmt.Sprintf("create table want as select %s from target order by nr;\n", commas(values))
}
