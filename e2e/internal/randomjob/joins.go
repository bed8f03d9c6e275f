package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// join is one as it is being drawn.
type join struct {
	*relation
	kind string
	keys []string
	// on picks a row's candidates, first the one that is kept, and then is tested on that.
	on, then []expression
	first    []string
	deleted  string
	// fanOut is about how many matches a row has.
	fanOut        int
	rejectsMisses bool
	// isKeyless is set for a versioned table that the equalities of on key.
	isKeyless bool
}

func (d *draft) store(wanted func(store) bool) store {
	for {
		// Files are most of real use, and the fastest to test.
		if s := pick(d, stores); wanted(s) && (s.has(byDuckDB) || d.chance(60)) {
			return s
		}
	}
}

func (d *draft) smallTable(wanted func(store) bool) *relation {
	r := d.newTable(d.store(wanted), pick(d, []int{2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5}))
	if d.favoursRepair {
		d.makeSwappable(r.table)
	}
	return r
}

func (d *draft) addJoin() {
	j := &join{
		kind: pick(d, []string{"left", "left", "left", "left", "inner", "inner", "semi", "anti"}), deleted: "false",
	}
	if d.favoursRepair && d.collects == 0 && d.chance(75) {
		j.kind = "left"
	}
	switch n := d.IntN(100); {
	case n < 22:
		d.temporal(j)
	case n < 52:
		d.lookUp(j)
	default:
		d.scan(j)
	}
	if d.chance(40) {
		j.then = append(j.then, d.expression("flag", 1+d.IntN(2),
			pick(d, [][]*relation{{j.relation}, d.scope, append([]*relation{j.relation, j.relation}, d.scope...)})))
	}
	if j.isKeyless && j.then != nil { // so that it is not taken for a part of the key
		j.then[0].spec = "coalesce(" + j.then[0].spec + ", false)"
	}
	adds := j.kind == "left" || j.kind == "inner"
	if !j.isVersioned {
		j.on, j.then = append(j.on, j.then...), nil
		hindersRepair := d.favoursRepair && d.collects == 0
		if adds && (d.chance(20) || d.fanOut*j.fanOut > d.mostFanOut || hindersRepair && d.chance(90)) {
			d.firstBy(j)
		}
	}
	if j.kind != "anti" && d.chance(6) && !d.hasNoRejects {
		j.rejectsMisses, j.keys = true, append(j.keys, "on_miss: reject")
	}
	d.joins = append(d.joins, j)
	d.steps = append(d.steps, j)
	if adds {
		d.scope, d.fanOut = append(d.scope, j.relation), d.fanOut*j.fanOut
		d.isOrdered = d.isOrdered && (j.fanOut == 1 || j.has(inOrder))
	}
}

// relate adds a comparison of one of the table's columns with what came before it, and returns that column.
func (d *draft) relate(j *join, operators ...string) expression {
	for {
		column, found := d.column(j.relation, pick(d, ordered))
		if !found {
			continue
		}
		// A lookup needs something of the stream to ask by.
		if other := d.likeOf(column, d.IntN(4)/2, d.scope); j.has(byDuckDB) || other.varies() {
			j.on = append(j.on, compare(column, pick(d, operators), other))
			return column
		}
	}
}

func (d *draft) byNumber(j *join) {
	j.on, j.fanOut = append(j.on, compare(d.use(j.relation, numberColumn), "=", d.use(pick(d, d.scope), refColumn))), 1
}

// conditions draws those that an index or a SQL store can serve.
func (d *draft) conditions(j *join) {
	j.fanOut = Rows[j.stored-1]/2 + 2
	switch d.IntN(10) {
	case 0, 1, 2:
		d.byNumber(j)
	case 3:
		if d.relate(j, "<", "<=", ">", ">=").family == "uuid" { // MySQL cannot serve that alone
			d.relate(j, "=")
		}
	default:
		d.relate(j, "=", "=", "=", "is not distinct from")
		j.fanOut = j.fanOut/3 + 2
	}
	for d.chance(25) {
		d.relate(j, "=", "<", "<=", ">", ">=", "<>")
	}
	if d.chance(5) {
		network, _ := d.column(j.relation, "cidr")
		host := d.expression("ip", 0, d.scope)
		j.on = append(j.on, expression{
			spec: host.spec + " <<= " + network.spec, sql: fmt.Sprintf("within(%s, %s)", host.sql, network.sql),
		})
	}
}

func (d *draft) scan(j *join) {
	if at := slices.IndexFunc(d.joins, func(other *join) bool {
		return other.has(byDuckDB) && !other.isVersioned
	}); at >= 0 && d.chance(30) {
		j.relation = d.newRelation(d.joins[at].table, d.name(d.tableNames, "again"))
		j.keys = append(j.keys, fmt.Sprintf("as: %q", j.alias))
		d.conditions(j)
		return
	}
	j.relation, j.keys = d.smallTable(func(s store) bool { return s.has(scans) }), []string{"strategy: scan"}
	d.conditions(j)
	if d.chance(20) {
		j.filter = d.condition(j.table, "where")
	}
	if key, found := d.column(j.own(), pick(d, ordered)); found && j.has(byDuckDB) && d.chance(25) {
		kept := pick(d, []string{"first", "last"})
		j.more = append(j.more, fmt.Sprintf("key: [%q]", j.nameOf(key)), "duplicates: "+kept)
		j.unique = fmt.Sprintf("qualify %s is null or own_nr = %s(own_nr order by own_nr) over (partition by %s)",
			key.sql, kept, key.compared(false))
	}
}

