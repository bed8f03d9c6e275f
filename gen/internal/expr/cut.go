package expr

import "slices"

// mostBranches bounds a generated function, as the time to compile one grows faster than its length.
const mostBranches = 64

// Cut returns e with few branches: those of a long and, or, case or coalesce go into parts that are Apart.
func (e *Expr) Cut() *Expr {
	if len(e.Args) <= mostBranches+1 || e.Op != And && e.Op != Or && e.Op != Case && e.Op != Coalesce {
		return e
	}
	apart := func(part *Expr) *Expr { return build(Apart, part.Type, part.Nullable, part) }
	cut := *e
	if e.Op == And || e.Op == Or {
		cut.Args = nil
		for branches := range slices.Chunk(e.Args, mostBranches) {
			cut.Args = append(cut.Args, apart(logical(e.Op, branches...)))
		}
		return cut.Cut()
	}
	cut.Args = append(slices.Clone(e.Args[:mostBranches]),
		apart(build(e.Op, e.Type, e.Nullable, e.Args[mostBranches:]...)))
	return &cut
}
