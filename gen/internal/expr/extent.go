package expr

import "github.com/lookupgen/lookupgen/runtime/value"

// extent is the size of a fraction, as far as the types of its operands tell. It only chooses the type of the rounded
// result. Rounding checks every value, so an extent that is too small can fail a row but cannot change it.
type extent struct {
	// whole is the most digits before the point.
	whole int
	// depth is the most digits before the point of the fraction's reciprocal.
	depth int
	// operandScale is the largest scale among the operands.
	operandScale int
}

func extentOf(e *Expr) extent {
	if !e.isFraction() {
		return decimalExtent(e)
	}
	var operands []extent
	var widest extent
	for _, arg := range e.Args {
		if arg.Type.IsNumber() {
			operand := extentOf(arg)
			operands = append(operands, operand)
			widest.whole = max(widest.whole, operand.whole)
			widest.depth = max(widest.depth, operand.depth)
			widest.operandScale = max(widest.operandScale, operand.operandScale)
		}
	}
	if len(operands) != 2 {
		return widest
	}
	a, b := operands[0], operands[1]
	switch e.Func.Name {
	case "MulFraction":
		return extent{a.whole + b.whole, a.depth + b.depth, widest.operandScale}
	case "DivFraction":
		return extent{a.whole + b.depth, a.depth + b.whole, widest.operandScale}
	case "AddFraction", "SubFraction":
		return extent{widest.whole + 1, a.depth + b.depth, widest.operandScale}
	case "RemFraction":
		return extent{min(a.whole, b.whole), a.depth + b.depth, widest.operandScale}
	}
	return widest
}

// decimalExtent uses the digits of a constant, because the type of a literal like 100 has room for many more.
func decimalExtent(e *Expr) extent {
	t := e.Type
	if digits, isConstant := e.Value.(value.Decimal); isConstant {
		whole := len(value.AppendDecimal(nil, value.AbsDecimal(digits), 0)) - t.Scale
		return extent{max(whole, 0), max(1-whole, 0), t.Scale}
	}
	size := extent{t.Precision - t.Scale, t.Scale, t.Scale}
	if e.written != nil {
		size.whole = min(size.whole, extentOf(e.written.exact()).whole)
	}
	return size
}
