package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// everyColumn returns the columns of randomTable, for a spec.
func everyColumn(without ...string) string {
	columns := "row: int64 not null"
	for _, c := range everyType {
		if !strings.Contains(" "+strings.Join(without, " ")+" ", " "+c.name+" ") {
			columns += fmt.Sprintf(", %s: %q", c.name, c.declared)
		}
	}
	return "{" + columns + "}"
}

// everyTypeSpec copies in.parquet to a table, or if back is set, the table to out.parquet.
func everyTypeSpec(name, table string, back bool, without ...string) {
	const text = "{version: 1, name: copy, from: s, into: out, tables: {s: {%s, columns: %s}, out: {%s}}}"
	if back {
		addSpec(name, fmt.Sprintf(text, table, everyColumn(without...), "file: {path: out.parquet}"))
		return
	}
	addSpec(name, fmt.Sprintf(text, "file: {path: in.parquet}", everyColumn(without...), table))
}

var layouts = []struct{ format, partitionBy, sortBy string }{
	{"parquet", "flag", "i8 desc, word nulls first, f64, wide desc nulls first, length(word) % 3, id"},
	{"arrow", "u8", ""},
	{"csv", "flag, i8", "instant desc, raw"},
	{"json", "", "cents, born desc, u64"},
}

func init() {
	for _, l := range layouts {
		table := fmt.Sprintf("file: {path: set/, format: %s}", l.format)
		everyTypeSpec("layouts/back-"+l.format, table, true)
		everyTypeSpec("layouts/"+l.format, strings.Replace(table, "}", ", write: overwrite}", 1)+
			fmt.Sprintf(", layout: {partition_by: [%s], sort_by: [%s]}", l.partitionBy, l.sortBy), false)
	}
	for _, name := range []string{"layouts/parquet", "layouts/back-parquet"} {
		addSpec(name+"-s3", inBucket(specs[name], "set/"))
	}
}

func TestALayoutGivesOneOrderWhateverTheMemory(t *testing.T) {
	needDuck(t)
	t.Parallel()
	t.Run("file", func(t *testing.T) { checkLayouts(t, "file", len(layouts)) })
	t.Run("s3", func(t *testing.T) { checkLayouts(t, "s3", 1) })
}

func checkLayouts(t *testing.T, place string, count int) {
	t.Helper()
	dir := t.TempDir()
	run := runner(t, dir, place, "set")
	duck(t, dir, "copy ("+randomTable(rand.New(rand.NewPCG(4, 4)), 12000)+") to 'in.parquet' (row_group_size 4000)")
	for _, l := range layouts[:count] {
		var order []string
		for name := range strings.FieldsFuncSeq(l.partitionBy, func(r rune) bool { return r == ',' }) {
			order = append(order, fmt.Sprintf("coalesce(%s::text, '__HIVE') || '/'", name))
		}
		order = append(order, strings.TrimPrefix(l.sortBy+", row", ", "))
		const mostBytes = 400_000
		for _, flags := range [][]string{
			{"--memory", "1MiB", "--batch-rows", "333"}, {"--threads", "3", "--out.layout.compression", "zstd"},
		} {
			run("layouts/"+l.format, append(flags, "--out.layout.max_file_bytes", fmt.Sprint(mostBytes))...)
			run("layouts/back-" + l.format)
			if found := duck(t, dir,
				capture("from 'out.parquet'", "from 'in.parquet' order by "+strings.Join(order, ", "))+
					differences); found != "" {
				t.Errorf("%s %s: %.2000s", l.format, flags, found)
			}
			must(t, filepath.Walk(filepath.Join(dir, "set"), func(path string, info os.FileInfo, err error) error {
				if err == nil && info.Size() > mostBytes {
					t.Errorf("%s has %d bytes", path, info.Size())
				}
				return err
			}))
		}
	}
}

// Each condition must leave something unread, and give DuckDB's rows.
var pruning = []string{
	"n >= 1500.5 and n < 4100", "2000 > n", "n in (7, 11999)", "n between -5 and 5 or n = 9000", "label = 'k09000'",
	"big > 18446744073709540000",
	"price <= -50.005", "at < date '1970-01-01'", "day = timestamp '1970-01-02 00:00:00'", "part <> 0", "part is null",
	"part * 2 in (0, 4)",
}

func init() {
	for i, condition := range pruning {
		addSpec(fmt.Sprint("pruning/", i),
			fmt.Sprintf(`{version: 1, name: prune, from: s, into: out, where: %q, select: [n],
  tables: {out: {file: {path: out.csv}},
  s: {file: {path: set/, format: parquet},
    columns: {n: int64, label: string, big: uint64, price: "decimal(20,3)", at: timestamp, day: date, part: int8}}}}`,
				condition))
	}
}

func TestWhereLeavesOutOnlyWhatCannotPass(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	duck(t, dir, `copy (select i::int as n, if(i % 9 > 0, printf('k%05d', i + 1), null) as label,
		(18446744073709551615 - i * 1000000000000000::hugeint)::ubigint as big,
		(i * 0.01 - 60)::decimal(25,2) as price, epoch_ms((i - 3000) * 60000)::timestamp_ms as "at", "at"::date as day,
			nullif(i // 5000, 1) + i // 11000 as part
		from range(12000) t(i)) to 'set' (format parquet, partition_by part, row_group_size 2048)`)
	for i, condition := range pruning {
		runJob(t, dir, fmt.Sprint("pruning/", i), "--stats", "stats.json")
		want := "select n from read_parquet('set/*/*', hive_types = {part: int}) where " +
			strings.Replace(condition, "at <", `"at" <`, 1) + " order by n"
		if found := duck(t, dir,
			capture("from read_csv('out.csv', types = ['int']) order by n", want)+differences); found != "" {
			t.Errorf("%s: %s", condition, found)
		}
		if stats := readFile(t, dir, "stats.json"); !strings.Contains(stats, "_skipped") {
			t.Errorf("%s: %s", condition, stats)
		}
	}
}
