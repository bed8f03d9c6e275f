package value

import (
	"regexp"
	"slices"
	"strings"
)

// intervalFields are the fields of SQL's intervals. Each has the text that precedes it in a literal, and its greatest
// value when it follows another field.
var intervalFields = []intervalField{
	{"year", "", 0}, {"month", "-", 11},
	{"day", "", 0}, {"hour", " ", 23}, {"minute", ":", 59}, {"second", ":", 59},
}

type intervalField struct {
	unit, separator string
	most            int
}

var intervalLiteral = regexp.MustCompile(`^interval +([+-]?)'([^']*)' +([a-z]+)(?: +to +([a-z]+))?$`)

// parseIntervalLiteral reads SQL's literal in lower case, like interval '1 02:03:04' day to second.
func parseIntervalLiteral(s string) (Interval, error) {
	match := intervalLiteral.FindStringSubmatch(s)
	if match == nil {
		return Interval{}, errSyntax
	}
	sign, text, first, last := match[1], match[2], match[3], match[4]
	if last == "" {
		last = first
	}
	return parseFields(text, first, last, sign == "-")
}

// parseFields reads the fields from first to last. A sign before them covers them all.
func parseFields(text, first, last string, negated bool) (Interval, error) {
	from := slices.IndexFunc(intervalFields, func(f intervalField) bool { return f.unit == first })
	to := slices.IndexFunc(intervalFields, func(f intervalField) bool { return f.unit == last })
	if from < 0 || to < from {
		return Interval{}, errSyntax
	}
	in := cursor{rest: text}
	negative := in.sign() < 0
	var sum intervalSum
	for i, field := range intervalFields[from : to+1] {
		var whole, nanos int
		if i == 0 {
			whole = in.number(1, 15)
		} else {
			in.expectAny(field.separator)
			whole = in.number(1, 2)
			in.failed = in.failed || whole > field.most
		}
		if field.unit == "second" {
			nanos = in.fraction()
		}
		sum.add(amountOf(whole, nanos), intervalUnits[field.unit])
	}
	switch {
	case in.failed || in.rest != "":
		return Interval{}, errSyntax
	case in.inexact:
		return Interval{}, ErrInexact
	}
	return sum.interval(negative != negated)
}

// isDayAndClock reports whether s starts as the text of a day to second interval does, like -1 02:03:04.
func isDayAndClock(s string) bool {
	in := cursor{rest: s}
	in.sign()
	in.number(1, 15)
	in.expectAny(" ")
	return !in.failed && strings.IndexAny(in.rest, "0123456789") == 0
}
