package sqlstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// match finds each declared column among the live ones, and reports all that are missing or of another type.
func match(table *schema.Table, columns []*sqltext.Live) (*sqltext.Query, error) {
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

// alsoFrom lists the live kinds that a declared one is read from, besides its own.
var alsoFrom = map[schema.Kind][]schema.Kind{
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

func checkType(table *schema.Table, c *schema.Column, live *sqltext.Live) error {
	declared, stored := c.Type, schema.Of(live.Kind)
	fits := declared.Kind == live.Kind || declared.Kind == schema.String || declared.IsNumber() && stored.IsNumber() ||
		c.Format != "" && (stored.IsNumber() || live.Kind == schema.String) || slices.Contains(alsoFrom[declared.Kind], live.Kind)
	if !fits {
		return fmt.Errorf("column %s is %s on the server, which cannot be read as %s", c.Name, live.Type, declared)
	}
	for _, p := range table.Predicates {
		asText := live.Kind == schema.String && declared.Kind != schema.String && !p.IsEquality()
		if p.Column == c.Name && (asText || stored.IsFloat() && declared.Kind != live.Kind && declared.Kind != schema.String) {
			return fmt.Errorf("column %s is %s on the server, which does not compare as %s does; declare it %s, or set strategy: scan",
				c.Name, live.Type, declared, live.Kind)
		}
	}
	return nil
}

func warnOfPredicates(q *sqltext.Query, isView bool, warn func(string, ...any)) {
	var names, notes []string
	indexed := isView
	for _, p := range q.Predicates {
		live, declared := q.Live[p.Column], q.Column(p.Column).Type
		isText := declared.Kind == schema.String
		names = append(names, live.Name)
		indexed = indexed || live.Indexed && !p.Nocase && (!isText || live.Kind == schema.String) || p.Nocase && live.IndexedLower
		if isText && live.Kind == schema.String && (!p.Nocase && !live.Bytewise || !p.IsEquality() && !live.Ordered) {
			notes = append(notes, fmt.Sprintf("the server compares %s by its own collation (%s %s), which may match other rows than the spec's would",
				p.Column, live.Type, live.Collation))
		}
	}
	if names != nil && !indexed {
		notes = append(notes, fmt.Sprintf("no index serves a lookup by %s, so each key may scan the table; add one, or set strategy: scan",
			strings.Join(slices.Compact(names), ", ")))
	}
	if notes != nil {
		warn("table %s: %s", q.Name, strings.Join(slices.Compact(notes), "; and "))
	}
}
