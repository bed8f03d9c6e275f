package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	landingObjects = addSpec("objects/land", `{version: 1, name: land, from: s, into: t, tables: {
  s: {file: {path: in.json}, columns: {id: int64, kind: int8}}, t: {file: {path: out/, format: csv}}}}`)
	followingObjects = addSpec("objects/follow", `{version: 1, name: land, from: s, into: t, tables: {
  s: {file: {path: in.json, follow: true}, columns: {id: int64, kind: int8}}, t: {file: {path: out/, format: csv}}}}`)
	landedObjects = addSpec("objects/back", `{version: 1, name: back, from: t, into: o, select: [id], tables: {
  t: {file: {path: out/, format: csv}, columns: {id: int64}}, o: {file: {path: '-', format: csv, header: false}}}}`)
	updatingObjects = addSpec("objects/update", `{version: 1, name: update, from: s, tables: {
  s: {file: {path: changes.csv}, columns: {id: int64, kind: int8}},
  t: {file: {path: in.json}, columns: {id: int64, kind: int8}}},
  update: {table: t, on: t.id = s.id, set: {kind: s.kind}}}`)
)

// jsonLayout is what stands before the first object, between two and after the last, and how an object is spelled from
// its id and kind.
type jsonLayout struct{ first, between, last, object string }

const (
	compactObject  = `{"id":%d,"kind":%d,"padding":"}{ \" ],%0150d"}`
	indentedObject = "{\n    \"id\": %d,\n    \"kind\": %d,\n    \"padding\": [\n      {\"id\": \"%0150d\"}\n    ]\n  }"
)

var jsonLayouts = map[string]jsonLayout{
	"one line":     {"[", ",", "]", compactObject},
	"indented":     {"[\n  ", ",\n  ", "\n]\n", indentedObject},
	"back to back": {"", "", "", compactObject},
	"in pairs":     {"{\"id\":-1,\"kind\":0}\n", "\n{\"id\":-1,\"kind\":0}", "\n", compactObject},
}

func (l jsonLayout) spell(rows int, kindOf func(id int) int) string {
	objects := make([]string, rows)
	for id := range objects {
		objects[id] = fmt.Sprintf(l.object, id, kindOf(id), 0)
	}
	return l.first + strings.Join(objects, l.between) + l.last
}

func TestEachObjectOfAnyLayoutLandsOnceThroughKills(t *testing.T) {
	const rows, badEvery = 30_000, 997
	for name, layout := range jsonLayouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			var want []int
			writeFile(t, dir, "in.json", layout.spell(rows, func(id int) int {
				if id%badEvery == 0 {
					return 200
				}
				want = append(want, id)
				return 1
			}))
			kills := killUntilDone(t, 3*time.Millisecond, 1.2, func() *exec.Cmd {
				return jobCommand(dir, landingObjects, "--checkpoint", "state", "--commit-interval", "2ms",
					"--rejects", "rejects")
			})
			got := slices.DeleteFunc(sortedNumbers(runJob(t, dir, landedObjects)), func(id int) bool { return id < 0 })
			rejects := readFile(t, dir, "rejects")
			if !slices.Equal(got, want) || strings.Count(rejects, "\n") != rows-len(want) || kills == 0 {
				t.Errorf("after %d kills there are %d rows of %d, and %d rejects", kills, len(got), len(want),
					strings.Count(rejects, "\n"))
			}
			last := map[string]string{
				"one line": "1#29911", "indented": "209372", "back to back": "1#29911", "in pairs": "29912#2",
			}[name]
			if !strings.Contains(rejects, `in.json:`+last+`"`) {
				t.Errorf("no reject is at %s: %s", last, rejects[len(rejects)-500:])
			}
		})
	}
}

