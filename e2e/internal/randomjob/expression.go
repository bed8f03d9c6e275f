package randomjob

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed grammar.txt
var grammarText string

var operand = regexp.MustCompile(`\{([a-z]+)\}`)

// grammar has each family's templates.
var grammar = func() map[string][]string {
	templates := map[string][]string{}
	for line := range strings.Lines(grammarText) {
		if family, template, _ := strings.Cut(strings.TrimSpace(line), ": "); template != "" && family[0] != '#' {
			templates[family] = append(templates[family], template)
		}
	}
	return templates
}()

// alike lists, for each family that has an order, those that DuckDB compares with it exactly.
var alike = map[string][]string{
	"flag": {"flag"}, "index": {"number"}, "int": {"number", "edgeint"}, "count": {"number"},
	"price": {"number", "edgedecimal"}, "decimal": {"number"}, "float": {"number"},
	"edgeint": {"edgeint", "int", "edgedecimal"}, "edgedecimal": {"edgedecimal", "price", "edgeint"},
	"edgefloat": {"edgefloat", "int"},
	"text":      {"text", "text", "nocase"}, "nocase": {"text", "nocase"}, "bytes": {"bytes"}, "uuid": {"uuid"},
	"date": {"moment"}, "timestamp": {"moment"}, "instant": {"moment"}, "time": {"time"}, "nanos": {"nanos"},
}

var (
	ordered = strings.Fields("flag index int int count price decimal float edgeint edgedecimal edgefloat text text " +
		"nocase bytes uuid date timestamp instant time nanos")
	families = append(strings.Fields("ip cidr json list point points map"), ordered...)
)

// expression has a spec's spelling, and DuckDB's.
type expression struct {
	spec, sql string
	family    string
	operands  []expression
}

// compared returns SQL for the value that orders it. DuckDB's tables have no collations.
func (e expression) compared(folds bool) string {
	if folds || e.family == "nocase" {
		return "lower(" + e.sql + ")"
	}
	return e.sql
}

// varies reports whether it surely depends on a row.
func (e expression) varies() bool {
	return strings.Contains(e.spec, `"."`) && !strings.Contains(e.spec, "null as") &&
		!strings.Contains(e.spec, "coalesce")
}

func compare(left expression, operator string, right expression) expression {
	folds := left.family == "nocase" || right.family == "nocase"
	return expression{
		spec: fmt.Sprintf("(%s %s %s)", left.spec, operator, right.spec), family: "flag",
		sql: fmt.Sprintf("(%s %s %s)", left.compared(folds), operator, right.compared(folds)),
	}
}

func conjunction(parts []expression) expression {
	var specs, sqls []string
	for _, part := range parts {
		specs, sqls = append(specs, part.spec), append(sqls, part.sql)
	}
	return expression{
		spec: strings.Join(specs, " and "), sql: strings.Join(append(sqls, "true"), " and "), family: "flag",
	}
}

// expression draws one of a family, over the columns of scope.
func (d *draft) expression(family string, depth int, scope []*relation) expression {
	switch {
	case family == "any" || d.isIllTyped && d.chance(25):
		return d.expression(pick(d, families), depth, scope)
	case family == "comparison":
		left := d.expression(pick(d, ordered), depth, scope)
		return compare(left, pick(d, []string{
			"=", "=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from",
		}), d.likeOf(left, depth, scope))
	case depth > 0 && slices.Contains(families, family) && d.chance(20):
		return d.apply(family, d.choice(family), depth, scope)
	}
	if param, isDrawn := d.param(family); isDrawn {
		return param
	}
	templates := grammar[family]
	if depth <= 0 {
		templates = slices.DeleteFunc(slices.Clone(templates), func(t string) bool {
			return operand.MatchString(t) && operand.FindString(t) != t
		})
	}
	if depth <= 0 && d.chance(80) || len(templates) == 0 || d.chance(15) {
		if column, found := d.column(pick(d, scope), family); found {
			return column
		}
	}
	if len(templates) == 0 {
		return d.expression(family, depth+1, scope)
	}
	return d.apply(family, pick(d, templates), depth, scope)
}

// likeOf draws what e can be compared with.
func (d *draft) likeOf(e expression, depth int, scope []*relation) expression {
	if alike[e.family] == nil {
		return d.expression(e.family, depth, scope)
	}
	return d.expression(pick(d, alike[e.family]), depth, scope)
}

// choice draws a template whose value is one of its operands.
func (d *draft) choice(family string) string {
	templates := []string{
		"coalesce({F}, {F})", "coalesce({F}, null, {F}, {F})", "if({flag}, {F}, {F})",
		"case when {flag} then {F} when {flag} then {F} end",
		"case {int} when 1 then {F} when {int} then null else {F} end",
	}
	if alike[family] != nil && family != "nocase" {
		templates = append(templates, "nullif({F}, {F})", "least({F}, {F})", "greatest({F}, {F}, {F})")
	}
	return strings.ReplaceAll(pick(d, templates), "{F}", "{"+family+"}")
}

func (d *draft) apply(family, template string, depth int, scope []*relation) expression {
	spec, sql, differs := strings.Cut(template, " => ")
	if only := operand.FindStringSubmatch(spec); only != nil && only[0] == spec {
		e := d.expression(only[1], depth, scope)
		e.family = family
		return e
	}
	e, count := expression{family: family}, 0
	e.spec = operand.ReplaceAllStringFunc(spec, func(hole string) string {
		e.operands = append(e.operands, d.expression(hole[1:len(hole)-1], depth-1, scope))
		return e.operands[len(e.operands)-1].spec
	})
	if !differs {
		sql = operand.ReplaceAllStringFunc(spec, func(string) string { count++; return fmt.Sprint("$", count) })
	}
	var pairs []string
	for i, o := range e.operands {
		pairs = append(pairs, fmt.Sprint("$", i+1), o.sql)
	}
	e.spec, e.sql = "("+e.spec+")", "("+strings.NewReplacer(pairs...).Replace(sql)+")"
	return e
}

// failure returns SQL that is true where an expression of the family risk is a row error.
func (e expression) failure() string {
	test := "try" + e.sql + " is null"
	for _, o := range e.operands {
		test += " and " + o.sql + " is not null"
	}
	return test
}

// sortKey draws the direction of a key.
func (d *draft) sortKey(e expression) expression {
	direction, nulls := pick(d, []string{"", " asc", " desc"}), pick(d, []string{"", " nulls first", " nulls last"})
	return expression{spec: e.spec + direction + nulls, sql: e.compared(false) + direction + nulls}
}
