package infer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
	vector "github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// reading is a way to read a column's text.
type reading struct {
	typ    schema.Type
	format string
	// looks is what the text must match. It keeps out what the type would read with a loss, such as 08123.
	looks *regexp.Regexp
	comma bool
}

const whole = `-?(0|[1-9]\d{0,14})`

// tooPrecise has more digits than a float64 keeps, and grouped may be a whole number with a mark after its thousands.
var tooPrecise, grouped = regexp.MustCompile(`[1-9]([.,]?\d){16}[.,]?\d*[1-9]`), regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)

// readings are in the order of preference.
var readings = func() []*reading {
	like := func(pattern string) *regexp.Regexp { return regexp.MustCompile("^ *(" + pattern + ") *$") }
	all := []*reading{
		{typ: schema.Of(schema.Bool), looks: like(`(?i)true|false`)},
		{typ: schema.Of(schema.Int64), looks: like(`-?(0|[1-9]\d*)`)},
		{typ: schema.DecimalOf(18, 2), looks: like(whole + `\.\d\d`)},
		{typ: schema.Of(schema.Float64), looks: like(whole + `([eE][-+]\d+)?|(` + whole + `\.\d*|-?\.\d+)([eE][-+]?\d+)?|NaN|-?Inf(inity)?`)},
		{typ: schema.DecimalOf(18, 2), looks: like(whole + `,\d\d`), comma: true},
		{typ: schema.Of(schema.Float64), looks: like(whole + `(,\d+)?`), comma: true},
		{typ: schema.Of(schema.UUID), looks: like(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)},
		{typ: schema.Of(schema.Time), looks: like(`\d\d:\d\d:\d\d(\.\d+)?`)},
		{typ: schema.Of(schema.Date), looks: like(`[^:]*[-/ ][^:]*`)},
	}
	for _, t := range []schema.Type{schema.TimestampOf(6), schema.TimestamptzOf(6), schema.TimestampOf(9), schema.TimestamptzOf(9)} {
		all = append(all, &reading{typ: t, looks: like(`.*\d[-/ ].*`)})
	}
	for _, day := range []string{"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y"} {
		withYear := like(`\w+\W\w+\W\d{4}( .*)?`)
		all = append(all, &reading{typ: schema.Of(schema.Date), format: day, looks: withYear})
		for _, clock := range []string{" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"} {
			all = append(all, &reading{typ: schema.TimestampOf(6), format: day + clock, looks: withYear})
		}
	}
	return all
}()

// trial is a reading, with the job's own code for it.
type trial struct {
	*reading
	row  *text.Row
	into vector.Vector
}

func (t *trial) reads(spelled string) bool {
	if !t.looks.MatchString(spelled) || t.typ.IsFloat() && tooPrecise.MatchString(spelled) {
		return false
	} else if t.row == nil {
		mark := setting.Values{setting.DecimalMark.Name: {map[bool]string{true: ",", false: "."}[t.comma]}}
		t.row, t.into = text.NewRow([]*schema.Column{{Type: t.typ, Format: t.format}}, mark), vector.Of(t.typ)
	}
	t.row.Begin()
	t.into.Reset()
	t.row.At(0).SetBare(spelled)
	t.row.At(0).AppendTo(t.into)
	return t.row.Err() == nil
}

var spellingsOfNull = []string{"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", `\N`, "-"}

// guess is the readings that every value of a column so far allows.
type guess struct {
	left []*trial
	// known has some values that have been tried, and nulls those that may stand for NULL.
	known, nulls map[string]bool
	// mayGroup is set by a mark that may be a thousands separator, and provesMark by one that cannot.
	mayGroup, provesMark bool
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
		if !g.provesMark && strings.ContainsAny(bare, ".,") {
			g.mayGroup, g.provesMark = true, !grouped.MatchString(bare)
		}
		if len(g.known) < mostKnown {
			g.known[strings.Clone(spelled)] = true
		}
	}
}

// best returns the reading to declare, or nil for a string, and what its user should know.
func (g *guess) best() (_ *reading, note string) {
	switch {
	case len(g.known) == 0 && len(g.left) > 0:
		return nil, "the sample has no value here"
	case len(g.left) == 0:
		return nil, ""
	case len(g.left) > 1 && g.left[0].format != "":
		return nil, fmt.Sprintf(`day or month first? For a %s, write {type: %[1]s, format: %q} or %q`, g.left[0].typ, g.left[0].format, g.left[1].format)
	case g.left[0].comma && !g.provesMark:
		return nil, "its commas may be decimal marks or thousands separators"
	case g.left[0].typ.IsFloat() && g.mayGroup && !g.provesMark:
		return g.left[0].reading, "its points are taken as decimal marks, and may be thousands separators"
	}
	return g.left[0].reading, ""
}

// settleText gives the guessed columns their types, and the table the nulls and the decimal mark that those need.
func (t *table) settleText() {
	guessed := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return c.guess == nil })
	hasPoint := slices.ContainsFunc(guessed, func(c *column) bool {
		r, _ := c.guess.best()
		return r != nil && r.typ.IsNumber() && !r.comma && c.guess.provesMark
	})
	hasComma := !hasPoint && slices.ContainsFunc(guessed, func(c *column) bool {
		r, _ := c.guess.best()
		return r != nil && r.comma
	})
	nulls := map[string]bool{}
	for _, c := range guessed {
		var r *reading
		switch r, c.note = c.guess.best(); {
		case r == nil:
		case r.comma && hasPoint:
			c.note = "it has decimal commas, and another column has points"
		case r.typ.IsNumber() && !r.comma && c.guess.mayGroup && hasComma:
			c.note = "its points seem to be thousands separators, as another column has decimal commas"
		default:
			c.typ, c.format = r.typ, r.format
			maps.Copy(nulls, c.guess.nulls)
		}
	}
	for _, c := range guessed {
		for _, spelled := range slices.Sorted(maps.Keys(c.guess.nulls)) {
			if !nulls[spelled] {
				c.note = fmt.Sprintf("%q is read as text; if it means NULL, add it to nulls", spelled)
				continue
			} else if c.typ.Kind == schema.String {
				c.note = fmt.Sprintf("%q is NULL here too; if it is a word, write {type: string, nulls: []}", spelled)
			}
			null := hashOf(spelled)
			for row, hash := range c.hashes {
				if hash == null {
					c.hashes[row] = 0
				}
			}
		}
	}
	if len(nulls) > 0 {
		t.settings = append(t.settings, "nulls", list(slices.Sorted(maps.Keys(nulls))))
	}
	if hasComma {
		t.settings = append(t.settings, setting.DecimalMark.Name, `","`)
	}
}
