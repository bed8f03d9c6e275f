package sqlstore

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Parameters is the keys of a request that the server can hold, as text.
type Parameters struct {
	// Types and Vectors describe and hold the request's parameters.
	Types   []*schema.Column
	Vectors []column.Vector
	// Texts has every row of each vector, and after those any other spellings of them. Bytes are as they are.
	Texts []column.Bytes
	// Rows are the rows of Texts that are sent.
	Rows []int
	// IsScan is set if they are only the bound values of a scan, which may take any time.
	IsScan bool

	// requested counts the rows of the request.
	requested int
	// respelled has, for each further row of Texts, the row of the request that it is another spelling of.
	respelled []int
	// beyond has the cells of the request for which IsBeyond is true.
	beyond map[cell]bool

	speller text.Writer
	scratch []byte
}

type cell struct{ row, parameter int }

// place is where a value lies among the values that a server can hold.
type place uint8

const (
	held place = iota
	between
	below
	above
)

func (p *Parameters) set(driver *Driver, q *sqltext.Query, vectors []column.Vector, n int) error {
	p.Types = q.Parameters()
	p.Vectors = vectors
	p.Texts = column.Resize(p.Texts, len(vectors))
	p.Rows = p.Rows[:0]
	p.requested = n
	p.respelled = p.respelled[:0]
	p.beyond = map[cell]bool{}
	for i := range p.Texts {
		p.Texts[i].Reset()
	}
	for row := range n {
		send := true
		for i, predicate := range q.Predicates {
			if vectors[i].IsNull(row) {
				p.Texts[i].AppendNull()
				continue
			}
			spelled, at := p.spell(driver, vectors[i], row, p.Types[i].Type, q.Live[predicate.Column],
				predicate.Operator)
			p.Texts[i].Append(spelled)
			// Beyond the server's range, its nearest value gives the same answer to a comparison that includes it.
			switch operator := predicate.Operator; {
			case at == held, at == above && operator == "<=", at == below && operator == ">=":
			case predicate.IsEquality(), at == above && operator[0] == '>', at == below && operator[0] == '<':
				send = false
			case p.Types[i].Type.IsMoment():
				p.beyond[cell{row, i}] = true
			default:
				return fmt.Errorf("the server has no value to compare with the key %s; keep such rows out with where",
					text.RowJSON(p.Types, vectors, row))
			}
		}
		if send {
			p.Rows = append(p.Rows, row)
		}
	}
	p.sortRows()
	return nil
}

// IsBeyond reports whether a parameter of the nth row sent is a strict bound beyond all of the server's dates or
// timestamps. Its text is then the nearest of those, which the bound must include. It is never so on a server that has
// infinite times.
func (p *Parameters) IsBeyond(n, parameter int) bool {
	return len(p.beyond) > 0 && p.beyond[cell{p.ordinal(n), parameter}]
}

// ordinal returns the row of the request that the nth row sent stands for.
func (p *Parameters) ordinal(n int) int {
	row := p.Rows[n]
	if row >= p.requested {
		return p.respelled[row-p.requested]
	}
	return row
}

// expand sends each row again for every other spelling of one of its parameters. A NULL has the key "".
func (p *Parameters) expand(parameter int, otherSpellings func(key string) []string) {
	for n := range len(p.Rows) {
		row := p.Rows[n]
		for _, spelled := range otherSpellings(p.Texts[parameter].At(row)) {
			p.respelled = append(p.respelled, p.ordinal(n))
			p.Rows = append(p.Rows, p.Texts[0].Len())
			for i := range p.Texts {
				if texts := &p.Texts[i]; i == parameter {
					texts.Append(spelled)
				} else {
					texts.Put(texts.At(row), !texts.IsNull(row))
				}
			}
		}
	}
}

// sortRows puts the keys in about the order of an index, which saves a server a tenth of its time.
func (p *Parameters) sortRows() {
	first, isInteger := &p.Texts[0], p.Types[0].Type.IsInteger()
	slices.SortFunc(p.Rows, func(a, b int) int {
		left, right := first.At(a), first.At(b)
		if isInteger && len(left) != len(right) {
			return len(left) - len(right)
		}
		return strings.Compare(left, right)
	})
}

