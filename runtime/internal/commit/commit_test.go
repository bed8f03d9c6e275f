package commit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
	"github.com/lookupgen/lookupgen/runtime/internal/rejects"
)

// counter is an input whose rows are the numbers from 1. Its position is the last that it has given.
type counter struct{ last int }

func (c *counter) Save() (any, error) { return c.last, nil }

func (c *counter) Resume(_ *checkpoint.Checkpoint, _ string, token []byte) error {
	if token == nil {
		return nil
	}
	return json.Unmarshal(token, &c.last)
}

// stored is the content of a table.
type stored struct {
	Epoch uint64
	Rows  []int
}

func read(on disk.FS, name string) (content stored, err error) {
	encoded, err := disk.ReadFile(on, "/"+name)
	if err != nil {
		return content, disk.UnlessMissing(err)
	}
	return content, json.Unmarshal(encoded, &content)
}

// table is an output of numbers in one file.
type table struct {
	on   disk.FS
	name string
	// next is what the next commit stores.
	next stored
	// refusal fails each commit.
	refusal error
}

func (t *table) Prepare(_ context.Context, epoch uint64) error {
	t.next.Epoch = epoch
	return nil
}

func (t *table) Publish(context.Context) error {
	if t.refusal != nil {
		return t.refusal
	}
	encoded, _ := json.Marshal(t.next)
	return disk.Replace(t.on, "/"+t.name, "/"+t.name+".tmp", encoded)
}

func (t *table) Replay(_ context.Context, blocks commit.Blocks) error {
	return blocks(func(block []byte) error {
		number, err := strconv.Atoi(string(block))
		t.next.Rows = append(t.next.Rows, number)
		return err
	})
}

// copying is a job that gives numbers to tables and to the rejects, with a commit for each.
type copying struct {
	// tables are atomic, unless their names start with "once". One that is named old=new is the file old.
	tables string
	last   int
	// takes says whether a table gets a number. It gets all if that is nil.
	takes func(table string, number int) bool
	// refusing names a table that refuses to commit.
	refusing, shape string
}

func (j copying) open(on disk.FS) (outputs []*commit.Output, err error) {
	for _, name := range strings.Fields(j.tables) {
		file, renamed, _ := strings.Cut(name, "=")
		t := &table{on: on, name: file}
		if t.next, err = read(on, file); err != nil {
			return nil, err
		}
		if file == j.refusing {
			t.refusal = fmt.Errorf("%s refuses", file)
		}
		o := &commit.Output{Name: max(renamed, file), Table: t, Epoch: t.next.Epoch, Shape: j.shape}
		if strings.HasPrefix(name, "once") {
			o.Guarantee, o.Epoch = commit.AtLeastOnce, 0
		}
		outputs = append(outputs, o)
	}
	return outputs, nil
}

