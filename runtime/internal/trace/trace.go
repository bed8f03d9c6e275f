// Package trace records the way of one row through a job, for --trace. The steps tell it what they do with that row,
// and the job prints the whole at its end.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/linepos"
	"github.com/lookupgen/lookupgen/runtime/internal/original"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Row is the record of one row. Its methods are safe for concurrent use, and its fields are set before the first row
// is read.
type Row struct {
	// At names the row as a reject does.
	At string
	// IsAlone is set if no other row can change what becomes of this one, so that only it need be read.
	IsAlone bool
	// Source is the table that the row is read from, and Outputs are the tables that the job writes.
	Source  *schema.Table
	Outputs []*schema.Table

	// The row is on a line of what has this prefix, after so many other records of that line.
	prefix       string
	line, before int64

	mutex sync.Mutex
	way   way
	// other is the prefix of some other rows, which shows how rows are named if this one is not found.
	other string
}

var placePattern = regexp.MustCompile(`^(?s)(.*[:@])(\d{1,18})(?:#([1-9]\d{0,5}))?$`)

// Of returns the record for the row that a reject's at names.
func Of(at string) (*Row, error) {
	parts := placePattern.FindStringSubmatch(at)
	if parts == nil {
		return nil, errors.New("it takes a row's place as a reject has it, such as orders.csv:137, " +
			"or orders/2@5081 for a topic's partition and offset")
	}
	r := &Row{At: at, prefix: parts[1]}
	// The pattern allows only numbers that fit.
	r.line, _ = strconv.ParseInt(parts[2], 10, 64)
	nth, _ := strconv.ParseInt(cmp.Or(parts[3], "1"), 10, 64)
	r.before = nth - 1
	return r, nil
}

// Position returns the row's line, number or offset.
func (r *Row) Position() int64 { return r.line }

// IsIn reports whether the row is in the file or the partition whose rows have this prefix.
func (r *Row) IsIn(prefix string) bool {
	if prefix == r.prefix || absolute(prefix) == absolute(r.prefix) {
		return true
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.other == "" {
		r.other = prefix
	}
	return false
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}

// Is reports whether a place is the row's. The receiver may be nil.
func (r *Row) Is(prefix string, position int64) bool {
	line, before := linepos.Split(position)
	return r != nil && line == r.line && before == r.before && r.IsIn(prefix)
}

// IsAt is Is for a place as a reject spells it.
func (r *Row) IsAt(at string) bool {
	other, err := Of(at)
	return err == nil && other.line == r.line && other.before == r.before && r.IsIn(other.prefix)
}

// Read notes that the row has been found. source is its text, and is empty if it has none.
func (r *Row) Read(source string, vectors []column.Vector, rows []int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.way.isFound {
		return
	}
	r.way.isFound = true
	if source != "" {
		r.way.add(r.At, "text", string(original.Cut(source).Value))
	}
	for _, row := range rows {
		r.way.add(r.At, "read", Values(r.Source, vectors, row))
	}
}

// IsFound reports whether the row has been read.
func (r *Row) IsFound() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.way.isFound
}

// NotFound returns the error for a job that has ended without meeting the row.
func (r *Row) NotFound() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	hint := ""
	if r.other != "" {
		hint = fmt.Sprintf("; its rows have places such as %s1", r.other)
	}
	return fmt.Errorf("%s has no row at %s%s", r.Source.Name, r.At, hint)
}

// Note adds a labelled line under the heading of a step.
func (r *Row) Note(heading, label, format string, args ...any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.way.add(heading, label, fmt.Sprintf(format, args...))
}

// Count adds to the rows that have entered a step and that have left it, of those that came from the traced one.
func (r *Row) Count(heading string, entered, left int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := r.way.step(heading)
	s.entered += entered
	s.left += left
}

// Wrote notes a row that goes to an output. A table that is updated tells its own story.
func (r *Row) Wrote(output int, vectors []column.Vector, row int) {
	if r.Outputs == nil {
		return
	}
	table := r.Outputs[output]
	r.mutex.Lock()
	defer r.mutex.Unlock()
	heading, label := "into "+table.Name, "writes"
	if at := table.Deletion(); at >= 0 && vectors[at].(*column.Fixed[bool]).At(row) {
		label = "deletes"
	}
	r.way.add(heading, label, Values(table, vectors, row))
	r.way.step(heading).isOutput = true
}

// Rejected notes the row's reject.
func (r *Row) Rejected(reason, message, source string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.way.isFound {
		r.way.isFound = true
		r.way.add(r.At, "text", string(original.Cut(source).Value))
	}
	r.way.reject = fmt.Sprintf("rejected as %s: %s", reason, message)
}

// Mark returns what takes back all that is noted from now on, for work that may be done again.
func (r *Row) Mark() (undo func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	steps := slices.Clone(r.way.steps)
	return func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.way.steps = steps
	}
}

// String returns the row's way as lines of text.
func (r *Row) String() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var text strings.Builder
	r.way.print(&text)
	return text.String()
}

// Values returns a row of a table as a JSON object, less the columns that only the job itself uses.
func Values(table *schema.Table, vectors []column.Vector, row int) string {
	own := []schema.Meta{schema.Absence, schema.Change, schema.Unchanged, schema.Deletion}
	var columns []*schema.Column
	var shown []column.Vector
	for i, c := range table.Read() {
		if !slices.Contains(own, c.Meta) && row < vectors[i].Len() {
			columns, shown = append(columns, c), append(shown, vectors[i])
		}
	}
	return text.RowJSON(columns, shown, row)
}
