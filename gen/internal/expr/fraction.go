package expr

import (
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A quotient with a decimal in it has the type types.Fraction, and so has any arithmetic on it and any
// choice that includes it. Nothing is rounded until a round, a cast or an output ends the expression.
// A fraction leaves this package only inside a Predicate, or as a part of something else.

// operation is arithmetic as it was written, before its operands were given one type.
// Its operator is a symbol for two operands, and the name of a helper for one.
type operation struct {
	operator string
	operands []*Expr
}

// exact returns the operation's result as a fraction.
func (o *operation) exact() *Expr {
	if len(o.operands) == 1 {
		return bySign(fractionOf(o.operands[0]), o.operator)
	}
	return fractionArithmetic(o.operator, o.operands[0], o.operands[1])
}

func (e *Expr) isFraction() bool { return types.IsFraction(e.Type) }

// fractionOf returns an integer, a decimal or a fraction as a fraction.
func fractionOf(e *Expr) *Expr {
	switch {
	case e.IsNullConst():
		return null(types.Fraction)
	case e.isFraction() && e.Op == Const: // the origin of the type, which a lookup compares with
		return fractionOf(e.as(int32Type))
	case e.isFraction():
		return e
	case e.written != nil && e.Type.Precision == value.MaxPrecision:
		// As a decimal this might overflow, though the whole expression does not.
		return e.written.exact()
	}
	return pure("FractionOf").of(types.Fraction, cast(0, e, asDecimal(e.Type)), scaleArg(e.Type))
}

func fractionArithmetic(operator string, left, right *Expr) *Expr {
	helper := building(operatorNames[operator] + "Fraction")
	helper.Fails = operator == "/" || operator == "%"
	return helper.of(types.Fraction, fractionOf(left), fractionOf(right))
}

// arithmetic applies an operator to its bound operands. A quotient of two integers is a float by itself, but is exact
// once it meets a decimal, so that price * (percent / 100) is as exact as price * percent / 100.
func (b *binder) arithmetic(n *node, left, right *Expr) *Expr {
	switch {
	case b.isExact && n.text == "/" && left.isInteger() && right.isInteger():
		return fractionArithmetic(n.text, left, right)
	case b.isExact:
	case left.Type.IsFloat() && right.isDecimalValue():
		left = b.rebindExactly(n.args[0], left)
	case right.Type.IsFloat() && left.isDecimalValue():
		right = b.rebindExactly(n.args[1], right)
	}
	return arithmetic(n.at, n.text, left, right)
}

// isDecimalValue reports whether e is a decimal or a fraction, and no literal, which takes the type of its neighbour.
func (e *Expr) isDecimalValue() bool {
	return e.isFraction() || e.Type.Kind == schema.Decimal && !e.isInteger() && !e.literal
}

// rebindExactly binds a node again with exact quotients. float is the node's usual value, and is returned unless only
// the quotients made it a float.
func (b *binder) rebindExactly(n *node, float *Expr) (e *Expr) {
	if b.exact == nil {
		b.exact = newBinder(b.text, b.scope)
		b.exact.isExact, b.exact.parameters, b.exact.lambdas = true, b.parameters, b.lambdas
	}
	// A mistake that only decimals can make, such as a product of too many places, leaves the node a float.
	var mistake *Error
	defer catch(&mistake)
	e, b.exact.depth = float, 0
	if exact := b.exact.bind(n); !exact.Type.IsFloat() {
		return exact
	}
	return e
}

// readExactly reads a string literal that stands beside a fraction as the decimal that it spells.
func readExactly(at int, text string) *Expr {
	for scale := range value.MaxPrecision {
		if digits, err := value.ParseDecimal(strings.TrimSpace(text), value.MaxPrecision, scale); err == nil {
			return constant(schema.DecimalOf(value.MaxPrecision, scale), digits)
		}
	}
	return readConstant(at, text, schema.DecimalOf(value.MaxPrecision, value.MaxPrecision))
}

// roundedType returns a decimal type with the given scale, and with room for every value of a fraction if any type has.
func roundedType(e *Expr, scale int) schema.Type {
	const carry = 1
	return schema.DecimalOf(min(extentOf(e).whole+carry+scale, value.MaxPrecision), scale)
}

// roundFraction rounds to places, which may be negative.
func roundFraction(e *Expr, places int) *Expr {
	t := roundedType(e, max(places, 0))
	return failing("RoundFraction").of(t, e, placesArg(places), precisionArg(t))
}

func castFraction(at int, e *Expr, to schema.Type) *Expr {
	switch {
	case to.IsFloat():
		return building("FloatFromFraction").typed().of(to, e)
	case to.Kind == schema.Decimal:
		return failing("RoundFraction").of(to, e, placesArg(to.Scale), precisionArg(to))
	case to.IsInteger():
		return cast(at, castFraction(at, e, schema.DecimalOf(value.MaxPrecision, 0)), to)
	}
	return cast(at, roundByDefault(e), to)
}

// A quotient that nothing rounds gets defaultPlaces if they fit beside its whole digits, and never fewer than
// minPlaces.
const defaultPlaces, minPlaces = 18, 6

// roundByDefault rounds a fraction that no round, cast or column type ends. It returns any other expression unchanged.
func roundByDefault(e *Expr) *Expr {
	if !e.isFraction() {
		return e
	}
	size := extentOf(e)
	places := value.MaxPrecision - size.whole
	if places < minPlaces {
		// The types leave no room, but values are seldom as large as their types allow. Such a value fails its row.
		places = max(minPlaces, size.operandScale)
	}
	rounded := roundFraction(e, min(places, defaultPlaces)).writtenAs(e)
	rounded.unrounded = e
	return rounded
}

// Rounded returns e as a final value, so that an expression which uses it cannot see the exact value before rounding.
func (e *Expr) Rounded() *Expr {
	final := *e
	final.written, final.unrounded = nil, nil
	return &final
}

// fractionKey returns bytes that compare as the exact value of a number does. An index can hash and sort them.
func fractionKey(e *Expr) *Expr {
	return building("FractionKey").of(schema.Of(schema.Bytes), fractionOf(e))
}

// WithoutKeys returns a comparison of two fractions in a form that does not build their keys, which is quicker.
// It returns any other expression as it is.
func (e *Expr) WithoutKeys() *Expr {
	if e.Op != Compare || e.Args[0].Func.Name != "FractionKey" || e.Args[1].Func.Name != "FractionKey" {
		return e
	}
	order := building("CompareFraction").of(int32Type, e.Args[0].Args[0], e.Args[1].Args[0])
	return ordered(e.Name, order, constant(int32Type, value.Decimal{}))
}