// The job of this fixture stopped at its 31st line, when a position in JSON was a line's number.
func TestACheckpointOfVersion1ResumesInTheMiddleOfJSON(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint-v1-json")))
	var file strings.Builder
	var want []int
	for id := range 40 {
		kind := 200
		if id != 35 {
			kind, want = 1, append(want, id)
		}
		fmt.Fprintf(&file, `{"id":%d,"kind":%d,"padding":"%0100000d"}`+"\n", id, kind, 0)
	}
	writeFile(t, dir, "in.json", file.String())
	runJob(t, dir, landingObjects, "--checkpoint", "state", "--rejects", "rejects")
	if got := sortedNumbers(runJob(t, dir, landedObjects)); !slices.Equal(got, want) {
		t.Errorf("the rows are %d", got)
	}
}

func TestAnUpdateKeepsTheLayoutOfJSON(t *testing.T) {
	t.Parallel()
	const rows = 12_000
	for name, layout := range jsonLayouts {
		dir := t.TempDir()
		writeFile(t, dir, "in.json", layout.spell(rows, func(int) int { return 1 }))
		writeFile(t, dir, "changes.csv", "id,kind\n0,7\n6000,7\n11999,7\n")
		runJob(t, dir, updatingObjects)
		want := layout.spell(rows, func(id int) int {
			return map[bool]int{true: 7, false: 1}[id%6000 == 0 || id == rows-1]
		})
		if readFile(t, dir, "in.json") != want {
			t.Errorf("%s: the file is not as it should be", name)
		}
	}
}

func TestAnUpdateLeavesANumberThatWasAStringOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.json", `[{"id":1,"kind":"1"},{"id":2,"kind":"1"},{"id":3,"kind":1}]`)
	writeFile(t, dir, "changes.csv", "id,kind\n1,7\n2,\n3,7\n")
	runJob(t, dir, updatingObjects)
	if got := readFile(t, dir, "in.json"); got != `[{"id":1,"kind":"7"},{"id":2,"kind":null},{"id":3,"kind":7}]` {
		t.Errorf("the file is %s", got)
	}
}

// The file grows by pieces that end anywhere, and the job is stopped after each.
func TestAFollowedFileOfAnyLayoutIsReadOn(t *testing.T) {
	const rows, pieces = 9, 4
	for name, layout := range jsonLayouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, whole := t.TempDir(), layout.spell(rows, func(int) int { return 1 })
			file, err := os.Create(filepath.Join(dir, "in.json"))
			must(t, err)
			defer func() { must(t, file.Close()) }()
			landed := func() []int {
				return slices.DeleteFunc(sortedNumbers(tryJob(t, dir, landedObjects).stdout), func(id int) bool {
					return id < 0
				})
			}
			for piece := range pieces {
				_, err := io.WriteString(file, whole[piece*len(whole)/pieces:(piece+1)*len(whole)/pieces])
				must(t, err)
				job := jobCommand(dir, followingObjects, "--checkpoint", "state", "--commit-interval", "10ms")
				must(t, job.Start())
				defer func() { _ = job.Process.Kill() }()
				eventually(t, "the whole objects are read", func() bool {
					return len(landed()) >= (piece+1)*rows/pieces
				})
				must(t, job.Process.Signal(syscall.SIGTERM))
				must(t, job.Wait())
			}
			if got := landed(); !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6, 7, 8}) {
				t.Errorf("the rows are %d", got)
			}
		})
	}
}

func TestAnArrayOnOneLineIsReadInBoundedMemory(t *testing.T) {
	t.Parallel()
	const first, more = 100, 400 // megabytes
	job := jobCommand(t.TempDir(), landingObjects, "--s.path", "-", "--t.path", os.DevNull, "--threads", "2")
	input := startWithInput(t, job, "[")
	defer func() { _ = job.Process.Kill() }()
	megabyte := strings.Repeat(fmt.Sprintf(compactObject+",", 1, 1, 0), 5500)
	before := peakAfter(t, job, input, megabyte, first)
	after := peakAfter(t, job, input, megabyte, more)
	_, err := io.WriteString(input, "{}]")
	must(t, err)
	must(t, input.Close())
	must(t, job.Wait())
	if grown := (after - before) >> 10; grown > more/4 {
		t.Errorf("%d MB more of an array took %d MiB more", more, grown)
	}
}
