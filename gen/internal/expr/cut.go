package expr

import "slices"

// maxBranches limits the size of a generated function, because its compile time grows faster than its length.
const maxBranches = 64

// Cut returns e with a limited number of branches. The branches of a long AND, OR, case or coalesce move into Outlined
// parts.
func (e *Expr) Cut() *Expr {
	if len(e.Args) <= maxBranches+1 || e.Op != And && e.Op != Or && e.Op != Case && e.Op != Coalesce {
		return e
	}
	outline := func(part *Expr) *Expr { return build(Outlined, part.Type, part.Nullable, part) }
	cut := *e
	if e.Op == And || e.Op == Or {
		cut.Args = nil
		for branches := range slices.Chunk(e.Args, maxBranches) {
			cut.Args = append(cut.Args, outline(logical(e.Op, branches...)))
		}
		return cut.Cut()
	}
	cut.Args = append(slices.Clone(e.Args[:maxBranches]),
		outline(build(e.Op, e.Type, e.Nullable, e.Args[maxBranches:]...)))
	return &cut
}
