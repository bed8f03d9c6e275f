package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const operandColumns = "a: int32, b: bool"

// printingSpec returns a spec that prints the rows of s.json as JSON. It ends in the keys of rest.
func printingSpec(columns, rest string) string {
	return "version: 1\nname: l\nfrom: s\ninto: out\ntables:\n  out: {file: {path: \"-\", format: json}}\n" +
		"  s: {file: {path: s.json}, columns: {" + columns + "}}\n" + rest
}

func selecting(expressions ...string) string {
	var items strings.Builder
	for i, expression := range expressions {
		fmt.Fprintf(&items, "  - %s as x%d\n", expression, i)
	}
	return printingSpec(operandColumns, "select:\n"+items.String())
}

// generating prepares a spec, and the command that generates its package.
func generating(spec func(size int) string) preparer {
	return func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
		writeFile(t, dir, "spec.yaml", spec(size))
		return toolCommand(dir, "generate", "spec.yaml"), ""
	}
}

// specOfValues has size values, nearly all of them through an alias in a table that is not used.
func specOfValues(size int) string {
	const ofTheRest, ofColumn, ofAliasedColumn = 39, 6, 1000
	size -= ofTheRest + ofColumn
	nulls := func(count int) string { return "[" + strings.Repeat("x, ", count) + "]" }
	return printingSpec(operandColumns,
		"  u: {file: {path: u.csv}, columns: {first: {type: string, nulls: &n "+nulls(ofAliasedColumn-ofColumn)+"}, "+
			series(size/ofAliasedColumn-1,
				"c#: {type: string, nulls: *n}, ")+"last: {type: string, nulls: "+nulls(size%ofAliasedColumn)+"}}}\n")
}

func specOfVersionedTables(count int) string {
	const timed = "time: {column: at, lateness: 0s}, columns: {k: int32, at: date, n: int32}}\n"
	return "version: 1\nname: l\nfrom: s\ninto: out\ntables:\n  " + printedTable + "\n  s: {file: {path: s.csv}, " +
		timed + series(count, "  v#: {file: {path: v#.csv}, key: [k], "+timed) +
		"joins:\n" + series(count, "  - {left: v#, as_of: s.at, on: v#.k = s.k}\n") + "select:\n" + series(count,
		"  - v#.n as n#\n")
}

func TestLimitsOfSpecs(t *testing.T) {
	t.Parallel()
	wide := budget{10, 512}
	tryLimits(t, []limit{
		{name: "bytes", most: 4 << 20, refusal: "limit of 4 MiB", working: budget{4, 256},
			prepare: generating(func(size int) string {
				return (printingSpec(operandColumns, "") + strings.Repeat("# a line of comment\n", size/20))[:size]
			})},
		{
			name: "values", most: 1_000_000, refusal: "more than 1000000 values", working: budget{3, 256},
			prepare: generating(specOfValues),
		},
		{name: "letters of a name", most: 100, refusal: "up to 100 letters", prepare: generating(func(size int) string {
			return strings.Replace(printingSpec(operandColumns, ""), "name: l", "name: "+strings.Repeat("l", size), 1)
		})},
		{
			name: "versioned tables", most: 250, refusal: "at most 250 versioned tables", working: wide,
			prepare: generating(specOfVersionedTables),
		},
		{name: "levels of a type", most: 32, over: []int{33, 10_000}, refusal: "limit of 32",
			prepare: generating(func(size int) string {
				return printingSpec(`deep: "`+nested(size-1, "map<string, ", "int32", ">")+`"`, "")
			})},
		{name: "levels of a selected name", most: 32, refusal: "limit of 32",
			prepare: generating(func(size int) string {
				return printingSpec(operandColumns, "select: a as x"+strings.Repeat(".x", size-1))
			})},
	})
}

func TestLimitsOfYAML(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ spec, refusal string }{
		"an alias in itself": {"a: &a [*a]", "or contains itself"},
		"aliases that double": {
			"- &n [x, x]\n" + strings.Repeat("- &m [*n, *n]\n- &n [*m, *m]\n", 40), "more than 1000000 values",
		},
		"parts of a condition": {printingSpec(operandColumns, "where: b"+series(20_000, " and b")), tooManyParts},
		"100 levels":           {nested(100, "[", "", "]"), "a spec must be a map"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, dir, "spec.yaml", c.spec)
			expectRefusal(t, toolCommand(dir, "check", "spec.yaml"), modest, c.refusal)
		})
	}
}

