package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// These tests read and update the files of pyarrow and DuckDB, in the folder t.

var columnarFormats = []string{"parquet", "arrow"}

func init() {
	for _, format := range columnarFormats {
		// add makes a job that prints the table, and for each assignment one that updates the row of id 1.
		add := func(name, columns string, sets ...string) {
			table := `t: {file: {path: t/, format: ` + format + `}, columns: {id: int64, ` + columns + `}}`
			name = "writers/" + name + "-" + format
			addSpec(name,
				`{version: 1, name: show, from: t, into: o, tables: {`+table+`, o: {file: {path: "-", format: json}}}}`)
			for i, set := range sets {
				addSpec(name+strings.Repeat("-set", i+1),
					`{version: 1, name: change, tables: {`+table+`}, update: {table: t, where: id = 1, `+set+`}}`)
			}
		}
		add("waits", `d: duration`, `set: {d: "cast('49:00:00.25' as duration)"}, add: {n: "'x'"}`,
			`set: {d: "cast('-00:00:01' as duration)"}`)
		add("nulls", `at: timestamp, tags: list<date>, s: "struct<a date, m map<string, date>>", a: {type: date, `+
			`field: [s, a]}`, `set: {at: "timestamp '2026-04-03 09:30:00'"}`)
		add("text", `code: string`, `set: {code: "'007'"}`)
		add("grown", `s: "struct<a int64, b string>", l: "list<struct<b string>>", m: "map<string, struct<a int64, `+
			`b string>>", b: {type: string, field: [s, b]}`)
		add("assigned", `s: "struct<a int64, b string>", other: "struct<a int64, b string>"`, `set: {s: t.other}`)
	}
	const old = `t: {file: {path: t/, format: parquet}, columns: {id: int64, day: date, at: timestamptz, days: ` +
		`list<date>}}`
	addSpec("writers/old",
		`{version: 1, name: show, from: t, where: "day >= date '0001-01-01' and day < date '1000-01-01'", into: o,
  tables: {`+old+`, o: {file: {path: "-", format: json}}}}`)
	addSpec("writers/old-set", `{version: 1, name: change, tables: {`+old+`},
  update: {table: t, set: {day: "date '0900-01-01'", at: "timestamptz '0900-01-01 00:00:00Z'"}}}`)
}

// pyarrow runs Python in which write(name, **columns) makes a file of the folder t, and read(name) returns one.
func pyarrow(t *testing.T, dir, format, code string) string {
	t.Helper()
	needServers(t)
	must(t, os.MkdirAll(filepath.Join(dir, "t"), 0o777))
	command := exec.Command(servers.Python(), "-c", `
import sys, pyarrow as pa, pyarrow.parquet as pq
kind = sys.argv[1]
def write(name, metadata=None, options={}, **columns):
    rows = pa.table(columns, metadata=metadata)
    if kind == "parquet":
        return pq.write_table(rows, f"t/{name}.parquet", **options)
    with pa.ipc.new_file(f"t/{name}.arrow", rows.schema) as file:
        file.write(rows)
def read(name):
    if kind == "parquet":
        return pq.ParquetFile(f"t/{name}.parquet").read()
    return pa.ipc.open_file(f"t/{name}.arrow").read_all()
`+code, format)
	command.Dir = dir
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("pyarrow: %v: %s", err, printed)
	}
	return strings.TrimSpace(string(printed))
}

// expectPrinted returns what the job says on standard error.
func expectPrinted(t *testing.T, dir, job, want string, flags ...string) string {
	t.Helper()
	r := tryJob(t, dir, job, flags...)
	if r.status != 0 || strings.TrimSpace(r.stdout) != want {
		t.Errorf("%s %q ends with %d, and prints\n%swhere this is right:\n%s\n%s", job, flags, r.status, r.stdout,
			want, r.stderr)
	}
	return r.stderr
}

func TestParquetsIntervalIsADuration(t *testing.T) {
	t.Parallel()
	needDuck(t)
	dir := t.TempDir()
	const job = "writers/waits-parquet"
	duck(t, dir, `copy (from (values (1, interval '90 minutes'), (2, interval '2 days 1 second'), (3, null)) v(id, `+
		`d)) to 't' (format parquet, per_thread_output)`)
	expectPrinted(t, dir, job, `{"id":1,"d":"01:30:00"}`+"\n"+`{"id":2,"d":"48:00:01"}`+"\n"+`{"id":3,"d":null}`)
	expectExit(t, 1, "negative or finer than a millisecond", dir, job+"-set-set")
	runJob(t, dir, job+"-set")
	if got := duck(t, dir,
		`select string_agg(d::varchar, '; ' order by id) from 't/*.parquet'`); got !=
		"2 days 01:00:00.25; 2 days 00:00:01" {
		t.Errorf("DuckDB reads %s", got)
	}
	duck(t, dir, `copy (select 4 id, interval '1 month' d) to 't/months.parquet'`)
	expectExit(t, 1, "months.parquet:1: column d: it is an INTERVAL with months", dir, job)
}

