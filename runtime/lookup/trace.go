package lookup

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Question is what one row asks of a join's table. Generated code fills it in for --trace.
type Question struct {
	// Join is the join in words. Where, unless it is empty, is what a row of the table must pass to be found at all.
	Join, Where string
	Table       *schema.Table

	batch *flow.Batch
	// unmet is the first condition on the row alone that is not true of it.
	unmet string
}

// Asked is a part of a join's condition that has its value before any row of the table is seen.
type Asked struct {
	question   *Question
	sql        string
	isRequired bool
}

// Value returns what takes the value of an expression.
func (q *Question) Value(sql string) Asked { return Asked{question: q, sql: sql} }

// Required is Value for a condition without which the row matches nothing.
func (q *Question) Required(sql string) Asked { return Asked{question: q, sql: sql, isRequired: true} }

// plainValue matches the text that reads the same without quotes.
var plainValue = regexp.MustCompile(`^[\pL\pN_.:/+-]+$`)

// Put notes the value, and ends its evaluation. A failure is only noted, as the join may never evaluate that part.
func (a Asked) Put(text string, isKnown bool) {
	if a.isRequired && (!isKnown || text != "true") && a.question.unmet == "" {
		a.question.unmet = a.sql
	}
	switch {
	case !isKnown:
		text = "NULL"
	case text == "NULL" || !plainValue.MatchString(text):
		text = strconv.Quote(text)
	}
	text = a.sql + " is " + text // which copies it, before Finish frees it
	b := a.question.batch
	if err := b.Finish(); err != nil {
		text = a.sql + ", which fails: " + err.Error()
	}
	b.Trace.Note(a.question.Join, "asks with", "%s", text)
}

// narrator tells --trace what a join makes of the rows that have come from its row.
type narrator struct {
	*stage
	Question
	table column.Set
	// rows are those rows of the batch.
	rows []int
}

// mostCandidates is how many rows are shown of those that have a row's key and do not match it.
const mostCandidates = 3

// tell follows the last candidate of a row, while the table is locked. matched are the table's rows that it is joined
// to.
func (n *narrator) tell(row int, isHit bool, matched []int32) {
	if !slices.Contains(n.rows, row) {
		return
	}
	m := &n.matches
	n.unmet = ""
	n.ask(row, &n.Question)
	switch answer := m.answers[row]; {
	case n.batch.Failed(row):
	case isHit && n.kind > Inner:
		n.show("found", int32(m.Candidate))
	case isHit:
		n.show("found", matched...)
	case n.unmet != "":
		n.note("miss", "on needs "+n.unmet+", which is not true")
	case answer == key.NullKey:
		n.note("miss", "a value that it asks with is NULL, which matches nothing")
	case len(m.candidatesOf(row)) > 0:
		n.tellCandidates(m.candidatesOf(row))
	default:
		n.tellAbsence(row)
	}
	if isHit && n.kind == Anti || !isHit && (n.kind == Inner || n.kind == Semi) && !n.rejectMisses {
		n.note("drops", "the row")
	}
}

// candidatesOf returns the table's rows that have the key of a row.
func (c *candidates) candidatesOf(row int) (rows []int32) {
	layers := []layer{c.layer}
	if c.seen != nil {
		layers = c.layers[:len(c.seen.segments)]
	}
	for _, l := range layers {
		found := l.answers[row : row+1]
		if found[0] < 0 {
			continue
		} else if l.groups != nil {
			found = l.groups.rowsOf(found[0])
		}
		for _, candidate := range found {
			if l.numbers != nil {
				candidate = l.numbers[candidate]
			}
			if c.seen == nil || c.seen.generation.states[candidate].kindIn(c.seen.sequence) == shown {
				rows = append(rows, candidate)
			}
		}
	}
	return rows
}

func (n *narrator) tellCandidates(rows []int32) {
	n.show("tested", rows[:min(len(rows), mostCandidates)]...)
	if len(rows) > mostCandidates {
		n.note("and", strconv.Itoa(len(rows)-mostCandidates)+" more rows")
	}
	n.note("miss", "on is not true of any row that was tested")
}

func (n *narrator) tellAbsence(row int) {
	why := "no row of " + n.Table.Name + " has that key"
	if versions, isTemporal := n.finder.(*asOf); isTemporal {
		why = "no version of that key in " + n.Table.Name + " holds for that time"
		if tolerance := versions.finder.Tolerance; tolerance != nil {
			why += " within the tolerance of " + tolerance.String()
		}
		n.showNearest(versions, row)
	}
	if n.Where != "" {
		why += ", among those for which " + n.Where
	}
	n.note("miss", why)
}

// showNearest shows the version of a row's key that is nearest to its time, unless that is a delete. It shows none of a
// table that is still arriving, which keeps only the versions that a row may yet meet.
func (n *narrator) showNearest(a *asOf, row int) {
	if a.snapshot == nil || !a.snapshot.IsWhole() {
		return
	}
	nearest := table.Finder{Digits: a.finder.Digits, Direction: table.Nearest, Keying: a.finder.Keying}
	found, err := nearest.Find(a.snapshot, a.keys, a.times.Values)
	if err == nil && found.Rows[row] >= 0 {
		n.note("nearest", trace.Values(n.Table, found.Columns.Vectors(), int(found.Rows[row])))
	}
}

func (n *narrator) show(label string, rows ...int32) {
	for _, row := range rows {
		n.note(label, cmp.Or(strings.TrimPrefix(trace.Values(n.Table, n.table.Vectors(), int(row)), "{}"), "a row"))
	}
}

func (n *narrator) note(label, text string) { n.batch.Trace.Note(n.Join, label, "%s", text) }
