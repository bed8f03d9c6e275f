package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
)

func init() {
	for _, store := range sqlStores {
		add := func(name, table, body string) {
			addSpec("paramsql/"+name+"-"+store, fmt.Sprintf(`version: 1
name: bound
params: {region: string, day: date, least: {type: "decimal(9,2)", default: 0}}
tables:
  t:
    %s: {url: "${URL}", table: bound_prices}
    columns: {id: int32, sku: int32, region: string, day: date, at: timestamptz, cents: int32}
    %s
  s: {file: {path: skus.csv}, columns: {sku: int32}}
  o: {file: {path: "-", format: csv, header: false}, layout: {sort_by: [id]}}
%s`, store, table, body))
		}
		const wanted = "t.region = $region and t.day = $day and t.cents >= $least"
		const join = "from: s\njoins: [{inner: t, on: t.sku = s.sku%s}]\nselect: [t.id]\ninto: o"
		add("stream", "", "from: t\nwhere: "+wanted+" and t.at < now()\nselect: [t.id]\ninto: o")
		add("scan", "where: "+wanted, fmt.Sprintf(join, ", strategy: scan"))
		add("on", "", fmt.Sprintf(join, " and "+wanted))
		add("where", "where: "+wanted, fmt.Sprintf(join, ""))
		add("sweep", "key: [id]", "update: {table: t, where: "+wanted+", set: {cents: t.cents + 1000}}")
		add("update", "key: [id]",
			"from: s\nupdate: {table: t, on: t.sku = s.sku, where: "+wanted+", set: {cents: t.cents + 1000}}")
	}
}

// Row 6 has no number of cents, so a job that were sent it would fail. Under MySQL's collation row 5 equals the region.
const boundPrices = `drop table if exists bound_prices;
	create table bound_prices (id int primary key, sku int, region varchar(40), day date, at %s, cents decimal(9,1));
	create index bound_prices_sku on bound_prices (sku);
	insert into bound_prices values
		(1, 1, 'd''Azur $1 ?', '2026-04-03', '2026-04-03 10:00:00', 10),
		(2, 2, 'd''Azur $1 ?', '2026-04-03', '2026-04-03 10:00:00', 11),
		(3, 1, 'd''Azur $1 ?', '2026-04-03', '2026-04-03 10:00:00', 20),
		(4, 1, 'd''Azur $1 ?', '2026-04-04', '2026-04-03 10:00:00', 30.5),
		(5, 1, 'D''AZUR $1 ?', '2026-04-03', '2026-04-03 10:00:00', 40),
		(6, 1, 'north', '2026-04-03', '2026-04-03 10:00:00', 50.5),
		(7, 1, null, null, null, null)`

func TestASQLServerAppliesParametersAndTheJobHasTheLastWord(t *testing.T) {
	t.Parallel()
	for store, instant := range map[string]string{"postgres": "timestamptz", "mysql": "datetime"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			dir, c := t.TempDir(), newSQLClient(t, store)
			c.run(fmt.Sprintf(boundPrices, instant))
			writeFile(t, dir, "skus.csv", "sku\n1\n2\n")
			run := func(job, least string, more ...string) string {
				return runJob(t, dir, "paramsql/"+job+"-"+store, append(more, "--t.url", server(t, store).URL,
					"--param", "region=d'Azur $1 ?", "--param", "day=2026-04-03", "--param", "least="+least)...)
			}
			for _, job := range []string{"stream", "scan", "on", "where"} {
				for least, want := range map[string]string{"10.01": "2\n3\n", "11": "2\n3\n", "9999999": ""} {
					if got := run(job, least); got != want {
						t.Errorf("%s from %s gives %q", job, least, got)
					}
				}
			}
			run("stream", "0", "--now", "2026-04-01", "--stats", "stats.json")
			var stats map[string]any
			must(t, json.Unmarshal([]byte(readFile(t, dir, "stats.json")), &stats))
			if stats["rows_read"] != 0.0 {
				t.Errorf("the server sent %v rows from after the time", stats["rows_read"])
			}
			run("sweep", "15")
			run("update", "10.5")
			c.expect("select floor(cents) from bound_prices where id < 7 order by id", "10 1011 2020 30 40 50")
		})
	}
}
