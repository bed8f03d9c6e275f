// Package schema describes a job's tables to the runtime: their columns, and the columns' types.
package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. The zero Kind is the type of a bare NULL.
const (
	Null Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Decimal
	String
	Bytes
	Date
	Time
	Timestamp
	Timestamptz
	Duration
	UUID
	IP
	CIDR
	JSON
	List
	Struct
	Map
)

var kindNames = [...]string{
	"null", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
	"decimal", "string", "bytes", "date", "time", "timestamp", "timestamptz", "duration", "uuid", "ip", "cidr", "json",
	"list", "struct", "map",
}

func (k Kind) String() string { return kindNames[k] }

// Type is the type of a column.
type Type struct {
	Kind Kind
	// Precision is a decimal's digits, or a timestamp's digits of a second.
	Precision int
	Scale     int
	// Nocase makes a string compare by its lower case.
	Nocase bool
	// Fields are a struct's fields, a list's one element, or a map's key and value.
	Fields []Field
}

// Field is a part of a nested type.
type Field struct {
	Name string
	Type Type
}

// Of returns the type of a kind that has no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// NocaseString returns the type string collate nocase.
func NocaseString() Type { return Type{Kind: String, Nocase: true} }

// DecimalOf returns the type decimal(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// TimestampOf returns the type timestamp(digits).
func TimestampOf(digits int) Type { return Type{Kind: Timestamp, Precision: digits} }

// TimestamptzOf returns the type timestamptz(digits).
func TimestamptzOf(digits int) Type { return Type{Kind: Timestamptz, Precision: digits} }

// ListOf returns the type list<element>.
func ListOf(element Type) Type { return Type{Kind: List, Fields: []Field{{"element", element}}} }

// MapOf returns the type map<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{"key", key}, {"value", value}}}
}

// StructOf returns a struct type.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Element returns the type of a list's elements, or of a map's entries.
func (t Type) Element() Type {
	if t.Kind == Map {
		return StructOf(t.Fields...)
	}
	return t.Fields[0].Type
}

// IsInteger reports whether t is a signed or unsigned integer.
func (t Type) IsInteger() bool { return t.Kind >= Int8 && t.Kind <= Uint64 }

// IsFloat reports whether t is float32 or float64.
func (t Type) IsFloat() bool { return t.Kind == Float32 || t.Kind == Float64 }

// IsNumber reports whether t is an integer, a float or a decimal.
func (t Type) IsNumber() bool { return t.Kind >= Int8 && t.Kind <= Decimal }

// IsTimestamp reports whether t is a timestamp, with or without a zone.
func (t Type) IsTimestamp() bool { return t.Kind == Timestamp || t.Kind == Timestamptz }

// IsMoment reports whether t is a date or a timestamp.
func (t Type) IsMoment() bool { return t.Kind == Date || t.IsTimestamp() }

// IsNested reports whether t is a list, a struct or a map.
func (t Type) IsNested() bool { return t.Kind >= List }

// Holds reports whether t is of this kind, or has a part that is.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Holds(kind) })
}

// Equal reports whether two types hold the same values. Collation does not count.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.Type.Equal(b.Type)
		})
}

// IsShallow reports whether it is a list of scalars, a struct of scalars, or a list of such structs.
func (t Type) IsShallow() bool {
	if t.Kind == List && t.Fields[0].Type.Kind == Struct {
		t = t.Fields[0].Type
	}
	return (t.Kind == List || t.Kind == Struct) &&
		!slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.IsNested() })
}

// String spells the type as a spec does.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.IsTimestamp() && t.Precision != 6:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
	case t.Nocase:
		return "string collate nocase"
	case !t.IsNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = field.Type.String()
		if t.Kind == Struct {
			parts[i] = Quote(field.Name) + " " + parts[i]
		}
	}
	return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
}

// Quote returns a name as an expression spells it: in double quotes, unless it is a plain word.
func Quote(name string) string {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1]) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
