package schema

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/health"
)

// Table is a table of the spec, as one job uses it.
type Table struct {
	Name    string
	Columns []Column
	// Key is the columns that identify a row, for a store that needs to know.
	Key []string
	// Identity is set for a change log that is the stream, if its deletes delete stored rows. It lists the columns by
	// which they find those rows. Any other column may be NULL in a delete, even one that is NotNull.
	Identity []string
	// Time is the event time column, if a temporal join uses it.
	Time string
	// Predicates are the conditions of a lookup. Filters are the conditions that the store applies to every request.
	Predicates []Predicate
	Filters    []Filter
	// Bound are the filters whose values come from the run.
	Bound []BoundFilter
	// PartitionBy lists the columns of an output table that are in the names of its folders, and not in its files.
	PartitionBy []string
	// Sorted is set if the table has sort keys. SortedBy lists the leading sort keys that are plain columns.
	Sorted   bool
	SortedBy []SortColumn
	// Settings start as the spec has them. The job resolves them before it opens the table.
	Settings setting.Values
	// SourceTable holds, once a change log has named it, the full name of the one table whose changes it has.
	SourceTable atomic.Value
	// Sendings holds, for a change log that has an Identity, what is known of when its rows were sent.
	Sendings atomic.Value
	// health is made when it is first needed.
	health atomic.Value
}

// Health returns the record of how the table's store answers.
func (t *Table) Health() *health.Record {
	if t.health.Load() == nil {
		t.health.CompareAndSwap(nil, new(health.Record))
	}
	return t.health.Load().(*health.Record)
}

// SortColumn is a column that rows are ordered by.
type SortColumn struct {
	Name                   string
	Descending, NullsFirst bool
}

// InFiles yields each column of an output table that is stored in its files or message values, with the position of its
// vector.
func (t *Table) InFiles() iter.Seq2[int, *Column] {
	return func(yield func(int, *Column) bool) {
		for i := range t.Stored() {
			if !slices.Contains(t.PartitionBy, t.Columns[i].Name) && !t.Columns[i].Meta.OfMessage() &&
				!yield(i, &t.Columns[i]) {
				return
			}
		}
	}
}

// Deletion returns the position of the vector that marks an output table's deletes, or -1 if it has no delete_when.
func (t *Table) Deletion() int {
	if last := len(t.Columns) - 1; last >= 0 && t.Columns[last].Meta == Deletion {
		return last
	}
	return -1
}

// Stored returns the columns of an output table, without the one that marks its deletes.
func (t *Table) Stored() []Column {
	if at := t.Deletion(); at >= 0 {
		return t.Columns[:at:at]
	}
	return t.Columns
}

// Predicate compares a column with a parameter of the column's type, or for a prefix, of type cidr.
type Predicate struct {
	Column string
	// Operator has the column on its left: =, <, <=, >, >=, NullSafeEqual, Within or Contains.
	Operator string
	Nocase   bool
}

// The operators that are not plain comparisons.
const (
	NullSafeEqual = "is not distinct from"
	Within        = "<<="
	Contains      = ">>="
)

// IsEquality reports whether the predicate matches one value.
func (p Predicate) IsEquality() bool { return p.Operator == "=" || p.Operator == NullSafeEqual }

// Filter is a test of a column that the generator spelled in SQL, such as "> 5" or "is null". It never holds text from
// a spec.
type Filter struct{ Column, Test string }

// BoundFilter compares a column with a value that is fixed for the run, and that a store sends apart from its query.
// The job tests the condition too, so a store may leave the filter out.
type BoundFilter struct {
	Predicate
	// Text spells the value, or reports false if there is none. It may be called once the job opens the table.
	Text func() (string, bool)
}

// Column returns the declared column of a name.
func (t *Table) Column(name string) *Column {
	return &t.Columns[slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })]
}

