package e2e

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"
)

//go:embed testdata/expressions.sql
var expressionLines string

var expressions = strings.Split(strings.TrimSpace(expressionLines), "\n")

const operandTable = `
  s:
    file: {path: s.parquet}
    columns:
      a: int32
      b: int64
      tiny: int8
      small: uint16
      big_u: uint64
      f: float64
      g: float32
      d: decimal(9,2)
      wide: decimal(30,10)
      w: string
      ok: bool
      born: date
      clock: time
      seen: timestamp
      sent: timestamptz
      id: uuid
      numbers: list<int32>
      point: struct<x int32, label string>
      points: list<struct<x int32, label string>>
      counts: map<string, int64>`

const operands = `create table s (a int, b bigint, tiny tinyint, small usmallint, big_u ubigint, f double, g float,
	d decimal(9,2), wide decimal(30,10), w varchar, ok bool, born date, clock time, seen timestamp, sent timestamptz,
	id uuid, numbers int[], point struct(x int, label varchar), points struct(x int, label varchar)[],
	counts map(varchar, bigint));
insert into s values
	(7, 2, 1, 9, 18446744073709551615, 2.25, 0.1, 19.95, 19.95, 'plain', true, '1999-12-31', '10:00:01.5',
		'2024-02-29 23:00:00', '2024-03-31 01:30:00Z', 'ffffffff-0000-4000-8000-000000000001', [1, 2, 3], (1, 'p'),
		[(5, 'q'), (6, null)], map {'a': 1, 'b': 2}),
	(-7, 2, -2, 0, 0, -0.75, -2.5, -2.55, -12345678901234.5678901234, '  CAFÉ au lait ', false, '2024-02-29',
		'23:59:59', '1999-12-31 23:59:59.5', '1969-12-31 23:59:59.999999Z', '00000000-0000-4000-8000-000000000001',
		[], (null, null), [], map {}),
	(3, 3, 3, 65535, 3, 1e6, 1e10, 2.50, 0, 'gate-42-b', null, '1970-01-01', '00:00:00', '2024-03-31 02:30:00',
		'2024-11-03 05:30:00Z', null, [null, 4], null, [null], map {'a': null}),
	(0, -5, 0, 1, 5, 0, 0, 0, 0.0000000001, '', true, null, null, '2024-10-27 02:30:00', null, null, null,
		(2, ''), null, null),
	(2, 0, 2, 2, 2, 0.1, 1.5, 0.05, 1, '2001-02-03', true, '2000-01-31', '12:00:00', '1960-01-01 00:00:00.0015',
		'2000-01-01', null, [7], null, null, null),
	(null, 9, null, null, null, null, null, 0.01, null, '12.5', false, '2000-01-01', null, null, null, null, null,
		null, null, null),
	(1, 1, 1, 1, 1, 'nan', 2.5, 99.99, 1, 'yes', false, '2021-01-03', null, '2021-01-03', null, null, null,
		null, null, null),
	(null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null,
		null, null, null);
`

func selectSpec(items []string) string {
	spec := "version: 1\nname: expressions\ntables:" + operandTable +
		"\n  out:\n    file: {path: out.parquet}\nfrom: s\ninto: out\nselect:\n"
	for i, item := range items {
		spec += fmt.Sprintf("  - %q\n", fmt.Sprintf("%s as e%d", item, i))
	}
	return spec
}

var expressionsJob = addSpec("expressions", selectSpec(expressions))

func TestExpressionsAgreeWithDuckDB(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	duck(t, dir, operands+"copy s to 's.parquet'")
	runJob(t, dir, expressionsJob)
	var checks []string
	for i, text := range expressions {
		checks = append(checks, fmt.Sprintf(`select '%s', got::varchar, want::varchar
			from (select e%d got from 'out.parquet') positional join (select %s want from 's.parquet')
			where got is distinct from want`,
			strings.ReplaceAll(text, "'", "''"), i, text))
	}
	if found := duck(t, dir, strings.Join(checks, " union all ")); found != "" {
		t.Errorf("expression, result, DuckDB's:\n%s", found)
	}
}
