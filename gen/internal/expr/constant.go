package expr

import (
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// The Value of a Const is a bool, a float64, a string, a UUID, an IP or a CIDR. For integers, decimals, dates and times
// it is a value.Decimal.

// castConstant returns the result of a cast that can be computed at compile time, or nil.
func castConstant(at int, e *Expr, to schema.Type) *Expr {
	from := e.Type
	var eval value.Eval
	var result any
	switch v := e.Value.(type) {
	case string:
		if from.Kind != schema.String || to.IsNested() {
			return nil
		}
		result = castText(&eval, v, to)
	case float64:
		if to.Kind != schema.Float32 {
			return nil
		}
		result = float64(value.NarrowFloat(&eval, v))
	case value.Decimal:
		switch {
		case !from.IsNumber() || !to.IsNumber():
			return nil
		case to.Kind == schema.Float32:
			result = float64(value.FloatFromDecimal[float32](v, from.Scale))
		case to.Kind == schema.Float64:
			result = value.FloatFromDecimal[float64](v, from.Scale)
		default:
			result = value.Rescale(&eval, v, from.Scale,
				value.DecimalType{Precision: asDecimal(to).Precision, Scale: to.Scale})
		}
	default:
		return nil
	}
	return checkedConstant(at, eval.Finish(), e.SQL, result, to)
}

func checkedConstant(at int, err error, sql string, result any, t schema.Type) *Expr {
	if n, counts := result.(value.Decimal); err == nil && counts && t.IsInteger() && !holds(t, n) {
		fail(at, "%s does not fit %s", sql, t)
	} else if err != nil {
		fail(at, "%s: %v", sql, err)
	}
	return constant(t, result)
}

func castText(e *value.Eval, text string, to schema.Type) any {
	switch to.Kind {
	case schema.Bool:
		return value.BoolFromText(e, text)
	case schema.Float32:
		return float64(value.FloatFromText[float32](e, text))
	case schema.Float64:
		return value.FloatFromText[float64](e, text)
	case schema.String:
		return text
	case schema.JSON:
		return value.JSONFromText(e, text)
	case schema.Bytes:
		return value.BytesFromText(e, text)
	case schema.Date:
		return value.DecimalOf(value.DateFromText(e, text))
	case schema.Time:
		return value.DecimalOf(value.TimeFromText(e, text))
	case schema.Duration:
		return value.DecimalOf(value.DurationFromText(e, text))
	case schema.Timestamp, schema.Timestamptz:
		return value.DecimalOf(value.TimestampFromText(e, text, to.Precision, to.Kind == schema.Timestamptz))
	case schema.UUID:
		return value.UUIDFromText(e, text)
	case schema.IP:
		return value.IPFromText(e, text)
	case schema.CIDR:
		return value.CIDRFromText(e, text)
	}
	return value.DecimalFromText(e, text, asDecimal(to).Precision, to.Scale)
}

// readConstant reads a string literal as the type of its neighbour, which must hold it exactly.
func readConstant(at int, text string, to schema.Type) *Expr {
	var eval value.Eval
	result := castText(&eval, text, to)
	switch {
	case to.IsTimestamp():
		value.ReadTimestamp(&eval, text, to.Precision, to.Kind == schema.Timestamptz)
	case to.Kind == schema.Decimal || types.Of(to).Bits > 0:
		value.ReadDecimal(&eval, text, value.MaxPrecision, to.Scale)
	}
	return checkedConstant(at, eval.Finish(), "'"+text+"'", result, to)
}