// Parameters describes the vectors of a request.
func (t *Table) Parameters() (parameters []*Column) {
	for _, p := range t.Predicates {
		parameter := &Column{Name: p.Column, Type: t.Column(p.Column).Type}
		if p.Operator == Within || p.Operator == Contains {
			parameter.Type = Of(CIDR)
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

// AsksByKey reports whether the predicates name a whole key, so that at most one row may answer.
func (t *Table) AsksByKey() bool {
	return t.Key != nil && !slices.ContainsFunc(t.Key, func(name string) bool {
		return !slices.Contains(t.Predicates, Predicate{name, "=", t.Column(name).Type.Nocase})
	})
}

// Column is a column of a table, and how to find and read it in the store.
type Column struct {
	Name    string
	Type    Type
	NotNull bool
	// Field is the column's name in the store, or a path into nested data. Empty means Name.
	Field []string
	// Format is a strftime pattern, or one of the named formats.
	Format string
	Zone   string
	// Nulls, unless it is nil, replaces the table's spellings of NULL.
	Nulls []string
	Meta  Meta
	// HasDefault lets the store lack the column, which then reads as NULL.
	HasDefault bool
	// Essential columns are keys, or are assigned to stored rows. A job stops if no record has such a column's field.
	Essential bool
	// WrittenTo names the outputs that it goes to and that may replace stored values. It becomes Essential in a run in
	// which one of them does.
	WrittenTo []string
	// UsedParts are the fields of its struct that are essential or written, named like contact.phone.
	UsedParts []string
	// Unread columns have no vector: the job only checks that they exist.
	Unread bool
	// Gathered columns are copied to the rows of the stream by a join.
	Gathered bool
	// CopyOf names the stream's column that a written column has unchanged, if both are in columnar files.
	CopyOf string
}

// Meta says what the store fills a column with, in place of data.
type Meta uint8

// The kinds of Meta.
const (
	Data Meta = iota
	FileName
	LineNumber
	// Absence is true where the store lacks the column's Field.
	Absence
	// Operation and ChangeTime describe a change in a log.
	Operation
	ChangeTime
	// Change says what a row of a change log does to the table that the log stands for.
	Change
	// Unchanged is true where a change log has left out the value of another column, which is then NULL. Its name is
	// that column's UnchangedName.
	Unchanged
	// Rest is the fields of a JSON object that no column lists. In a JSON file that is written they are put back.
	Rest
	// Deletion is the last column of a written table that has delete_when. It is a bool that is never NULL, and no
	// store holds it. Where it is true the row deletes its key, and is NULL in every column but those of its key and
	// the parts of a message, even in one that is NotNull.
	Deletion
	// The rest are parts of a message, beside its value.
	MessagePartition
	MessageOffset
	MessageKey
	MessageHeaders
	MessageTimestamp
)

var metaNames = map[Meta]string{
	Rest: "rest", FileName: "file", LineNumber: "line", Operation: "op", ChangeTime: "change_time",
	MessagePartition: "partition", MessageOffset: "offset", MessageKey: "key", MessageHeaders: "headers",
	MessageTimestamp: "timestamp",
}

// String returns its name in a spec, if it has one.
func (m Meta) String() string { return metaNames[m] }

// OfMessage reports whether it is a part of a message.
func (m Meta) OfMessage() bool { return m >= MessagePartition }

// UnchangedName returns the name of the Unchanged column that belongs to a column.
func UnchangedName(name string) string { return name + " is unchanged" }

// The named formats.
const (
	EpochDays = "epoch_days"
	ExcelDays = "excel_days"
	Base64    = "base64"
	Hex       = "hex"
	Escaped   = "escaped"
	Python    = "python"
)

// EpochDigits maps the other named formats to their digits of a second.
var EpochDigits = map[string]int{"epoch_s": 0, "epoch_ms": 3, "epoch_us": 6, "epoch_ns": 9}

// Path returns where the column is in the store.
func (c *Column) Path() []string {
	if len(c.Field) == 0 {
		return []string{c.Name}
	}
	return c.Field
}

// HasSpelling reports whether a setting of the column may change how a stored value is read.
func (c *Column) HasSpelling() bool { return c.Format != "" || c.Zone != "" || c.Nulls != nil }

// Required reports whether a store that knows its columns must have this one.
func (c *Column) Required() bool { return c.Meta == Data && !c.HasDefault }

// Read returns the columns that have vectors, in the order of their vectors.
func (t *Table) Read() []*Column {
	var read []*Column
	for i := range t.Columns {
		if !t.Columns[i].Unread {
			read = append(read, &t.Columns[i])
		}
	}
	return read
}

// Position returns where the vector of the first column that passes a test is, or -1.
func (t *Table) Position(test func(*Column) bool) int { return slices.IndexFunc(t.Read(), test) }

// Fold returns what is left of a name when letter case and surrounding space are ignored.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Find returns the position of name among a store's names, or -1. An exact match
// wins; otherwise case and surrounding space are ignored. Two matches are an error.
func Find(name string, names []string) (int, error) {
	exact := func(other string) bool { return other == name }
	folded := func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name)) }
	for _, matches := range []func(string) bool{exact, folded} {
		found := -1
		for i, other := range names {
			if !matches(other) {
				continue
			}
			if found >= 0 {
				return found, fmt.Errorf("columns %d and %d are both named %q", found+1, i+1, name)
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return -1, nil
}

// Lacks returns the error for a store whose columns are names, and which lacks the columns in missing.
func Lacks(missing, names []string) error {
	const most = 40
	listed := make([]string, min(len(names), most))
	for i := range listed {
		listed[i] = fmt.Sprintf("%.60q", names[i])
	}
	if len(names) > most {
		listed = append(listed, "...")
	}
	return Lack(fmt.Sprintf("there is no column %s, only %s", strings.Join(missing, " or "),
		strings.Join(listed, ", ")))
}

// Lack is the error that Lacks returns. Converted to a string, it omits the advice for a table that is read.
type Lack string

func (l Lack) Error() string {
	return string(l) + "; give the column a field if its name differs, or a default"
}