func (p *Parameters) spell(
	driver *Driver, v column.Vector, row int, t schema.Type, live *sqltext.Live, operator string,
) (string, place) {
	switch {
	case t.Kind == schema.Duration && live.LongestTime > 0:
		return p.spellDuration(v.(*column.Fixed[int64]).At(row), live.LongestTime)
	case t.Kind == schema.Date:
		return p.spellMoment(driver, value.Moment{Seconds: value.Midnight(v.(*column.Fixed[int32]).At(row))},
			operator, "-01-02")
	case t.IsTimestamp():
		return p.spellMoment(driver, value.MomentOf(v.(*column.Fixed[int64]).At(row), t.Precision), operator,
			"-01-02 15:04:05.999999")
	case t.Kind == schema.Float32:
		return p.spellFloat(driver, float64(v.(*column.Fixed[float32]).At(row)))
	case t.Kind == schema.Float64:
		return p.spellFloat(driver, v.(*column.Fixed[float64]).At(row))
	case t.Kind == schema.CIDR && live.Kind == schema.IP && live.Type != "inet": // MariaDB's holds only addresses.
		return p.spellAddress(v.(*column.Fixed[value.CIDR]).At(row))
	case t.Kind == schema.Bool:
		return [...]string{"0", "1"}[value.IntFromBool(v.(*column.Fixed[bool]).At(row))], held
	}
	spelled := p.speller.Spell(v, row, t)
	if t.Kind == schema.String && driver.NoZeroByte && strings.IndexByte(spelled, 0) >= 0 {
		return spelled, between
	}
	return spelled, held
}

func (p *Parameters) spellAddress(network value.CIDR) (string, place) {
	p.scratch = value.AppendIP(p.scratch[:0], network.First)
	if network != value.CIDROfIP(network.First) {
		return value.View(p.scratch), between
	}
	return value.View(p.scratch), held
}

func (p *Parameters) spellFloat(driver *Driver, f float64) (string, place) {
	at := held
	switch {
	case !driver.NoNaN:
	case math.IsInf(f, -1):
		f, at = -math.MaxFloat64, below
	case math.IsInf(f, 1) || math.IsNaN(f):
		f, at = math.MaxFloat64, above
	}
	p.scratch = value.AppendFloat(p.scratch[:0], f)
	return value.View(p.scratch), at
}

func (p *Parameters) spellDuration(micros, longest int64) (string, place) {
	at := held
	if micros < -longest {
		micros, at = -longest, below
	} else if micros > longest {
		micros, at = longest, above
	}
	p.scratch = value.AppendDuration(p.scratch[:0], micros)
	return value.View(p.scratch), at
}

// spellMoment rounds to the servers' microseconds, in the direction that keeps the comparison's answer.
func (p *Parameters) spellMoment(driver *Driver, m value.Moment, operator, afterYear string) (string, place) {
	first := time.Date(driver.FirstYear, 1, 1, 0, 0, 0, 0, time.UTC)
	last := time.Date(driver.LastYear, 12, 31, 23, 59, 59, 999_999_000, time.UTC)
	moment, at := time.Unix(m.Seconds, int64(m.Nanos-m.Nanos%1000)).UTC(), held
	switch {
	case m.Seconds < first.Unix():
		moment, at = first, below
	case m.Seconds > last.Unix():
		moment, at = last, above
	case m.Nanos%1000 == 0 || operator == "<=" || operator == ">":
	case operator == "<" || operator == ">=":
		moment = moment.Add(time.Microsecond)
	default:
		at = between
	}
	if driver.InfiniteTimes && (at == below || at == above) {
		// A finite time out of range lies between the server's nearest and an infinity, and rounds as one between
		// microseconds does.
		roundsUp, roundsDown := operator == "<" || operator == ">=", operator == "<=" || operator == ">"
		switch {
		case at == above && (m.IsInfinite() || roundsUp):
			return "infinity", held
		case at == below && (m.IsInfinite() || roundsDown):
			return "-infinity", held
		case roundsUp || roundsDown:
			at = held
		}
	}
	year, era := moment.Year(), ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	p.scratch = append(moment.AppendFormat(fmt.Appendf(p.scratch[:0], "%04d", year), afterYear), era...)
	return value.View(p.scratch), at
}
