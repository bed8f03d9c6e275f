package sqlstore

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Texts is rows as a server reads them: a value for each column, row after row. Bytes are as they are.
type Texts struct {
	column.Bytes
	Width int
}

// alsoInto lists the live kinds that a declared one is written to, besides its own and text.
var alsoInto = map[schema.Kind][]schema.Kind{
	schema.Bool:        {schema.Int8, schema.Int16, schema.Int32, schema.Int64},
	schema.String:      {schema.Null, schema.JSON, schema.UUID, schema.IP, schema.CIDR},
	schema.Date:        {schema.Timestamp, schema.Timestamptz},
	schema.Timestamp:   {schema.Timestamptz},
	schema.Timestamptz: {schema.Timestamp},
	schema.Duration:    {schema.Time},
	schema.UUID:        {schema.Bytes},
	schema.IP:          {schema.CIDR},
	schema.CIDR:        {schema.IP},
	schema.List:        {schema.JSON},
	schema.Map:         {schema.JSON},
	schema.Struct:      {schema.JSON},
}

func checkWritten(_ *schema.Table, c *schema.Column, live *sqltext.Live) error {
	declared, stored := c.Type, schema.Of(live.Kind)
	fits := declared.Kind == live.Kind || live.Kind == schema.String && declared.Kind != schema.Bytes || slices.Contains(alsoInto[declared.Kind], live.Kind)
	switch {
	case declared.IsNumber() && stored.IsNumber():
		fits = !declared.IsFloat() || stored.IsFloat() || live.Digits < 0
	case declared.Kind == schema.List && live.Kind == schema.List:
		// An array's elements are not screened, so they must be of a type that the server rounds no further.
		fits = !declared.Element().IsNested() && live.Digits < 0 && declared.Element().Kind != schema.Bytes &&
			(live.Type != "_date" || declared.Element().Kind == schema.Date) || declared.Element().Kind == schema.String && strings.Contains(live.Type, "char")
	case declared.Kind == schema.Struct && live.Kind == schema.Struct:
		fits = false
	}
	if !fits {
		return fmt.Errorf("column %s is %s on the server, which cannot be written from %s; declare it %s, or cast it", c.Name, live.Type, declared, nearest(live))
	}
	return nil
}

// speller spells the values of a sink's columns. It is not safe for concurrent use.
type speller struct {
	Parameters
	driver *Driver
	array  []byte
}

// text returns a value that is not NULL, and whether the server has such a value at all.
func (s *speller) text(v column.Vector, row int, t schema.Type, live *sqltext.Live) (string, bool) {
	switch {
	case t.Kind == schema.UUID && live.Kind == schema.Bytes:
		return value.View(v.(*column.Fixed[value.UUID]).Values[row][:]), true
	case live.Kind == schema.List:
		return s.arrayText(v.(column.ListVector), row, t.Element())
	case live.Kind == schema.String && t.Kind != schema.String:
		return s.speller.Spell(v, row, t), true
	}
	spelled, at := s.spell(s.driver, v, row, t, "=")
	return spelled, at == held
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (s *speller) arrayText(list column.ListVector, row int, element schema.Type) (string, bool) {
	s.array = append(s.array[:0], '{')
	from, to := list.Span(row)
	for at := from; at < to; at++ {
		if at > from {
			s.array = append(s.array, ',')
		}
		if list.Child().IsNull(at) {
			s.array = append(s.array, "NULL"...)
			continue
		}
		spelled, place := s.spell(s.driver, list.Child(), at, element, "=")
		if s.array = append(append(append(s.array, '"'), arrayEscapes.Replace(spelled)...), '"'); place != held {
			return spelled, false
		}
	}
	s.array = append(s.array, '}')
	return value.View(s.array), true
}

func (s *Sink) spell(group []*flow.Rows) *Texts {
	texts, speller, lives := &Texts{Width: len(s.table.Columns)}, &speller{driver: s.driver}, s.lives()
	for _, rows := range group {
		for row := range rows.Len {
			for i, v := range rows.Vectors {
				if v.IsNull(row) {
					texts.AppendNull()
				} else {
					spelled, _ := speller.text(v, row, s.table.Columns[i].Type, lives[i]) // it has been screened
					texts.Append(spelled)
				}
			}
		}
	}
	return texts
}

func (s *Sink) lives() (lives []*sqltext.Live) {
	for _, c := range s.table.Columns {
		lives = append(lives, s.query.Live[c.Name])
	}
	return lives
}

// NewScreen implements flow.Screening. It finds what the server would round or cut unasked, and what would fail a whole commit.
func (s *Sink) NewScreen() flow.Screen { return s.screenOf(0) }

// screenOf returns that of the columns from first on.
func (s *Sink) screenOf(first int) flow.Screen {
	speller, lives := &speller{driver: s.driver}, s.lives()
	return func(vectors []column.Vector, n int, report func(int, error)) {
		for i, v := range vectors {
			c, live := &s.table.Columns[first+i], lives[first+i]
			for row := range n {
				if v.IsNull(row) && live.NotNull {
					report(row, fmt.Errorf("column %s is NULL, but is not null on the server", c.Name))
				} else if v.IsNull(row) {
					continue
				} else if spelled, exists := speller.text(v, row, c.Type, live); !exists || !fits(spelled, c.Type, live) {
					shown := value.Excerpt(speller.speller.Spell(v, row, c.Type))
					report(row, fmt.Errorf("column %s: %s does not fit on the server, where it is %s", c.Name, shown, live.FullType))
				}
			}
		}
	}
}

// fits reports whether a column holds a value as it is spelled.
func fits(spelled string, declared schema.Type, live *sqltext.Live) bool {
	stored := schema.Of(live.Kind)
	switch {
	case live.Kind == schema.String:
		return live.Length <= 0 || len(spelled) <= live.Length || live.Type != "name" && utf8.RuneCountInString(spelled) <= live.Length
	case live.Kind == schema.Bytes:
		return live.Length <= 0 || len(spelled) <= live.Length
	case !stored.IsNumber() && !stored.IsTimestamp() && live.Kind != schema.Time && live.Kind != schema.Duration, declared.IsFloat():
		return true
	}
	whole, fraction, _ := strings.Cut(strings.TrimSuffix(spelled, " BC"), ".")
	if live.Digits >= 0 && len(strings.TrimRight(fraction, "0")) > live.Digits {
		return false
	}
	switch {
	case live.Kind == schema.Decimal && live.Length > 0:
		whole = strings.TrimLeft(whole, "-0")
		return whole == "" || len(whole) <= live.Length-live.Digits+live.Zeros && strings.HasSuffix(whole, strings.Repeat("0", live.Zeros))
	case !stored.IsInteger() || live.Bits == 0:
		return true
	case live.Unsigned:
		n, err := value.ParseInt[uint64](whole)
		return err == nil && n>>(live.Bits-1)>>1 == 0
	}
	n, err := value.ParseInt[int64](whole)
	return err == nil && (n>>(live.Bits-1) == 0 || n>>(live.Bits-1) == -1)
}
