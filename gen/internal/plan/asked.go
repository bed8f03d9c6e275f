package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// mostAsked bounds the code that a long condition gets for a trace.
const mostAsked = 16

// addAsked has a trace show the largest parts of an expression that do not name the join's table. isConjunct is set if
// the join's condition cannot be true without the expression.
func addAsked(join *ir.Join, e *expr.Expr, isConjunct bool) {
	side := sideOf(e, join.Alias)
	isShown := func(asked ir.Asked) bool { return asked.Text.SQL == e.SQL }
	isSameForAllRows := side&streamSide == 0 && !e.HasParam()
	if isSameForAllRows || len(join.Asked) == mostAsked || slices.ContainsFunc(join.Asked, isShown) {
		return
	}
	if side&tableSide == 0 {
		if text := e.Shown(); text != nil {
			join.Asked = append(join.Asked, ir.Asked{Text: text, IsRequired: isConjunct && e.Type.Kind == schema.Bool})
			return
		}
	}
	for _, part := range e.Syntax.Parts {
		addAsked(join, part, isConjunct && e.Op == expr.And)
	}
}
