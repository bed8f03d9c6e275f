package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/gen"
)

const (
	columns = `{id: int32, k: int64, n: int64, small: uint8, huge: uint64, price: "decimal(8,2)", f: float64, word: ` +
		`string, day: date, at: timestamp, fine: timestamptz(9), span: duration}`

	inFile     = "file: {path: t.csv}"
	inPostgres = "postgres: {url: '${URL}', table: t}"
	inPebble   = "pebble: {path: t}, key: [k, id]"
)

// joinSpec returns a spec whose stream s has a left join with these keys to t.
func joinSpec(table, join string) string {
	return fmt.Sprintf(`{version: 1, name: job, from: s, into: o, select: [t.id], joins: [{left: t, %s}],
  tables: {s: {file: {path: s.csv}, columns: %s}, t: {%s, columns: %[2]s}, o: {file: {path: o.csv}}}}`, join,
		columns, table)
}

func updateSpec(on string) string {
	return fmt.Sprintf(`{version: 1, name: job, from: s, update: {table: t, on: %q, set: {id: s.id}},
  tables: {s: {file: {path: s.csv}, columns: %s}, t: {file: {path: t/, format: parquet}, columns: %[2]s}}}`,
		on, columns)
}

func read(t *testing.T, spec string) *gen.Job {
	t.Helper()
	job, err := gen.Read("spec.yaml", strings.NewReader(spec))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func code(t *testing.T, job *gen.Job) (all string) {
	t.Helper()
	files, err := job.Generate("job")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		all += string(file)
	}
	return all
}

func TestAWindowIsIndexedAtBothEndsHoweverItIsSpelt(t *testing.T) {
	for _, on := range []string{
		"t.at between s.at - interval '2 seconds' and s.at + interval '2 seconds'",
		"s.at between t.at - interval '1 month' and t.at + t.span",
		"s.day between t.day - 3 and t.day + s.n * 0 + 3 - s.n * 0",
		"t.n between s.n - 5 and s.n + 5",
		"s.price between t.price * 0.9 and t.price * 1.1",
		"s.n between cast(t.word as int64) and t.n",
		"t.fine between s.day and s.day + 1",
		"t.at - s.at between interval '-2 seconds' and interval '2 seconds'",
		"t.day - s.day between 0 and 7",
		"abs(t.n - s.n) <= 5",
		"abs(t.at - s.at) <= interval '2 seconds'",
		"t.n > abs(s.small - t.id)",
		"abs(t.huge - s.n) <= 1.5",
		"abs(t.price - s.id) < s.price",
		"abs(epoch_us(t.at) - epoch_us(s.at)) <= 2000000",
		"abs(t.f - s.f) < 0.01",
		"abs(t.price - s.price) <= s.price / 100",
		"t.price between s.price / 2 and s.price * 3 / 2",
		"not (s.n < t.n) and (t.k is null or s.n < t.k + 1)",
		"t.word <> s.word and t.n = s.n + 1",
		"t.id <= s.id and t.at between s.at - s.span and s.at + s.span",
	} {
		for _, spec := range []string{
			joinSpec(inFile, fmt.Sprintf("on: %q", on)), updateSpec(strings.ReplaceAll(on, "t.id", "t.k")),
		} {
			job := read(t, spec)
			if !strings.Contains(job.Explain(), "  ranges ") || !strings.Contains(code(t, job), "second.End") ||
				job.Warnings() != nil {
				t.Errorf("%s is not indexed at both ends: %q\n%s", on, job.Warnings(), job.Explain())
			}
		}
	}
}

func TestFirstByFollowsABoundOfAnotherType(t *testing.T) {
	for _, pair := range [][2]string{
		{"day", "at"}, {"at", "day"}, {"day", "fine"}, {"at", "fine"}, {"fine", "at"}, {"id", "n"}, {"id", "price"},
		{"price", "n"}, {"n", "f"}, {"f", "n"}, {"id", "f"}, {"price", "f"}, {"huge", "n"}, {"small", "id"},
	} {
		join := fmt.Sprintf("on: t.%s <= s.%s, first_by: [t.%[1]s desc]", pair[0], pair[1])
		if !strings.Contains(code(t, read(t, joinSpec(inFile, join))), "lookup.BoundOrder") {
			t.Errorf("%s does not stop at the nearest row", join)
		}
	}
}