// hugeExpression is a way in which an expression reaches a limit.
type hugeExpression struct {
	name    string
	spell   func(size int) string
	most    int
	over    []int
	refusal string
	// value is what the largest gives where a is 7 and b is true. Where both are NULL, it is too.
	value string
	// compilesSlowly keeps it out of the one job that has all the others.
	compilesSlowly bool
}

const tooDeep, tooLong, tooManyParts = "limit of 200", "more than 1000 operators", "more than 20000 parts"

// levels spells an expression whose innermost value is one of its levels.
func levels(before, inner, after string) func(int) string {
	return func(size int) string { return nested(size-1, before, inner, after) }
}

func repeating(start, pattern, end string) func(int) string {
	return func(size int) string { return start + series(size, pattern) + end }
}

var hugeExpressions = []hugeExpression{
	{
		name: "brackets", spell: levels("(", "a", ")"), most: 200, over: []int{201, 100_000}, refusal: tooDeep,
		value: "7",
	},
	{name: "calls", spell: levels("abs(", "a", ")"), most: 200, refusal: tooDeep, value: "7"},
	{name: "nested case", spell: levels("case when b then ", "a", " end"), most: 200, refusal: tooDeep, value: "7"},
	{name: "nested coalesce", spell: levels("coalesce(", "a", ", a)"), most: 200, refusal: tooDeep, value: "7"},
	{
		name: "nested or", spell: levels("(not b or ", "b", ") = b"), most: 100, over: []int{201}, refusal: tooDeep,
		value: "true",
	},
	{
		name: "or in coalesce", spell: levels("not b or coalesce(", "false", ", false)"), most: 100, over: []int{201},
		refusal: tooDeep, value: "false",
	},
	{
		name: "nested chains", spell: levels("(", "b", ")"+series(66, " and b")), most: 30, over: []int{201},
		refusal: tooDeep, value: "true",
	},
	{
		name: "or", spell: repeating("false", " or a = #", ""), most: 6666, over: []int{6667}, refusal: tooManyParts,
		value: "true", compilesSlowly: true,
	},
	{
		name: "case", spell: repeating("case a", " when # then #", " end"), most: 4999, refusal: tooManyParts,
		value: "7", compilesSlowly: true,
	},
	{
		name: "casts", spell: repeating("a", "::string::int32", ""), most: 499, over: []int{500, 50_000},
		refusal: tooLong, value: "7", compilesSlowly: true,
	},
	{
		name: "chain", spell: repeating("a", " + a", ""), most: 999, over: []int{1001, 50_000}, refusal: tooLong,
		value: "7000",
	},
	// Each level of these doubles the parts.
	{
		name: "nested nullif", spell: levels("nullif(", "a", ", 1)"), most: 12, over: []int{13, 200},
		refusal: tooManyParts, value: "7",
	},
	{
		name: "nested between", spell: levels("(", "b", " between b and b)"), most: 12, over: []int{13, 190},
		refusal: tooManyParts, value: "true",
	},
	{name: "in", spell: repeating("a in (-1", ", #", ")"), most: 19_998, refusal: tooManyParts, value: "true"},
}

func TestLimitsOfExpressions(t *testing.T) {
	t.Parallel()
	long := budget{4, 256}
	var limits []limit
	for _, e := range hugeExpressions {
		limits = append(limits, limit{
			name: e.name, most: e.most, over: e.over, refusal: e.refusal, working: long, refusing: long,
			prepare: generating(func(size int) string { return selecting(e.spell(size)) }),
		})
	}
	tryLimits(t, limits)
}

const operandRows = `{"a":7,"b":true}` + "\n{}\n"

