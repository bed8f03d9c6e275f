package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func init() {
	for _, store := range sqlStores {
		addSpec("outputs/"+store, strings.ReplaceAll(`
version: 1
name: archive
tables:
  old: {STORE: {url: "${URL}", table: own}, columns: {id: int64, n: int16}}
  new: {STORE: {url: "${URL}", table: own, write: overwrite, timeout: 5s}}
  archive: {STORE: {url: "${URL}", table: own_archive, timeout: 5s}}
from: old
into:
  - {table: new, where: n < 100}
  - {table: archive, where: n >= 100}
`, "STORE", store))
		addSpec("outputs/screened-"+store, strings.ReplaceAll(`
version: 1
name: screened
tables:
  numbers: {file: {path: numbers.csv}, columns: {id: int64, n: int32}}
  every: {file: {path: "-", format: csv, header: false}}
  small: {STORE: {url: "${URL}", table: outputs_small}}
from: numbers
into: [every, {table: small, where: id > 1}]
`, "STORE", store))
	}
}

func TestAValueThatOneServerRefusesIsWrittenNowhere(t *testing.T) {
	for _, store := range sqlStores {
		c, dir := newSQLClient(t, store), t.TempDir()
		c.run("drop table if exists outputs_small; create table outputs_small (id bigint, n smallint)")
		writeFile(t, dir, "numbers.csv", "id,n\n1,70000\n2,70000\n3,7\n")
		command := jobCommand(dir, "outputs/screened-"+store, "--small.url", c.URL, "--rejects", "rejects")
		expectOutput(t, command, budget{seconds: 30, mebibytes: 256}, "1,70000\n3,7\n")
		c.expect("select id from outputs_small", "3")
		if rejects := readFile(t, dir, "rejects"); strings.Count(rejects, "into small: column n") != 1 {
			t.Errorf("the rejects are %s", rejects)
		}
	}
}

func TestRowsMoveFromATableToItsArchiveOrStay(t *testing.T) {
	for _, store := range sqlStores {
		c, dir, job := newSQLClient(t, store), t.TempDir(), "outputs/"+store
		flags := append(ownTable(c, store), "--archive.url", c.URL, "--rejects", "rejects")
		c.run(`insert into own values (3, 120), (4, 30000); drop table if exists own_archive;
			create table own_archive (id bigint, n decimal(3,0))`)

		// A row that the archive rejects would be in neither table.
		expectExit(t, 1, "into archive: column n", dir, job, flags...)
		c.expect("select id from own order by id", "1 2 3 4")

		// The two outputs are one table, under different names.
		otherURL := strings.Replace(c.URL, "127.0.0.1", "localhost", 1)
		expectExit(t, 2, "new and archive are in the same place", dir, job,
			slices.Concat(flags, []string{"--archive.url", otherURL, "--archive.table", "own"})...)
		c.expect("select id from own order by id", "1 2 3 4")

		c.run("update own set n = 300 where id = 4")
		runJob(t, dir, job, flags...)
		c.expect("select id from own order by id", "1 2")
		c.expect("select id from own_archive order by id", "3 4")
	}
}

const manyOutputs = 12

var manyOutputsJob = func() string {
	var tables, into string
	for n := range manyOutputs {
		layout := []string{"{}", "{sort_by: [note]}", "{partition_by: [region]}"}[n%3]
		tables += fmt.Sprintf("  out%d: {file: {path: out%[1]d/, format: parquet}, layout: %s}\n", n, layout)
		into += fmt.Sprintf("  - {table: out%d, where: id %% %d = %[1]d}\n", n, manyOutputs)
	}
	return addSpec("outputs/many", "version: 1\nname: many\ntables:\n"+tables+
		"  orders: {file: {path: orders.csv}, columns: {id: int64, region: int16, note: string}}\n"+
		"from: orders\ninto:\n"+into)
}()

// Each output gets more than a row group of the usual size, and together they get more than --memory.
func TestManyOutputsShareTheMemory(t *testing.T) {
	t.Parallel()
	const orders, mebibytes = 1_500_000, 192
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	padding := strings.Repeat("x", 180)
	writeLines(t, filepath.Join(dir, "orders.csv"), "id,region,note", orders, func(n int) string {
		return fmt.Sprintf("%d,%d,%x%s", n, random.IntN(20), random.Uint64(), padding)
	})
	command := jobCommand(dir, manyOutputsJob, "--memory", fmt.Sprint(mebibytes, "MiB"))
	r := runWithin(t, command, budget{seconds: 120, mebibytes: mebibytes})
	if r.status != 0 || strings.Count(r.stderr, ": 125,000 rows written") != manyOutputs {
		t.Errorf("exit status %d: %s", r.status, r.stderr)
	}
}
