package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func passingSpec(name, in, out string) string {
	return addSpec("passing/"+name, `{version: 1, name: passing, from: s, into: out, tables: {
  s: {file: {path: `+in+`}, columns: {id: int64, k: int32, word: string, label: string, ratio: float64, at: timestamp}},
  u: {file: {path: u.csv}, columns: {k: int32, name: string}},
  out: {file: `+out+`, layout: {max_batch_rows: 4096}}},
  joins: [{inner: u, on: u.k = s.k}], select: [s.id, u.name, s.word, s.label, s.ratio, s.at, s.id as again]}`)
}

var (
	passingParquet = passingSpec("parquet", "s.parquet", "{path: out.parquet}")
	passingDataset = passingSpec("dataset", "s.parquet", "{path: out/, format: parquet, write: overwrite}")
	passingArrow   = passingSpec("arrow", "s.arrow", "{path: out.arrow}")
)

// The stream has five row groups of 2,048 rows. Near the end of the second a row has no match, at the start of the
// third one has two, and in the fourth one has none while another has two.
const (
	passingRows = `select i as id, (case i when 4000 then 9 when 4096 then 8 when 6200 then 9 when 6201 then 8
		else i % 3 end)::int as k, md5(i::varchar) as word, if(i % 7 = 0, null, 'label ' || i % 5) as label,
		if(i = 9000, 'nan'::double, i / 8 - 300) as ratio, timestamp '2026-01-01' + to_seconds(i) as "at"
		from range(10240) t(i)`
	passingTable = "k,name\n0,ann\n1,bob\n2,cy\n8,first\n8,second\n"
	passingWant  = `select id, name, word, label, ratio, "at", id as again from 's.parquet' s join 'u.csv' u using (k)
		order by id, name`
)

// chunksOf returns the bytes of a column's chunk in each row group of a file.
func chunksOf(t *testing.T, dir, name, column string) (chunks [][]byte) {
	t.Helper()
	file := []byte(readFile(t, dir, name))
	footer, _ := footerOf(t, file)
	for _, group := range footer.RowGroups {
		for _, chunk := range group.Columns {
			if m := chunk.MetaData; m.PathInSchema[0] == column {
				start := m.DataPageOffset
				if m.DictionaryPageOffset > 0 {
					start = m.DictionaryPageOffset
				}
				chunks = append(chunks, file[start:start+m.TotalCompressedSize])
			}
		}
	}
	return chunks
}

// copiedGroups returns the row groups of the stream whose chunk of a column is in the output as it was.
func copiedGroups(t *testing.T, dir, column string) (groups []int) {
	t.Helper()
	written := chunksOf(t, dir, "out.parquet", column)
	for n, stored := range chunksOf(t, dir, "s.parquet", column) {
		if slices.ContainsFunc(written, func(chunk []byte) bool { return bytes.Equal(chunk, stored) }) {
			groups = append(groups, n)
		}
	}
	return groups
}

func expectPassed(t *testing.T, dir, got, want string) {
	t.Helper()
	if wrong := duck(t, dir, capture("from "+got, want)+differences); wrong != "" {
		t.Errorf("the rows differ:\n%s", wrong)
	}
}

// passingFolder returns a new folder that has the joined table.
func passingFolder(t *testing.T) string {
	t.Helper()
	needDuck(t)
	dir := t.TempDir()
	writeFile(t, dir, "u.csv", passingTable)
	return dir
}

// wrongStatistics lists the chunks of out.parquet whose bounds or NULLs are not those of their rows.
const wrongStatistics = `with groups as (
		select distinct row_group_id as g, row_group_num_rows as n from parquet_metadata('out.parquet')),
	placed as (from read_parquet('out.parquet', file_row_number = true)
		asof join (select g, sum(n) over (order by g) - n as first from groups) on file_row_number >= first),
	actual as (select g, 'id' as name, min(id)::varchar as low, max(id)::varchar as high, 0 as nulls
			from placed group by g
		union all select g, 'word', min(word), max(word), 0 from placed group by g
		union all select g, 'label', min(label), max(label), count(*) - count(label) from placed group by g
		union all select g, 'ratio', if(isnan(max(ratio)), null, min(ratio))::varchar,
			if(isnan(max(ratio)), null, max(ratio))::varchar, 0 from placed group by g)
	from actual except
	select row_group_id, path_in_schema, stats_min_value, stats_max_value, stats_null_count
		from parquet_metadata('out.parquet')`

