package expr

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// call is a function or an operator with its arguments. A method such as text or integer returns an argument as that
// type, or fails at the argument.
type call struct {
	name  string
	at    int
	nodes []*node
	args  []*Expr
}

// function takes from fewest to most arguments.
type function struct {
	fewest, most int
	bind         func(*call) *Expr
}

const many = 1 << 30

func (b *binder) bindCall(n *node) *Expr {
	if n.text == "if" && len(n.args) == 3 {
		return b.bindCase(n.start, n.args)
	}
	f, known := b.scope.builtIn(n.text)
	if _, takesLambda := lambdaFunctions[n.text]; takesLambda && !b.scope.hasUserFunction(n.text) {
		return b.bindLambdaCall(n)
	} else if !known {
		f, known = b.scope.callable()[n.text]
	}
	if aggregate, isAggregate := aggregates[n.text]; isAggregate && (!known || n.modifiers != nil) {
		return b.bindAggregate(n, aggregate)
	} else if !known {
		fail(n.start, "unknown function %q%s", n.text, suggestFunction(n.text, b.scope.callable()))
	}
	checkArgumentCount(n, f.fewest, f.most)
	if n.text == "time_bucket" && !b.scope.hasUserFunction(n.text) { // its intervals may have months
		return f.bind(&call{n.text, n.start, n.args, mapped(n.args, b.bind)})
	}
	return f.bind(&call{n.text, n.start, n.args, b.operands(n.args)})
}

func checkArgumentCount(n *node, fewest, most int) {
	if len(n.args) < fewest || len(n.args) > most {
		wanted := fmt.Sprint(fewest)
		if most == many {
			wanted = "at least " + wanted
		} else if most > fewest {
			wanted += fmt.Sprint(" to ", most)
		}
		fail(n.start, "%s is given %d arguments, but takes %s", n.text, len(n.args), wanted)
	}
}

func (c *call) wrong(i int, wanted string) {
	fail(c.nodes[i].start, "%s takes %s here, and %s is %s", c.name, wanted, c.args[i].inMessage(), c.args[i].Type)
}

// accept returns an argument if its type passes test. A NULL or a string literal takes the type usual.
func (c *call) accept(i int, wanted string, usual schema.Type, test func(schema.Type) bool) *Expr {
	e := c.args[i]
	if e.Type.Kind == schema.Null || e.literal && e.Type.Kind == schema.String && usual.Kind != schema.String {
		return adapt(c.nodes[i].start, e, usual)
	}
	if !test(e.Type) {
		c.wrong(i, wanted)
	}
	return e.as(e.Type)
}

func (c *call) text(i int) *Expr {
	e := c.accept(i, "a string", stringType, func(t schema.Type) bool {
		return t.Kind == schema.String || t.Kind == schema.JSON
	})
	return e.as(schema.Type{Kind: schema.String, Nocase: e.Type.Nocase})
}

func (c *call) number(i int) *Expr { return c.accept(i, "a number", float64Type, schema.Type.IsNumber) }

func (c *call) float(i int) *Expr { return cast(c.nodes[i].start, c.number(i), float64Type) }

func (c *call) integer(i int) *Expr {
	return cast(c.nodes[i].start, c.accept(i, "an integer", int64Type, schema.Type.IsInteger), int64Type)
}

// moment returns a date or a timestamp as a timestamp, and its digits of a second.
func (c *call) moment(i int) (e, digits *Expr) {
	e = ticks(c.accept(i, "a date or a timestamp", timestampType, schema.Type.IsMoment))
	return e, digitsArg(e.Type)
}

func (c *call) constantText(i int) string {
	text, isText := c.args[i].Value.(string)
	if !isText && c.args[i].HasParam() {
		fail(c.nodes[i].start, "%s takes a constant here, in single quotes; it shapes the generated code, "+
			"so it cannot come from %s", c.name, c.args[i].inMessage())
	} else if !isText {
		fail(c.nodes[i].start, "%s takes a constant here, in single quotes", c.name)
	}
	return text
}

// static returns a value that is compiled once from the text of the second argument. It fails there if err is not nil.
func (c *call) static(f Func, text string, err error) *Expr {
	if err != nil {
		fail(c.nodes[1].start, "%v", err)
	}
	return &Expr{Op: Static, Func: f, Value: text}
}