func TestSparksIntervalIsADurationAlsoAfterAColumnIsAdded(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const spark = `{"type":"struct","fields":[{"name":"id","type":"long"},{"name":"d","type":"interval day to ` +
		`second"}]}`
	pyarrow(t, dir, "parquet",
		`write("a", {"org.apache.spark.sql.parquet.row.metadata": '`+spark+`'}, id=[1, 2], d=[0, 90_000_000])`)
	runJob(t, dir, "writers/waits-parquet-set")
	expectPrinted(t, dir, "writers/waits-parquet", `{"id":1,"d":"49:00:00.25"}`+"\n"+`{"id":2,"d":"00:01:30"}`)
}

func TestArrowsIntervalIsADuration(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const job = "writers/waits-arrow"
	pyarrow(t, dir, "arrow", `write("a", id=[1, 2, 3], d=pa.array([(0, 1, -1000), (0, 0, 36 * 3600 * 10**9), None], `+
		`pa.month_day_nano_interval()))`)
	expectPrinted(t, dir, job, `{"id":1,"d":"23:59:59.999999"}`+"\n"+`{"id":2,"d":"36:00:00"}`+"\n"+`{"id":3,"d":null}`)
	runJob(t, dir, job+"-set")
	if got := pyarrow(t, dir, "arrow",
		`print([d and tuple(d) for d in read("a")["d"].to_pylist()])`); got !=
		"[(0, 2, 3600250000000), (0, 0, 129600000000000), None]" {
		t.Errorf("pyarrow reads %s", got)
	}
	pyarrow(t, dir, "arrow", `write("b", id=[4], d=pa.array([(1, 0, 0)], pa.month_day_nano_interval()))`)
	expectExit(t, 1, "an interval with months", dir, job)
}

func TestSparksLegacyCalendarIsReadPrunedAndUpdated(t *testing.T) {
	t.Parallel()
	for _, int96 := range []string{"False", "True"} {
		dir := t.TempDir()
		// The day is 0001-01-01 in the Julian calendar, which in ours is two days before the where's first.
		write := func(keys string) {
			pyarrow(t, dir, "parquet", `
day = pa.array([-719164], pa.date32())
write("a", {"org.apache.spark." + key: value for key, value in dict(`+keys+
				`).items()}, dict(use_deprecated_int96_timestamps=`+int96+`),
    id=[1], day=day, at=pa.array([-719164 * 86400 * 10**6], pa.timestamp("us", "UTC")),
    days=pa.ListArray.from_arrays([0, 1], day))`)
		}
		write(`version="2.4.8"`)
		expectExit(t, 1, "time zone, which the file does not record", dir, "writers/old")
		write(`version="3.5.1", legacyDateTime="", legacyINT96="", timeZone="UTC"`)
		expectPrinted(t, dir, "writers/old",
			`{"id":1,"day":"0001-01-01","at":"0001-01-01T00:00:00Z","days":["0001-01-01"]}`)
		runJob(t, dir, "writers/old-set")
		expectPrinted(t, dir, "writers/old",
			`{"id":1,"day":"0900-01-01","at":"0900-01-01T00:00:00Z","days":["0001-01-01"]}`)
		if got := pyarrow(t, dir, "parquet", `print(read("a")["day"][0])`); got != "0900-01-05" {
			t.Errorf("the Julian 0900-01-01 is stored as the Gregorian %s", got)
		}
	}
}

func TestAColumnOfOnlyNullsIsReadAsAnyType(t *testing.T) {
	t.Parallel()
	for _, format := range columnarFormats {
		dir, job := t.TempDir(), "writers/nulls-"+format
		pyarrow(t, dir, format, `
floats, ints = pa.array([None], pa.float64()), pa.array([None], pa.int32())
write("a", id=[1], at=floats, tags=ints, s=floats)
write("b", id=[2], at=pa.array([None], pa.list_(pa.int8())), tags=pa.array([[None, None]], pa.list_(pa.float64())),
    s=pa.StructArray.from_arrays([ints, floats], "am"))
write("c", id=[3], at=[None], tags=[[]], s=[None])`)
		const others = `{"id":2,"at":null,"tags":[null,null],"s":{"a":null,"m":null},"a":null}` + "\n" +
			`{"id":3,"at":null,"tags":[],"s":null,"a":null}`
		expectPrinted(t, dir, job, `{"id":1,"at":null,"tags":null,"s":null,"a":null}`+"\n"+others)
		if format == "parquet" {
			expectExit(t, 1, `column "at" is stored as DOUBLE, which cannot be written from timestamp`, dir, job+"-set")
			pyarrow(t, dir, format,
				`write("a", id=[1], at=pa.array([None], pa.timestamp("us")), tags=[None], s=[None])`)
		}
		runJob(t, dir, job+"-set")
		expectPrinted(t, dir, job, `{"id":1,"at":"2026-04-03T09:30:00","tags":null,"s":null,"a":null}`+"\n"+others)
		for _, statistics := range []string{"True", "False"} {
			pyarrow(t, dir, format, `write("d", None, dict(write_statistics=`+statistics+
				`), id=[4, 5], at=[None, 1.5], tags=[None] * 2, s=[None] * 2)`)
			expectExit(t, 1, "d."+format+`: column "at" is stored as float64, which cannot be read as timestamp`, dir,
				job, "--rejects", "rejects")
		}
	}
}

