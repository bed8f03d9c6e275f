package value

// Generated code passes the parameters of types to this package's functions as constants. These names say what each
// constant means, as in FloorDecimal(d, Scale(2)). They are aliases, so other callers pass plain integers.
type (
	// Precision is the most digits that a decimal has.
	Precision = int
	// Scale is the number of a decimal's digits that follow the point.
	Scale = int
	// Places is a number of decimal places to round to or to add.
	Places = int
	// Digits is the number of a timestamp's digits that follow the second: 0, 3, 6 or 9.
	Digits = int
	// Months is a number of calendar months.
	Months = int32
)

// DecimalType is the type decimal(Precision, Scale).
type DecimalType struct{ Precision, Scale int }

// DigitChange is the Digits of a timestamp before and after a conversion.
type DigitChange struct{ From, To Digits }

// These say whether a timestamp is a timestamptz.
const (
	WithZone    = true
	WithoutZone = false
)

// These say which matches RegexpReplace replaces.
const (
	EveryMatch = true
	FirstMatch = false
)

// WholeMatch is the group by which RegexpExtract returns all of a match.
const WholeMatch = 0

// ToTheEnd is the length by which Substr returns the rest of a string.
const ToTheEnd = 1 << 62