func TestCheckWarnsOnlyOfJoinsThatNoIndexServes(t *testing.T) {
	for _, c := range []struct{ table, join, rows string }{
		{inFile, "on: 'contains(s.word, t.word)'", "every row of t"},
		{inFile, "on: t.k = s.k or t.n = s.n", "every row of t"},
		{inFile, "on: t.n * s.n < 10 and t.k = 1", "every row of t"},
		{inFile, "on: t.k = s.k, first_by: [abs(t.n - s.n)]", "every row of t with the same key"},
		{
			inFile, "on: t.k = s.k and t.n <= s.n, first_by: [abs(t.f - s.f)]",
			"every row of t with the same key in the range",
		},
		{inFile, "on: 't.n <= s.n and contains(s.word, t.word)'", "every row of t in the range"},
		{inPebble, "on: t.k = s.k and t.n between s.n - 1 and s.n + 1", "every row of t with the same key"},
		{inPostgres, "on: t.k = s.k and s.n between t.n - 1 and t.n + 1", "every row of t with the same key"},
		{inPebble, "on: 't.k = 1 and contains(s.word, t.word)'", "every row of t"},

		{inFile, "on: t.k = s.k", ""},
		{inFile, "on: 1 = 1", ""},
		{inFile, "on: t.word = 'all'", ""},
		{inFile, "on: t.k = s.k and t.word <> s.word and t.n * s.n > 100", ""},
		{inFile, "on: t.k = s.k, first_by: [t.day desc]", ""},
		{inFile, "on: t.day <= s.at", ""},
		{inFile, "on: t.day <= s.at and t.word <> s.word, first_by: [t.day desc]", ""},
		{inFile, "on: t.n between s.n - 1 and s.n + 1, first_by: [abs(t.n - s.n)]", ""},
		{inPebble, "on: t.k = s.k and t.id <= s.id, first_by: [t.id desc]", ""},
		{inPostgres, "on: t.k = s.k and t.n between s.n - 1 and s.n + 1", ""},
		{inPostgres, "on: t.k = s.k and t.n * 2 > s.n", ""},
	} {
		job := read(t, joinSpec(c.table, c.join))
		warnings, plan := strings.Join(job.Warnings(), "\n"), job.Explain()
		if c.rows == "" && (warnings != "" || strings.Contains(plan, "  tests ")) {
			t.Errorf("%s draws a warning: %s\n%s", c.join, warnings, plan)
		}
		if c.rows != "" &&
			(!strings.Contains(warnings, "warning: "+c.rows+" is tested") ||
				!strings.Contains(plan, "tests     "+c.rows+",")) {
			t.Errorf("%s is not said to test %s: %s\n%s", c.join, c.rows, warnings, plan)
		}
	}
	if warnings := read(t, updateSpec("contains(s.word, t.word)")).Warnings(); len(warnings) != 1 {
		t.Errorf("an update that no index serves draws %q", warnings)
	}
}

func TestCheckReportsTheKeysOfAJoinThatHaveNoEffect(t *testing.T) {
	const retry = "on: t.k = s.k, retry_miss: {times: 2, every: 1s}"
	for _, c := range []struct{ table, join, want string }{
		{inFile, retry, "retry_miss asks a store again"},
		{inPebble, retry, "retry_miss waits for rows"},
		{inFile, "on: t.k = s.k, strict: true", "strict is for a join with as_of"},
		{inFile + ", duplicates: last", "on: t.k = s.k", `"t" has no key`},
		{
			inPostgres + ", key: [k], duplicates: last", "on: t.k = s.k",
			"duplicates applies to a table that a join scans",
		},
		{
			inPostgres + ", key: [k], duplicates: last",
			"on: t.k = s.k}, {left: t, as: u, on: u.k = s.k, strategy: scan", "warning: duplicates has no effect",
		},
		{inPostgres + ", refresh: 1m", "on: t.k = s.k", "refresh"},
		{inPostgres + ", cache: {rows: 5}", "on: t.k = s.k, strategy: scan", "cache"},
		{inFile + ", time: {column: at}", "on: t.k = s.k", `warning: the time of "t" has no effect`},
		{inFile + ", key: [id]", "on: t.id = s.k, first_by: [t.n]", "warning: first_by has no effect"},
		{inPebble, "on: t.k = s.k and t.id = s.id, first_by: [t.n]", "warning: first_by has no effect"},
		{inFile, "on: t.k = s.k, first_by: [s.n]", `warning: s.n names no column of "t"`},
	} {
		job, err := gen.Read("spec.yaml", strings.NewReader(joinSpec(c.table, c.join)))
		said := fmt.Sprint(err)
		if err == nil {
			said = strings.Join(job.Warnings(), "\n")
		}
		if !strings.Contains(said, c.want) || err == nil && !strings.HasPrefix(c.want, "warning") {
			t.Errorf("%s with %s: got %q, want %q", c.join, c.table, said, c.want)
		}
	}
}

func TestTheTestOfARowGroupIsNotSaidToComputeItsCondition(t *testing.T) {
	generated := code(t, read(t, `{version: 1, name: job, from: s, into: o, where: s.n between 1 and 5 or s.n < -9,
  tables: {s: {file: {path: s.parquet}, columns: {n: int32}}, o: {file: {path: o.csv}}}}`))
	if !strings.Contains(generated, "reports whether the bounds of a row group") ||
		strings.Contains(generated, " computes\n") {
		t.Error(generated)
	}
}
