package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/internal/pack"
	"github.com/lookupgen/lookupgen/e2e/servers"
)

// export is a file of the awkward table, as a tool writes it by default.
type export struct {
	file string
	// tool is the one whose columns it has, less those that it lacks.
	tool  string
	lacks []string
	// asText are the columns that init may leave as strings, beside those that are.
	asText []string
}

func exportFromPostgres(t *testing.T, dir string) []export {
	must(t, server(t, "postgres").Exec(awkwardTable("postgres", "exported")))
	psql(t, dir, `\copy exported to 'psql_text.tsv'`)
	psql(t, dir, `\copy exported to 'psql_csv.csv' csv header`)
	writeFile(t, dir, "psql_array.json", psql(t, dir, "select json_agg(exported) from exported"))
	writeFile(t, dir, "psql_rows.json", psql(t, dir, "select row_to_json(exported) from exported"))
	return []export{
		{file: "psql_text.tsv", tool: "postgres"}, {file: "psql_csv.csv", tool: "postgres"},
		{file: "psql_array.json", tool: "postgres"}, {file: "psql_rows.json", tool: "postgres"},
	}
}

func exportFromMariaDB(t *testing.T, dir string) []export {
	must(t, server(t, "mysql").Exec(awkwardTable("mysql", "exported")))
	writeFile(t, dir, "mariadb_batch.tsv", mariadb(t, dir, "select * from exported"))
	open, err := os.MkdirTemp("", "lookupgen-outfile-") // for the server, which may run as another user
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(open)) })
	must(t, os.Chmod(open, 0o777))
	mariadb(t, dir, fmt.Sprintf("select * from exported into outfile '%s/rows'", open))
	writeFile(t, dir, "mariadb_outfile.tsv", readFile(t, open, "rows"))
	return []export{{file: "mariadb_batch.tsv", tool: "mysql"}, {file: "mariadb_outfile.tsv", tool: "mysql"}}
}

func exportFromDuckDB(t *testing.T, dir string) []export {
	duck(t, dir, awkwardTable("duckdb", "t")+`
		copy t to 'duckdb_csv.csv'; copy t to 'duckdb_tsv.tsv' (delimiter '\t'); copy t to 'duckdb_parquet.parquet';
		copy t to 'duckdb_lines.json'; copy t to 'duckdb_array.json' (array);
		copy (select * replace ((1e6 * epoch(waited))::bigint as waited, token::varchar as token) from t)
			to 'plain.parquet'`)
	nested := []string{"tags", "owner"}
	return []export{
		{"duckdb_csv.csv", "duckdb", nil, nested}, {"duckdb_tsv.tsv", "duckdb", nil, nested},
		{"duckdb_parquet.parquet", "duckdb", nil, nil},
		{"duckdb_lines.json", "duckdb", nil, nil}, {"duckdb_array.json", "duckdb", nil, nil},
	}
}

// exportFromPyarrow follows exportFromDuckDB. Its CSV has no bytes that are not text, nothing nested, and a duration as
// a bare count.
func exportFromPyarrow(t *testing.T, dir string) []export {
	runTool(t, dir, servers.Python(), "-c", `
import pyarrow as pa, pyarrow.csv as csv, pyarrow.feather as feather, pyarrow.parquet as pq
t = pq.read_table("plain.parquet")
t = t.set_column(t.column_names.index("waited"), "waited", t["waited"].cast(pa.duration("us")))
pq.write_table(t, "pyarrow_parquet.parquet")
feather.write_feather(t, "pyarrow_feather.feather")
csv.write_csv(t.drop_columns(["digest", "waited", "tags", "owner"]), "pyarrow_csv.csv")`)
	return []export{
		{"pyarrow_parquet.parquet", "duckdb", nil, []string{"token"}},
		{"pyarrow_feather.feather", "duckdb", nil, []string{"token"}},
		{"pyarrow_csv.csv", "duckdb", []string{"digest", "waited", "tags", "owner"}, nil},
	}
}

func TestWhatToolsExportIsReadBackThroughInit(t *testing.T) {
	t.Parallel()
	needDuck(t)
	dir := t.TempDir()
	readBack(t, dir, slices.Concat(exportFromPostgres(t, dir), exportFromMariaDB(t, dir), exportFromDuckDB(t, dir),
		exportFromPyarrow(t, dir)))
}

// readBack runs the spec that init prints for each export, as it is.
func readBack(t *testing.T, dir string, exports []export) {
	proposed, byName := map[string]string{}, map[string]export{}
	for _, e := range exports {
		name, _, _ := strings.Cut(e.file, ".")
		proposed[name], byName[name] = runTool(t, dir, toolPath(t), "init", e.file), e
	}
	jobs, err := pack.New(dir, proposed)
	must(t, err)
	must(t, jobs.Build())
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		t.Run(name, func(t *testing.T) {
			command := exec.Command(jobs.Binary(), name)
			command.Dir = dir
			if printed, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s\n%s", err, printed, proposed[name])
			}
			if faults := byName[name].faults(t, dir, "out/"+name+".parquet"); faults != "" {
				t.Errorf("%s\n%s", faults, proposed[name])
			}
		})
	}
}

// faults lists the values of a Parquet file that differ from the awkward table, and the columns that are strings
// without need.
func (e export) faults(t *testing.T, dir, file string) string {
	names := []string{"id"}
	checks := []string{"select 'rows', count(*)::varchar from got having count(*) <> (select count(*) from want)"}
	for _, c := range awkwardColumnsOf(e.tool) {
		if slices.Contains(e.lacks, c.name) {
			continue
		}
		names = append(names, c.name)
		got, want := fmt.Sprintf("try_cast(got.%s as %s)", c.name, c.types["duckdb"]), "want."+c.name
		if c.name == "waited" { // which DuckDB reads as a count of microseconds
			got, want = "try_cast(got.waited as bigint)", "1e6 * epoch(want.waited)"
		}
		checks = append(checks,
			fmt.Sprintf("select '%s', concat(id, ': ', got.%[1]s::varchar) from got join want using (id) where %[2]s "+
				"is distinct from %[3]s", c.name, got, want))
		if c.types["duckdb"] != "varchar" && !slices.Contains(e.asText, c.name) {
			checks = append(checks,
				fmt.Sprintf("select distinct '%s', 'is a string' from got where typeof(%[1]s) = 'VARCHAR'", c.name))
		}
	}
	return duck(t, dir, fmt.Sprintf("%s create table got as from '%s' g(%s); %s", awkwardTable("duckdb", "want"), file,
		strings.Join(names, ", "), strings.Join(checks, " union all ")))
}

func TestInitTakesATypeFromTheFilesThatHaveValues(t *testing.T) {
	t.Parallel()
	needDuck(t)
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "days"), 0o777))
	duck(t, dir, `copy (select 1 id, null cancelled, {city: 'Ghent'} address, null unused) to 'days/1.parquet';
		copy (select 2 id, date '2026-04-03' cancelled, {city: 'Lille', zip: 59000} address, null unused)
			to 'days/2.parquet'`)
	proposed := runTool(t, dir, toolPath(t), "init", "days")
	for _, want := range []string{"cancelled: date", `address: "struct<city string, zip int32>"`, "unused: "} {
		if !strings.Contains(proposed, want) {
			t.Errorf("it lacks %s:\n%s", want, proposed)
		}
	}
}