func TestAStringIsNotLostInAColumnThatWasGuessedANumber(t *testing.T) {
	t.Parallel()
	for _, format := range columnarFormats {
		dir, job := t.TempDir(), "writers/text-"+format
		pyarrow(t, dir, format, `write("a", id=[1], code=pa.array([None], pa.int32()))`)
		if format == "parquet" {
			expectExit(t, 1, `would read back as 7`, dir, job+"-set")
			continue
		}
		runJob(t, dir, job+"-set")
		expectPrinted(t, dir, job, `{"id":1,"code":"007"}`)
	}
}

func TestAFieldThatAStructHasGainedIsNullInOlderFiles(t *testing.T) {
	t.Parallel()
	for _, format := range columnarFormats {
		dir, job := t.TempDir(), "writers/grown-"+format
		pyarrow(t, dir, format, `
entries = pa.map_(pa.string(), pa.struct({"a": pa.int64()}))
write("a", id=[1, 2], s=[{"a": 1}, None], l=[[{"z": [1, 2]}, None, {"z": None}], None],
    m=pa.array([[("k", {"a": 3})], []], entries))`)
		const older = `{"id":1,"s":{"a":1,"b":null},"l":[{"b":null},null,{"b":null}],"m":{"k":{"a":3,"b":null}},` +
			`"b":null}` + "\n" + `{"id":2,"s":null,"l":null,"m":{},"b":null}`
		said := expectPrinted(t, dir, job, older)
		for _, name := range []string{"s.b", "l.element.b", "m.value.b", "b"} {
			if !strings.Contains(said, "a field for the column "+name+",") {
				t.Errorf("%s does not warn of %s: %s", job, name, said)
			}
		}
		pyarrow(t, dir, format, `
entries = pa.map_(pa.string(), pa.struct({"a": pa.int64(), "b": pa.string()}))
write("b", id=[3], s=[{"b": "x", "a": 2}], l=[[{"b": "y"}]], m=pa.array([None], entries))`)
		said = expectPrinted(t, dir, job, older+"\n"+`{"id":3,"s":{"a":2,"b":"x"},"l":[{"b":"y"}],"m":null,"b":"x"}`)
		if strings.Contains(said, "no row") {
			t.Errorf("%s warns of a field that a file has: %s", job, said)
		}
	}
}

func TestAnUpdateLosesNoFieldOfAStruct(t *testing.T) {
	t.Parallel()
	for _, format := range columnarFormats {
		dir, job := t.TempDir(), "writers/assigned-"+format
		pyarrow(t, dir, format, `write("a", id=[1], s=[{"a": 1, "more": 2}], other=[{"a": 5, "b": "x"}])`)
		expectExit(t, 1, `column "s" is`, dir, job+"-set")
		pyarrow(t, dir, format, `write("a", id=[1], s=[{"a": 1}], other=[{"a": 5, "b": "x"}])`)
		if format == "parquet" {
			expectExit(t, 1, "first write the file again", dir, job+"-set")
			continue
		}
		runJob(t, dir, job+"-set")
		expectPrinted(t, dir, job, `{"id":1,"s":{"a":5,"b":"x"},"other":{"a":5,"b":"x"}}`)
	}
}

func TestASurveyGivesNoTypeToAColumnOfOnlyNulls(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]format.Input{"parquet": parquet.Input(ipc.Schemas{}), "arrow": ipc.Input()} {
		dir := t.TempDir()
		pyarrow(t, dir, name,
			`write("a", id=[1, None], guessed=pa.array([None, None], pa.float64()), untyped=[None, None])`)
		fields, err := input.Caps().Survey(fuzzing.Object([]byte(readFile(t, dir, "t/a."+name))))
		must(t, err)
		if got := schema.StructOf(fields...).String(); got != "struct<id int64, guessed null, untyped null>" {
			t.Errorf("%s has %s", name, got)
		}
	}
}
