package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// duckPath is the DuckDB command that make test builds.
var duckPath = cmp.Or(os.Getenv("LOOKUPGEN_DUCK"), filepath.Join(servers.BinDir, "duck"))

func needDuck(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(duckPath); err != nil && os.Getenv("LOOKUPGEN_DUCK") == "" {
		t.Skip("this test compares with DuckDB, which make test provides")
	}
}

// duck runs SQL in dir, and returns the rows of its last statement.
func duck(t failer, dir, query string, flags ...string) string {
	t.Helper()
	command := exec.Command(duckPath, flags...)
	command.Dir, command.Stdin = dir, strings.NewReader(query)
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("DuckDB: %v: %s\nin: %.2000s", err, printed, query)
	}
	return strings.TrimSuffix(string(printed), "\n")
}

// capture returns SQL that keeps the rows of two queries for differences.
func capture(got, want string) string {
	return fmt.Sprintf("create or replace table got as %s; create or replace table want as %s;", got, want)
}

// differences lists where the captured rows differ, or their order does.
const differences = `
	(select 'missing', w::varchar from (select rowid, * from want except all select rowid, * from got) w
		order by 2 limit 3) union all
	(select 'unexpected', g::varchar from (select rowid, * from got except all select rowid, * from want) g
		order by 2 limit 3)`

// sameAsInput fails unless a query gives the rows of in.parquet, in their order.
func sameAsInput(t failer, dir, got string, flags ...string) {
	t.Helper()
	const want = "from 'in.parquet'"
	if found := duck(t, dir, capture(got, want)+differences, flags...); found != "" {
		t.Fatalf("%s differs from %s:\n%.3000s", got, want, found)
	}
}
