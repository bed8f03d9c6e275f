package fuzzing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// mostRows is where a reading stops, because a few bytes may stand for any number of rows. batchRows is small, so that
// seeds take several batches.
const mostRows, batchRows = 300, 3

// Result is all that a reading gave.
type Result struct {
	// Rows are in JSON.
	Rows      []string
	Positions []int64
	Tally     flow.Tally
	Err       error
}

func (r *Result) String() string {
	return fmt.Sprintf("%q at %d\n%+v\n%v", r.Rows, r.Positions, r.Tally, r.Err)
}

// Read reads a file as a job does, and fails if a batch is not fit for the stages that follow.
func Read(t testing.TB, input format.Input, object format.Object, table *schema.Table) *Result {
	t.Helper()
	next, err := input.Open(object, table)
	result := &Result{Err: err}
	for result.Err == nil && result.Tally.Read < mostRows {
		var split format.Split
		split, result.Err = next()
		if result.Err == nil {
			askBounds(split, table)
			result.Add(t, split, table)
		}
	}
	if result.Err == io.EOF {
		result.Err = nil
	}
	return result
}

// askBounds runs the code that reads a split's statistics, which need only return.
func askBounds(split format.Split, table *schema.Table) {
	for _, c := range table.Read() {
		if bounds := split.Bounds(); bounds != nil && !c.Type.IsNested() {
			bounds(c, column.Of(c.Type))
		}
	}
}

// Add is Read for one split, which it releases.
func (r *Result) Add(t testing.TB, split flow.Split, table *schema.Table) {
	t.Helper()
	defer split.Release()
	set, columns := NewSet(table), table.Read()
	if split.Count() < 0 {
		t.Fatalf("a split has %d rows", split.Count())
	}
	b := &flow.Batch{MaxRows: batchRows, Columns: *set}
	r.Err = split.Read(b, set, mostRows-r.Tally.Read, func() error {
		b.Sweep()
		for i, v := range *set {
			if v.Len() != b.Len || len(b.Positions) != b.Len || v.Size(0, b.Len) < 0 {
				t.Fatalf("a batch of %d rows has %d positions, and %d values of %s", b.Len, len(b.Positions), v.Len(),
					columns[i].Name)
			}
		}
		for row := range b.Len {
			spelled := text.RowJSON(columns, *set, row)
			if !utf8.ValidString(spelled) || !json.Valid([]byte(spelled)) {
				t.Fatalf("a row would be written as %q", spelled)
			}
			r.Rows = append(r.Rows, spelled)
		}
		r.Positions = append(r.Positions, b.Positions...)
		return nil
	})
	tally := b.Tally.Take()
	r.Tally.Add(&tally)
	r.Tally.Rejects = append(r.Tally.Rejects, tally.Rejects...)
	if !slices.IsSorted(r.Positions) {
		t.Fatalf("the rows are at %d", r.Positions)
	}
}

// IsWhole reports whether the reading stopped only for lack of rows, or at an error.
func (r *Result) IsWhole() bool { return r.Tally.Read < mostRows }

// CheckCounts fails unless each record that was read is one row, or filtered, or rejected.
func (r *Result) CheckCounts(t testing.TB) {
	t.Helper()
	if r.Tally.Read != int64(len(r.Rows)+len(r.Tally.Rejects))+r.Tally.Filtered {
		t.Fatalf("the counts do not add up: %s", r)
	}
}

// CheckNoPanic fails if the error is a recovered panic. Input that got past a reader's own checks could just as well
// have produced a wrong value.
func (r *Result) CheckNoPanic(t testing.TB) {
	t.Helper()
	if r.Err != nil && strings.Contains(r.Err.Error(), "runtime error") {
		t.Fatal(r.Err)
	}
}

// CheckReadsBack fails unless each row is read from its JSON as the same.
func (r *Result) CheckReadsBack(t testing.TB, table *schema.Table) {
	t.Helper()
	plain := new(schema.Table)
	for _, c := range table.Read() {
		plain.Columns = append(plain.Columns, schema.Column{Name: c.Name, Type: c.Type})
	}
	rows := Rows(t, plain, r.Rows...)
	for row, want := range r.Rows {
		// A json value keeps its spacing.
		if got := text.RowJSON(plain.Read(), rows.Vectors, row); compact(t, got) != compact(t, want) {
			t.Fatalf("%s is read back as %s", want, got)
		}
	}
}

func compact(t testing.TB, spelled string) string {
	var compacted bytes.Buffer
	Must(t, json.Compact(&compacted, []byte(spelled)))
	return compacted.String()
}

// CheckSame fails unless two readings gave the same.
func CheckSame(t testing.TB, a, b *Result) {
	t.Helper()
	if a.String() != b.String() {
		t.Fatalf("two readings differ:\n%s\n\n%s", a, b)
	}
}