// largestOf returns a spec that selects expressions at their largest, and what it makes of operandRows.
func largestOf(expressions ...hugeExpression) (spec, rows string) {
	var spelled, values []string
	for i, e := range expressions {
		spelled, values = append(spelled, e.spell(e.most)), append(values, fmt.Sprintf(`"x%d":%s`, i, e.value))
	}
	return selecting(spelled...), "{" + strings.Join(values, ",") + "}\n{" +
		strings.TrimSuffix(series(len(values), `"x#":null,`), ",") + "}\n"
}

var largestExpressionsSpec, largestExpressionsRows = largestOf(slices.DeleteFunc(slices.Clone(hugeExpressions),
	func(e hugeExpression) bool { return e.compilesSlowly })...)

// The deepest type has 32 levels: ten each of three kinds, one more list, and the integer.
var (
	deepestColumn = `deep: "` + nested(10, "list<struct<f map<string, ", "list<int32>", ">>>") + `"`
	deepestRows   = `{"deep":` + nested(10, `[{"f":{"k":`, "[1,null]", "}},null]") + "}\n" + `{"deep":null}` + "\n"

	largestExpressionsJob = addSpec("limits/expressions", largestExpressionsSpec)
	deepestTypeJob        = addSpec("limits/type", printingSpec(deepestColumn, ""))
)

// Chains of a hundred branches are cut into several methods, which must give the same results as one.
var longChainsJob = addSpec("limits/chains", selecting(
	"false"+series(100, " or a = #"), "b"+series(100, " and a <> #"), "case a"+series(100, " when # then -#")+" end",
	"coalesce("+series(100, "nullif(a, a), ")+"a)", "if(not (false"+series(100, " or a = #")+"), 1, 0)",
)+"where: (a is null"+series(101, " or a = #")+")"+
	// A NULL spares what follows it from failing, wherever the chain is cut.
	" and not coalesce(case when nullif(a, a) > 0 and a // 0 > 0"+series(100, " and b")+" then true end, false)")

func TestLimitsOfOneMethod(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "s.json", `{"a":0,"b":true}
{"a":99}
{"a":100,"b":true}
{"a":100}
{"a":101}
{"b":false}
`)
	expectOutput(t, jobCommand(dir, longChainsJob), modest, `{"x0":true,"x1":false,"x2":0,"x3":0,"x4":0}
{"x0":true,"x1":false,"x2":-99,"x3":99,"x4":0}
{"x0":false,"x1":true,"x2":null,"x3":100,"x4":1}
{"x0":false,"x1":null,"x2":null,"x3":100,"x4":1}
{"x0":null,"x1":false,"x2":null,"x3":null,"x4":0}
`)
}

func TestLimitsCompileAndRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "s.json", operandRows)
	expectOutput(t, jobCommand(dir, largestExpressionsJob), modest, largestExpressionsRows)
	writeFile(t, dir, "s.json", deepestRows)
	expectOutput(t, jobCommand(dir, deepestTypeJob), modest, deepestRows)
}

// buildAndRun caps the time of each process that the build starts, too.
func buildAndRun(t *testing.T, dir, spec, want string, flags ...string) {
	t.Helper()
	needLarge(t, true)
	writeFile(t, dir, "spec.yaml", spec)
	expectOutput(t, toolCommand(dir, "build", "spec.yaml", "-o", "job"), budget{120, 512}, "")
	job := exec.Command("./job", flags...)
	job.Dir = dir
	expectOutput(t, job, budget{5, 1024}, want)
}

func TestLimitsThatCompileSlowly(t *testing.T) {
	t.Parallel()
	for _, e := range hugeExpressions {
		if !e.compilesSlowly {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, dir, "s.json", operandRows)
			spec, rows := largestOf(e)
			buildAndRun(t, dir, spec, rows)
		})
	}
	t.Run("versioned tables", func(t *testing.T) {
		const count = 250
		dir := t.TempDir()
		writeFile(t, dir, "s.csv", "k,at,n\n1,2026-01-02,0\n")
		for i := range count {
			writeFile(t, dir, fmt.Sprintf("v%d.csv", i), fmt.Sprintf("k,at,n\n1,2026-01-01,%d\n1,2026-01-03,-1\n", i))
		}
		buildAndRun(t, dir, specOfVersionedTables(count), strings.TrimSuffix(series(count, "#,"), ",")+"\n",
			"--state", "pebble")
	})
}
