package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	pricedColumns = `columns: {id: int64, kind: string, price: "decimal(19,2)", wide: "decimal(24,0)"}`
	pricedTable   = `t: {iceberg: {url: warehouse, table: t}, ` + pricedColumns
	pricedRows    = "id,kind,price,wide\n1,a,-99999999999999999.99,999999999999999999999999\n2,b,0.01,-1\n"
)

var (
	pricedJob = addSpec("icebergguards/fill",
		`{version: 1, name: fill, from: s, into: t, tables: {s: {file: {path: in.csv}, `+pricedColumns+`},
  `+pricedTable+`, layout: {partition_by: [kind]}}}}`)
	pricedListJob = addSpec("icebergguards/list", `{version: 1, name: list, from: t, into: o, tables: {`+pricedTable+`},
  o: {file: {path: "-", format: csv}, layout: {sort_by: [id]}}}}`)
	selfJob = addSpec("icebergguards/self",
		`{version: 1, name: self, from: t, into: o, select: [id, kind], tables: {`+pricedTable+`},
  o: {iceberg: {url: link, table: t, write: overwrite}}}}`)
	selfJoinJob = addSpec("icebergguards/self-join",
		`{version: 1, name: self, from: s, into: o, joins: [{semi: t, on: t.id = s.id}], select: [id, kind],
  tables: {s: {file: {path: in.csv}, `+pricedColumns+`}, `+pricedTable+
			`}, o: {iceberg: {url: link, table: t, write: overwrite}}}}`)
)

func init() {
	for _, mode := range icebergModes {
		addSpec("icebergguards/"+mode, `{version: 1, name: change, tables: {`+pricedTable+`}},
  update: {table: t, where: id = 2, mode: `+mode+`, set: {price: -price}, add: {`+mode+`: "price::decimal(30,2)"}}}`)
	}
}

func pricedWarehouse(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	writeFile(t, dir, "in.csv", pricedRows)
	runJob(t, dir, pricedJob)
	return dir
}

func TestIcebergDecimalsTakeTheirLeastBytes(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := pricedWarehouse(t)
	runJob(t, dir, "icebergguards/copy_on_write")
	const lengths = `select string_agg(distinct precision || ':' || type_length, ' '
		order by precision || ':' || type_length)
		from parquet_schema('warehouse/default/t/data/*.parquet') where precision > 0`
	if got := duck(t, dir, lengths); got != "19:9 24:11 30:13" {
		t.Errorf("the digits and bytes of the decimals are %s", got)
	}
	found := peer(t, dir, "", "read", dir+"/warehouse", "default.t", "price < -1.00")
	got := duck(t, dir,
		"select string_agg(concat_ws(',', price, wide, copy_on_write), ' ' order by id) from 'peer.parquet'")
	if got != "-99999999999999999.99,999999999999999999999999 -0.01,-1,0.01" || !strings.HasSuffix(found, "\n1 1\n") {
		t.Errorf("PyIceberg reads %s, and prints %s", got, found)
	}
}

func TestAJobDoesNotOverwriteAnIcebergTableThatItReadsUnderAnotherName(t *testing.T) {
	t.Parallel()
	dir := pricedWarehouse(t)
	// The two tables have folders of their own, so only the metadata tells that they are one.
	must(t, os.MkdirAll(filepath.Join(dir, "link/default/t"), 0o777))
	must(t, os.Symlink(filepath.Join(dir, "warehouse/default/t/metadata"),
		filepath.Join(dir, "link/default/t/metadata")))
	for _, job := range []string{selfJob, selfJoinJob} {
		for _, mode := range []string{"overwrite", "overwrite_partitions"} {
			r := tryJob(t, dir, job, "--o.write", mode)
			if r.status != 2 || !strings.Contains(r.stderr, "the Iceberg table that this job reads as t") {
				t.Errorf("%s with %s: exit status %d: %s", job, mode, r.status, r.stderr)
			}
		}
	}
	for range 2 {
		runJob(t, dir, selfJob, "--o.table", "other")
	}
	if got := runJob(t, dir, pricedListJob); got != pricedRows {
		t.Errorf("the table holds\n%s", got)
	}
}

func TestATrialOrARunOfOnlyRejectsReplacesNoIcebergRow(t *testing.T) {
	t.Parallel()
	dir := pricedWarehouse(t)
	for _, mode := range []string{"overwrite", "overwrite_partitions"} {
		if r := tryJob(t, dir, pricedJob, "--t.write", mode, "--limit", "1"); r.status != 2 {
			t.Errorf("a trial of %s: exit status %d: %s", mode, r.status, r.stderr)
		}
	}
	writeFile(t, dir, "in.csv", "id,kind,price,wide\nx,a,1,1\n")
	if r := tryJob(t, dir, pricedJob, "--t.write", "overwrite", "--rejects", "rejects.jsonl"); r.status != 1 {
		t.Errorf("with every row rejected: exit status %d: %s", r.status, r.stderr)
	}
	writeFile(t, dir, "in.csv", "id,kind,price,wide\n3,new,1.00,1\n")
	runJob(t, dir, pricedJob, "--t.write", "overwrite_partitions", "--limit", "1")
	if got := runJob(t, dir, pricedListJob); got != pricedRows+"3,new,1.00,1\n" {
		t.Errorf("the table holds\n%s", got)
	}
}

// eachFile visits the files of a warehouse.
func eachFile(t *testing.T, dir string, visit func(path string, mode fs.FileMode)) {
	t.Helper()
	must(t, filepath.Walk(filepath.Join(dir, "warehouse"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			visit(path, info.Mode())
		}
		return err
	}))
}

func TestIcebergFilesKeepTheModeOfThoseThatTheyReplace(t *testing.T) {
	t.Parallel()
	modeOf := func(path string) fs.FileMode {
		if strings.HasSuffix(path, ".parquet") {
			return 0o640
		}
		return 0o660
	}
	dir := pricedWarehouse(t)
	eachFile(t, dir, func(path string, _ fs.FileMode) { must(t, os.Chmod(path, modeOf(path))) })
	for _, command := range [][]string{
		{"icebergguards/copy_on_write"}, {"icebergguards/delete_insert"}, {"icebergguards/delete_insert", "compact"},
		{pricedJob, "--t.write", "overwrite_partitions"}, {pricedJob, "--t.write", "overwrite"},
	} {
		runJob(t, dir, command[0], command[1:]...)
		eachFile(t, dir, func(path string, mode fs.FileMode) {
			if mode != modeOf(path) {
				t.Fatalf("after %q, %s has the mode %v", command, path, mode)
			}
		})
	}
}
