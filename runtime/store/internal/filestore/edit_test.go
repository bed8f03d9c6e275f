package filestore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/job"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/update"
)

type assigned struct{ Kind, Note column.Bytes }

func (c *assigned) Vectors() []column.Vector { return []column.Vector{&c.Kind, &c.Note} }

func (c *items) appendIDs(b *flow.Batch, keys *key.Batch) {
	for row := range b.Len {
		keys.Word(key.IntWord(c.ID.At(row)))
	}
}

// updating returns the job that gives each row at a path the kind and note that its id has in changes.csv.
func updating(path string, mode update.Mode) *job.Job {
	target, updated := itemsAt(path), itemsAt(path)
	target.Name = "target"
	updated.Columns = updated.Columns[1:]
	newWorker := func() *update.Worker {
		b, changes, rows := new(flow.Batch), new(items), new(items)
		return &update.Worker{
			Pipeline: flow.NewPipeline(b, changes, func(out *assigned) {
				out.Kind.AppendAll(&changes.Kind)
				out.Note.AppendAll(&changes.Note)
			}),
			Target:     rows,
			Keys:       func(keys *key.Batch) { changes.appendIDs(b, keys) },
			TargetKeys: rows.appendIDs,
		}
	}
	plan := update.Plan{Mode: mode, Updated: updated, Changes: itemsAt(""), NewWorker: newWorker}
	j := copying("changes.csv", "unused.csv")
	j.Outputs = []flow.Output{update.Of(file.Target(target, inputFor(path)), plan)}
	return j
}

func (t folder) update(path string, mode update.Mode, changes string, args ...string) job.Stats {
	t.Helper()
	t.putRows("changes.csv", changes)
	return t.run(updating(path, mode), args...)
}

func (t folder) expectInAnyOrder(path string, want []string) {
	t.Helper()
	rows, _ := t.rows(path)
	got := strings.Fields(rows)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("%s has %q, want %q", path, got, want)
	}
}

// contents returns every file below a folder.
func (t folder) contents(below string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, path := range t.glob(below + "**") {
		content, err := os.ReadFile(path)
		t.must(err)
		all[path] = string(content)
	}
	return all
}

var modes = []update.Mode{update.CopyOnWrite, update.MergeOnRead, update.DeleteInsert}

func TestUpdatesInAnyMixOfModesGiveTheRowsOfAModel(test *testing.T) {
	t := newFolder(test)
	random := rand.New(rand.NewPCG(3, 4))
	model := make([]string, 30)
	change := func(id, round int) string {
		model[id] = fmt.Sprintf("%d,%c,n%d", id, 'a'+random.IntN(4), round)
		return model[id]
	}
	for id := range model {
		change(id, 0)
	}
	t.write("lake/", strings.Join(model, " "))
	for round := 1; round <= 24; round++ {
		var changes []string
		for range 1 + random.IntN(5) {
			changes = append(changes, change(random.IntN(len(model)), round))
		}
		t.update("lake/", modes[random.IntN(len(modes))], strings.Join(changes, " "))
		t.expectInAnyOrder("lake/", slices.Clone(model))
		if round%8 == 0 {
			t.run(updating("lake/", update.MergeOnRead), "compact")
			t.expectInAnyOrder("lake/**/*.parquet", slices.Clone(model))
		}
	}
}

func TestOnlyCopyOnWriteChangesPlainFilesAndOnlyThoseThatAreHit(test *testing.T) {
	for _, mode := range modes {
		t := newFolder(test)
		t.write("lake/", "1,a,x 2,a,x 3,b,x")
		hit, missed := t.contents("lake/kind=a/"), t.contents("lake/kind=b/")
		t.update("lake/", mode, "2,a,y 9,a,y")
		t.expect("lake/", "1,a,x 2,a,y 3,b,x")

		isRewritten := !maps.Equal(t.contents("lake/kind=a/"), hit)
		if isRewritten != (mode == update.CopyOnWrite) || !maps.Equal(t.contents("lake/kind=b/"), missed) {
			t.Errorf("mode %d has written the wrong files", mode)
		}
		if mode != update.CopyOnWrite {
			t.fails("has updates pending", copying("lake/**/*.parquet", "out.csv"))
		}
	}
}

func TestAFileWhoseRowsHaveAllMovedIsRemoved(test *testing.T) {
	t := newFolder(test)
	t.write("lake/", "1,a,x 2,b,x")
	t.update("lake/", update.CopyOnWrite, "1,c,y")
	t.expect("lake/**/*.parquet", "2,b,x 1,c,y")
	if _, err := os.Stat("lake/kind=a"); !os.IsNotExist(err) {
		t.Errorf("the empty partition is still there: %v", err)
	}
}

func TestCopyOnWriteNeverCompactsHalfOfAPendingMove(test *testing.T) {
	for _, change := range []string{"1,c,z", "2,a,z"} {
		t := newFolder(test)
		t.write("lake/", "1,a,x 2,a,x")
		t.update("lake/", update.MergeOnRead, "1,c,y")
		t.update("lake/", update.CopyOnWrite, change)
		whole, _ := t.rows("lake/")
		t.expect("lake/**/*.parquet", whole)
	}
}

func TestOneFileOrAnotherToolsFolderIsRewrittenInPlace(test *testing.T) {
	for path, written := range map[string]string{
		"data/items.csv":     "data/items.csv",
		"data/items.csv.gz":  "data/items.csv.gz",
		"data/":              "data/items.csv",
		"lake/items.parquet": "lake/items.parquet",
	} {
		t := newFolder(test)
		t.write(written, "1,a,x 2,a,x")
		checksum := strings.Replace(written, "/", "/.", 1) + ".crc"
		t.put(checksum, "stale")
		t.update(path, update.CopyOnWrite, "2,b,y")
		t.expect(written, "1,a,x 2,b,y")
		if _, err := os.Stat(checksum); !os.IsNotExist(err) {
			t.Errorf("%s is still there: %v", checksum, err)
		}
	}
}

func TestADryRunCountsWhatTheUpdateDoesAndWritesNothing(test *testing.T) {
	for _, mode := range modes {
		t := newFolder(test)
		t.write("lake/", "1,a,x 2,a,x 3,b,x")
		t.update("lake/", update.MergeOnRead, "1,c,y")
		before := t.contents("lake/")
		dry := t.update("lake/", mode, "2,a,z", "--dry-run")
		if !maps.Equal(t.contents("lake/"), before) {
			t.Errorf("mode %d has changed the dataset", mode)
		}
		done := t.update("lake/", mode, "2,a,z")
		if dry.Update.RowsUpdated != 1 || dry.Update.BytesWritten != done.Update.BytesWritten {
			t.Errorf("mode %d: the dry run counts %+v, and the update %+v", mode, dry.Update, done.Update)
		}
	}
}

func TestAnUpdateRefusesAPathThatItCannotCommitTo(test *testing.T) {
	t := newFolder(test)
	t.write("lake/", "1,a,x")
	t.putRows("data/items.csv", "1,a,x")
	t.putRows("changes.csv", "1,a,y")
	for path, reason := range map[string]string{
		"data/*.csv":               "takes one file, or a dataset",
		"data":                     "end the path in /",
		"lake/kind=a/":             "a part of the dataset",
		t.glob("lake/kind=a/*")[0]: "a part of the dataset",
	} {
		t.fails(reason, updating(path, update.CopyOnWrite))
	}
	t.fails("which only a dataset can", updating("data/items.csv", update.MergeOnRead))
}
