package sqlstore

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// NewScreen serves flow.SinkCaps. It finds what the server would round or cut unasked, and what would fail a whole
// commit.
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
				} else if spelled, exists := speller.text(v, row, c.Type, live); !exists ||
					!fits(spelled, c.Type, live) {
					shown := value.Excerpt(speller.speller.Spell(v, row, c.Type))
					report(row, fmt.Errorf("column %s: %s does not fit on the server, where it is %s", c.Name, shown,
						live.FullType))
				}
			}
		}
	}
}

// fits reports whether a column holds a value as it is spelled.
func fits(spelled string, declared schema.Type, live *sqltext.Live) bool {
	stored := schema.Of(live.Kind)
	switch {
	case live.Holds != nil && !live.Holds(spelled):
		return false
	case live.Kind == schema.String:
		return live.Length <= 0 || len(spelled) <= live.Length ||
			live.Type != "name" && utf8.RuneCountInString(spelled) <= live.Length
	case live.Kind == schema.Bytes:
		return live.Length <= 0 || len(spelled) <= live.Length
	case !stored.IsNumber() && !stored.IsTimestamp() && live.Kind != schema.Time && live.Kind != schema.Duration,
		declared.IsFloat():
		return true
	}
	whole, fraction, _ := strings.Cut(strings.TrimSuffix(spelled, " BC"), ".")
	if live.Digits >= 0 && len(strings.TrimRight(fraction, "0")) > live.Digits {
		return false
	}
	switch {
	case live.Kind == schema.Decimal && live.Length > 0:
		whole = strings.TrimLeft(whole, "-0")
		return whole == "" || len(whole) <= live.Length-live.Digits+live.Zeros &&
			strings.HasSuffix(whole, strings.Repeat("0", live.Zeros))
	case !stored.IsInteger() || live.Bits == 0:
		return true
	case live.Unsigned:
		n, err := value.ParseInt[uint64](whole)
		return err == nil && n>>(live.Bits-1)>>1 == 0
	}
	n, err := value.ParseInt[int64](whole)
	return err == nil && (n>>(live.Bits-1) == 0 || n>>(live.Bits-1) == -1)
}
