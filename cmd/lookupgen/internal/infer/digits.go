package infer

import (
	"regexp"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// digits is what a column's values show if they are numbers, beyond which readings take them.
type digits struct {
	// hasMark is set by a point or a comma, and provesMark by one that cannot be a thousands separator, or cannot be a
	// decimal mark.
	hasMark, provesMark bool
	// hasGroups is set by any mark that may stand between thousands, and hasFraction by two different marks.
	hasGroups, hasFraction bool
	// length is that of the first value, and lengthsDiffer is set by any other.
	length        int
	lengthsDiffer bool
	// places is the most digits after a point.
	places int
	// These are set by a value like 1.23457E+12, by a long integer, and by any other fraction.
	hasRounded, hasLong, hasOther bool
}

var (
	onceGrouped = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
	grouped     = regexp.MustCompile(`\d\D\d{3}(\D|$)`)
	fractional  = regexp.MustCompile(`\d[^.\d]\d{3}\.\d|\d[^,\d]\d{3},\d`)
	rounded     = regexp.MustCompile(`^\d([.,]\d{1,5})?E\+\d\d$`)
)

func (d *digits) see(spelled string) {
	hasMark := strings.ContainsAny(spelled, ".,")
	d.hasMark = d.hasMark || hasMark
	d.provesMark = d.provesMark || hasMark && !onceGrouped.MatchString(spelled)
	d.hasGroups = d.hasGroups || grouped.MatchString(spelled)
	d.hasFraction = d.hasFraction || d.hasGroups && fractional.MatchString(spelled)
	if d.length == 0 {
		d.length = len(spelled)
	}
	d.lengthsDiffer = d.lengthsDiffer || len(spelled) != d.length
	if _, fraction, found := strings.Cut(spelled, "."); found {
		d.places = max(d.places, len(fraction))
	}
	switch {
	case strings.Contains(spelled, "E") && rounded.MatchString(spelled):
		d.hasRounded = true
	case hasMark:
		d.hasOther = true
	default:
		d.hasLong = d.hasLong || len(spelled) >= 8
	}
}

// mayBeCode reports whether the values are all alike in length and in their marks, as telephone numbers are, and
// amounts seldom.
func (d *digits) mayBeCode() bool { return d.hasGroups && !d.hasFraction && !d.lengthsDiffer }

// areRoundedIDs reports whether the values are long integers, of which a spreadsheet has rounded some.
func (d *digits) areRoundedIDs() bool { return d.hasRounded && d.hasLong && !d.hasOther }

// exactReading is for numbers that have more digits than a float.
func (d *digits) exactReading() *reading {
	return &reading{typ: schema.DecimalOf(value.MaxPrecision, d.places)}
}