func TestAChunkPassesThroughOnlyIfEachOfItsRowsGivesOne(t *testing.T) {
	t.Parallel()
	dir := passingFolder(t)
	duck(t, dir, "copy ("+passingRows+") to 's.parquet' (row_group_size 2048)")
	for _, flags := range [][]string{nil, {"--batch-rows", "7", "--threads", "1"}, {"--batch-rows", "5000"}} {
		runJob(t, dir, passingParquet, flags...)
		expectPassed(t, dir, "'out.parquet'", passingWant)
		for _, column := range []string{"word", "label", "ratio", "at"} {
			if copied := fmt.Sprint(copiedGroups(t, dir, column)); copied != "[0 4]" {
				t.Errorf("with %q, %s was copied in the row groups %s", flags, column, copied)
			}
		}
		if wrong := duck(t, dir, wrongStatistics); wrong != "" {
			t.Errorf("with %q these statistics are missing:\n%s", flags, wrong)
		}
	}
	runJob(t, dir, passingDataset)
	expectPassed(t, dir, "'out/*.parquet'", passingWant)
	layouts := []string{"compression=zstd", "max_batch_bytes=1MiB", "max_batch_rows=2000", "max_batch_rows=9000"}
	for _, flag := range layouts {
		runJob(t, dir, passingParquet, "--out.layout."+flag)
		expectPassed(t, dir, "'out.parquet'", passingWant)
		if copied := copiedGroups(t, dir, "word"); copied != nil {
			t.Errorf("with %s, the row groups %v were copied", flag, copied)
		}
	}
}

func TestAChunkThatPassesThroughIsCheckedAndLeaksNothing(t *testing.T) {
	t.Parallel()
	dir := passingFolder(t)
	pyarrow(t, dir, "parquet", `
ids = range(4096)
words = [b"\xff" if i == 4090 else b"word %d" % i for i in ids]
labels = pa.DictionaryArray.from_arrays([i % 2 for i in ids], ["even", "odd", "a secret"])
pq.write_table(pa.table({
    "id": ids, "k": pa.array([0] * 4096, pa.int32()), "word": pa.array(words).view(pa.string()), "label": labels,
    "ratio": [i + 0.5 for i in ids], "at": pa.array(ids, pa.timestamp("ms")),
}), "s.parquet", row_group_size=2048, data_page_size=1024, write_statistics=False, use_dictionary=["label", "word"])`)
	runJob(t, dir, passingParquet, "--rejects", "rejects.json")
	expectPassed(t, dir, "'out.parquet'", `select i, 'ann', 'word ' || i, ['even', 'odd'][1 + i % 2], i + 0.5::double,
		make_timestamp(1000 * i), i from range(4096) t(i) where i <> 4090`)
	if rejects := readFile(t, dir, "rejects.json"); !strings.Contains(rejects, "not UTF-8") {
		t.Errorf("the rejects are %s", rejects)
	}
	for column, want := range map[string]string{"word": "[0]", "ratio": "[0]", "label": "[]", "at": "[]"} {
		if copied := fmt.Sprint(copiedGroups(t, dir, column)); copied != want {
			t.Errorf("%s was copied in the row groups %s, not %s", column, copied, want)
		}
	}
	if !strings.Contains(readFile(t, dir, "s.parquet"), "secret") ||
		strings.Contains(readFile(t, dir, "out.parquet"), "secret") {
		t.Error("a value that no row has is in the output, or was never in the input")
	}
	if wrong := duck(t, dir, wrongStatistics); wrong != "" {
		t.Errorf("these statistics are missing:\n%s", wrong)
	}
}

func TestARecordBatchPassesThroughOnlyIfEachOfItsRowsGivesOne(t *testing.T) {
	t.Parallel()
	dir := passingFolder(t)
	duck(t, dir, "copy ("+passingRows+") to 's.parquet'")
	pyarrow(t, dir, "arrow", `rows = pq.read_table("s.parquet").combine_chunks()
with pa.ipc.new_file("s.arrow", rows.schema) as file: file.write_table(rows, 2048)`)
	runJob(t, dir, passingArrow)
	lengths := pyarrow(t, dir, "arrow", `file = pa.ipc.open_file("out.arrow")
file.read_all().validate(full=True)
pq.write_table(file.read_all(), "out.parquet")
print([file.get_batch(n).num_rows for n in range(file.num_record_batches)])`)
	if lengths != "[2048, 4096, 2048, 2048]" {
		t.Errorf("the record batches have %s rows", lengths)
	}
	expectPassed(t, dir, "'out.parquet'", passingWant)
}
