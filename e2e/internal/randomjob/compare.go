package randomjob

import (
	"fmt"
	"strings"
)

// Differences returns SQL, to follow Oracle, that adds to the table faults some rows in which an output differs from
// want. One that was committed in parts has its order only within each.
func (j Job) Differences(out string, isOneCommit bool) string {
	var values, names []string
	isPartitioned := false
	isJSON, isText := strings.Contains(j.file, ".json"), !strings.HasSuffix(j.file, ".parquet")
	for _, o := range j.outputs {
		value, read := quoted(o.name), "varchar"
		switch {
		case o.name == "part" && j.Reader == "":
			value, isPartitioned = "nullif(part::varchar, '__HIVE_DEFAULT_PARTITION__')::bigint", true
		case isText && (isNested(o.family) || o.family == "json"):
			value, read = value+"::json", "json"
		}
		values = append(values, value)
		if o.name != "part" {
			names = append(names, fmt.Sprintf("'%s': '%s'", o.name, read))
		}
	}
	files := fmt.Sprintf("'%s%s', hive_partitioning = %t", out, j.file, isPartitioned)
	// Text takes the types of want. Parquet has its own, so that nothing is rounded to fit.
	script := fmt.Sprintf("create or replace table got as select %s from read_parquet(%s);\n", commas(values), files)
	if isText {
		source := fmt.Sprintf(`read_csv(%s, all_varchar = true, header = true, delim = ',', quote = '"', `+
			`escape = '"', allow_quoted_nulls = false)`, files)
		if isJSON {
			source = fmt.Sprintf("read_json(%s, format = 'newline_delimited', columns = {%s})", files, commas(names))
		}
		script = fmt.Sprintf("create or replace table got as from %s limit 0;\ninsert into got select %s from %s;\n",
			j.Want(), commas(values), source)
	}
	place := "0"
	if j.isOrdered && isOneCommit {
		place = "rowid"
	}
	for _, sides := range [][2]string{{j.Want(), "got"}, {"got", j.Want()}} {
		script += fmt.Sprintf("insert into faults select '%s', 'only in %s', r::varchar from (select %s as place, "+
			"* from %[2]s except all select %[3]s, * from %[4]s order by nr limit 2) r;\n",
			out, sides[0], place, sides[1])
	}
	return script
}

// Files returns the SQL that reads an output of files with no regard for its types, or nothing if DuckDB cannot.
func (j Job) Files(out string) string {
	files := fmt.Sprintf("'%s%s', hive_partitioning = true", out, j.file)
	switch {
	case j.Reader != "":
		return ""
	case strings.Contains(j.file, ".csv"):
		return fmt.Sprintf(`read_csv(%s, all_varchar = true, header = true, delim = ',', quote = '"', escape = '"')`,
			files)
	case strings.Contains(j.file, ".json"):
		var names []string
		for _, o := range j.outputs {
			names = append(names, fmt.Sprintf("'%s': 'json'", o.name))
		}
		return fmt.Sprintf("read_json(%s, format = 'newline_delimited', columns = {%s})", files, commas(names))
	}
	return fmt.Sprintf("read_parquet(%s)", files)
}
