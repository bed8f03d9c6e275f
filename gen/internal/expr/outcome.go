package expr

import (
	"cmp"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// Outcome reports whether a condition equals wanted, if the answer is the same for every row. NULL never equals wanted.
// Generated code leaves such a condition out, because go vet would report it.
func (e *Expr) Outcome(wanted bool) (holds, isSettled bool) {
	switch e.Op {
	case Const:
		return e.Value == wanted, true
	case Not:
		return e.Args[0].Outcome(!wanted)
	case IsNull:
		return e.Args[0].IsNullConst() == wanted, !e.Args[0].Nullable || e.Args[0].IsNullConst()
	case And, Or:
		decisive := wanted == (e.Op == Or)
		isSettled = true
		for _, arg := range e.Args {
			holds, isArgSettled := arg.Outcome(wanted)
			if isArgSettled && holds == decisive {
				return decisive, true
			}
			isSettled = isSettled && isArgSettled
		}
		return !decisive, isSettled
	case Compare, Same:
		holds, isSettled = compareConstants(cmp.Or(e.Name, "="), e.Args[0].settledValue(), e.Args[1].settledValue())
	}
	return holds == wanted, isSettled
}

// settledValue returns the value that e always has, or nil.
func (e *Expr) settledValue() any {
	if e.Op == Const {
		return e.Value
	} else if holds, isSettled := e.Outcome(true); isSettled && !e.Nullable {
		return holds
	}
	return nil
}

// compareConstants decides the comparisons that generated code would make with Go's own operators.
func compareConstants(operator string, a, b any) (holds, isSettled bool) {
	_, isFloat := a.(float64)
	switch {
	case a == nil || b == nil || isFloat:
		return false, false
	case operator == "=" || operator == "<>":
		return (a == b) == (operator == "="), true
	}
	var order int
	switch a := a.(type) {
	case string:
		order = strings.Compare(a, b.(string))
	case value.Decimal:
		order = value.CompareDecimal(a, b.(value.Decimal))
	default:
		return false, false
	}
	return strings.Contains(operator, [...]string{"<", "=", ">"}[order+1]), true
}