func (j copying) run(on disk.FS) error {
	ctx := context.Background()
	saved, err := checkpoint.Open(on, "/checkpoint")
	if err != nil {
		return err
	}
	defer func() { _ = saved.Close() }()
	outputs, err := j.open(on)
	if err != nil {
		return err
	}
	log := rejects.NewLog("numbers", false, setting.Values{setting.RejectsPath.Name: {"/rejects"}}, on)
	defer log.Discard()
	c, input := commit.New(outputs, log, saved, nil), new(counter)
	defer c.Close()
	c.Inputs = []commit.Participant{commit.Checkpointed("input", input, nil)}
	c.Warn = func(string, ...any) {}
	if err := c.Restore(ctx); err != nil {
		return err
	}
	for input.last < j.last {
		input.last++
		for _, o := range outputs {
			if j.takes != nil && !j.takes(o.Name, input.last) {
				continue
			}
			if err := c.Note(ctx, o, func() []byte { return fmt.Append(nil, input.last) }); err != nil {
				return err
			}
			t := o.Table.(*table)
			t.next.Rows = append(t.next.Rows, input.last)
		}
		if err := log.Add(flow.Reject{At: fmt.Sprint(input.last)}); err != nil {
			return err
		}
		if err := c.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (j copying) must(t *testing.T, on disk.FS) {
	t.Helper()
	if err := j.run(on); err != nil {
		t.Fatal(err)
	}
}

func (j copying) fails(t *testing.T, on disk.FS, message string) {
	t.Helper()
	if err := j.run(on); err == nil || !strings.Contains(err.Error(), message) {
		t.Fatalf("the error is %v, and should have %q", err, message)
	}
}

// rowsOf returns the rows of some tables, with a semicolon between two tables.
func rowsOf(t *testing.T, on disk.FS, tables string) string {
	t.Helper()
	var all []string
	for _, name := range strings.Fields(tables) {
		content, err := read(on, name)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(name, "once") {
			content.Rows = slices.Compact(content.Rows)
		}
		all = append(all, strings.Trim(fmt.Sprint(content.Rows), "[]"))
	}
	return strings.Join(all, "; ")
}

func hasRows(t *testing.T, on disk.FS, tables, want string) {
	t.Helper()
	if got := rowsOf(t, on, tables); got != want {
		t.Errorf("%s have %q, and should have %q", tables, got, want)
	}
}

func rejected(t *testing.T, on disk.FS) (places string) {
	content, err := disk.ReadFile(on, "/rejects")
	if err != nil {
		t.Error(err)
	}
	for line := range strings.Lines(string(content)) {
		var reject struct{ At string }
		if err := json.Unmarshal([]byte(line), &reject); err != nil {
			t.Error(err)
		}
		places += reject.At
	}
	return places
}

func TestEachOutputKeepsItsGuaranteeWhateverFails(t *testing.T) {
	for _, tables := range []string{"a", "a once b c", "once1 once2"} {
		t.Run(tables, func(t *testing.T) {
			t.Parallel()
			work := func(on *disktest.FS) error { return copying{tables: tables, last: 2}.run(on) }
			disktest.Sweep(t, func(*disktest.FS) {}, work, func(on *disktest.FS, _ error) {
				copying{tables: tables, last: 3}.must(t, on)
				for _, name := range strings.Fields(tables) {
					hasRows(t, on, name, "1 2 3")
				}
				if places := rejected(t, on); places != "123" {
					t.Errorf("the rejects are %s", places)
				}
				if names, _ := on.List("/checkpoint"); strings.Contains(fmt.Sprint(names), "spool") {
					t.Errorf("the checkpoint keeps %v", names)
				}
			})
		})
	}
}

// Each run sends a number to another table, as it would if a joined table had changed, and lists them in another order.
func TestARowLandsInOneOutputThoughARestartWouldSendItElsewhere(t *testing.T) {
	t.Parallel()
	shifted := func(tables string, last, by int) copying {
		return copying{tables: tables, last: last, takes: func(table string, number int) bool {
			return table == string(rune('a'+(number+by)%3))
		}}
	}
	disktest.Sweep(t, func(on *disktest.FS) { shifted("a b c", 1, 0).must(t, on) }, func(on *disktest.FS) error {
		return shifted("a b c", 4, 0).run(on)
	}, func(on *disktest.FS, _ error) {
		shifted("c a b", 5, 1).must(t, on)
		landed := strings.Fields(strings.ReplaceAll(rowsOf(t, on, "a b c"), ";", ""))
		slices.Sort(landed)
		if fmt.Sprint(landed) != "[1 2 3 4 5]" {
			t.Errorf("the tables have %s", rowsOf(t, on, "a b c"))
		}
	})
}

func TestARestartThatFailsWhileItCompletesACommitLosesNothing(t *testing.T) {
	t.Parallel()
	disktest.Sweep(t, func(on *disktest.FS) {
		copying{tables: "a b c", last: 1, refusing: "b"}.fails(t, on, "This commit is in a, and not in b, c")
	}, func(on *disktest.FS) error {
		return copying{tables: "a b c", last: 1}.run(on)
	}, func(on *disktest.FS, _ error) {
		copying{tables: "a b c", last: 2}.must(t, on)
		hasRows(t, on, "a b c", "1 2; 1 2; 1 2")
	})
}

func TestOutputsMayBeAddedRenamedAndRemoved(t *testing.T) {
	on := disktest.New()
	copying{tables: "a", last: 1}.must(t, on)
	copying{tables: "b a", last: 2}.must(t, on)
	copying{tables: "b a=z c", last: 3}.must(t, on)
	copying{tables: "c", last: 4}.must(t, on)
	copying{tables: "a c", last: 5}.must(t, on)
	hasRows(t, on, "a b c", "1 2 3 5; 2 3; 3 4 5")
	copying{tables: "d", last: 6}.fails(t, on, "the output d does not hold its commit 5")
}

func TestAnOutputThatWasReplacedIsRefused(t *testing.T) {
	for _, commits := range []int{1, 2} {
		for _, replaced := range []string{"a", "b"} {
			on := disktest.New()
			copying{tables: "a b", last: commits}.must(t, on)
			if err := on.Remove("/" + replaced); err != nil {
				t.Fatal(err)
			}
			copying{tables: "a b", last: 3}.fails(t, on, "the output "+replaced+" does not hold")
		}
	}
}

func TestAnEmptyOutputIsNotTakenForOneThatMissedTheFirstCommit(t *testing.T) {
	on := disktest.New()
	copying{tables: "a", last: 1}.must(t, on)
	if err := on.Rename("/a", "/elsewhere"); err != nil {
		t.Fatal(err)
	}
	copying{tables: "a", last: 2}.fails(t, on, "the output a does not hold its commit 1")
	if err := on.Rename("/elsewhere", "/a"); err != nil {
		t.Fatal(err)
	}
	copying{tables: "a", last: 2}.must(t, on)
	hasRows(t, on, "a", "1 2")
}

func TestACommitThatIsHalfMadeHoldsTheJobToItsOutputs(t *testing.T) {
	on := disktest.New()
	copying{tables: "a b", last: 1, refusing: "b"}.fails(t, on, "completes it when it next starts")
	copying{tables: "a", last: 2}.fails(t, on, "rows that b may have yet to get")
	copying{tables: "a b", last: 2, shape: "other"}.fails(t, on, "run the earlier spec once more")

	const spool = "/checkpoint/spool-1"
	whole, _ := disk.ReadFile(on, spool)
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= 0x80
		for _, damaged := range [][]byte{whole[:at], flipped} {
			_ = disk.WriteFile(on, spool, damaged)
			copying{tables: "a b", last: 2}.fails(t, on, "is damaged")
		}
	}
	_ = disk.WriteFile(on, spool, whole)
	copying{tables: "b", last: 2}.must(t, on) // The decider itself may go.
	hasRows(t, on, "a b", "1; 1 2")
}

// A table of rejects decides if the output is a topic, and --rejects leaves it out.
func TestADeciderIsLeftOutOnlyOnceItHasTheLastCommit(t *testing.T) {
	t.Parallel()
	disktest.Sweep(t, func(on *disktest.FS) { copying{tables: "once a", last: 1}.must(t, on) },
		func(on *disktest.FS) error { return copying{tables: "once a", last: 2}.run(on) },
		func(on *disktest.FS, _ error) {
			err := copying{tables: "once"}.run(on)
			if err != nil && !strings.Contains(err.Error(), "rows that a may have yet to get") {
				t.Fatal(err)
			}
			copying{tables: "once a", last: 2}.must(t, on)
			copying{tables: "once", last: 3}.must(t, on)
			hasRows(t, on, "once a", "1 2 3; 1 2")
		})
	on := disktest.New()
	copying{tables: "once a", last: 1, refusing: "a"}.fails(t, on, "a refuses")
	copying{tables: "once", last: 2}.fails(t, on, "rows that a may have yet to get")
}

func TestAnOutputWithoutRowsIsMadeThoughItMissedTheFirstCommit(t *testing.T) {
	on, onlyA := disktest.New(), func(table string, _ int) bool { return table == "a" }
	copying{tables: "a b", last: 1, takes: onlyA, refusing: "b"}.fails(t, on, "b refuses")
	copying{tables: "a b", last: 1, takes: onlyA}.must(t, on)
	if _, err := on.Stat("/b"); err != nil {
		t.Error(err)
	}
}

func TestWithoutACheckpointAFailureSaysWhatIsCommitted(t *testing.T) {
	on := disktest.New()
	outputs, _ := copying{tables: "input file server once", refusing: "file"}.open(on)
	outputs[0].Turn, outputs[1].Turn = commit.OverInput, commit.InFiles
	err := commit.New(outputs, rejects.NewLog("", false, nil, on), nil, nil).Commit(t.Context())
	if !strings.Contains(fmt.Sprint(err), "file refuses\nThis commit is in once, server, and not in file, input;") {
		t.Errorf("the error is %v", err)
	}
}
