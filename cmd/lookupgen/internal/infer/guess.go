package infer

import (
	"fmt"
	"slices"
	"strings"

	vector "github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// trial is a reading, together with the runtime's decoder for it.
type trial struct {
	*reading
	row  *text.Row
	into vector.Vector
	// isShown is set once a value has matched the reading's pattern shows.
	isShown bool
}

func (t *trial) reads(spelled string) bool {
	if !t.looks.MatchString(spelled) || t.typ.IsFloat() && tooPrecise.MatchString(spelled) {
		return false
	} else if t.row == nil {
		t.row, t.into = text.NewRow([]*schema.Column{{Type: t.typ, Format: t.format}}, t.settings()), vector.Of(t.typ)
	}
	t.isShown = t.isShown || t.shows == nil || t.shows.MatchString(spelled)
	t.row.Begin()
	t.into.Reset()
	t.row.At(0).SetBare(spelled)
	t.row.At(0).AppendTo(t.into)
	return t.row.Err() == nil
}

var spellingsOfNull = []string{
	"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", `\N`, "-", "0000-00-00", "0000-00-00 00:00:00",
	"0000-00-00 00:00:00.000000",
}

// guess holds the readings that fit every value of a column so far.
type guess struct {
	left []*trial
	// known caches some values that were already tried. nulls has the values that may stand for NULL.
	known, nulls map[string]bool
	digits       digits
}

func newGuess(allowed func(*reading) bool) *guess {
	g := &guess{known: map[string]bool{}, nulls: map[string]bool{}}
	for _, r := range readings {
		if allowed(r) {
			g.left = append(g.left, &trial{reading: r})
		}
	}
	return g
}

func textColumn(name string) *column {
	return &column{name: name, typ: schema.Of(schema.String), guess: newGuess(func(*reading) bool { return true })}
}

func (g *guess) see(spelled string) {
	const mostKnown = 8192
	if bare := strings.TrimSpace(spelled); slices.Contains(spellingsOfNull, bare) {
		g.nulls[strings.Clone(spelled)] = true
	} else if spelled != "" && len(g.left) > 0 && !g.known[spelled] {
		g.left = slices.DeleteFunc(g.left, func(t *trial) bool { return !t.reads(spelled) })
		g.digits.see(bare)
		if len(g.known) < mostKnown {
			g.known[strings.Clone(spelled)] = true
		}
	}
}

func (g *guess) isTyped() bool {
	return slices.ContainsFunc(g.left, func(t *trial) bool { return t.isShown })
}

// under returns the readings that are left in a table with these marks, the best first.
func (g *guess) under(m marks) (left []*reading) {
	for _, t := range g.left {
		if t.isShown && (!t.typ.IsNumber() || t.marks == m && (m.thousands != "space" || !g.digits.mayBeCode())) {
			left = append(left, t.reading)
		}
	}
	return left
}

// suggests reports whether the column is a reason to give its table these marks.
func (g *guess) suggests(m marks) bool {
	left := g.under(m)
	return len(left) > 0 && left[0].typ.IsNumber() && (m.thousands == "" || !g.digits.mayBeCode())
}

// best returns the reading to declare in a table with these marks, or nil for a string, and what its user should know.
func (g *guess) best(m marks) (_ *reading, note string) {
	left := g.under(m)
	switch {
	case len(g.known) == 0 && len(g.left) > 0:
		return nil, "the sample has no value here"
	case len(left) == 0 && (g.digits.hasMark || g.digits.hasGroups) &&
		slices.ContainsFunc(g.left, func(t *trial) bool { return t.typ.IsNumber() }):
		return nil, "if it is a number, set the table's decimal_mark or thousands to say what its marks are"
	case len(left) == 0:
		return nil, ""
	case len(left) > 1 && strings.Contains(left[0].format, "%"):
		return nil, fmt.Sprintf(`day or month first? For a %s, write {type: %[1]s, format: %q} or %q`, left[0].typ,
			left[0].format, left[1].format)
	case left[0].typ.IsFloat() && g.digits.areRoundedIDs():
		return nil, "a spreadsheet has rounded some of these numbers, as in 1.23457E+12; " +
			"save the file again with this column formatted as text"
	case left[0].typ.IsFloat() && g.digits.hasRounded && !g.digits.hasOther:
		return left[0], "if these are ids, a spreadsheet has rounded them; save the file again with this column " +
			"formatted as text"
	case left[0].typ.Precision == value.MaxPrecision:
		return g.digits.exactReading(), ""
	case left[0].typ.IsFloat() && m == marks{} && g.digits.hasMark && !g.digits.provesMark:
		return left[0], "its points are taken as decimal marks, and may be thousands separators"
	case left[0].typ.IsInteger() && g.digits.hasMark && !g.digits.provesMark:
		return left[0], "its marks are taken as thousands separators, as other columns suggest"
	}
	return left[0], ""
}