// nameOf returns the declared name of a column that has been drawn.
func (t *table) nameOf(column expression) string {
	_, stored, _ := strings.Cut(column.sql, "_")
	return t.declared[slices.IndexFunc(t.declared, func(c declared) bool { return c.name == stored })].as
}

func (d *draft) lookUp(j *join) {
	j.relation = d.smallTable(func(s store) bool { return s.has(asksAny | asksNumber) })
	if j.has(asksNumber) {
		d.byNumber(j)
	} else {
		d.conditions(j)
	}
	if d.chance(20) {
		j.filter = d.condition(j.table, "where")
	}
	if d.chance(30) {
		j.more = append(j.more, "cache: {rows: 1000, miss_ttl: 1m}")
	}
	d.isOrdered = d.isOrdered && j.fanOut == 1
	d.flag(j.name+".max_keys", "3", "64")
	d.flag(j.name+".cache.rows", "2", "20", "10000")
	d.Uses = append(d.Uses, "lookup")
}

func (d *draft) temporal(j *join) {
	j.relation = d.smallTable(func(s store) bool { return s.has(inOrder) && !s.has(asksNumber) && s.name != "kafka" })
	j.isVersioned, j.fanOut = true, 1
	var key []string
	for len(key) == 0 || d.chance(15) {
		column, found := d.column(j.relation, pick(d, ordered))
		if !found || slices.Contains(key, quoted(j.nameOf(column))) {
			continue
		}
		// Another collation would find several entities.
		other := d.likeOf(column, d.IntN(3)/2, d.scope)
		if column.family == "text" {
			other = d.expression("text", 1, d.scope)
		}
		if strings.Contains(other.spec, "null as") { // check refuses a key that is always NULL
			continue
		}
		key, j.on = append(key, quoted(j.nameOf(column))), append(j.on, compare(column, "=", other))
	}
	since, at, lateness := d.use(j.relation, timeColumn), d.use(pick(d, d.scope), timeColumn), ""
	if stream := d.scope[0]; stream.has(inOrder) && !d.isUpdate && d.chance(50) &&
		(!d.favoursRepair || d.chance(30)) {
		at, lateness = d.use(stream, timeColumn), ", lateness: 10m"
		if !d.waits {
			stream.more = append(stream.more, fmt.Sprintf("time: {column: %q, lateness: 6m}", stream.nameOf(at)))
			d.flag("state", "memory", "pebble", "pebble")
		}
		d.waits, d.isOrdered, d.Uses = true, false, append(d.Uses, "waiting")
	} else if d.chance(30) {
		at = d.expression("moment", 1, d.scope)
	}
	if d.chance(65) {
		j.more = append(j.more, "key: ["+commas(key)+"]")
	} else {
		j.isKeyless, d.Uses = true, append(d.Uses, "keyless")
		if d.chance(30) {
			j.on = []expression{{spec: "true", sql: "true"}}
		}
	}
	j.more = append(j.more, fmt.Sprintf("time: {column: %q%s}", j.nameOf(since), lateness))
	j.keys = append(j.keys, fmt.Sprintf("as_of: %q", at.spec))
	d.chooseVersion(j, since, at, lateness != "")
	if d.chance(30) {
		j.deleted = d.condition(j.table, "delete_when")
	}
	d.Uses = append(d.Uses, "temporal")
}

func (d *draft) firstBy(j *join) {
	var keys []string
	for more := true; more; more = d.chance(30) {
		key := d.sortKey(d.expression(pick(d, ordered), d.IntN(3)/2, []*relation{
			j.relation, j.relation, j.relation, d.scope[0],
		}))
		keys, j.first = append(keys, fmt.Sprintf("%q", key.spec)), append(j.first, key.sql)
	}
	last := d.sortKey(d.use(j.relation, numberColumn))
	j.keys = append(j.keys, fmt.Sprintf("first_by: [%s, %q]", commas(keys), last.spec))
	j.first = append(j.first, last.sql)
	j.fanOut = 1
}

func (j *join) spec() string {
	keys := append([]string{
		fmt.Sprintf("%s: %q", j.kind, j.name), fmt.Sprintf("on: %q", conjunction(slices.Concat(j.on, j.then)).spec),
	}, j.keys...)
	return "  - " + strings.Join(keys, "\n    ") + "\n"
}

// sql returns the statements that apply the join to the table rows. stream is the column that numbers the stream's.
func (j *join) sql(stream string) string {
	qualify := ""
	if j.first != nil {
		qualify = "qualify row_number() over (partition by rows.rowid order by " + commas(j.first) + ") = 1"
	}
	script := fmt.Sprintf(`create or replace table matches as select place, columns('^%s_')
  from (select rows.rowid as place, * from rows, %s where %s %s) where deleted is not true and %s;
`, j.prefix, j.rows(j.deleted+" as deleted"), conjunction(j.on).sql, qualify, conjunction(j.then).sql)
	if j.rejectsMisses {
		script += "insert into rejected select " + stream + " from rows anti join matches on place = rows.rowid;\n"
	}
	return script +
		fmt.Sprintf("create or replace table rows as select columns('^r[0-9]+_') from rows %s join matches on place "+
			"= rows.rowid;\n", j.kind)
}
