package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// everyType pairs each type with DuckDB's expression for a value of it, from the random number n.
var everyType = []struct{ name, declared, value string }{
	{"flag", "bool", "n % 2 = 0"},
	{"i8", "int8", "(n % 256 - 128)::tinyint"},
	{"i16", "int16", "(n % 65536 - 32768)::smallint"},
	{"i32", "int32", "(n % 4294967296 - 2147483648)::int"},
	{"near", "int32", "(n % 1000000 - 500000)::int"},
	{"i64", "int64", "(n - 9223372036854775808)::bigint"},
	{"u8", "uint8", "(n % 256)::utinyint"},
	{"u16", "uint16", "(n % 65536)::usmallint"},
	{"u32", "uint32", "(n % 4294967296)::uinteger"},
	{"u64", "uint64", "n::ubigint"},
	{"f32", "float32", "((n % 100000 - 50000) / 7)::float"},
	{
		"f64", "float64",
		"case n % 50 when 0 then '-0.0' when 1 then 'inf' else (n - 9e18) / pow(10, n % 40) end::double",
	},
	{"cents", "decimal(9,2)", "((n % 1999999999 - 999999999)::decimal(12,0) * 0.01)::decimal(9,2)"},
	{"money", "decimal(18,4)", "((n % 99999999999999999 - 50000000000000000)::decimal(20,0) * 0.0001)::decimal(18,4)"},
	{"wide", "decimal(38,10)", "((n - 9000000000000000000) * 987654321)::decimal(38,10)"},
	{
		"word", "string",
		`['', 'a,"b"', 'naïve' || chr(10), ' x ', repeat('long ', 20)][(n % 5 + 1)::int] || left(n::text, ` +
			`(n % 23)::int)`,
	},
	{"raw", "bytes", "unhex(left(md5(n::text), (n % 9 * 2)::int))"},
	{"born", "date", "date '1970-01-01' + (n % 200000 - 100000)::int"},
	{"clock", "time", "time '00:00:00' + to_microseconds((n % 86400000000)::bigint)"},
	{"wall", "timestamp", "make_timestamp((n % 8000000000000000 - 4000000000000000)::bigint)"},
	{"millis", "timestamp(3)", "epoch_ms((n % 100000000)::bigint)::timestamp_ms"},
	{"nanos", "timestamp(9)", "make_timestamp_ns((n % 8000000000000000000 - 4000000000000000000)::bigint)"},
	{"instant", "timestamptz", "make_timestamp((n % 4000000000000000)::bigint)::timestamptz"},
	{"id", "uuid", "md5(n::text)::uuid"},
	{"numbers", "list<int32>", "[1, null, (n % 100)::int, 4][:(n % 5)::int]"},
	{"point", "struct<x int64, label string>", "{x: nullif(n % 4, 0)::bigint, label: nullif((n % 3)::text, '1')}"},
	{
		"deep", "list<struct<tags list<string>, at date>>",
		"[{tags: ['a', null][:(n % 3)::int], \"at\": date '2026-01-01'}, null, {tags: null, \"at\": " +
			"null}][:(n % 4)::int]",
	},
	{"counts", "map<int32, list<float64>>", "map([1, 2, -3][:(n % 4)::int], [[1.5::double], null, []][:(n % 4)::int])"},
}

var formatExtensions = []string{"parquet", "csv", "json", "arrow", "avro"}

func init() {
	columns := ""
	for _, c := range everyType {
		columns += fmt.Sprintf("      %s: %s\n", c.name, c.declared)
	}
	for _, extension := range formatExtensions {
		for from, to := range map[string]string{extension: "parquet", "parquet": extension} {
			addSpec("formats/"+from+"-"+to, fmt.Sprintf(
				"version: 1\nname: convert\ntables:\n  s:\n    file: {path: in.%s}\n    columns:\n"+
					"      row: int64 not null\n%s  out:\n    file: {path: out.%s}\nfrom: s\ninto: out\n",
				from, columns, to))
		}
	}
}

