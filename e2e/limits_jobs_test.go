package e2e

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

const printedTable = `out: {file: {path: "-", format: csv, header: false}}`

var (
	fanOutJob = addSpec("limits/fan-out",
		`{version: 1, name: l, from: s, into: out, where: x.n + y.n = 0, select: [s.k],
  joins: [{inner: a, as: x, on: x.k = s.k}, {inner: b, as: y, on: y.k = s.k}], tables: {`+printedTable+
			`, s: {file: {path: s.csv}, columns: {k: int8}},
  a: {file: {path: a.csv}, columns: {k: int8, n: int16}}, b: {file: {path: b.csv}, columns: {k: int8, n: int16}}}}`)
	scanningJob = addSpec("limits/scan",
		`{version: 1, name: l, from: s, into: out, select: [t.k], joins: [{left: t, on: t.k = s.k}],
  tables: {`+printedTable+`, s: {file: {path: s.csv}, columns: {k: int64}}, t: {file: {path: t.csv}, key: [k], `+
			`columns: {k: int64 not null}}}}`)
	storingJob = addSpec("limits/store", `{version: 1, name: l, from: s, into: t,
  tables: {s: {file: {path: t.csv}, columns: {k: int64 not null, note: string}}, t: {pebble: {path: t}, key: [k]}}}`)
	askingJob = addSpec("limits/ask",
		`{version: 1, name: l, from: s, into: out, select: [length(t.note) as n], joins: [{left: t, on: t.k <= s.k}],
  tables: {`+printedTable+`, s: {file: {path: s.csv}, columns: {k: int64}}, t: {pebble: {path: t}, key: [k], `+
			`columns: {k: int64 not null, note: string}}}}`)
	connectingJob = addSpec("limits/connect",
		`{version: 1, name: l, from: s, into: out, select: [t.n], joins: [{inner: t, on: t.k = s.k}],
  tables: {`+printedTable+`, s: {file: {path: s.csv}, columns: {k: int64}}, t: {redis: {url: "${URL}", key_template: `+
			`"limits:{k}"}, columns: {k: int64 not null, n: int32}}}}`)
	partitioningJob = addSpec("limits/partition", `{version: 1, name: l, from: s, into: t,
  tables: {s: {file: {path: s.csv}, columns: {note: string, k: int64}},
  t: {file: {path: t/, format: csv}, layout: {partition_by: [note]}}}}`)
)

// fanOut prepares two joins that make size rows of one. Only the first of those passes where.
func fanOut(t *testing.T, dir string, size int) (*exec.Cmd, string) {
	factor := 4096
	for size%factor != 0 {
		factor--
	}
	writeFile(t, dir, "s.csv", "k\n1\n")
	writeFile(t, dir, "a.csv", "k,n\n"+series(factor, "1,#\n"))
	writeFile(t, dir, "b.csv", "k,n\n"+series(size/factor, "1,#\n"))
	return jobCommand(dir, fanOutJob), "1\n"
}

// storeReply prepares a batch of size keys, each of which finds one row of a little under a MiB.
func storeReply(memory string) preparer {
	return func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
		const length = 1<<20 - 64
		writeFile(t, dir, "t.csv", "k,note\n0,"+strings.Repeat("x", length)+"\n")
		runJob(t, dir, storingJob)
		writeFile(t, dir, "s.csv", "k\n"+series(size, "#\n"))
		return jobCommand(dir, askingJob, "--memory", memory), strings.Repeat(fmt.Sprintln(length), size)
	}
}

// withFlag prepares a join of some splits, with a flag of that size.
func withFlag(name string) preparer {
	return func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
		keys := series(500_000, "#\n")
		writeFile(t, dir, "s.csv", "k\n"+keys)
		writeFile(t, dir, "t.csv", "k\n"+keys)
		return jobCommand(dir, scanningJob, name, strconv.Itoa(size)), keys
	}
}

// folderName prepares a row whose partition has a name of size bytes. The value starts with this text, which takes so
// many of them.
func folderName(start string, spelled int) preparer {
	return func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
		note := start + strings.Repeat("x", size-len("note=")-spelled)
		writeFile(t, dir, "s.csv", "note,k\n"+note+",1\n")
		thenRead := exec.Command("sh", "-c", `"$0" `+partitioningJob+` && "$1" limits/csv --s.path t/`,
			jobPath(t, partitioningJob), jobPath(t, "limits/csv"))
		thenRead.Dir = dir
		return thenRead, fmt.Sprintln(len(note))
	}
}

func TestLimitsOfJobs(t *testing.T) {
	t.Parallel()
	tryLimits(t, []limit{
		{
			name: "rows of one row", most: 1 << 24, over: []int{1<<24 + 4096}, prepare: fanOut,
			refusal: "more than 16777216 rows",
			working: budget{10, 1536}, refusing: budget{6, 1024},
		},
		{
			name: "MiB from a store", most: 256, prepare: storeReply("1MiB"), refusal: "--memory has room for",
			working: budget{10, 2048}, refusing: budget{6, 2048},
		},
		{
			name: "MiB from a store with more memory", most: 512, prepare: storeReply("512MiB"),
			refusal: "--memory has room for",
			working: budget{20, 4096}, refusing: budget{20, 3072},
		},
		{name: "name of a folder", most: 255, prepare: folderName("", 0), refusal: "the limit is 255 bytes"},
		{
			name: "escaped name of a folder", most: 255, prepare: folderName("a/b", len("a%2Fb")),
			refusal: "the limit is 255 bytes",
		},
		{
			name: "threads", most: 1024, prepare: withFlag("--threads"), refusal: "limit of 1024",
			working: budget{3, 256},
		},
		{
			name: "batch-rows", most: 1 << 22, prepare: withFlag("--batch-rows"), refusal: "limit of 4194304",
			working: budget{3, 256},
		},
		{
			name: "connections", most: 256, refusal: "limit of 256", working: budget{5, 512},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				redis := server(t, "redis")
				must(t, redis.Exec("hset\tlimits:999\tn\t7"))
				writeFile(t, dir, "s.csv", "k\n"+series(1000, "#\n"))
				return withEnv(jobCommand(dir, connectingJob, "--t.max_keys", "1", "--t.connections",
					strconv.Itoa(size)), "URL="+redis.URL), "7\n"
			},
		},
	})
}
