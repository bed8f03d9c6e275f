package commit_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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

// table is an output of numbers in one file, which keeps whichever guarantee it is given.
type table struct {
	on        disk.FS
	name      string
	guarantee commit.Guarantee
	// next is what the next commit stores.
	next stored
}

func (t *table) Name() string                { return t.name }
func (t *table) Guarantee() commit.Guarantee { return t.guarantee }
func (t *table) LastEpoch() uint64           { return t.next.Epoch }

func (t *table) Restore(_ *checkpoint.Checkpoint, token []byte) error {
	if token == nil {
		return nil
	}
	return errors.Join(json.Unmarshal(token, &t.next), t.Publish(context.Background()))
}

// Prepare stages an idempotent table's whole content in its token.
func (t *table) Prepare(_ context.Context, epoch uint64) (any, error) {
	t.next.Epoch = epoch
	if t.guarantee == commit.Idempotent {
		return t.next, nil
	}
	return nil, nil
}

func (t *table) Publish(context.Context) error {
	encoded, _ := json.Marshal(t.next)
	return disk.Replace(t.on, "/"+t.name, "/"+t.name+".tmp", encoded)
}

// copyNumbers gives each number up to last to every table and to the rejects, with a commit for each.
func copyNumbers(on disk.FS, guarantees []commit.Guarantee, last int) error {
	saved, err := checkpoint.Open(on, "/checkpoint")
	if err != nil {
		return err
	}
	defer func() { _ = saved.Close() }()
	input := new(counter)
	c := commit.Coordinator{Checkpoint: saved, Inputs: []commit.Participant{commit.Checkpointed("input", input, nil)}}
	var tables []*table
	for i, guarantee := range guarantees {
		t := &table{on: on, name: fmt.Sprint("table", i), guarantee: guarantee}
		if t.next, err = read(on, t.name); err != nil {
			return err
		}
		tables = append(tables, t)
		c.Outputs = append(c.Outputs, t)
	}
	log := rejects.NewLog("numbers", setting.Values{setting.RejectsPath.Name: {"/rejects"}}, on)
	defer log.Discard()
	c.Outputs = append(c.Outputs, log)
	if err := c.Restore(); err != nil {
		return err
	}
	for input.last < last {
		input.last++
		for _, t := range tables {
			t.next.Rows = append(t.next.Rows, input.last)
		}
		if err := log.Add(flow.Reject{At: fmt.Sprint(input.last)}); err != nil {
			return err
		}
		if err := c.Commit(context.Background()); err != nil {
			return err
		}
	}
	return nil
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
	for name, guarantees := range map[string][]commit.Guarantee{
		"an output decides":  {commit.Idempotent, commit.AtLeastOnce, commit.Atomic, commit.Idempotent},
		"the record decides": {commit.AtLeastOnce, commit.Idempotent, commit.AtLeastOnce},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			work := func(on *disktest.FS) error { return copyNumbers(on, guarantees, 2) }
			disktest.Sweep(t, func(*disktest.FS) {}, work, func(on *disktest.FS, _ error) {
				if err := copyNumbers(on, guarantees, 3); err != nil {
					t.Fatal(err)
				}
				for i, guarantee := range guarantees {
					content, err := read(on, fmt.Sprint("table", i))
					if guarantee == commit.AtLeastOnce {
						content.Rows = slices.Compact(content.Rows)
					}
					if err != nil || !slices.Equal(content.Rows, []int{1, 2, 3}) {
						t.Errorf("table %d has %v: %v", i, content.Rows, err)
					}
				}
				if places := rejected(t, on); places != "123" {
					t.Errorf("the rejects are %s", places)
				}
			})
		})
	}
}

func TestOnlyOneOutputDecides(t *testing.T) {
	err := copyNumbers(disktest.New(), []commit.Guarantee{commit.Atomic, commit.Atomic}, 1)
	if err == nil || !strings.Contains(err.Error(), "only one output") {
		t.Errorf("the error is %v", err)
	}
}
