package value

import (
	"fmt"
	"strings"
	"time"
)

// Layout is a compiled strftime pattern.
type Layout struct {
	pattern string
	pieces  []layoutPiece
}

// layoutPiece is a verb, or if that is 0, literal text.
type layoutPiece struct {
	verb     byte
	unpadded bool
	text     string
}

const layoutVerbs = "YymdHIMSfgnjbBaApzwuVG"

var layoutShorthands = map[byte]string{
	'F': "%Y-%m-%d", 'x': "%Y-%m-%d", 'T': "%H:%M:%S", 'X': "%H:%M:%S", 'c': "%Y-%m-%d %H:%M:%S", 'h': "%b",
}

// ParseLayout compiles a strftime pattern.
func ParseLayout(pattern string) (*Layout, error) {
	layout := &Layout{pattern: pattern}
	for pattern != "" {
		text, rest, found := strings.Cut(pattern, "%")
		if text != "" {
			layout.pieces = append(layout.pieces, layoutPiece{text: text})
		}
		if !found {
			break
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		if rest == "" {
			return nil, fmt.Errorf("the format %q ends in a lone %%", layout.pattern)
		}
		verb := rest[0]
		pattern = layoutShorthands[verb] + rest[1:]
		switch {
		case verb == '%':
			layout.pieces = append(layout.pieces, layoutPiece{text: "%"})
		case strings.IndexByte(layoutVerbs, verb) >= 0:
			layout.pieces = append(layout.pieces, layoutPiece{verb: verb, unpadded: unpadded})
		case layoutShorthands[verb] == "":
			return nil, fmt.Errorf("the format %q has %%%s, which is not known", layout.pattern, Left(rest, 1))
		}
	}
	return layout, nil
}

// MustLayout compiles a pattern that the generator has checked.
func MustLayout(pattern string) *Layout {
	layout, err := ParseLayout(pattern)
	if err != nil {
		panic(err)
	}
	return layout
}

// Has reports whether the layout uses any of these verbs.
func (l *Layout) Has(verbs string) bool {
	for _, piece := range l.pieces {
		if piece.verb != 0 && strings.IndexByte(verbs, piece.verb) >= 0 {
			return true
		}
	}
	return false
}

// PrintOnlyVerbs are the verbs that Parse cannot read.
const PrintOnlyVerbs = "wuVG"

// Append appends t as the layout spells it.
func (l *Layout) Append(dst []byte, t time.Time) []byte {
	for _, piece := range l.pieces {
		switch piece.verb {
		case 0:
			dst = append(dst, piece.text...)
		case 'b':
			dst = append(dst, monthNames[t.Month()-1][:3]...)
		case 'B':
			dst = append(dst, monthNames[t.Month()-1]...)
		case 'a':
			dst = append(dst, dayNames[t.Weekday()][:3]...)
		case 'A':
			dst = append(dst, dayNames[t.Weekday()]...)
		case 'p':
			dst = append(dst, dayHalves[t.Hour()/12]...)
		case 'z':
			if _, offset := t.Zone(); offset%3600 == 0 {
				dst = t.AppendFormat(dst, "-07")
			} else {
				dst = t.AppendFormat(dst, "-07:00")
			}
		default:
			n, width := layoutNumber(piece.verb, t)
			if n < 0 {
				dst = append(dst, '-')
			}
			if piece.unpadded {
				width = 1
			}
			dst = appendPadded(dst, magnitude(int64(n)), width)
		}
	}
	return dst
}

func layoutNumber(verb byte, t time.Time) (n, width int) {
	switch verb {
	case 'Y':
		return t.Year(), 4
	case 'y':
		return t.Year() % 100, 2
	case 'm':
		return int(t.Month()), 2
	case 'd':
		return t.Day(), 2
	case 'H':
		return t.Hour(), 2
	case 'I':
		return (t.Hour()+11)%12 + 1, 2
	case 'M':
		return t.Minute(), 2
	case 'S':
		return t.Second(), 2
	case 'g':
		return t.Nanosecond() / 1e6, 3
	case 'f':
		return t.Nanosecond() / 1e3, 6
	case 'n':
		return t.Nanosecond(), 9
	case 'j':
		return t.YearDay(), 3
	case 'w':
		return int(t.Weekday()), 1
	case 'u':
		return int(t.Weekday()+6)%7 + 1, 1
	case 'V':
		_, week := t.ISOWeek()
		return week, 2
	default:
		year, _ := t.ISOWeek()
		return year, 4
	}
}

// Parse reads infinity, or text in the layout. Parts that the layout leaves out come from 1900-01-01 00:00.
func (l *Layout) Parse(s string) (Moment, error) {
	in := cursor{rest: trimBlanks(s)}
	if m, isInfinite := parseInfinity(in.rest); isInfinite {
		return m, nil
	}
	c := civil{year: 1900, month: 1, day: 1}
	var offset int
	var hasOffset bool
	half, dayOfYear := -1, -1
	for _, piece := range l.pieces {
		switch piece.verb {
		case 0:
			for i := range len(piece.text) {
				if piece.text[i] == ' ' {
					in.rest = strings.TrimLeft(in.rest, " \t")
				} else {
					in.expectAny(piece.text[i : i+1])
				}
			}
		case 'Y':
			c.year = in.number(4, 4)
		case 'y':
			c.year = 1969 + (in.number(2, 2)+31)%100
		case 'm':
			c.month = in.number(1, 2)
		case 'b', 'B':
			c.month = in.name(monthNames) + 1
		case 'd':
			c.day = in.number(1, 2)
		case 'j':
			dayOfYear = in.number(1, 3)
		case 'a', 'A':
			in.name(dayNames)
		case 'H', 'I':
			c.hour = in.number(1, 2)
		case 'p':
			half = in.name(dayHalves)
		case 'M':
			c.minute = in.number(1, 2)
		case 'S':
			c.second = in.number(1, 2)
		case 'g':
			c.nanos = in.nanos(3)
		case 'f':
			c.nanos = in.nanos(6)
		case 'n':
			c.nanos = in.nanos(9)
		case 'z':
			offset, hasOffset = in.offset()
			in.failed = in.failed || !hasOffset
		}
	}
	if in.failed || in.rest != "" || half >= 0 && (c.hour < 1 || c.hour > 12) {
		return Moment{}, fmt.Errorf("it does not match the format %q", l.pattern)
	}
	if half >= 0 {
		c.hour = c.hour%12 + 12*half
	}
	if dayOfYear >= 0 {
		for c.month, c.day = 1, dayOfYear; c.month < 12 && c.day > daysIn(c.year, c.month); c.month++ {
			c.day -= daysIn(c.year, c.month)
		}
	}
	m, err := c.moment()
	m.Offset, m.HasOffset = int32(offset), hasOffset
	return m, err
}

// Strftime prints a timestamp.
func Strftime(e *Eval, ticks int64, digits Digits, layout *Layout) string {
	if IsInfinite(ticks, digits) {
		return infinityText(ticks)
	}
	return e.keep(layout.Append(e.scratch, Clock(ticks, digits)))
}

// Strptime reads a timestamp, or if the layout has an offset, a timestamptz.
func Strptime(e *Eval, s string, digits Digits, layout *Layout) int64 {
	m, err := layout.Parse(s)
	if err != nil {
		e.Failf("cannot read %s as a timestamp: %v", Excerpt(s), err)
	}
	if m.IsInfinite() {
		return e.infinite(m.Seconds, digits)
	}
	m.Seconds -= int64(m.Offset)
	return e.ticks(m, digits)
}
