// Package spec reads a spec's YAML. It checks the shape, and keeps the place of every word for later messages.
package spec

import (
	"slices"
	"strings"
	"unicode"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Spec is a job as it was written. A field is zero if it was left out or could not be read.
type Spec struct {
	Name      Text
	Tables    []*Table
	From      Text
	Steps     []Step
	Where     Text
	Select    []Text
	Into      []*Output
	Rejects   []Setting
	Functions []Function
	Tests     []*Test
	// RejectsInto names the table that takes the rejects, if any.
	RejectsInto Text
	// Joins are the joins to tables among Steps, those inside collects included.
	Joins []*Join
	// Params are in the order of the spec.
	Params []*Param
	// Update is nil unless the job is an update.
	Update *Update

	Description Text
	// Profiles are the names of its profiles. Profile is the one that its tables have been changed by, or is empty.
	Profiles []string
	Profile  string
	// SelectGiven is set if there is a select, even one that could not be read.
	SelectGiven bool
	// IntoIsName is set if into is only the name of a table.
	IntoIsName bool
}

// Table is an entry of tables.
type Table struct {
	Name Text
	// Store is the key that names the table's store. Settings are the settings under that key, and the ones beside it
	// such as layout.compression.
	Store      Text
	Settings   []Setting
	Columns    []*Column
	Key        []Text
	Duplicates Text
	Where      Text
	// Time is the column of the table's event time. Timing has the other settings under time.
	Time, DeleteWhen Text
	Timing           []Setting
	// PartitionBy and SortBy come from the table's layout.
	PartitionBy, SortBy []Text
	Description         Text
	// ReplaceWhere confines an overwrite of the table to some rows.
	ReplaceWhere Text
	// IsIncluded is set if it comes from an included file.
	IsIncluded bool
	// IsStandIn is set if a test or Spark has put a file in place of its store.
	IsStandIn bool
	// JoinedStandIn, unless it is nil, is what a test's joins read in place of a table that is written too.
	JoinedStandIn *Table
	// Broken is set if a mistake left its columns unknown.
	Broken bool

	// OnBadRow and CoPartitioned are for a table that is joined.
	OnBadRow, CoPartitioned Text
}

// Setting is a setting of a store.
type Setting struct {
	Name   Text
	Values []Text
	IsList bool
}

// Column is an entry of columns.
type Column struct {
	schema.Column
	At                   Text
	Default, Description Text
	// Options has the position of each key of the column's long form, but for its description.
	Options map[string]Text
	// IsOfMessage is set if its meta is a part of a message. It stays set when a file stands in for the topic.
	IsOfMessage bool
	// Broken is set if a mistake left its type unknown.
	Broken bool
}

// Join is a step that joins a table.
type Join struct {
	Kind, Table, As Text
	On              Text
	FirstBy         []Text
	OnMiss          Text
	Strategy        Text
	AsOf, Strict    Text
	Direction       Text
	Tolerance       Text
	// RetryMiss is nil if there is none.
	RetryMiss []Setting
	RetryAt   Text
}

// Function is an entry of functions. Path is like import/path.Func.
type Function struct {
	Name, Path Text
	// Folder is that of the included file which declares it. It is empty for a function of the spec itself.
	Folder string
}

// Update stands in place of select and into.
type Update struct {
	At, Table, On, Where, DeleteWhen, Mode, OnMiss Text
	Assignments                                    []Assignment
	// InsertAt is the key insert, if the update has it, and Insert has its entries.
	InsertAt Text
	Insert   []Assignment
}

// Assignment is an entry of set, add or insert.
type Assignment struct {
	Column, Value Text
	Adds          bool
}

// Text is a scalar and its position in the spec.
type Text struct {
	Value string
	Pos   diag.Pos
	// isBlock is set if the text starts on the line after Pos.
	isBlock bool
}

// Given reports whether the spec has the text.
func (t Text) Given() bool { return t.Pos.Line > 0 }

// Report records a mistake in the text, at the character where it is.
func (t Text) Report(mistakes *diag.List, mistake *expr.Error) {
	if mistake.Silent() {
		return
	}
	message := mistake.Message
	if strings.HasPrefix(message, "expected") {
		message = "in " + t.Value[:min(len(t.Value), 200)] + ": " + message
	}
	mistakes.Add(t.locate(mistakes, mistake.Offset), "%s", message)
}

// locate returns the position in the source of a byte of the value. Quoting and folding only add characters and change
// spaces, so locate looks for each of the value's other characters in turn.
func (t Text) locate(source *diag.List, offset int) diag.Pos {
	at, found := t.Pos, t.Pos
	if t.isBlock {
		at = diag.Pos{Line: at.Line + 1, Col: 1}
	}
	line := []rune(source.Line(at.Line))
	lastLine := at.Line + strings.Count(t.Value, "\n") + strings.Count(t.Value, " ")
	for i, wanted := range t.Value {
		for !unicode.IsSpace(wanted) {
			if at.Col > len(line) {
				at = diag.Pos{Line: at.Line + 1, Col: 1}
				if at.Line > lastLine {
					return t.Pos
				}
				line = []rune(source.Line(at.Line))
				continue
			}
			at.Col++
			if line[at.Col-2] == wanted {
				found = at
				if i >= offset {
					return diag.Pos{Line: at.Line, Col: at.Col - 1}
				}
				break
			}
		}
	}
	return found
}

// IsInPlace reports whether the job is an update that takes its table's own rows through steps.
func (s *Spec) IsInPlace() bool { return s.Update != nil && !s.From.Given() && s.Steps != nil }

// Table returns the table of a name, or nil.
func (s *Spec) Table(name string) *Table {
	if at := slices.IndexFunc(s.Tables, func(t *Table) bool { return t.Name.Value == name }); at >= 0 {
		return s.Tables[at]
	}
	return nil
}

// IsJoined reports whether a join names a table.
func (s *Spec) IsJoined(table string) bool {
	return slices.ContainsFunc(s.Joins, func(j *Join) bool { return j.Table.Value == table })
}
