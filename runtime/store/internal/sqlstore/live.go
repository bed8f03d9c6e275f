package sqlstore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// match finds each declared column among the live ones, and reports all that are missing or of another type.
func match(
	table *schema.Table, columns []*sqltext.Live, checkType func(*schema.Table, *schema.Column, *sqltext.Live) error,
) (*sqltext.Query, error) {
	var names, missing []string
	for _, live := range columns {
		names = append(names, live.Name)
	}
	q := &sqltext.Query{Table: table, Live: map[string]*sqltext.Live{}}
	var faults []error
	for i := range table.Columns {
		c := &table.Columns[i]
		switch at, err := schema.Find(c.Path()[0], names); {
		case c.Meta != schema.Data:
		case err != nil:
			faults = append(faults, err)
		case at >= 0:
			q.Live[c.Name] = columns[at]
			faults = append(faults, checkType(table, c, columns[at]))
		case c.Required():
			missing = append(missing, schema.Quote(c.Path()[0]))
		}
	}
	if missing != nil {
		faults = append(faults, schema.Lacks(missing, names))
	}
	return q, errors.Join(faults...)
}

// readableFrom lists the live kinds that a declared one is read from, besides its own.
var readableFrom = map[schema.Kind][]schema.Kind{
	schema.Bool:        {schema.Int8},
	schema.Date:        {schema.Timestamp},
	schema.Timestamp:   {schema.Date},
	schema.Timestamptz: {schema.Timestamp, schema.Date},
	schema.Duration:    {schema.Time},
	schema.UUID:        {schema.String, schema.Bytes},
	schema.IP:          {schema.String, schema.CIDR},
	schema.CIDR:        {schema.String, schema.IP},
	schema.JSON:        {schema.String, schema.List, schema.Struct},
	schema.List:        {schema.String, schema.JSON},
	schema.Map:         {schema.String, schema.JSON},
	schema.Struct:      {schema.String, schema.JSON},
}

func checkRead(table *schema.Table, c *schema.Column, live *sqltext.Live) error {
	declared, stored := c.Type, schema.Of(live.Kind)
	fits := declared.Kind == live.Kind || declared.Kind == schema.String || declared.IsNumber() && stored.IsNumber() ||
		c.Format != "" && (stored.IsNumber() || live.Kind == schema.String) ||
		slices.Contains(readableFrom[declared.Kind], live.Kind)
	if !fits {
		return fmt.Errorf("column %s is %s on the server, which cannot be read as %s; declare it %s", c.Name, live.Type,
			declared, nearestKind(live))
	}
	// The server would compare what it holds, and the spec what that is rounded to.
	rounded := declared.Kind != live.Kind && declared.Kind != schema.String && (stored.IsFloat() || declared.IsFloat())
	differs := rounded && slices.ContainsFunc(table.Filters, func(f schema.Filter) bool {
		return f.Column == c.Name && !strings.HasSuffix(f.Test, "null")
	})
	for _, p := range table.Predicates {
		if p.Column != c.Name {
			continue
		}
		if p.Nocase && live.FoldsASCII && !p.IsEquality() {
			return fmt.Errorf("the server ignores the case of only ASCII letters in %s, whose collation is %s, "+
				"so it cannot serve a range under nocase; set strategy: scan", c.Name, live.Collation)
		}
		ordersText := live.KeepsAsText(declared) && !p.IsEquality()
		spellsOtherwise := declared.Kind == schema.String && live.SpellsOtherwise
		differs = differs || ordersText || spellsOtherwise || rounded
	}
	if differs {
		return fmt.Errorf(
			"column %s is %s on the server, which does not compare as %s does; declare it %s, or set strategy: scan",
			c.Name, live.Type, declared, nearestKind(live))
	}
	return nil
}

// nearestKind returns the kind to declare a live column as.
func nearestKind(live *sqltext.Live) schema.Kind { return cmp.Or(live.Kind, schema.String) }

// typeHolding returns a type that holds every value of a live column.
func typeHolding(live *sqltext.Live) schema.Type {
	switch t := schema.Of(nearestKind(live)); {
	case t.Kind == schema.Decimal && live.Length > 0 && live.Length+live.Zeros <= value.MaxPrecision &&
		live.Digits <= live.Length:
		return schema.DecimalOf(live.Length+live.Zeros, live.Digits)
	case t.Kind == schema.Decimal:
		return schema.Of(schema.String)
	case t.IsInteger() && live.Unsigned:
		return schema.Of(schema.Uint64)
	case t.IsTimestamp():
		return schema.Type{Kind: t.Kind, Precision: 6}
	case t.IsNested():
		return schema.Of(schema.JSON)
	default:
		return t
	}
}

func checkWritten(_ *schema.Table, c *schema.Column, live *sqltext.Live) error {
	switch {
	case live.Kind == schema.Duration && strings.HasPrefix(live.FullType, "interval ") &&
		!strings.Contains(live.FullType, "second"):
		return fmt.Errorf("column %s is %s on the server, which cannot be written without losing its smaller units; "+
			"make it a plain interval", c.Name, live.FullType)
	case !live.Takes(c.Type):
		return fmt.Errorf("column %s is %s on the server, which cannot be written from %s; declare it %s, or cast it",
			c.Name, live.Type, c.Type, nearestKind(live))
	}
	return nil
}
