package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// store is a place for a table. In its text, NAME is the table's name. The environment has the folder DATA, and the
// servers.
type store struct {
	name, text string
	// lacks are the columns that it cannot hold.
	lacks string
	traits
}

type traits uint16

const (
	byDuckDB   traits = 1 << iota // writes it and reads it; otherwise a job does
	inOrder                       // gives rows as they were written
	scans                         // and so may be the stream
	asksAny                       // predicate
	asksNumber                    // only
	resumes                       // as a stream
	commits                       // with a checkpoint, as a sink
)

func (t traits) has(any traits) bool { return t&any != 0 }

const notInSQL = "nanos edgef32 edgef64"

var stores = []store{
	{"parquet", `file: {path: "${DATA}/NAME-*.parquet"}`, "", byDuckDB | inOrder | scans | resumes},
	{"csv", `file: {path: "${DATA}/NAME-*.csv"}`, "", byDuckDB | inOrder | scans | resumes},
	{"json", `file: {path: "${DATA}/NAME-*.json"}`, "", byDuckDB | inOrder | scans | resumes},
	{"arrow", `file: {path: "${DATA}/NAME.arrow"}`, "", inOrder | scans | resumes},
	{"avro", `file: {path: "${DATA}/NAME.avro"}`, "", inOrder | scans | resumes},
	{"dataset", `file: {path: "${DATA}/NAME.set/", format: parquet}`, "", inOrder | scans | resumes | commits},
	{
		"s3", `s3: {endpoint: "${S3}", path: "s3://lake${DATA}/NAME/", format: parquet}`, "",
		inOrder | scans | resumes | commits,
	},
	{
		"iceberg", `iceberg: {url: "${DATA}/warehouse", table: "tNAME"}`,
		"u32 u64 edgeu64 wall0 wall3 instant3 nanos doc", scans | resumes | commits,
	},
	{"kafka", `kafka: {brokers: "${BROKERS}", topic: "${PREFIX}NAME"STOP}`, "", inOrder | scans},
	{"pebble", `pebble: {path: "${DATA}/NAME.pebble"}`, "", inOrder | scans | asksNumber | commits},
	{"postgres", `postgres: {url: "${POSTGRES}", table: "random_NAME"}`, notInSQL, scans | asksAny | commits},
	{"mysql", `mysql: {url: "${MYSQL}", table: "random_NAME"}`, notInSQL, scans | asksAny | commits},
	{"redis", `redis: {url: "${REDIS}/NAME", key_template: "random:{nr}"}`, "", asksNumber},
}

// Rows has the size of each stored table. A table's name is its place here, from 1.
var Rows = []int{1300, 40, 40, 12, 0}

func (s store) holds(c column) bool { return !slices.Contains(strings.Fields(s.lacks), c.name) }

func (s store) reading(table string) string {
	return strings.NewReplacer("NAME", table, "STOP", ", stop: end").Replace(s.text)
}

func (s store) writing(table string) string {
	return strings.NewReplacer("NAME", table, "STOP", "").Replace(s.text)
}

func storedColumns() []column {
	return append([]column{numberColumn, refColumn, timeColumn}, columns...)
}

// Data returns the SQL that makes the tables of a seed, in three files of each of DuckDB's formats.
func Data(seed uint64) string {
	var script strings.Builder
	for i, rows := range Rows {
		draw := func(name string, among int) string {
			return fmt.Sprintf("(hash(i, %d, %d, '%s') %% %d)::int", seed, i, name, among)
		}
		values := []string{
			"i as nr", fmt.Sprintf("nullif(%s, 45) as ref", draw("ref", 46)),
			fmt.Sprintf("timestamp '2024-02-29' + to_minutes(i * 200 // %d + %s) as seen", rows, draw("seen", 5)),
		}
		asCSV, asJSON := []string{"nr", "ref", "seen"}, []string{"nr", "ref", "seen"}
		for _, c := range columns {
			choices := strings.Split(c.values, ";")
			values = append(values, fmt.Sprintf("[(%s)::%s][%s + 1] as %s", strings.Join(choices, ")::"+c.sql+", ("),
				c.sql, draw(c.name, len(choices)), c.name))
			inCSV, inJSON := c.name, c.name
			if isNested(c.family) {
				inCSV = "to_json(" + c.name + ") as " + c.name
			} else if c.family == "edgefloat" ||
				c.family == "edgedecimal" { // DuckDB's JSON has bare NaNs, and decimals as doubles
				inJSON = c.name + "::varchar as " + c.name
			}
			asCSV, asJSON = append(asCSV, inCSV), append(asJSON, inJSON)
		}
		fmt.Fprintf(&script, "create table t as select %s from range(%d) r(i) order by i;\n", commas(values), rows)
		for part := range 3 {
			for extension, list := range map[string][]string{"parquet": {"*"}, "csv": asCSV, "json": asJSON} {
				fmt.Fprintf(&script, "copy (select %s from t where nr * 3 // %d = %d) to '%d-%[3]d.%[5]s';\n",
					commas(list), rows, part, i+1, extension)
			}
		}
		script.WriteString("drop table t;\n")
	}
	return script.String()
}

// Loaders returns, by store, the specs that copy the table ${TABLE} from DuckDB's files.
func Loaders() map[string]string {
	specs := map[string]string{}
	for _, s := range stores {
		if s.has(byDuckDB) {
			continue
		}
		var declared []string
		for _, c := range storedColumns() {
			if s.holds(c) {
				declared = append(declared, fmt.Sprintf("%s: %q", c.name, c.declared))
			}
		}
		sink := s.writing("${TABLE}")
		if s.has(asksNumber) {
			sink += ", key: [nr]"
		}
		specs[s.name] = copySpec(stores[0].reading("${TABLE}"), declared, sink)
	}
	return specs
}

func copySpec(source string, declared []string, sink string) string {
	return fmt.Sprintf("{version: 1, name: copy, from: s, into: t, tables: {s: {%s, columns: {%s}}, t: {%s}}}", source,
		commas(declared), sink)
}

func commas(items []string) string { return strings.Join(items, ", ") }
