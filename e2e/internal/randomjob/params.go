package randomjob

import (
	"fmt"
	"slices"
)

// paramValues has, for each family that a parameter may be of, its type in a spec and in DuckDB, and then its values.
var paramValues = map[string][]string{
	"flag":      {"bool", "boolean", "true", "false"},
	"int":       {"int64", "bigint", "3", "0", "-2", "40"},
	"price":     {"decimal(9,2)", "decimal(9,2)", "1.5", "-0.25"},
	"float":     {"float64", "double", "2.5", "-0.125"},
	"text":      {"string", "varchar", "a", "", `é "*/ %d \`},
	"date":      {"date", "date", "2024-02-29", "2024-03-31"},
	"time":      {"time", "time", "12:30:45.123"},
	"timestamp": {"timestamp", "timestamp", "2024-02-29 12:30:45"},
	"instant":   {"timestamptz", "timestamptz", "2024-03-31 03:30:00+01"},
	"uuid":      {"uuid", "uuid", "7fffffff-0000-4000-8000-0000000000aa"},
}

// param sometimes draws a parameter of a family. Its value is its default, which the job's flags may give again.
func (d *draft) param(family string) (e expression, isDrawn bool) {
	known := paramValues[family]
	if known == nil || !d.chance(12) {
		return e, false
	}
	name, value := fmt.Sprint("p", len(d.params)), pick(d, known[2:])
	d.params = append(d.params, fmt.Sprintf("  %s: {type: %q, default: %q}\n", name, known[0], value))
	d.flag("param", name+"="+value)
	if !slices.Contains(d.Uses, "params") {
		d.Uses = append(d.Uses, "params")
	}
	return expression{spec: "$" + name, sql: fmt.Sprintf("cast('%s' as %s)", value, known[1]), family: family}, true
}

// paramsSpec returns the spec's params, once every expression has been drawn.
func (d *draft) paramsSpec() (spec string) {
	for i, entry := range d.params {
		if i == 0 {
			spec = "params:\n"
		}
		spec += entry
	}
	return spec
}
