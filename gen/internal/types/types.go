// Package types is the table of what the generator knows about each kind of type. A new type needs a row here, and the
// runtime helpers that the row names.
package types

import "github.com/lookupgen/lookupgen/runtime/schema"

// Runtime is the prefix of the import paths of the runtime's packages.
const Runtime = "github.com/lookupgen/lookupgen/runtime/"

// Info is how generated code spells a scalar kind.
type Info struct {
	// Kind is the name of the kind's constant in package schema.
	Kind string
	// Go is the type of a value: built in, or if InValue is set, in package value.
	Go      string
	InValue bool
	// Name completes the names of its helpers: text.Name, text.PutName, value.TextFromName and value.NameFromText.
	Name string
	// Generic helpers take the Go type as a type argument.
	Generic bool
	// Key completes key.AppendKey, and Word key.WordWord if a value fits a word.
	Key, Word string
	// Compare is the function in package value that orders two values. It is empty if Go's operators do.
	Compare string
	// Bits is the size of an integer, and Digits is the most decimal digits that it has.
	Bits, Digits int
	Unsigned     bool
}

func integer(kind, goType string, bits, digits int) Info {
	return Info{
		Kind: kind, Go: goType, Name: "Int", Generic: true, Key: "Int", Word: "Int",
		Bits: bits, Digits: digits, Unsigned: goType[0] == 'u',
	}
}

func float(kind, goType string) Info {
	return Info{
		Kind: kind, Go: goType, Name: "Float", Generic: true, Key: "Float", Word: "Float", Compare: "CompareFloat",
	}
}

// count is a kind that is kept as a count of days or ticks.
func count(kind, goType string) Info {
	return Info{Kind: kind, Go: goType, Name: kind, Key: "Int", Word: "Int"}
}

func text(kind string) Info { return Info{Kind: kind, Go: "string", Name: kind, Key: "String"} }

func composite(kind string) Info {
	return Info{Kind: kind, Go: kind, InValue: true, Name: kind, Key: kind, Compare: "Compare" + kind}
}

var table = map[schema.Kind]Info{
	// Only the elements of a list such as [null] are ever kept as this kind.
	schema.Null:        {Kind: "Null", Go: "int32"},
	schema.Bool:        {Kind: "Bool", Go: "bool", Name: "Bool", Key: "Bool", Compare: "CompareBool"},
	schema.Int8:        integer("Int8", "int8", 8, 3),
	schema.Int16:       integer("Int16", "int16", 16, 5),
	schema.Int32:       integer("Int32", "int32", 32, 10),
	schema.Int64:       integer("Int64", "int64", 64, 19),
	schema.Uint8:       integer("Uint8", "uint8", 8, 3),
	schema.Uint16:      integer("Uint16", "uint16", 16, 5),
	schema.Uint32:      integer("Uint32", "uint32", 32, 10),
	schema.Uint64:      integer("Uint64", "uint64", 64, 20),
	schema.Float32:     float("Float32", "float32"),
	schema.Float64:     float("Float64", "float64"),
	schema.Decimal:     composite("Decimal"),
	schema.String:      text("String"),
	schema.Bytes:       text("Bytes"),
	schema.JSON:        text("JSON"),
	schema.Date:        count("Date", "int32"),
	schema.Time:        count("Time", "int64"),
	schema.Timestamp:   count("Timestamp", "int64"),
	schema.Timestamptz: count("Timestamptz", "int64"),
	schema.Duration:    count("Duration", "int64"),
	schema.UUID:        composite("UUID"),
	schema.IP:          composite("IP"),
	schema.CIDR:        composite("CIDR"),
}

// Fraction is the type of a decimal expression that contains a quotient, until the expression is rounded. No column has
// this type. Its fields make it differ from every decimal type, and its precision and scale are only for messages.
var Fraction = schema.Type{
	Kind: schema.Decimal, Precision: 38, Scale: 18,
	Fields: []schema.Field{{Name: "numerator"}, {Name: "denominator"}},
}

// IsFraction reports whether t is Fraction.
func IsFraction(t schema.Type) bool { return t.Kind == schema.Decimal && t.Fields != nil }

// Of returns the row of a scalar type.
func Of(t schema.Type) Info {
	if IsFraction(t) {
		return Info{Go: "Fraction", InValue: true, Name: "Fraction"}
	}
	return table[t.Kind]
}
