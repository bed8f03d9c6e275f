package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func waitingSpec(name, layout string) string {
	return addSpec("memory/"+name, `
version: 1
name: converted
tables:
  orders:
    file: {path: orders.csv}
    time: {column: at, lateness: 200h}
    columns: {id: int64, symbol: int32, region: int16, at: {type: timestamp, format: epoch_s}, note: string}
  rates:
    file: {path: rates.csv}
    key: [symbol]
    time: {column: at, lateness: 0s}
    columns: {symbol: int32, at: {type: timestamp, format: epoch_s}, rate: float64}
  out:
    file: {path: `+name+`/, format: parquet}
    layout: `+layout+`
from: orders
joins:
  - {inner: rates, as_of: orders.at, on: rates.symbol = orders.symbol}
select: [orders.*, rates.rate]
into: out
`)
}

var (
	sortingJob    = waitingSpec("sorted", "{partition_by: [region], sort_by: [note]}")
	scatteringJob = waitingSpec("scattered", "{partition_by: [region]}")
)

var sparseJob = addSpec("memory/sparse", `
version: 1
name: sparse
tables:
  s:
    file: {path: s.csv}
    time: {column: at, lateness: 0s}
    columns: {k: int64, at: {type: timestamp, format: epoch_s}}
  v:
    file: {path: v.csv}
    key: [k]
    time: {column: at, lateness: 0s}
    columns: {k: int64, at: {type: timestamp, format: epoch_s}, doc: string}
  out: {file: {path: "-", format: csv, header: false}}
from: s
joins:
  - {inner: v, as_of: s.at, on: v.k = s.k}
select: ["left(v.doc, 7) as version"]
into: out
`)

// writeLines writes a file of a header and a line for each number below count.
func writeLines(t *testing.T, path, header string, count int, line func(n int) string) {
	t.Helper()
	file, err := os.Create(path)
	must(t, err)
	buffered := bufio.NewWriter(file)
	_, _ = fmt.Fprintln(buffered, header) // Flush reports errors.
	for n := range count {
		_, _ = fmt.Fprintln(buffered, line(n))
	}
	must(t, buffered.Flush())
	must(t, file.Close())
}

// The orders take 300 MB, and half of them wait at any time, so the state, the sort and the open files would each fill
// --memory alone.
func TestAJobThatWaitsSortsAndPartitionsStaysWithinItsMemory(t *testing.T) {
	t.Parallel()
	const orders, symbols, mebibytes = 1_500_000, 1000, 256
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	padding := strings.Repeat("x", 150)
	writeLines(t, filepath.Join(dir, "orders.csv"), "id,symbol,region,at,note", orders, func(n int) string {
		return fmt.Sprintf("%d,%d,%d,%d,%x%s",
			n, random.IntN(symbols), random.IntN(60), symbols+n, random.Uint64(), padding)
	})
	writeLines(t, filepath.Join(dir, "rates.csv"), "symbol,at,rate", orders, func(n int) string {
		return fmt.Sprintf("%d,%d,%d.5", n%symbols, n, n)
	})
	for _, job := range []string{sortingJob, scatteringJob} {
		command := jobCommand(dir, job, "--memory", fmt.Sprint(mebibytes, "MiB"))
		r := runWithin(t, command, budget{seconds: 120, mebibytes: mebibytes})
		if r.status != 0 || !strings.Contains(r.stderr, "read 1,500,000 rows, wrote 1,500,000") {
			t.Errorf("%s: exit status %d: %s", job, r.status, r.stderr)
		}
	}
}

// Few rows are due between two prunings of the versions, so one split has snapshots of many generations of the table.
func TestFewRowsAmongManyVersionsKeepLittleMemory(t *testing.T) {
	t.Parallel()
	const versions, keys, gap = 600_000, 100, 1000
	dir, padding := t.TempDir(), strings.Repeat("x", 400)
	writeLines(t, filepath.Join(dir, "v.csv"), "k,at,doc", versions, func(n int) string {
		return fmt.Sprintf("%d,%d,%07d%s", n%keys, n, n, padding)
	})
	var want strings.Builder
	writeLines(t, filepath.Join(dir, "s.csv"), "k,at", versions/gap, func(n int) string {
		fmt.Fprintf(&want, "%07d\n", n*gap)
		return fmt.Sprintf("0,%d", n*gap+1)
	})
	expectOutput(t, jobCommand(dir, sparseJob, "--memory", "96MiB"), budget{seconds: 30, mebibytes: 96}, want.String())
}