// randomTable returns SQL for a table of every type. Each column draws how many distinct values and NULLs it has.
func randomTable(random *rand.Rand, rows int) string {
	var columns []string
	for i, c := range everyType {
		distinct, nullsIn := []int{1, 20, 3000, 1 << 40}[random.IntN(4)], []int{0, 0, 1, 2, 100}[random.IntN(5)]
		n := fmt.Sprintf("hash(hash(i, %d) %% %d, %d)::hugeint", i, distinct, random.Int())
		value := fmt.Sprintf("(select %s from (select %s as n))", c.value, n)
		columns = append(columns,
			fmt.Sprintf("if(hash(i, %d) %% nullif(%d, 0) = 0, null, %s) as %s", -i, nullsIn, value, c.name))
	}
	return fmt.Sprintf("select i as row, %s from range(%d) t(i) order by i", strings.Join(columns, ", "), rows)
}

func TestParquetAgreesWithDuckDB(t *testing.T) {
	needDuck(t)
	t.Parallel()
	for seed, rows := range []int{0, 1, 63, 1000, 9000, 30000} {
		random, dir := rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
		codec := func(n int) string { return []string{"snappy", "zstd", "gzip", "lz4", "none", "brotli"}[n] }
		duck(t, dir, fmt.Sprintf(
			"copy (%s) to 'in.parquet' (compression %s, parquet_version v%d, row_group_size 10000)",
			randomTable(random, rows), strings.Replace(codec(seed), "none", "uncompressed", 1), seed%2+1))
		runJob(t, dir, "formats/parquet-parquet", "--out.layout.compression", codec((seed)%5),
			"--batch-rows", fmt.Sprint(1+random.IntN(3000)), "--out.layout.max_batch_rows", fmt.Sprint(rows/2+1))
		sameAsInput(t, dir, "from 'out.parquet'")
		checkStatistics(t, dir, rows/2+1)
	}
}

