package expr

import (
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

func castOrTry(n *node, e *Expr) *Expr {
	n.typ.Nocase = e.Type.Nocase && n.typ.Kind == schema.String
	// A cast ends its operand, so a quotient around it must not look inside.
	e = e.Rounded()
	if n.text == "cast" {
		return cast(n.start, e, n.typ)
	}
	return tryCast(n.start, e, n.typ)
}

func tryCast(at int, e *Expr, to schema.Type) *Expr {
	if e.isFraction() && !to.IsNumber() && to.Kind != schema.Bool {
		e = roundByDefault(e)
	}
	switch from := e.Type; {
	case e.IsNullConst() || from.Equal(to):
	case from.IsNested() && from.Kind == to.Kind:
		return castNested(at, e, to, func(part *Expr, to schema.Type) *Expr { return tryCast(at, part, to) })
	case from.Kind == schema.JSON && to.Kind != schema.String:
		return fromJSON(e, to, true)
	case from.IsNested(), to.Kind == schema.JSON && from.Kind != schema.String: // every such value has a spelling
		return cast(at, e, to)
	}
	// The placeholder marks where the cast's own calls end, and keeps a constant from failing at compile time.
	placeholder := local("operand", e.Type).named(e.SQL)
	placeholder.Nullable = e.Nullable
	if !e.IsNullConst() {
		if casted := cast(at, placeholder, to); casted.CanFail() {
			return build(Try, to, true, onTrial(casted, e))
		}
	}
	return cast(at, e, to)
}

// onTrial returns a cast with its calls marked as trials, and with operand in place of its placeholder.
func onTrial(casted, operand *Expr) *Expr {
	if casted.Op == Local {
		return operand.as(casted.Type)
	}
	marked := *casted
	marked.Args, marked.Func.Trial, marked.size = nil, casted.Op == Call, casted.size+operand.size
	for _, arg := range casted.Args {
		marked.Args = append(marked.Args, onTrial(arg, operand))
	}
	return &marked
}

// cast converts as SQL's cast does, which rounds.
func cast(at int, e *Expr, to schema.Type) *Expr {
	from := e.Type
	switch {
	case from.Equal(to) || e.IsNullConst():
		return e.as(to)
	case types.IsFraction(to):
		return fractionOf(adapt(at, e, to))
	case e.isFraction() && to.Kind != schema.Bool:
		return castFraction(at, e, to)
	case e.Op == Const:
		if folded := castConstant(at, e, to); folded != nil {
			return folded
		}
	}
	var casted *Expr
	switch {
	case from.Kind == schema.Null:
		casted = null(to)
	case from.IsNested() && from.Kind == to.Kind:
		casted = castNested(at, e, to, func(part *Expr, to schema.Type) *Expr { return cast(at, part, to) })
	case from.Kind == schema.JSON && to.Kind != schema.String:
		casted = fromJSON(e, to, false)
	case to.Kind == schema.JSON && from.Kind != schema.String:
		casted = toJSON(e)
	case from.IsNested() && to.Kind == schema.String:
		casted = castSyntax.spell(e).as(to)
	case from.IsNested() || to.IsNested():
	case to.Kind == schema.String:
		casted = toText(e).as(to)
	case from.Kind == schema.String:
		casted = fromText(e, to)
	case from.IsNumber() && to.Kind == schema.Bool:
		casted = compare(at, "<>", e, &Expr{Op: Const, Type: int32Type, Value: value.Decimal{}, literal: true}).as(to)
		casted.Predicate = nil
	case from.Kind == schema.Bool && to.IsNumber():
		casted = cast(at, pure("IntFromBool").of(schema.Of(schema.Int8), e), to)
	case from.IsNumber() && to.IsNumber():
		casted = castNumber(e, to)
	case from.IsMoment():
		casted = castMoment(e, to)
	case from.Kind == schema.IP && to.Kind == schema.CIDR:
		casted = pure("CIDROfIP").of(to, e)
	}
	if casted == nil {
		fail(at, "cannot convert %s (%s) to %s", e.inMessage(), from, to)
	}
	return casted
}

func helperName(t schema.Type) string {
	if t.IsTimestamp() {
		return "Timestamp"
	}
	return types.Of(t).Name
}

func toText(e *Expr) *Expr {
	switch e.Type.Kind {
	case schema.String, schema.JSON:
		return e.as(stringType)
	case schema.Bool:
		return pure("TextFromBool").of(stringType, e)
	}
	return building("TextFrom"+helperName(e.Type)).of(stringType, append([]*Expr{e}, printArgs(e.Type)...)...)
}

func fromText(e *Expr, to schema.Type) *Expr { return parseWith(helperName(to)+"FromText", e, to) }

func parseWith(helper string, e *Expr, to schema.Type) *Expr {
	f := failing(helper)
	f.Typed = types.Of(to).Generic
	return f.of(to, append([]*Expr{e}, parseArgs(to)...)...)
}

func castNumber(e *Expr, to schema.Type) *Expr {
	from := e.Type
	source, target := types.Of(from), types.Of(to)
	switch {
	case from.IsInteger() && to.IsInteger() && (target.Bits <= source.Bits || target.Unsigned && !source.Unsigned):
		return failing("Narrow").typed().of(to, e)
	case from.IsInteger() && to.Kind == schema.Decimal:
		return cast(0, pure("DecimalOf").of(asDecimal(from), e), to)
	case from.IsInteger(), from.IsFloat() && to.Kind == schema.Float64:
		return strict(Convert, to, e)
	case from.IsFloat() && to.IsFloat():
		return failing("NarrowFloat").of(to, e)
	case from.IsFloat() && to.IsInteger():
		return failing("IntFromFloat").typed().of(to, cast(0, e, float64Type))
	case from.IsFloat():
		return failing("DecimalFromFloat").of(to, cast(0, e, float64Type), precisionArg(to), scaleArg(to))
	case to.IsInteger():
		return failing("IntFromDecimal").typed().of(to, e, scaleArg(from))
	case to.IsFloat():
		return pure("FloatFromDecimal").typed().of(to, e, scaleArg(from))
	case to.Scale < from.Scale || to.Precision-to.Scale < from.Precision-from.Scale:
		return failing("Rescale").of(to, e, scaleArg(from), decimalTypeArg(to))
	}
	return upscale(e, to.Scale).as(to)
}

// ticks returns a date as a timestamp(0), and a timestamp as it is.
func ticks(e *Expr) *Expr {
	if e.Type.Kind == schema.Date {
		return pure("Midnight").of(schema.TimestampOf(0), e)
	}
	return e
}

// finite returns a date or a timestamp that is a row error where it is infinite.
func finite(e *Expr) *Expr {
	switch {
	case e.Type.Kind == schema.Date:
		return failing("FiniteDate").of(e.Type, e)
	case value.HasInfinity(e.Type.Precision):
		return failing("Finite").of(e.Type, e)
	}
	return e
}

func castMoment(e *Expr, to schema.Type) *Expr {
	isDate := e.Type.Kind == schema.Date
	e = ticks(e)
	digits := digitsArg(e.Type)
	switch {
	case to.Kind == schema.Date:
		return failing("DateOf").of(to, e, digits)
	case to.Kind == schema.Time && !isDate:
		return pure("TimeOf").of(to, finite(e), digits)
	case !to.IsTimestamp():
		return nil
	case to.Precision == e.Type.Precision:
		return e.as(to)
	}
	return failing("Retick").of(to, e, digitChangeArg(e.Type.Precision, to.Precision))
}

// castLossless converts a value for a written column. Only a quotient, or a value that becomes a float, may be rounded.
func castLossless(e *Expr, to schema.Type) *Expr {
	if e.IsNullConst() || e.Type.Kind == schema.Null {
		return null(to)
	}
	if e.unrounded != nil {
		e = e.unrounded
	}
	if e.isFraction() && to.IsNumber() {
		return cast(0, e, to)
	}
	if e.Type.IsNested() && e.Type.Kind == to.Kind && !e.Type.Equal(to) {
		checkSameFields(e, to)
		return castNested(0, e, to, castLossless)
	}
	e = adapt(0, e, to)
	from := e.Type
	if from.IsFloat() && to.Kind == schema.Decimal { // by its shortest text, as scaling a float would invent digits
		e, from = toText(e), stringType
	}
	if from.Kind == schema.String && (to.IsInteger() || to.Kind == schema.Decimal || to.IsMoment()) {
		return parseWith("Read"+helperName(to), e, to)
	}
	if from.Kind == schema.Timestamptz && to.Kind == schema.Timestamp || from.IsTimestamp() && to.Kind == schema.Time ||
		from.IsNumber() && to.Kind == schema.Bool || from.Kind == schema.JSON && to.Kind != schema.String &&
		to.Kind != schema.JSON {
		fail(0, "%s (%s) would lose something as %s; cast it", e.inMessage(), from, to)
	}
	if from.IsNested() && to.Kind == schema.String {
		fail(0, "%s is %s, and the column is a string; cast it, or spell it with to_json", e.inMessage(), from)
	}
	casted := cast(0, e, to)
	mayRound := from.IsFloat() && to.IsInteger() ||
		from.Kind == schema.Decimal && !to.IsFloat() && to.IsNumber() && to.Scale < from.Scale ||
		from.IsTimestamp() && to.IsMoment() && (to.Kind == schema.Date || to.Precision < from.Precision)
	if !mayRound {
		return casted
	}
	inexact := failing("Inexact").typed().of(to, toText(e), textArg(to.String()))
	return build(Case, to, e.Nullable, compare(0, "<>", casted, e.as(from)), inexact, casted)
}
