package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

const inWarehouse = `iceberg: {url: warehouse, table: t, endpoint: "${S3:-}"}`

// notInIceberg are the columns of everyType that it lacks.
var notInIceberg = strings.Fields("u32 u64 millis nanos")

var (
	amountColumns = `columns: {id: int64, kind: string, day: date, amount: "decimal(9,2)", note: string}`
	fillJob       = addSpec("iceberg/fill",
		`{version: 1, name: fill, from: s, into: t, tables: {s: {file: {path: in.parquet}, `+amountColumns+`},
  t: {`+inWarehouse+`, layout: {partition_by: [kind, day], sort_by: [id]}}}}`)
	dumpJob = addSpec("iceberg/dump", `{version: 1, name: dump, from: t, into: o, tables: {t: {`+inWarehouse+`, `+
		amountColumns+`}, o: {file: {path: out.parquet}}}}`)

	atServer = `iceberg: {catalog: rest, url: "${URL}", endpoint: "${S3}", warehouse: "s3://warehouse", schema: ` +
		`shop, table: evolved}`
	evolvedFields = `columns: {id: int64, was_left: string, left: string, note: string, shop: "struct<city string>", ` +
		`price: "decimal(9,2)", at: timestamptz}`
	evolvedJob = addSpec("iceberg/evolved",
		`{version: 1, name: list, from: t, into: o, tables: {t: {`+atServer+`, `+evolvedFields+`},
  o: {file: {path: "-", format: json}, layout: {sort_by: [id]}}}}`)
	extendJob = addSpec("iceberg/extend",
		`{version: 1, name: extend, from: s, into: t, tables: {s: {file: {path: more.json}, `+evolvedFields+`}, t: {`+
			atServer+`}}}`)
)

func init() {
	everyTypeSpec("iceberg/types", inWarehouse, false, notInIceberg...)
	for _, mode := range []string{"copy_on_write", "delete_insert"} {
		addSpec("iceberg/"+mode, `{version: 1, name: change, tables: {t: {`+inWarehouse+`, `+amountColumns+`}},
  update: {table: t, where: id % 7 = 0, mode: `+mode+`, set: {amount: amount + 1}, add: {`+mode+`: id}}}`)
		addSpec("iceberg/evolved-"+mode, `{version: 1, name: change, tables: {t: {`+atServer+`, `+evolvedFields+`}},
  update: {table: t, where: id % 2 = 0, mode: `+mode+
			`, set: {note: "coalesce(note, '') || '+'", left: upper(t.left)}}}`)
	}
}

// peer runs PyIceberg.
func peer(t *testing.T, dir, objects string, args ...string) string {
	t.Helper()
	needServers(t)
	script, err := filepath.Abs("lake/peer.py")
	must(t, err)
	command := exec.Command(servers.Python(),
		append([]string{script}, args...)...)
	var stderr strings.Builder
	command.Dir, command.Stderr, command.Env = dir, &stderr, append(os.Environ(), "S3="+objects)
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("PyIceberg: %v: %s", err, stderr.String()[max(stderr.Len()-1500, 0):])
	}
	return string(printed)
}

func sameRows(t *testing.T, dir, got, want string) {
	t.Helper()
	if found := duck(t, dir, capture(got+" order by 1", want+" order by 1")+differences); found != "" {
		t.Fatalf("%s differs from %s:\n%.2000s", got, want, found)
	}
}

func TestPyIcebergReadsEveryTypeAndTrustsItsMetrics(t *testing.T) {
	needDuck(t)
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	duck(t, b.dir, "copy (select * exclude ("+strings.Join(notInIceberg, ", ")+") from ("+
		randomTable(rand.New(rand.NewPCG(3, 3)), 9000)+")) to 'in.parquet'")
	runJob(t, b.dir, "iceberg/types", "--out.layout.max_file_bytes", "600KiB")
	filters := []string{
		"row < 10", "cents < -9000000.00", "wide > 0.0000000000", "f64 > 1000000.5", "word >= 'na'",
		"born < '1700-01-01'", "i32 is null", "u8 = 255",
	}
	printed := strings.Split(peer(t, b.dir, b.url,
		append([]string{"read", b.dir + "/warehouse", "default.t"}, filters...)...), "\n")
	sameRows(t, b.dir, "from 'peer.parquet'", "from 'in.parquet'")
	for i, filter := range filters {
		if want := duck(t, b.dir, "select count(*) from 'in.parquet' where "+filter); !strings.HasPrefix(printed[1+i],
			want+" ") || printed[1] != "10 1" {
			t.Errorf("%s finds rows and files %s, and should find %s rows", filter, printed[1+i], want)
		}
	}
}