// checkStatistics checks each chunk's bounds and count of NULLs against its rows.
func checkStatistics(t *testing.T, dir string, groupRows int) {
	t.Helper()
	var checks []string
	for _, c := range everyType {
		if strings.Contains(c.declared, "<") {
			continue
		}
		checks = append(checks,
			fmt.Sprintf(`select '%[1]s', stats_min_value, least::text, stats_max_value, greatest::text
			from (select row // %[2]d row_group_id, min(%[1]s) least, max(%[1]s) greatest,
			count(*) - count(%[1]s) missing from 'in.parquet' group by 1)
			full join (from parquet_metadata('out.parquet') where path_in_schema = '%[1]s') using (row_group_id)
			where missing is distinct from stats_null_count
			or cast_to_type(stats_min_value, least) is distinct from least
				or cast_to_type(stats_max_value, least) is distinct from greatest`, c.name, groupRows))
	}
	if found := duck(t, dir, strings.Join(checks, " union all ")); found != "" {
		t.Errorf("wrong statistics:\n%s", found)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	needDuck(t)
	t.Parallel()
	for seed, name := range []string{"csv", "csv.gz", "json", "json.zst", "arrow", "arrow.gz", "avro"} {
		dir := t.TempDir()
		extension, _, _ := strings.Cut(name, ".")
		duck(t, dir, "copy ("+randomTable(rand.New(rand.NewPCG(uint64(seed), 1)), 5000)+") to 'in.parquet'")
		runJob(t, dir, "formats/parquet-"+extension, "--out.path", "between."+name, "--batch-rows", "333")
		runJob(t, dir, "formats/"+extension+"-parquet", "--s.path", "between."+name, "--batch-rows", "77")
		sameAsInput(t, dir, "from 'out.parquet'")
		if name == "arrow" {
			sameAsInput(t, dir, "from arrow", "-from-arrow", "between.arrow")
			duck(t, dir, "from 'in.parquet'", "-to-arrow", "in.arrow")
			runJob(t, dir, "formats/arrow-parquet")
			sameAsInput(t, dir, "from 'out.parquet'")
		}
	}
}

var wordsJob = addSpec("formats/words", `{version: 1, name: words, from: s, into: t, tables: {s: {file: {path: `+
	`in.parquet}, columns: {word: string}}, t: {file: {path: out.parquet}}}}`)

// The first values decide whether a column gets a dictionary, so these counts lie around the sample's.
func TestStringsSurviveTheChoiceOfADictionary(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	for _, distinct := range []int{3000, 3700, 4096, 5000, 25_000, 100_000} {
		for _, rows := range []int{25_000, 100_000} {
			duck(t, dir, fmt.Sprintf("copy (select 'word number ' || i %% %d as word from range(%d) t(i)) to "+
				"'in.parquet' (dictionary_size_limit 0)", distinct, rows))
			runJob(t, dir, wordsJob)
			sameAsInput(t, dir, "from 'out.parquet'")
		}
	}
}

// spark33Encodings are those that the vectorised reader of Spark 3.3 takes.
var spark33Encodings = strings.Fields("PLAIN RLE RLE_DICTIONARY DELTA_BINARY_PACKED DELTA_BYTE_ARRAY")

func TestParquetHasOnlyEncodingsThatSpark33ReadsAndIsNoLargerForIt(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	checkEncodings := func() {
		for encoding := range strings.FieldsSeq(duck(t, dir,
			"select distinct unnest(string_split(encodings, ', ')) from parquet_metadata('out.parquet')")) {
			if !slices.Contains(spark33Encodings, encoding) {
				t.Errorf("Spark 3.3 does not read %s", encoding)
			}
		}
	}
	duck(t, dir, "copy ("+randomTable(rand.New(rand.NewPCG(5, 5)), 9000)+") to 'in.parquet'")
	runJob(t, dir, "formats/parquet-parquet")
	checkEncodings()
	for _, word := range []string{
		"md5(i::text)", "left(md5(i::text), 6)", "'user' || i || '@example.com'", "'user ' || i",
	} {
		duck(t, dir, "copy (select "+word+" as word from range(100000) t(i)) to 'in.parquet'")
		runJob(t, dir, wordsJob)
		checkEncodings()
		if ours, theirs := len(readFile(t, dir, "out.parquet")),
			len(readFile(t, dir, "in.parquet")); ours > theirs*115/100 {
			t.Errorf("%s takes %d bytes, and in DuckDB's file %d", word, ours, theirs)
		}
	}
}

var shoutJob = addSpec("formats/shout",
	`{version: 1, name: shout, tables: {t: {file: {path: in.parquet}, columns: {word: string}}},
  update: {table: t, set: {word: upper(word)}}}`)

// parquet-mr refuses DELTA_BYTE_ARRAY unless it can parse the name of the file's writer, which an update leaves as it
// is.
func TestOnlyFilesThatNameTheirWriterAsParquetMrAsksHaveDeltaByteArrays(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	duck(t, dir, "copy (select 'user ' || i as word from range(10000) t(i)) to 'in.parquet'")
	runJob(t, dir, wordsJob)
	for path, want := range map[string]string{"in.parquet": "RLE, PLAIN", "out.parquet": "RLE, DELTA_BYTE_ARRAY"} {
		runJob(t, dir, shoutJob, "--t.path", path)
		if got := duck(t, dir, "select encodings from parquet_metadata('"+path+"')"); got != want {
			t.Errorf("%s has %s, not %s", path, got, want)
		}
	}
	if name := duck(t, dir, "select created_by from parquet_file_metadata('out.parquet')"); !regexp.MustCompile(
		`^\S+ version \S+ \(build .*\)$`).MatchString(name) {
		t.Errorf("parquet-mr cannot parse %q", name)
	}
}
