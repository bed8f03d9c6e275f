package expr

import "slices"

// bare returns the element or the position of an unnest that has this name. It takes precedence over a column, which
// can be named with its table. ok is false if there is none.
func (s Scope) bare(name token) (column Named, ok bool) {
	for _, r := range s {
		if found := pick(r.Bare, name.text, nameOf); found != nil && r.Hidden == "" {
			return found[0], true
		}
	}
	return Named{}, false
}

// starred returns the columns that * stands for. The element of an unnest is among them unless its fields are.
func (r *Relation) starred() []Named {
	isWhole := func(n Named) bool { return r.Columns != nil && nameOf(n) == r.Alias }
	return slices.Concat(r.Columns, slices.DeleteFunc(slices.Clone(r.Bare), isWhole))
}

// withoutBare returns the relation as alias.* sees it: the fields of an unnest's element, or the element if it has
// none.
func (r *Relation) withoutBare() *Relation {
	plain := *r
	plain.Bare = nil
	if r.Columns == nil && r.Bare != nil {
		plain.Bare = r.Bare[:1]
	}
	return &plain
}
