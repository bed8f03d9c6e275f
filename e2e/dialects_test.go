package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const exportedColumns = `id: int32, flag: bool, big: int64, ratio: float64, amount: "decimal(24,4)", note: string,
  digest: bytes, day: date, clock: time, made: timestamp, %s
  token: uuid, host: ip, net: cidr, last: string`

func init() {
	for store, more := range map[string]string{"postgres": "seen: timestamptz, waited: duration,", "mysql": ""} {
		columns := fmt.Sprintf(exportedColumns, more)
		addSpec("dialects/copy-"+store, fmt.Sprintf(`{version: 1, name: copy, from: s, into: t, tables: {
  s: {file: {path: in.tsv, dialect: %s, header: false}, columns: {%s}}, t: {file: {path: out.tsv, header: false}}}}`,
			store, columns))
	}
}

var (
	copyingText = addSpec("dialects/text", `{version: 1, name: copy, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int32, note: string, digest: bytes}}, t: {file: {path: '-', format: csv}}}}`)
	updatingText = addSpec("dialects/update", `{version: 1, name: update, from: s, tables: {
  s: {file: {path: changes.json}, columns: {id: int32, note: string, total: "decimal(9,2)", digest: bytes}},
  t: {file: {path: t.csv}, columns: {id: int32, note: string, total: "decimal(9,2)"}}},
  update: {table: t, on: t.id = s.id, set: {note: s.note, total: s.total}, add: {digest: s.digest}}}`)
)

func TestPostgresLoadsWhatIsWrittenInItsDialects(t *testing.T) {
	t.Parallel()
	dir, client := t.TempDir(), newSQLClient(t, "postgres")
	client.run(awkwardTable("postgres", "dumped") + "drop table if exists loaded; create table loaded (like dumped)")
	psql(t, dir, `\copy dumped to 'in.tsv'`)
	for options, flags := range map[string][]string{
		"": {"--t.dialect", "postgres"}, "csv": {"--t.dialect", "postgres_csv", "--t.separator", ","},
	} {
		runJob(t, dir, "dialects/copy-postgres", flags...)
		client.run("truncate loaded")
		psql(t, dir, `\copy loaded from 'out.tsv' `+options)
		client.expect("select count(*) from (table dumped intersect table loaded) same",
			fmt.Sprint(len(awkwardTexts)+1))
	}
}

func TestMariaDBLoadsWhatIsWrittenInItsDialect(t *testing.T) {
	t.Parallel()
	dir, client := t.TempDir(), newSQLClient(t, "mysql")
	client.run(awkwardTable("mysql", "dumped") + "drop table if exists loaded; create table loaded like dumped")
	_, rows, _ := strings.Cut(mariadb(t, dir, "select * from dumped"), "\n")
	writeFile(t, dir, "in.tsv", rows)
	for options, flags := range map[string][]string{
		"": nil, `fields terminated by ',' optionally enclosed by '"'`: {"--t.separator", ",", "--t.quote", `"`},
	} {
		runJob(t, dir, "dialects/copy-mysql", append(flags, "--s.nulls", "NULL", "--t.dialect", "mysql")...)
		loaded := mariadb(t, dir,
			"truncate loaded; load data local infile 'out.tsv' into table loaded character set utf8mb4 "+options+
				"; show warnings; select * from loaded")
		if _, got, _ := strings.Cut(loaded, "\n"); got != rows {
			t.Errorf("with %q it loads\n%q, not\n%q", flags, got, rows)
		}
	}
}

