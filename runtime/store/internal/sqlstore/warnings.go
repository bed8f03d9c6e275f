package sqlstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// warnOfPredicates says where the server may answer slowly, or otherwise than a scan would.
func warnOfPredicates(q *sqltext.Query, isView bool, warn func(string, ...any)) {
	var names, notes []string
	indexed, advice := isView, "add one"
	for _, p := range q.Predicates {
		live, declared := q.Live[p.Column], q.Column(p.Column).Type
		names = append(names, live.Name)
		if note := difference(p, declared, live); note != "" {
			notes = append(notes, note)
		}
		switch {
		case declared.Kind == schema.String && live.Kind != schema.String && live.Kind != schema.Bytes &&
			(live.EnumSQL == "" || !p.IsEquality() || p.Nocase):
			if live.Kind != schema.Null {
				advice = fmt.Sprintf("declare %s as %s so that it is not compared as text", p.Column, live.Kind)
			}
		case p.Nocase:
			indexed = indexed || live.IndexedLower
			advice = "add one that ignores case"
		case p.Operator == schema.Within || p.Operator == schema.Contains:
			indexed = indexed || live.IndexedNetwork
			advice = "add a GiST index with inet_ops"
		default:
			indexed = indexed || live.Indexed
		}
	}
	if names != nil && !indexed {
		notes = append(notes,
			fmt.Sprintf("no index serves a lookup by %s, so each key may scan the table; %s, or set strategy: scan",
				strings.Join(slices.Compact(names), ", "), advice))
	}
	if notes != nil {
		warn("table %s: %s", q.Name, strings.Join(slices.Compact(notes), "; and "))
	}
}

// difference says how the server's answer to a predicate may differ from the spec's, if it may.
func difference(p schema.Predicate, declared schema.Type, live *sqltext.Live) string {
	switch {
	case declared.Kind == schema.Date && live.Kind == schema.Timestamp:
		return fmt.Sprintf("%s is %s on the server, so a date equals only its midnight", p.Column, live.Type)
	case live.Kind != schema.String:
	case declared.Kind != schema.String: // Every spelling is asked for.
	case p.Nocase && live.Charset != "": // The query makes MySQL compare bytes.
	case !p.Nocase && !live.Bytewise || !p.IsEquality() && !live.Ordered:
		return fmt.Sprintf(
			"the server compares %s by its own collation (%s %s), which may match other rows than the spec's would",
			p.Column, live.Type, live.Collation)
	}
	return ""
}
