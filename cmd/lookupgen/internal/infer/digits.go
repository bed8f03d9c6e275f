package infer

import (
	"regexp"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// digits holds evidence about a column of numbers that the list of readings does not capture.
type digits struct {
	// hasMark is set by a point or a comma, and provesMark by one that cannot be a thousands separator, or cannot be a
	// decimal mark.
	hasMark, provesMark bool
	// hasGroups is set by any mark that may stand between thousands, and hasFraction by two different marks.
	hasGroups, hasFraction bool
	// length is the length of the first value. lengthsDiffer is set if another value has another length.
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

// mayBeCode reports whether all values have the same length and punctuation. Telephone numbers usually do, and amounts
// seldom do.
func (d *digits) mayBeCode() bool { return d.hasGroups && !d.hasFraction && !d.lengthsDiffer }

// areRoundedIDs reports whether the values are long integers, of which a spreadsheet has rounded some.
func (d *digits) areRoundedIDs() bool { return d.hasRounded && d.hasLong && !d.hasOther }

// exactReading returns the reading for numbers that have more digits than a float keeps.
func (d *digits) exactReading() *reading {
	return &reading{typ: schema.DecimalOf(value.MaxPrecision, d.places)}
}