func TestPyIcebergSeesEachWriteAndUpdateAtOnce(t *testing.T) {
	needDuck(t)
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	url := "s3://lake" + b.dir + "/warehouse"
	rows := func(from, to int) string {
		return fmt.Sprintf(`select i as id, ['a/b', 'null', null, ''][i %% 4 + 1] as kind, `+
			`date '1969-12-31' + (i // 100)::int as day, (i / 4)::decimal(9,2) as amount, `+
			`'n' || i as note from range(%d, %d) t(i)`, from, to)
	}
	fill := func(mode string, from, to int) {
		duck(t, b.dir, "copy ("+rows(from, to)+") to 'in.parquet'")
		runJob(t, b.dir, fillJob, "--t.url", url, "--t.write", mode)
	}
	expect := func(operations, want string) {
		t.Helper()
		if got := peer(t, b.dir, b.url, "read", url, "default.t",
			"kind = 'null' and day = '1970-01-01'"); !strings.HasPrefix(got, operations+"\n"+
			duck(t, b.dir, "select count(*) from ("+want+") where kind = 'null' and day = '1970-01-01'")+" ") {
			t.Errorf("PyIceberg prints %s", got)
		}
		sameRows(t, b.dir, "from 'peer.parquet'", want)
		runJob(t, b.dir, dumpJob, "--t.url", url)
		sameRows(t, b.dir, "from 'out.parquet'", "select id, kind, day, amount, note from 'peer.parquet'")
	}
	fill("create", 900, 950)
	if r := tryJob(t, b.dir, fillJob, "--t.url", url); !strings.Contains(r.stderr, "write is create") {
		t.Errorf("a second create prints %s", r.stderr)
	}
	fill("overwrite", 0, 150)
	fill("append", 150, 300)
	fill("overwrite_partitions", 250, 320)
	kept := "from (" + rows(0, 200) + " union all " + rows(250, 320) + ")"
	expect("append overwrite append overwrite", kept)
	runJob(t, b.dir, "iceberg/delete_insert", "--t.url", url)
	const hit = "if(id % 7 = 0, id, null)"
	expect("append overwrite append overwrite overwrite",
		"select * replace (amount + (id % 7 = 0)::int as amount), "+hit+kept)
	runJob(t, b.dir, "iceberg/copy_on_write", "--t.url", url)
	expect("append overwrite append overwrite overwrite overwrite",
		"select * replace (amount + 2 * (id % 7 = 0)::int as amount), "+hit+", "+hit+kept)
}

func TestAnUpdateIsRefusedIfAnotherCommitsFirst(t *testing.T) {
	needDuck(t)
	t.Parallel()
	b := bucketOf(t, t.TempDir())
	url := []string{"--t.url", "s3://lake" + b.dir + "/warehouse"}
	duck(t, b.dir, "copy (select 0 as id, 'a' as kind, current_date as day, 1 as amount, 'n' as note) to 'in.parquet'")
	runJob(t, b.dir, fillJob, url...)
	var overtake sync.Once
	p := newProxy(t, b.url, func(r *http.Request) string {
		if strings.HasSuffix(r.URL.Path, ".metadata.json") && r.Method == http.MethodPut {
			overtake.Do(func() { runJob(t, b.dir, "iceberg/delete_insert", url...) })
		}
		return ""
	})
	r := tryJob(t, b.dir, "iceberg/copy_on_write", append(url, "--t.endpoint", p.url)...)
	runJob(t, b.dir, dumpJob, url...)
	if !strings.Contains(r.stderr, "conflicts") || duck(t, b.dir, "select amount::int from 'out.parquet'") != "2" {
		t.Errorf("exit status %d: %s", r.status, r.stderr)
	}
}

func TestATableThatPyIcebergEvolvedIsReadWrittenAndUpdatedThroughAServer(t *testing.T) {
	needDuck(t)
	t.Parallel()
	if _, err := servers.Find("weed"); err != nil {
		t.Skip(err)
	}
	s, dir := ownServer(t, "catalog"), t.TempDir()
	must(t, s.Exec("s3tables.bucket -create -name warehouse -account 000000000000"))
	peer(t, dir, s.Objects, "evolve", s.URL, "shop.evolved")
	lost := 0
	forgetful := newProxy(t, s.URL, func(r *http.Request) string {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/evolved") {
			lost++
			return []string{throttled, lostReply}[lost%2]
		}
		return ""
	})
	flags := []string{"--t.url", forgetful.url, "--t.endpoint", s.Objects}
	const first = `{"id":0,"was_left":"l0","left":"r0","note":null,"shop":{"city":"t0"},"price":0.00,` +
		`"at":"2026-01-01T23:00:00Z"}` + "\n" + `{"id":2,`
	if got := runJob(t, dir, evolvedJob, flags...); !strings.HasPrefix(got, first) || !strings.HasSuffix(got,
		`{"id":6,"was_left":null,"left":"r6","note":"new","shop":null,"price":null,"at":null}`+"\n") {
		t.Fatalf("the rows are\n%s", got)
	}
	writeFile(t, dir, "more.json",
		`{"id":8,"left":"r8","at":"2026-03-01T10:00:00Z"}`+"\n"+`{"id":9,"at":"1969-12-31T10:00:00Z"}`+"\n"+`{"id":11}`)
	runJob(t, dir, extendJob, append(flags, "--t.write", "append")...)
	runJob(t, dir, "iceberg/evolved-delete_insert", flags...)
	runJob(t, dir, "iceberg/evolved-copy_on_write", flags...)
	printed := peer(t, dir, s.Objects, "read", s.URL, "shop.evolved", "at >= '2026-03-01T00:00:00+00:00'",
		"at < '1970-01-01T00:00:00+00:00'")
	const want = "0 l0 R0 ++ t0|2 l2 R2 ++ t2|3 l3 r3 t3|4 l4 R4 ++ t4|5 l5 r5 t5|6 R6 new++|8 R8 ++|9|11"
	if got := duck(t, dir,
		`select string_agg(concat_ws(' ', id, was_left, "left", note, shop.city), `+
			`'|' order by id) from 'peer.parquet'`); got != want ||
		!strings.HasSuffix(printed, "\n1 2\n1 1\n") || lost != 5 {
		t.Errorf("after %d tries to commit, PyIceberg finds %s\n%s", lost, got, printed)
	}
	flags = append(flags, "--t.table", "made")
	runJob(t, dir, extendJob, flags...)
	peer(t, dir, s.Objects, "read", s.URL, "shop.made")
	if duck(t, dir, "select sum(id) from 'peer.parquet'") != "28" {
		t.Error("a table that the job made lacks rows")
	}
}
