package expr

import (
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var operatorNames = map[string]string{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "//": "Quo", "%": "Rem"}

func arithmetic(at int, operator string, left, right *Expr) *Expr {
	if left.Type.Kind == schema.Null || right.Type.Kind == schema.Null {
		t, _ := common(left.Type, right.Type)
		return null(t)
	}
	var e *Expr
	if left.Type.IsNumber() && right.Type.IsNumber() {
		if !left.literal || !right.literal {
			left, right = adapt(at, left, right.Type), adapt(at, right, left.Type)
		}
		integers := left.isInteger() && right.isInteger()
		e = numeric(at, operator, left, right, integers)
		e.hugeInteger = integers && e.Type.Kind == schema.Decimal
		if e.Type.Kind == schema.Decimal && operator != "//" {
			e.written = &operation{operator, []*Expr{left, right}}
		}
	} else {
		e = temporal(at, operator, left, right)
		if e == nil && (operator == "+" || operator == "*") {
			e = temporal(at, operator, right, left)
		}
	}
	if e == nil {
		hint := ""
		if operator == "+" && left.Type.Kind == schema.String {
			hint = "; strings are joined with ||"
		}
		fail(at, "%s does not apply to %s (%s) and %s (%s)%s", operator, left.inMessage(), left.Type, right.inMessage(),
			right.Type, hint)
	}
	return e
}

func (e *Expr) isInteger() bool {
	return e.Type.IsInteger() || e.hugeInteger && e.Type.Kind == schema.Decimal
}

func numeric(at int, operator string, left, right *Expr, integers bool) *Expr {
	t, _ := common(left.Type, right.Type)
	divides := operator == "/" || operator == "//"
	switch {
	case operator == "/" && t.Kind == schema.Decimal && !integers, operator != "//" && types.IsFraction(t):
		return fractionArithmetic(operator, left, right)
	case divides && t.Kind == schema.Decimal && !integers, operator == "/" && integers:
		t = float64Type
	case t.Kind == schema.Decimal && operator == "*":
		return multiplyDecimals(at, cast(at, left, asDecimal(left.Type)), cast(at, right, asDecimal(right.Type)))
	}
	left, right = cast(at, left, t), cast(at, right, t)
	name := operatorNames[operator]
	switch {
	case t.IsInteger():
		return failing(name).of(t, left, right)
	case t.Kind == schema.Decimal:
		if operator != "%" {
			t.Precision = min(t.Precision+1, value.MaxPrecision)
		}
		return failing(name+"Decimal").of(t, left, right)
	case divides:
		return failing("DivFloat").of(t, left, right)
	case operator == "%":
		return failing("RemFloat").of(t, left, right)
	}
	return pure(name+"Float").of(t, left, right)
}

func multiplyDecimals(at int, left, right *Expr) *Expr {
	scale := left.Type.Scale + right.Type.Scale
	if scale > value.MaxPrecision {
		fail(at, "the product has %d places, and a decimal holds %d; round an operand", scale, value.MaxPrecision)
	}
	return failing("MulDecimal").
		of(schema.DecimalOf(min(left.Type.Precision+right.Type.Precision, value.MaxPrecision), scale), left, right)
}

// temporal returns arithmetic on dates, times and durations, or nil if the operator does not apply to these types.
func temporal(at int, operator string, left, right *Expr) *Expr {
	a, b := left.Type, right.Type
	additive := operator == "+" || operator == "-"
	checked := failing(operatorNames[operator])
	switch {
	case left.months != 0:
	case additive && a.IsMoment() && b.Kind == schema.Duration:
		return shift(at, operator, left, right)
	case right.months != 0:
	case additive && a.Kind == schema.Date && b.IsInteger():
		return failing(operatorNames[operator]+"Days").of(dateType, left, cast(at, right, int32Type))
	case additive && a.Kind == schema.Duration && b.Kind == schema.Duration:
		return checked.of(durationType, left, right)
	case additive && a.Kind == schema.Time && b.Kind == schema.Duration:
		if operator == "-" {
			right = failing("Neg").of(durationType, right)
		}
		return pure("AddToTime").of(a, left, right)
	case operator == "+" && a.Kind == schema.Date && b.Kind == schema.Time:
		return failing("AddMicros").of(timestampType, cast(at, left, timestampType), right)
	case operator == "-" && a.Kind == schema.Date && b.Kind == schema.Date:
		return failing("SubDates").of(int64Type, left, right)
	case operator == "-" && a.IsMoment() && b.IsMoment():
		return failing("SubTimestamps").of(durationType, cast(at, left, timestampType), cast(at, right, timestampType))
	case operator == "*" && a.Kind == schema.Duration && b.IsInteger():
		return checked.of(durationType, left, cast(at, right, int64Type))
	case operator == "/" && a.Kind == schema.Duration && b.IsInteger():
		return failing("Quo").of(durationType, left, cast(at, right, int64Type))
	}
	return nil
}

// shift moves a date or a timestamp by an interval: first its months, then the rest.
func shift(at int, operator string, moment, interval *Expr) *Expr {
	t, _ := common(moment.Type, timestampType)
	moment = cast(at, moment, t)
	if months := interval.months; months != 0 {
		if operator == "-" {
			months = -months
		}
		count := labelled("Months", int(months))
		if times := interval.monthsTimes; times != nil {
			product := failing("Mul").of(int32Type, times, constant(int32Type, value.DecimalOf(months)))
			count = pure("Months").of(int32Type, product)
		}
		moment = failing("AddMonths").of(t, moment, digitsArg(t), count)
		if interval.Value == (value.Decimal{}) {
			return moment
		}
	}
	helper := operatorNames[operator]
	if value.HasInfinity(t.Precision) {
		helper += "Micros"
	}
	if t.Precision == timestampType.Precision {
		return failing(helper).of(t, moment, interval)
	}
	return failing(helper).of(t, moment, cast(at, interval.as(timestampType), t))
}

func negate(c *call) *Expr {
	e := c.args[0]
	if e.Type.Kind == schema.Duration {
		return failing("Neg").of(e.Type, e)
	}
	return bySign(c.number(0), "Neg")
}

// bySign applies the helper for the type of e: name, nameFloat, nameFraction or nameDecimal.
func bySign(e *Expr, name string) *Expr {
	switch {
	case e.Type.IsInteger():
		return failing(name).of(e.Type, e)
	case e.Type.IsFloat():
		return pure(name+"Float").of(e.Type, e)
	case e.isFraction():
		return building(name+"Fraction").of(e.Type, e)
	}
	signed := pure(name+"Decimal").of(e.Type, e)
	signed.written = &operation{name, []*Expr{e}}
	return signed
}

func round(c *call) *Expr {
	e, places := c.number(0), constant(int64Type, value.Decimal{})
	if len(c.args) > 1 {
		places = c.integer(1)
	}
	switch t := e.Type; {
	case t.IsInteger():
		return failing("RoundInt").typed().of(t, e, places)
	case t.IsFloat():
		return pure("RoundFloat").of(t, e, places)
	case places.Op != Const:
		fail(c.nodes[1].start, "a decimal is rounded to a constant number of places, which becomes its scale")
	case places.IsNullConst():
		return null(t)
	}
	n, _ := value.FitDecimal[int64](places.Value.(value.Decimal))
	if e.isFraction() {
		return roundFraction(e, int(min(max(n, -value.MaxPrecision-1), value.MaxPrecision)))
	}
	if n >= int64(e.Type.Scale) {
		return e
	}
	kept, t := int(max(n, -value.MaxPrecision-1)), e.Type
	t.Scale = max(kept, 0)
	if e.Type.Scale == 0 {
		t.Precision = min(t.Precision+1, value.MaxPrecision) // for a carry
	}
	return failing("RoundDecimal").of(t, e, scaleArg(e.Type), placesArg(kept), precisionArg(t))
}

// floorOrCeil binds floor and ceil.
func floorOrCeil(name string) func(*call) *Expr {
	return func(c *call) *Expr {
		e := c.number(0)
		if e.isFraction() {
			t := roundedType(e, 0)
			return failing(name+"Fraction").of(t, e, precisionArg(t))
		}
		if e.Type.Kind == schema.Decimal {
			return pure(name+"Decimal").of(schema.DecimalOf(e.Type.Precision, 0), e, scaleArg(e.Type))
		}
		if e.Type.IsInteger() {
			e = c.float(0)
		}
		return pure(name).of(e.Type, e)
	}
}
