package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// awkwardColumn is one of a table that every tool can hold most of. Its values repeat down the rows, and the last row
// is NULL but for its id.
type awkwardColumn struct {
	name string
	// types has its type for each tool that has one.
	types  map[string]string
	values []string
}

func typesOf(duckdb, postgres, mysql string) map[string]string {
	return map[string]string{"duckdb": duckdb, "postgres": postgres, "mysql": mysql}
}

var awkwardTexts = []string{
	"plain", `"Titan bolt`, "tab\there", "two\nlines", "dos\r\nlines\r", `back\slash`, `\N`, "", " padded ", "a,b;c|d",
	`nail 3"`, "café 😀", `ends in \`, `"quoted", \"twice\"`,
}

var awkwardColumns = []awkwardColumn{
	{"flag", typesOf("boolean", "boolean", "boolean"), []string{"1", "0"}},
	{"big", typesOf("bigint", "bigint", "bigint"), []string{"9223372036854775807", "-9223372036854775807", "0"}},
	{"ratio", typesOf("double", "float8", "double"), []string{"1.5", "-1e-7", "1.7976931348623157e308", "0.1"}},
	{
		"amount", typesOf("decimal(24,4)", "numeric(24,4)", "decimal(24,4)"),
		[]string{"12345678901234567890.1234", "-0.0001", "1200.5000"},
	},
	{"note", typesOf("varchar", "text", "text character set utf8mb4"), awkwardTexts},
	{"digest", typesOf("blob", "bytea", "blob"), []string{"deadbeef", "0031326162", "095c0a220d", "ff"}},
	{"day", typesOf("date", "date", "date"), []string{"2026-03-14", "1900-01-01", "9999-12-31"}},
	{"clock", typesOf("time", "time", "time(6)"), []string{"09:30:00", "23:59:59.999"}},
	{
		"made", typesOf("timestamp", "timestamp", "datetime(6)"),
		[]string{"2026-03-14 09:30:00", "1969-12-31 23:59:59.123"},
	},
	{"seen", typesOf("timestamptz", "timestamptz", ""), []string{"2026-03-14 09:30:00+01", "2026-07-01 00:00:00.5+00"}},
	{"waited", typesOf("interval", "interval", ""), []string{"01:30:00", "2 days 03:00:00.25"}},
	{"token", typesOf("uuid", "uuid", "char(36)"), []string{"123e4567-e89b-12d3-a456-426614174000"}},
	{"host", typesOf("varchar", "inet", "text"), []string{"192.168.100.200", "2001:db8::1"}},
	{"net", typesOf("varchar", "cidr", "text"), []string{"10.0.0.0/8", "2001:db8::/32"}},
	{"tags", typesOf("bigint[]", "", ""), []string{"[1, NULL]", "[]"}},
	{"owner", typesOf("struct(name varchar, age bigint)", "", ""), []string{"{'name': 'Ann', 'age': 3}"}},
	{"last", typesOf("varchar", "text", "text character set utf8mb4"), awkwardTexts},
}

func awkwardColumnsOf(tool string) []awkwardColumn {
	return slices.DeleteFunc(slices.Clone(awkwardColumns), func(c awkwardColumn) bool { return c.types[tool] == "" })
}

// awkwardTable returns the statements that make the table in a tool.
func awkwardTable(tool, name string) string {
	declared, rows := []string{"id integer"}, make([]string, len(awkwardTexts)+1)
	for row := range rows {
		rows[row] = fmt.Sprint(row + 1)
	}
	for _, c := range awkwardColumnsOf(tool) {
		declared = append(declared, c.name+" "+c.types[tool])
		for row := range awkwardTexts {
			rows[row] += ", " + c.literal(tool, c.values[row%len(c.values)])
		}
		rows[len(awkwardTexts)] += ", null"
	}
	return fmt.Sprintf("drop table if exists %s; create table %[1]s (%s); insert into %[1]s values (%[3]s);", name,
		strings.Join(declared, ", "), strings.Join(rows, "), ("))
}

func (c awkwardColumn) literal(tool, spelled string) string {
	switch {
	case c.name == "digest" && tool == "postgres":
		return `'\x` + spelled + "'"
	case c.name == "digest":
		return "unhex('" + spelled + "')"
	case tool == "mysql":
		spelled = strings.ReplaceAll(spelled, `\`, `\\`)
	}
	return "'" + strings.ReplaceAll(spelled, "'", "''") + "'"
}

// runTool returns what a program prints.
func runTool(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	path, err := servers.Find(name)
	must(t, err)
	var stderr strings.Builder
	command := exec.Command(path, args...)
	command.Dir, command.Stderr = dir, &stderr
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", name, err, &stderr)
	}
	return string(printed)
}

func psql(t *testing.T, dir, statement string) string {
	t.Helper()
	return runTool(t, dir, "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", statement,
		server(t, "postgres").URL)
}

func mariadb(t *testing.T, dir, statement string) string {
	t.Helper()
	return runTool(t, dir, "mariadb", "--no-defaults", "--batch", "--local-infile", "--default-character-set=utf8mb4",
		"--host=127.0.0.1", "--port="+server(t, "mysql").Port,
		"--user=tester", "--password="+servers.Password, "--execute="+statement, "test")
}
