package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// joinCases are conditions between the stream s and the table t, as both a spec and DuckDB spell them.
var joinCases = []string{
	"t.k = s.k",
	"t.id = s.id",
	"t.k = s.k and t.word = s.word",
	"t.word = upper(s.word) and s.k > 3",
	"t.k is not distinct from s.k and t.amount > s.amount",
	"t.k + 1 = s.k * 2 and t.word <> 'B' and (t.amount < 3 or s.word is null)",
	"t.amount = s.amount and t.id % 2 = 0",
	"t.id < s.k",
	"s.amount between t.amount and t.amount + 0.5 and t.k = s.k",
	"t.k <= s.k and t.id > s.id - 200",
	"t.word >= s.word and (t.amount is null or s.amount < t.amount)",
	"(s.k is null or t.k between s.k - 1 and s.k) and (s.amount is null or s.amount >= t.amount)",
}

var joinKinds = []string{"left", "inner", "semi", "anti"}

func joinSpec(joins, selection string) string {
	return `version: 1
name: joins
tables:
  s:
    file: {path: s.csv}
    columns: {id: int64 not null, k: int32, word: string, amount: "decimal(6,1)"}
  t:
    file: {path: t.parquet}
    columns: {id: int32 not null, k: int64, word: string, amount: "decimal(8,2)", tags: list<string>}
  out:
    file: {path: out.parquet}
from: s
into: out
joins:
` + joins + "\nselect: [" + selection + "]\n"
}

// joinQueries are DuckDB's queries for the jobs of TestJoinsAgreeWithDuckDB.
var joinQueries = func() map[string]string {
	queries := map[string]string{}
	for i, on := range joinCases {
		for _, kind := range joinKinds {
			selection, order := "s.*, t.id as matched, t.tags", "s.id, t.id"
			if kind == "semi" || kind == "anti" {
				selection, order = "s.*", "s.id"
			}
			name := addSpec(fmt.Sprint("joins/", kind, i),
				joinSpec(fmt.Sprintf("  - {%s: t, on: %q}", kind, on), selection))
			queries[name] = fmt.Sprintf("select %s from s %s join t on %s order by %s", selection, kind, on, order)
		}
	}
	queries[addSpec("joins/chain", joinSpec(`
  - {left: t, as: a, on: a.k = s.k and a.id < 40}
  - {inner: t, as: b, on: b.word = a.word and b.id < 30}
  - {anti: t, as: c, on: c.id = a.id + b.id and c.k > 4}
where: s.id + b.id > 10`, "s.id, a.tags, b.id as other, a.amount * b.amount as product"))] = `
		select s.id, a.tags, b.id, a.amount * b.amount from s left join t a on a.k = s.k and a.id < 40
		join t b on b.word = a.word and b.id < 30 anti join t c on c.id = a.id + b.id and c.k > 4
		where s.id + b.id > 10 order by s.id, a.id, b.id`
	queries[addSpec("joins/first", joinSpec(`
  - {left: t, on: t.k = s.k, first_by: [t.word desc nulls first, abs(t.amount - s.amount)]}`,
		"s.id, t.id as matched"))] = `
		select s.id, t.id from s left join t on t.k = s.k
		qualify row_number() over (partition by s.id
			order by t.word desc nulls first, abs(t.amount - s.amount) nulls last, t.id) = 1 order by s.id`
	for i, order := range []string{"t.k desc", "t.k", "t.amount"} {
		const on = "t.k < s.k and t.amount >= s.amount and t.id % 3 > 0"
		queries[addSpec(fmt.Sprint("joins/nearest", i),
			joinSpec(fmt.Sprintf("  - {left: t, on: %q, first_by: [%s, t.id desc]}", on, order),
				"s.id, t.id as matched"))] =
			fmt.Sprintf("select s.id, t.id from s left join t on %s qualify row_number() over (partition by s.id "+
				"order by %s, t.id desc) = 1 order by s.id", on, order)
	}
	return queries
}()

// The tables are random, and the job's rows must be DuckDB's in the promised order whatever its flags.
func TestJoinsAgreeWithDuckDB(t *testing.T) {
	needDuck(t)
	t.Parallel()
	for seed, flags := range [][]string{
		nil, {"--batch-rows", "1", "--threads", "1"}, {"--batch-rows", "7", "--threads", "5", "--memory", "1MiB"},
	} {
		dir := t.TempDir()
		tables := fmt.Sprintf(`create macro pick(i, salt, n) as nullif(hash(i, salt, %d) %% (n + 1), n)::int;
			create table s as select i id, pick(i, 1, 9) k, ['a', 'B', 'A', ''][pick(i, 2, 4) + 1] word,
			(pick(i, 3, 12) / 2)::decimal(6,1) amount from range(300) r(i);
			create table t as select i::int id, pick(i, 4, 7)::bigint k, ['a', 'B', 'A', ''][pick(i, 5, 4) + 1] word,
				(pick(i, 6, 20) / 4)::decimal(8,2) amount, ['x', null, i::text][:pick(i, 7, 4)] tags
				from range(%d) r(i);`, seed, 60*seed)
		duck(t, dir, tables+"copy s to 's.csv'; copy t to 't.parquet'")
		script := tables + "create table faults (job text, fault text, row text);"
		for name, query := range joinQueries {
			output := strings.ReplaceAll(name, "/", "-") + ".parquet"
			runJob(t, dir, name, append(flags, "--out.path", output)...)
			script += capture("from '"+output+"'", query) +
				fmt.Sprintf("insert into faults select '%s', * from (%s);", name, differences)
		}
		if found := duck(t, dir, script+"from faults"); found != "" {
			t.Errorf("with %q:\n%s", flags, found)
		}
	}
}
