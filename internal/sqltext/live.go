package sqltext

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Live is a column as the server has it.
type Live struct {
	Name string
	// Type is the server's name for its type, and Kind the nearest of ours, or schema.Null.
	Type string
	Kind schema.Kind
	// FullType has the type's parameters too. Length is the most characters, bytes or decimal digits, or 0 for any.
	// Digits is the most after a point, or -1 for any, and Zeros how many before it must be 0. Bits is the size of an
	// integer, if that is known.
	FullType                    string
	Length, Digits, Zeros, Bits int
	Unsigned, NotNull           bool
	// LongestTime is the most microseconds, of either sign, that it holds as a duration, or 0 for any.
	LongestTime int64
	// Holds, if it is set, reports whether the server keeps a value as it is spelled, where the sizes do not tell.
	Holds func(spelled string) bool
	// Charset and Collation are set for text. Bytewise is set if the server tests equality by bytes, and Ordered if it
	// also sorts by bytes.
	Charset, Collation string
	Bytewise, Ordered  bool
	// FoldsASCII is set if the server's lower() leaves its other letters as they are.
	FoldsASCII bool
	// SpellsOtherwise is set if the text that the server makes of a value is not the text that is fetched.
	SpellsOtherwise bool
	// CollationSQL and EnumSQL are PostgreSQL's own quoted names for the collation that lowers it, unless that is the
	// default, and its enum type.
	CollationSQL, EnumSQL string
	// Indexed is set if an index starts with it, IndexedLower if one serves nocase, and IndexedNetwork if one serves
	// <<=.
	Indexed, IndexedLower, IndexedNetwork bool
}

// KeepsAsText reports whether the column holds a value of another declared type as text, which has several spellings.
func (l *Live) KeepsAsText(declared schema.Type) bool {
	return l.Kind == schema.String && declared.Kind != schema.String
}

var typeParameters = regexp.MustCompile(`^[a-z ]+\((\d+)(?:,(-?\d+))?\)`)

// SetSizes fills what FullType says of a column of a known Kind. bits is the size of an integer.
// secondDigits is the precision of a time whose type states none.
func (l *Live) SetSizes(bits, secondDigits int) {
	l.Bits, l.Digits, l.Unsigned = bits, -1, strings.Contains(l.FullType, " unsigned")
	match := typeParameters.FindStringSubmatch(l.FullType)
	var first, second int
	if match != nil {
		first, _ = strconv.Atoi(match[1])
		second, _ = strconv.Atoi(match[2]) // which may be absent
	}
	switch t := schema.Of(l.Kind); {
	case t.IsInteger():
		l.Digits = 0
	case match == nil && (t.IsTimestamp() || l.Kind == schema.Time):
		l.Digits = secondDigits
	case l.Type == "name":
		l.Length = 63
	case match == nil:
	case t.IsTimestamp() || l.Kind == schema.Time || l.Kind == schema.Duration:
		l.Digits = first
	case t.IsNumber() || l.Kind == schema.List:
		l.Length, l.Digits, l.Zeros = first, max(second, 0), max(-second, 0)
	default:
		l.Length = first
	}
}
