package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

const rangeColumns = `{id: int32 not null, k: int32, n: int64, d: int8, price: "decimal(6,2)", f: float64, word: ` +
	`string, day: date, at: timestamp}`

// rangeCases are conditions whose ranges are computed. On the rows of rangeRows the first two fail,
// and the third would but for the part that protects it.
var rangeCases = []string{
	"t.k = s.k and t.n between s.n - 60 // s.d and s.n + 9",
	"t.k = s.k and t.d <> s.d and s.n >= cast(t.word as int64) and s.n < t.n + 30",
	"t.k = s.k and t.d + s.d <> t.d and t.n <= s.n + 60 // s.d",
	"abs(t.price - s.n) <= t.d",
	"t.at - s.at between interval '-9 hours' and interval '2 days' and (t.day is null or s.at < t.day + 20)",
	"abs(t.f - s.f) <= 0.3 and t.day <= s.at",
	"abs(t.at - s.day) < interval '30 hours'",
}

// rangeJobs are a job's steps, with the condition left out, for each way in which candidates are walked.
var rangeJobs = map[string]string{
	"left":   "into: o, select: [s.id, t.id as matched], joins: [{left: t, on: %q}]",
	"anti":   "into: o, select: [s.id], joins: [{anti: t, on: %q}]",
	"first":  "into: o, select: [s.id, t.id as matched], joins: [{left: t, on: %q, first_by: [t.d desc]}]",
	"update": "update: {table: t, on: %q, set: {id: (t.id * 31 + s.id) %% 100003}}",
}

func init() {
	const frame = `{version: 1, name: ranges, from: s, rejects: {path: rejects.json}, %s,
  tables: {s: {file: {path: s.csv}, columns: %s}, t: {file: {path: t/, format: parquet}, columns: %[2]s},
  o: {file: {path: '-', format: csv}}}}`
	for i, on := range rangeCases {
		for name, steps := range rangeJobs {
			addSpec(fmt.Sprint("ranges/", name, i), fmt.Sprintf(frame, fmt.Sprintf(steps, on), rangeColumns))
			// No index serves a case, or a first_by of both sides, so this job tests every pair.
			plain := fmt.Sprintf(steps, "case when "+on+" then true else false end")
			plain = strings.Replace(plain, "t.d desc", "t.d + 0 * s.id desc", 1)
			addSpec(fmt.Sprint("ranges/plain-", name, i), fmt.Sprintf(frame, plain, rangeColumns))
		}
	}
	const copying = "{version: 1, name: copy, from: a, into: b, tables: {a: {%s, columns: %s}, b: {%s}}}"
	addSpec("ranges/load",
		fmt.Sprintf(copying, "file: {path: t.csv}", rangeColumns, "file: {path: t/, format: parquet}"))
	addSpec("ranges/list",
		fmt.Sprintf(copying, "file: {path: t/, format: parquet}", rangeColumns, "file: {path: '-', format: csv}"))
}

// rangeRows returns CSV with NULLs, divisors that are zero, and for one key, words that are no numbers.
func rangeRows(random *rand.Rand, rows int) string {
	text := "id,k,n,d,price,f,word,day,at\n"
	for id := range rows {
		k, n := random.IntN(3), random.IntN(100)
		cells := []any{
			k, n, random.IntN(12) - 2, float64(random.IntN(400)) / 4, float64(random.IntN(20)) / 10,
			n - random.IntN(60),
			fmt.Sprintf("2026-01-%02d", 1+random.IntN(28)),
			fmt.Sprintf("2026-01-%02d %02d:00:00", 1+random.IntN(28), random.IntN(24)),
		}
		if k == 0 && random.IntN(20) == 0 {
			cells[5] = "none"
		}
		if random.IntN(30) == 0 {
			cells[4] = []string{"NaN", "Infinity", "-Infinity"}[random.IntN(3)]
		}
		if at := random.IntN(40); at < len(cells) {
			cells[at] = ""
		}
		text += fmt.Sprint(id)
		for _, cell := range cells {
			text += fmt.Sprint(",", cell)
		}
		text += "\n"
	}
	return text
}

// rejectedRows returns where the rows of a job's rejects came from.
func rejectedRows(t *testing.T, dir string) (places []string) {
	t.Helper()
	for line := range strings.Lines(readFile(t, dir, "rejects.json")) {
		var reject struct{ At string }
		must(t, json.Unmarshal([]byte(line), &reject))
		places = append(places, reject.At)
	}
	return places
}

func TestAnIndexedRangeGivesTheRowsAndErrorsOfTestingEveryPair(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 8))
	stream, table := rangeRows(random, 120), rangeRows(random, 300)
	run := func(name string) (rows string, rejected []string) {
		dir := t.TempDir()
		writeFile(t, dir, "s.csv", stream)
		writeFile(t, dir, "t.csv", table)
		runJob(t, dir, "ranges/load")
		rows = runJob(t, dir, name, "--batch-rows", "50")
		if strings.Contains(name, "update") {
			rows = runJob(t, dir, "ranges/list")
		}
		return rows, rejectedRows(t, dir)
	}
	for i, on := range rangeCases {
		for name := range rangeJobs {
			rows, rejected := run(fmt.Sprint("ranges/", name, i))
			wantRows, wantRejected := run(fmt.Sprint("ranges/plain-", name, i))
			if rows != wantRows || !reflect.DeepEqual(rejected, wantRejected) {
				t.Errorf("%s on %s rejects %q, and should reject %q; its rows are right: %t", name, on, rejected,
					wantRejected, rows == wantRows)
			}
			// An anti join may find a match before it comes to a row that fails.
			if fails := i < 2; name != "anti" && fails != (len(rejected) > 0) {
				t.Errorf("%s on %s rejects %q", name, on, rejected)
			}
		}
	}
}
