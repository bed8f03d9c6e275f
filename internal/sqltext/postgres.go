package sqltext

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Postgres takes an array for each parameter.
var Postgres = &Dialect{
	quote: `"`, column: postgresColumn, fetch: postgresFetch, lookup: postgresLookup, test: postgresTest,
	replacing: &postgresReplacing, defaults: postgresDefaults,
	insert: "copy %s (%s) from stdin", addColumn: "add column if not exists",
	otherSpellings: `select distinct %s::text collate "C" from %s as t where %[1]s::text collate "C" !~ '^(%[3]s)$'`,
	// One table serves a whole transaction, which would keep a lock on each that it dropped, and run out of them.
	staging: staging{
		schema: "pg_temp", assignment: "%s = s.%[1]s",
		create: "create temporary table if not exists %s on commit drop as select %s from %s limit 0",
		count:  "select count(*) from %[2]s join %[1]s on %[3]s",
		apply:  "update %[1]s set %[4]s from %[2]s where %[3]s",
		remove: "delete from %[1]s using %[2]s where %[3]s",
		clear:  "truncate %s",
		drop:   "drop table if exists %s",
	},
}

// postgresTypes are what a parameter's text is cast to. Each is the widest of its family,
// so that a key which the column cannot hold is a miss and not an error.
var postgresTypes = map[schema.Kind]string{
	schema.Bool: "bool", schema.Uint64: "numeric", schema.Decimal: "numeric", schema.Float32: "float4",
	schema.Float64: "float8",
	schema.Date:    "date", schema.Time: "time", schema.Timestamp: "timestamp", schema.Timestamptz: "timestamptz",
	schema.Duration: "interval", schema.UUID: "uuid", schema.IP: "inet", schema.CIDR: "inet",
}

// PostgresElement returns the type of the array that carries a parameter: int8, bytea or text.
func PostgresElement(t schema.Type) string {
	switch {
	case t.IsInteger() && t.Kind != schema.Uint64:
		return "int8"
	case t.Kind == schema.Bytes:
		return "bytea"
	}
	return "text"
}

func postgresFetch(name string, c *schema.Column, live *Live) string {
	switch {
	case (c.Type.IsNested() || c.Type.Kind == schema.JSON) && live.Kind != schema.JSON && live.Kind != schema.String:
		return "to_json(" + name + ")"
	case c.Type.Kind == schema.UUID && live.Kind == schema.Bytes:
		return "encode(" + name + ", 'hex')"
	// less its padding, and spelled out
	case live.Type == "bpchar", live.Type == "bool" && c.Type.Kind == schema.String:
		return name + "::text"
	}
	return name
}

// PostgresConversion returns the query that makes what a scan fetches of an array of a column's values, each in the
// text of its own type. It is empty if that text is what a scan fetches.
func PostgresConversion(c *schema.Column, live *Live) string {
	fetched := postgresFetch("t.v", c, live)
	if fetched == "t.v" {
		return ""
	}
	return fmt.Sprintf("select %s from (select v::%s as v, n from unnest($1::text[]) with ordinality as u(v, n)) as t "+
		"order by n", fetched, live.FullType)
}

// postgresLookup has offset 0 to keep the subquery from being merged into a join, which for a large batch would scan
// the table.
func postgresLookup(q *Query, table string, selected, conditions []string) string {
	var arrays, names []string
	for i, parameter := range q.Parameters() {
		array, live := fmt.Sprintf("$%d::%s[]", i+1, PostgresElement(parameter.Type)), q.Live[parameter.Name]
		if live.Type == "bpchar" || live.Type == "citext" {
			array += "::" + live.Type + "[]"
		} else if to := postgresTypes[parameter.Type.Kind]; to != "" && live.Kind != schema.String {
			array += "::" + to + "[]"
		}
		arrays = append(arrays, array)
		names = append(names, fmt.Sprint("p", i+1))
	}
	return fmt.Sprintf("select k.n, r.* from unnest(%s) with ordinality as k(%s, n), "+
		"lateral (select %s from %s where %s offset 0%s) as r",
		strings.Join(arrays, ", "), strings.Join(names, ", "), strings.Join(selected, ", "), table,
		strings.Join(conditions, " and "), q.lock())
}

func postgresTest(name, parameter string, p schema.Predicate, declared schema.Type, live *Live) string {
	operator := p.Operator
	if p.IsEquality() {
		operator = "="
	}
	switch {
	// Each spelling is sent by itself, and must find only its own rows.
	case live.KeepsAsText(declared) && !live.Bytewise:
		exact := fmt.Sprintf(`%s = %s and %[1]s::text collate "C" = %[2]s::text collate "C"`, name, parameter)
		return orBothNull(exact, name, parameter, p)
	case declared.Kind == schema.UUID && live.Kind == schema.Bytes:
		parameter = "uuid_send(" + parameter + ")"
	case declared.Kind != schema.String || live.Kind == schema.String:
	case live.EnumSQL != "" && p.IsEquality() && !p.Nocase: // A cast would fail for a key that is not a label.
		return orBothNull(fmt.Sprintf(
			"%s::%s = (select e from unnest(enum_range(null::%[2]s)) as e where e::text = %s)", name, live.EnumSQL,
			parameter), name, parameter, p)
	case live.Kind == schema.IP: // A cast to text would add a mask, which the fetched text lacks.
		name = "abbrev(" + name + ")"
	default:
		name += "::text"
	}
	right := parameter
	if p.Nocase {
		if live.CollationSQL != "" {
			name, right = name+" collate "+live.CollationSQL, right+" collate "+live.CollationSQL
		}
		name, right = "lower("+name+")", "lower("+right+")"
	}
	return orBothNull(name+" "+operator+" "+right, name, parameter, p)
}
