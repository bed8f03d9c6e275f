package sqltext

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// writableInto lists the live kinds that a declared one is written to, besides its own and text.
var writableInto = map[schema.Kind][]schema.Kind{
	schema.Bool:        {schema.Int8, schema.Int16, schema.Int32, schema.Int64},
	schema.String:      {schema.Null, schema.JSON, schema.UUID, schema.IP, schema.CIDR},
	schema.Date:        {schema.Timestamp, schema.Timestamptz},
	schema.Timestamp:   {schema.Timestamptz},
	schema.Timestamptz: {schema.Timestamp},
	schema.Duration:    {schema.Time},
	schema.UUID:        {schema.Bytes},
	schema.IP:          {schema.CIDR},
	schema.CIDR:        {schema.IP},
	schema.List:        {schema.JSON},
	schema.Map:         {schema.JSON},
	schema.Struct:      {schema.JSON},
}

// Takes reports whether the column can be written from a declared type. Some values may still not fit.
func (live *Live) Takes(declared schema.Type) bool {
	stored := schema.Of(live.Kind)
	fits := declared.Kind == live.Kind || live.Kind == schema.String && declared.Kind != schema.Bytes ||
		slices.Contains(writableInto[declared.Kind], live.Kind)
	switch {
	case declared.IsNumber() && stored.IsNumber():
		fits = !declared.IsFloat() || stored.IsFloat() || live.Digits < 0
	case declared.Kind == schema.List && live.Kind == schema.List:
		// An array's elements are not screened, so they must be of a type that the server rounds no further.
		fits = !declared.Element().IsNested() && live.Digits < 0 && declared.Element().Kind != schema.Bytes &&
			(live.Type != "_date" || declared.Element().Kind == schema.Date) ||
			declared.Element().Kind == schema.String && strings.Contains(live.Type, "char")
	case declared.Kind == schema.Struct && live.Kind == schema.Struct:
		fits = false
	}
	return fits
}

// Created describes the column that CreateTable makes for a type, less the limits that only the server tells.
func (d *Dialect) Created(t schema.Type) *Live {
	live := &Live{Type: d.column(t, false), Kind: t.Kind, Digits: -1}
	switch {
	case t.IsInteger() || t.Kind == schema.Bool:
		live.Digits = 0
	case t.Kind == schema.Decimal:
		live.Length, live.Digits = t.Precision, t.Scale
	case t.IsTimestamp():
		live.Digits = min(t.Precision, 6)
	}
	switch name, _, _ := strings.Cut(strings.Replace(live.Type, " ", "(", 1), "("); name {
	case "json", "jsonb":
		live.Kind = schema.JSON
	case "longtext", "char", "varchar":
		live.Kind = schema.String
	case "time":
		live.Kind = schema.Time
	case "datetime":
		live.Kind = schema.Timestamp
	case "smallint":
		live.Kind = schema.Int16
	case "integer", "int", "bigint":
		live.Kind = schema.Int64
	}
	return live
}

// verbatimText has the types that neither pad text nor spell it in a way of their own.
var verbatimText = []string{
	"text", "varchar", "citext", "tinytext", "mediumtext", "longtext", "_text", "_varchar", "_citext",
}

// IsVerbatim reports whether the column gives back each string or float of a declared type as it was written.
func (live *Live) IsVerbatim(declared schema.Type) bool {
	switch {
	case declared.IsFloat():
		return live.Kind == declared.Kind || live.Kind == schema.Float64
	case !declared.Holds(schema.String):
		return true
	case live.Kind == schema.JSON:
		return declared.IsNested()
	}
	return slices.Contains(verbatimText, live.Type) || live.EnumSQL != ""
}
