package emit

import (
	"math"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func (g *generator) zero(t schema.Type) *jen.Statement {
	switch info := types.Of(t); {
	case t.IsNested() || info.InValue:
		return g.valueType(t).Values()
	case info.Go == "string":
		return jen.Lit("")
	case t.Kind == schema.Bool:
		return jen.False()
	}
	return jen.Lit(0)
}

// constant returns a value that is not NULL. A number is an untyped constant unless typed is set. Composite literals
// are in parentheses, because they may stand in the condition of an if.
func (g *generator) constant(t schema.Type, v any, typed bool) *jen.Statement {
	var number string
	switch v := v.(type) {
	case value.Decimal:
		if t.Kind == schema.Decimal {
			return decimalConstant(v, t.Scale)
		}
		number = string(value.AppendDecimal(nil, v, 0)) + timeComment(t, v)
	case float64:
		if special := specialFloat(v); special != nil {
			return g.valueType(t).Call(special)
		}
		number = string(value.AppendFloat(nil, v))
		if t.Kind == schema.Float32 {
			number = string(value.AppendFloat(nil, float32(v)))
		}
	case value.UUID:
		return jen.Qual(valuePkg, "UUID").Call(jen.Index().Byte().Call(jen.Lit(string(v[:]))))
	case value.IP:
		return jen.Parens(ipConstant(v))
	case value.CIDR:
		return jen.Parens(jen.Qual(valuePkg, "CIDR").Values(keyed("First", ipConstant(v.First)),
			keyed("Bits", jen.Lit(int(v.Bits)))))
	default:
		return jen.Lit(v)
	}
	if typed {
		return g.valueType(t).Call(jen.Id(number))
	}
	return jen.Id(number)
}

// timeComment returns a comment with the date or time that a count stands for.
func timeComment(t schema.Type, count value.Decimal) string {
	var e value.Eval
	var text string
	switch n, _ := value.FitDecimal[int64](count); t.Kind {
	case schema.Date:
		text = value.TextFromDate(&e, int32(n))
	case schema.Time:
		text = value.TextFromTime(&e, n)
	case schema.Duration:
		text = value.TextFromDuration(&e, n)
	case schema.Timestamp, schema.Timestamptz:
		text = value.TextFromTimestamp(&e, n, t.Precision, t.Kind == schema.Timestamptz)
	default:
		return ""
	}
	return " /* " + text + " */"
}

func specialFloat(f float64) *jen.Statement {
	switch {
	case math.IsNaN(f):
		return jen.Qual("math", "NaN").Call()
	case math.IsInf(f, 0):
		return jen.Qual("math", "Inf").Call(jen.Lit(int(math.Copysign(1, f))))
	case f == 0 && math.Signbit(f):
		return jen.Qual("math", "Copysign").Call(jen.Lit(0), jen.Lit(-1))
	}
	return nil
}

func hex(word uint64) jen.Code { return jen.Id("0x" + strconv.FormatUint(word, 16)) }

// decimalConstant returns a decimal's digits, which have no point. A comment gives the number that they stand for.
func decimalConstant(d value.Decimal, scale int) *jen.Statement {
	if digits, fits := value.FitDecimal[int64](d); fits {
		number := strconv.FormatInt(digits, 10)
		if scale > 0 && digits != 0 {
			number += " /* " + string(value.AppendDecimal(nil, d, scale)) + " */"
		}
		return jen.Qual(valuePkg, "DecimalOf").Types(jen.Int64()).Call(jen.Id(number))
	}
	return jen.Parens(jen.Qual(valuePkg, "Decimal").Values(keyed("Lo", hex(d.Lo)), keyed("Hi", jen.Lit(int(d.Hi)))))
}

func ipConstant(ip value.IP) *jen.Statement {
	return jen.Qual(valuePkg, "IP").Values(keyed("Hi", hex(ip.Hi)), keyed("Lo", hex(ip.Lo)),
		keyed("V6", jen.Lit(ip.V6)))
}
