package infer

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// join is a table under an alias. A spec's first join is its stream, and has only those two fields set.
type join struct {
	*table
	alias string
	// from is the table on the other side, which has a column for each column of this table's key. found is the share
	// of from's rows that have a match.
	from  *join
	by    []*column
	found float64
}

// propose joins each table to the stream, or else to a table before it.
func propose(tables []*table) []*join {
	joins := []*join{{table: tables[0], alias: tables[0].name}}
	for _, t := range tables[1:] {
		for _, from := range joins {
			found := byName(t, from)
			if found == nil {
				found = byValue(t, from)
			}
			joins = append(joins, found...)
			if found != nil {
				break
			}
		}
	}
	return joins
}

func squeezed(name string) string {
	return strings.ToLower(strings.ReplaceAll(notInName.ReplaceAllString(name, ""), "_", ""))
}

// isNamedFor reports whether a column's name suggests that it refers to a table's key: it is the key's own name, or a
// name like customer_id.
func isNamedFor(c *column, t *table, key *column) bool {
	name, own := squeezed(c.name), squeezed(key.name)
	var singulars []string
	for _, word := range append(strings.FieldsFunc(t.name, func(r rune) bool { return !unicode.IsLetter(r) }), t.name) {
		owner := squeezed(word)
		singulars = append(singulars, owner, strings.TrimSuffix(owner, "s"), strings.TrimSuffix(owner, "es"),
			strings.TrimSuffix(owner, "ies")+"y")
	}
	return name == own && own != "id" ||
		slices.ContainsFunc(singulars, func(one string) bool { return name == one+own || name == one && own == "id" })
}

func canEqual(a, b *column) bool {
	return len(a.hashes) > 0 && len(b.hashes) > 0 && !a.typ.IsFloat() && a.typ.Kind != schema.Bool &&
		(a.typ.Kind == b.typ.Kind || a.typ.IsInteger() && b.typ.IsInteger())
}

// keysOf returns a hash of each row's values in some columns, or 0 if one is NULL.
func keysOf(columns []*column) []uint64 {
	keys := slices.Clone(columns[0].hashes)
	for _, c := range columns[1:] {
		for row, hash := range c.hashes {
			if hash == 0 || keys[row] == 0 {
				keys[row] = 0
			} else {
				keys[row] = (bits.RotateLeft64(keys[row], 23)*0x9E3779B97F4A7C15 ^ hash) | 1
			}
		}
	}
	return keys
}

// unique returns the set of a table's keys, or nil if one repeats.
func unique(columns []*column) map[uint64]bool {
	set := map[uint64]bool{}
	for _, k := range keysOf(columns) {
		if set[k] {
			return nil
		} else if k != 0 {
			set[k] = true
		}
	}
	return set
}

// share returns how many of the rows that have a key find it in a set.
func share(columns []*column, set map[uint64]bool) float64 {
	var found, keyed float64
	for _, k := range keysOf(columns) {
		if k != 0 {
			keyed++
		}
		if set[k] {
			found++
		}
	}
	return found / max(keyed, 1)
}

// byName finds the smallest key, of up to four columns, for which from has columns of matching names. Among keys of one
// size, it takes the key that matches the most rows.
func byName(t *table, from *join) []*join {
	const mostPairs, widest = 12, 4
	var pairs [][2]*column
	for _, own := range t.columns {
		for _, c := range from.columns {
			if canEqual(own, c) && isNamedFor(c, t, own) && len(pairs) < mostPairs {
				pairs = append(pairs, [2]*column{own, c})
			}
		}
	}
	var best *join
	for size := 1; size <= widest && best == nil; size++ {
		for chosen := range uint(1) << len(pairs) {
			var key, by []*column
			for i := 0; i < len(pairs) && bits.OnesCount(chosen) == size; i++ {
				if chosen>>i&1 == 1 {
					key, by = append(key, pairs[i][0]), append(by, pairs[i][1])
				}
			}
			if key == nil {
				continue
			}
			// A small table's columns are often unique by chance, so a name alone is not enough where the values could
			// show more.
			set := unique(key)
			if found := share(by, set); set != nil && (found > 0 || !t.isWhole) && (best == nil || found > best.found) {
				best, t.key = &join{t, t.name, from, by, found}, key
			}
		}
	}
	if best == nil {
		return nil
	}
	return []*join{best}
}

var idName = regexp.MustCompile(`[\W_](?i:id)$|[a-z]I[dD]$`)

// byValue proposes a join for each column whose values nearly all occur in a unique column of t. Numbers match by
// chance, so they count only if both columns are named id and from has no other id.
func byValue(t *table, from *join) (joins []*join) {
	const enough = 0.8
	hasOtherID := slices.ContainsFunc(from.columns, func(c *column) bool {
		return squeezed(c.name) != "id" && idName.MatchString(c.name)
	})
	for _, own := range t.columns {
		var set map[uint64]bool
		if len(own.hashes) > 0 {
			set = unique([]*column{own})
		}
		for _, c := range from.columns {
			isTelling := own.typ.Kind == schema.String || own.typ.Kind == schema.UUID ||
				squeezed(own.name) == "id" && squeezed(c.name) == "id" && !hasOtherID
			if set == nil || !canEqual(own, c) || !isTelling {
				continue
			}
			if found := share([]*column{c}, set); found >= enough {
				joins = append(joins, &join{t, plainName(c.name + "_" + t.name), from, []*column{c}, found})
			}
		}
		if len(joins) == 1 {
			joins[0].alias = t.name
		}
		if joins != nil {
			t.key = []*column{own}
			break
		}
	}
	return joins
}
