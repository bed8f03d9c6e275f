package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

const listsTable = `s: {file: {path: s.jsonl}, columns: {id: int32, note: string, a: list<int32>, b: list<int32>}}`

var (
	crossingJob = addSpec("limits/cross", `{version: 1, name: l, from: s, into: out, select: [c.size], joins: [
  {collect: c, joins: [{unnest: s.a, as: x}, {unnest: s.b, as: y}], select: [count(*) as size]}],
  tables: {`+printedTable+`, `+listsTable+`}}`)
	repeatingJob = addSpec("limits/repeat", `{version: 1, name: l, from: s, into: out, joins: [{unnest: s.a, as: x}],
  where: x = 0, select: [length(s.note) as n], tables: {`+printedTable+`, `+listsTable+`}}`)
	zippingJob = addSpec("limits/zip",
		`{version: 1, name: l, from: s, into: out, select: [c.total, len(s.a) as n], joins: [
  {collect: c, joins: [{unnest: s.a, as: x, position: n}], select: ["sum(s.b[n] - x + len(s.a)) as total"]}],
  tables: {`+printedTable+`, `+listsTable+`}}`)
	listCopyingJob = addSpec("limits/copy", `{version: 1, name: l, from: s, into: out, select: [c.size], joins: [
  {collect: c, joins: [{unnest: s.b, as: x}, {unnest: "[0]", as: y}], select: [count(s.a) as size]}],
  tables: {`+printedTable+`, `+listsTable+`}}`)
	starJob = addSpec("limits/star", `{version: 1, name: l, from: s, into: out, joins: [{unnest: s.a, as: x}],
  tables: {out: {file: {path: "-", format: json}}, `+listsTable+`}}`)
	squaringJob = addSpec("limits/square", `{version: 1, name: l, from: s, into: out, select: [length(c.all) as n],
  joins: [{unnest: s.a, as: x}, {collect: c, joins: [{unnest: "[s.note]", as: y}, {unnest: s.b, as: z}],
    select: ["string_agg(y, '') as all"]}],
  tables: {`+printedTable+`, `+listsTable+`}}`)
	gatheringJob = addSpec("limits/list", `{version: 1, name: l, from: s, into: out, joins: [
  {unnest: s.a, as: x},
  {collect: c, joins: [{inner: t, on: t.n >= s.id + x}], select: ["list(t.n * (100 // (s.id - 700))) as all"]}],
  select: [s.id, len(c.all) as size, "c.all[1] as first"],
  tables: {`+printedTable+`, `+listsTable+`, t: {file: {path: t.csv}, columns: {n: int64}}}}`)
)

func numberList(length int) string { return "[" + strings.TrimSuffix(series(length, "#,"), ",") + "]" }

func specOfNestedCollects(depth int) string {
	steps := "[{unnest: s.a, as: x}]"
	for level := range depth {
		steps = fmt.Sprintf("[{collect: c%d, joins: %s, select: [count(*) as size]}]", level, steps)
	}
	return printingSpec("a: list<int32>", "select: [size]\njoins: "+steps+"\n")
}

func TestLimitsOfUnnestAndCollect(t *testing.T) {
	t.Parallel()
	tryLimits(t, []limit{
		{name: "levels of collect", most: 8, refusal: "limit of 8", prepare: generating(specOfNestedCollects)},
		{
			name: "thousands of elements of one row", most: 4096, refusal: "the limit is 16777216",
			working: budget{6, 1024},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				writeFile(t, dir, "s.jsonl", fmt.Sprintf(`{"a": %s, "b": %s}`, numberList(size), numberList(4096)))
				return jobCommand(dir, crossingJob), fmt.Sprintln(size * 4096)
			},
		},
		{
			name: "MiB repeated for one row", most: 1024, refusal: "limit of 1 GiB", working: budget{10, 2560},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				const length = 1<<20 - 4
				note := strings.Repeat("x", length)
				writeFile(t, dir, "s.jsonl", fmt.Sprintf(`{"note": %q, "a": %s}`, note, numberList(size)))
				return jobCommand(dir, repeatingJob), fmt.Sprintln(length)
			},
		},
		{
			name: "MiB of a list copied for one row", most: 1024, refusal: "limit of 1 GiB", working: budget{30, 4096},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				const length = 1<<18 - 2
				writeFile(t, dir, "s.jsonl", fmt.Sprintf(`{"a": %s, "b": %s}`, numberList(length), numberList(size)))
				return jobCommand(dir, listCopyingJob), fmt.Sprintln(size)
			},
		},
		{
			name: "MiB collected for one row", most: 1023, refusal: `collect "c" for this one row`,
			working: budget{30, 4096}, refusing: budget{30, 4096},
			prepare: func(t *testing.T, dir string, size int) (*exec.Cmd, string) {
				note := strings.Repeat("x", 1024)
				writeFile(t, dir, "s.jsonl",
					fmt.Sprintf(`{"note": %q, "a": %s, "b": %s}`, note, numberList(size), numberList(1024)))
				return jobCommand(dir, squaringJob), strings.Repeat(fmt.Sprintln(1<<20), size)
			},
		},
	})
}

// A copy of this list for each of its elements would take 40 GB.
func TestALongListThatIsSelectedForEachElementRejectsItsRow(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "s.jsonl", fmt.Sprintf(`{"a": %s}`+"\n"+`{"id": 2, "a": [7]}`, numberList(100_000)))
	expectOutput(t, jobCommand(dir, starJob, "--rejects", "rejects"), modest,
		`{"id":2,"note":null,"a":[7],"b":null,"x":7}`+"\n")
	if rejects := readFile(t, dir, "rejects"); !strings.Contains(rejects, "limit of 1 GiB") {
		t.Errorf("the rejects are %.300s", rejects)
	}
}

// A copy of these lists for each of their elements would take terabytes.
func TestALongListIsNotRepeatedForItsElements(t *testing.T) {
	t.Parallel()
	const length = 1_000_000
	dir := t.TempDir()
	writeFile(t, dir, "s.jsonl", fmt.Sprintf(`{"a": %s, "b": %[1]s}`, numberList(length)))
	expectOutput(t, jobCommand(dir, zippingJob), budget{4, 384}, fmt.Sprintf("%d,%d\n", length*length, length))
}

// The lists of these rows, which are one batch, take 480 MB together.
func TestACollectHandsOnLargeResultsInParts(t *testing.T) {
	t.Parallel()
	const rows, matches, failing = 1000, 30_000, 700
	dir := t.TempDir()
	writeFile(t, dir, "s.jsonl", series(rows, `{"id": #, "a": [0, 1]}`+"\n"))
	writeFile(t, dir, "t.csv", "n\n"+series(matches, "#\n"))
	var want strings.Builder
	for id := range rows {
		for x := 0; x < 2 && id != failing; x++ {
			fmt.Fprintf(&want, "%d,%d,%d\n", id, matches-id-x, (id+x)*(100/(id-failing)))
		}
	}
	expectOutput(t, jobCommand(dir, gatheringJob, "--rejects", "rejects"), budget{20, 320}, want.String())
	rejects := readFile(t, dir, "rejects")
	if strings.Count(rejects, "\n") != 1 || !strings.Contains(rejects, `"at":"s.jsonl:701"`) {
		t.Errorf("the rejects are %s", rejects)
	}
}