func TestAnUpdateKeepsTheDialect(t *testing.T) {
	t.Parallel()
	const changes = `{"id": 2, "note": "a\t\"b\"\\\n", "total": 1234567.5, "digest": "\\xFF\\x00"}` + "\n" +
		`{"id": 3, "note": null, "total": null, "digest": null}`
	for _, c := range []struct {
		flags       []string
		before, now string
	}{
		{
			[]string{"--t.dialect", "postgres"}, "id\tnote\ttotal\n1\t\"x\\101\t1\n2\t\t2\n3\tz\t3\n\\.\n",
			"id\tnote\ttotal\tdigest\n1\t\"x\\101\t1\t\\N\n2\ta\\t\"b\"\\\\\\n\t1234567.50\t\\\\xff00\n" +
				"3\t\\N\t\\N\t\\N\n\\.\n",
		},
		{
			[]string{"--t.dialect", "mysql"}, "id\tnote\ttotal\n1\tx\\\ny\rz\t1\n2\t\t2\n3\tz\t3\n",
			"id\tnote\ttotal\tdigest\n1\tx\\\ny\rz\t1\t\\N\n2\ta\\t\"b\"\\\\\\n\t1234567.50\t\xff\\0\n" +
				"3\t\\N\t\\N\t\\N\n",
		},
		{
			[]string{"--t.escape", `\`, "--t.thousands", ","}, "id,note,total\n1,\"x\\\"\",\"1,000\"\n2,,2\n3,z,3\n",
			"id,note,total,digest\n1,\"x\\\"\",\"1,000\",\n" +
				"2,\"a\t\\\"b\\\"\\\\\n\",\"1,234,567.50\",\\xFF\\x00\n3,,,\n",
		},
	} {
		dir := t.TempDir()
		writeFile(t, dir, "changes.json", changes)
		writeFile(t, dir, "t.csv", c.before)
		runJob(t, dir, updatingText, c.flags...)
		if got := readFile(t, dir, "t.csv"); got != c.now {
			t.Errorf("with %q the file is\n%q, not\n%q", c.flags, got, c.now)
		}
	}
}

func TestWhatADialectCannotHoldIsNotWritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id,note,digest\n1,\"a,b\",\n2,NA,\n")
	expectExit(t, 1, "has no quote or escape", dir, copyingText, "--t.quote", "none")
	expectExit(t, 1, "would read back as NULL", dir, copyingText, "--t.dialect", "postgres", "--t.nulls", "NA")
	expectExit(t, 2, "the same character", dir, copyingText, "--t.thousands", ",", "--t.decimal_mark", ",")
}

// Earlier releases wrote such text, and a dataset's commit shows that no other tool did.
func TestADatasetsOwnFilesAreInNoOtherToolsDialect(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id,note,digest\n1,\"a\t\n2\tb\",12345678\n")
	runJob(t, dir, copyingText, "--t.path", "own/", "--t.separator", "tab")
	name := strings.TrimSpace(runTool(t, dir, "sh", "-c", "ls own/*.csv"))
	writeFile(t, dir, name, "id\tnote\tdigest\n1\t\"a\t\n2\tb\"\t\\x001234\n")
	expectExit(t, 1, "set dialect", dir, copyingText, "--s.path", name)
	if got, want := runJob(t, dir, copyingText, "--s.path", "own/"),
		"id,note,digest\n1,\"a\t\n2\tb\",\\x00\\x31234\n"; got != want {
		t.Errorf("it is read as %q", got)
	}
}

var readingDigests = addSpec("dialects/pebble", `{version: 1, name: back, from: s, into: t, tables: {
  s: {pebble: {path: table}, key: [id], columns: {id: int64, digests: list<bytes>}},
  t: {file: {path: '-', format: json}}}}`)

func TestNestedBytesInAPebbleTableOfVersion1AreNoBytea(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir+"/table", os.DirFS("testdata/pebble-v1-bytes")))
	if got := runJob(t, dir, readingDigests); got != `{"id":1,"digests":["\\x00\\x312"]}`+"\n" {
		t.Errorf("it is read as %s", got)
	}
}

func TestAnExportsNullsAndBytesAreNotMistaken(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id\tnote\tdigest\n1\t\t\\N\n2\t\\\\N\tab\n")
	if got := runJob(t, dir, copyingText, "--s.dialect", "mysql", "--s.nulls", "", "--s.nulls",
		`\N`); got != "id,note,digest\n1,,\n2,\\N,ab\n" {
		t.Errorf("it is read as %q", got)
	}
	expectExit(t, 1, "give it nulls", dir, copyingText, "--s.dialect", "mysql", "--t.dialect", "mysql",
		"--t.escape", "none")
	writeFile(t, dir, "in.csv", "id\tnote\tdigest\n1\tcaf\xe9\t\xde\xad\n")
	expectExit(t, 1, "raw bytes cannot stand", dir, copyingText, "--s.dialect", "mysql", "--s.encoding", "windows-1252")
}

var (
	writingWords = addSpec("dialects/words", `{version: 1, name: words, from: s, into: t, tables: {
  s: {file: {path: in.csv}, columns: {id: int32, c: string}},
  t: {file: {path: t/, format: csv, nulls: [NA, "?"]}, layout: {partition_by: [c]}}}}`)
	readingWords = addSpec("dialects/words-back", `{version: 1, name: words, from: t, into: o, tables: {
  t: {file: {path: t/, format: csv, nulls: [NA, "?"]}, columns: {id: int32, c: string}},
  o: {file: {path: '-', format: csv, header: false}}}}`)
)

func TestAPartitionThatIsNamedLikeNullReadsBack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.csv", "id,c\n1,?\n2,NA\n3,\n")
	runJob(t, dir, writingWords)
	if got := runJob(t, dir, readingWords); got != "1,?\n2,NA\n3,\n" {
		t.Errorf("it is read as %q", got)
	}
}
