package expr

import (
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var stripAccents = Func{Package: types.Runtime + "value/accents", Name: "Strip", Builds: true}

// concatWithSeparator skips NULLs, and is NULL only if its separator is.
func concatWithSeparator(c *call) *Expr {
	separator := c.text(0)
	texts, t := c.texts()
	return joined(build(MakeList, stringsType, false, texts[1:]...), separator).as(t)
}

// bytes returns an argument that is bytes, or the bytes of a string. Only a literal has \xHH escapes.
func (c *call) bytes(i int) *Expr {
	if text, isText := c.args[i].Value.(string); isText && c.args[i].literal && strings.Contains(text, `\`) {
		return adapt(c.nodes[i].start, c.args[i], bytesType)
	}
	return c.textOrBytes(i).as(bytesType)
}

func hexadecimal(c *call) *Expr {
	switch e := c.args[0]; {
	case e.Type.IsInteger():
		return building("HexInt").of(stringType, e)
	case e.isInteger():
		return building("HexDecimal").of(stringType, e)
	case e.Type.IsNumber():
		c.wrong(0, "an integer, a string or bytes")
	}
	return failing("Hex").of(stringType, c.textOrBytes(0))
}

// printf checks a constant format against the kinds of its arguments.
func printf(c *call) *Expr {
	args := []*Expr{c.text(0)}
	var samples []value.Arg
	for i := 1; i < len(c.args); i++ {
		arg, sample := c.printed(i)
		args, samples = append(args, arg), append(samples, sample)
	}
	e := failing("Printf").of(stringType, args...)
	if format, isConstant := args[0].Value.(string); isConstant && !e.IsNullConst() {
		var eval value.Eval
		value.Printf(&eval, format, samples...)
		if err := eval.Finish(); err != nil {
			fail(c.nodes[0].start, "%v", err)
		}
	}
	return e
}

// printed returns an argument as a value.Arg, which has no type of its own here, and a sample of its kind.
func (c *call) printed(i int) (_ *Expr, sample value.Arg) {
	e, at := c.args[i], c.nodes[i].start
	switch {
	case e.Type.Kind == schema.Bool:
		return pure("BoolArg").of(bytesType, e), value.BoolArg(false)
	case e.isInteger():
		return pure("IntArg").of(bytesType, cast(at, e, asDecimal(e.Type))), value.IntArg(value.Decimal{})
	case e.Type.IsNumber():
		return pure("FloatArg").of(bytesType, c.float(i)), value.FloatArg(0)
	}
	return pure("TextArg").of(bytesType, cast(at, e, stringType)), value.TextArg("")
}
