package expr

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

type nodeKind uint8

const (
	nameNode     nodeKind = iota // names, joined by dots
	paramNode                    // text is the parameter
	numberNode                   // text
	stringNode                   // text
	keywordNode                  // text is null, true or false
	operatorNode                 // text is the operator
	callNode                     // text is the function
	castNode                     // text is cast or try_cast
	caseNode                     // conditions and results in turn, and then the else
	fieldNode                    // text is the field
	intervalNode                 // text is the interval, or with an argument, its unit
	listNode                     // args are the elements
	structNode                   // names are the fields, and args their values
	lambdaNode                   // names are the parameters, and args has the body
)

// node is an expression as it was written.
type node struct {
	kind       nodeKind
	text       string
	args       []*node
	names      []token
	typ        schema.Type
	start, end int
	at         int // of its operator
	modifiers  *modifiers
	implied    []ImpliedName
}

// Precedences, as in DuckDB.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	isLevel
	compareLevel
	likeLevel
	arrowLevel
	otherLevel
	sumLevel
	productLevel
	powerLevel
	zoneLevel
	signLevel
)

var levels = map[string]int{
	"or": orLevel, "and": andLevel, "is": isLevel,
	"=": compareLevel, "==": compareLevel, "<>": compareLevel, "!=": compareLevel,
	"<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel,
	"between": likeLevel, "in": likeLevel, "like": likeLevel, "ilike": likeLevel, "not": likeLevel,
	"||": otherLevel, "<<=": otherLevel, ">>=": otherLevel, "&": otherLevel, "|": otherLevel, "<<": otherLevel,
	">>": otherLevel,
	"->": arrowLevel, "->>": arrowLevel,
	"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "//": productLevel, "%": productLevel,
	"^": powerLevel, "**": powerLevel, "at": zoneLevel, "collate": zoneLevel,
}

var synonyms = map[string]string{"==": "=", "!=": "<>", "**": "^"}

// finish returns a node that runs from start to the last token taken.
func (c *cursor) finish(kind nodeKind, text string, start int, args ...*node) *node {
	return &node{kind: kind, text: text, args: args, start: start, at: start, end: c.tokens[c.at-1].end}
}

// parse reads an expression whose operators bind more tightly than above.
func (c *cursor) parse(above int) *node {
	defer c.descend(maxDepth)()
	left := c.parsePrefix()
	for {
		t := c.peek(0)
		operator := strings.ToLower(t.text)
		if !t.is(operator) || levels[operator] <= above {
			return left
		}
		c.take()
		left = c.parseInfix(left, operator)
		left.at = t.start
	}
}

func (c *cursor) parseInfix(left *node, operator string) *node {
	apply := func(operator string, args ...*node) *node {
		return c.finish(operatorNode, operator, left.start, append([]*node{left}, args...)...)
	}
	switch operator {
	case "and", "or":
		var rest []*node
		for more := true; more; more = c.accept(operator) {
			rest = append(rest, c.parse(levels[operator]))
		}
		return apply(operator, rest...)
	case "is":
		negated := c.accept("not")
		if c.accept("distinct", "from") {
			return c.negate(apply("is not distinct from", c.parse(isLevel)), !negated)
		}
		if c.accept("null") {
			return c.negate(apply("is null"), negated)
		}
		if !c.peek(0).is("true") && !c.peek(0).is("false") {
			c.unexpected("null, true, false or distinct from")
		}
		return c.negate(apply("is not distinct from", c.parsePrimary()), negated)
	case "not":
		t := c.peek(0)
		operator = strings.ToLower(t.text)
		if !t.is(operator) || levels[operator] != likeLevel || operator == "not" {
			c.unexpected("between, in, like or ilike")
		}
		c.take()
		return c.negate(c.parseInfix(left, operator), true)
	case "between":
		low := c.parse(likeLevel)
		c.expect("and")
		return apply(operator, low, c.parse(likeLevel))
	case "in":
		c.expect("(")
		return apply(operator, c.parseArguments()...)
	case "at":
		c.expect("time")
		c.expect("zone")
		return apply("at time zone", c.parse(zoneLevel))
	case "->>": // so that doc ->> 'a' || 'b' appends to the text that it extracts
		return apply(operator, c.parse(otherLevel))
	case "collate":
		c.expect("nocase")
		return apply(operator)
	}
	if synonym, ok := synonyms[operator]; ok {
		operator = synonym
	}
	return apply(operator, c.parse(levels[operator]))
}

func (c *cursor) negate(n *node, negated bool) *node {
	if negated {
		return c.finish(operatorNode, "not", n.start, n)
	}
	return n
}

// parseArguments reads what follows an opening parenthesis.
func (c *cursor) parseArguments() (args []*node) {
	for more := !c.peek(0).is(")"); more; more = c.accept(",") {
		args = append(args, c.parse(0))
	}
	c.expect(")")
	return args
}

func (c *cursor) parsePrefix() *node {
	start := c.peek(0).start
	switch {
	case c.peek(0).is("-") && c.peek(1).kind == numberToken && !c.peek(2).is("::"):
		c.take()
		return c.finish(numberNode, "-"+c.take().text, start)
	case c.accept("-"):
		return c.finish(operatorNode, "negate", start, c.parse(signLevel))
	case c.accept("+"):
		return c.parse(signLevel)
	case !c.peek(1).is(".") && c.accept("not"):
		return c.finish(operatorNode, "not", start, c.parse(notLevel))
	}
	n := c.parsePrimary()
	for {
		switch {
		case c.accept("."):
			n = c.finish(fieldNode, c.name().text, start, n)
		case c.accept("["):
			index := c.parse(0)
			c.expect("]")
			n = c.finish(operatorNode, "[]", start, n, index)
		case c.accept("::"):
			n = c.finishCast("cast", start, n, c.parseCastType())
		default:
			return n
		}
	}
}

func (c *cursor) finishCast(how string, start int, operand *node, to schema.Type) *node {
	n := c.finish(castNode, how, start, operand)
	n.typ = to
	return n
}

func (c *cursor) parsePrimary() *node {
	t := c.peek(0)
	switch {
	case t.kind == numberToken:
		return c.finish(numberNode, c.take().text, t.start)
	case t.kind == paramToken:
		return c.finish(paramNode, c.take().text, t.start)
	case t.kind == stringToken:
		return c.finish(stringNode, c.take().text, t.start)
	case c.accept("("):
		inner := *c.parse(0)
		c.expect(")")
		inner.start, inner.end = t.start, c.tokens[c.at-1].end
		return &inner
	case c.accept("["):
		return c.parseList(t.start)
	case c.accept("{"):
		return c.parseStruct(t.start, "}")
	case t.kind == wordToken && !c.peek(1).is("."):
		if n := c.parseWord(t.start, strings.ToLower(t.text)); n != nil {
			return n
		}
	case !t.isName():
		c.unexpected("a value")
	}
	names := []token{c.take()}
	for c.peek(0).is(".") && c.peek(1).isName() {
		c.take()
		names = append(names, c.take())
	}
	n := c.finish(nameNode, "", t.start)
	n.names = names
	return n
}

// parseWord reads what starts with a keyword or a function's name. It returns nil if the word is a column's.
func (c *cursor) parseWord(start int, word string) *node {
	next := c.peek(1)
	kind, _ := kindNamed(word)
	_, takesLambda := lambdaFunctions[word]
	switch {
	case word == "null" || word == "true" || word == "false":
		c.take()
		return c.finish(keywordNode, word, start)
	case slices.Contains([]string{"and", "or", "as", "when", "then", "else"}, word):
		c.unexpected("a value")
	case word == "case":
		return c.parseCase(start)
	case word == "interval" && (next.kind == stringToken || next.kind == numberToken || next.kind == paramToken ||
		next.is("(")):
		return c.parseInterval(start)
	case kind != schema.Null && (next.kind == stringToken || next.is("with")):
		to := c.parseType(true)
		return c.finishCast("cast", start, c.parsePrimary(), to)
	case (word == "cast" || word == "try_cast") && c.accept(word, "("):
		operand := c.parse(0)
		c.expect("as")
		to := c.parseCastType()
		c.expect(")")
		return c.finishCast(word, start, operand, to)
	case word == "extract" && c.accept(word, "("):
		part := c.finish(stringNode, c.take().text, next.end)
		c.expect("from")
		return c.finish(callNode, "date_part", start, append([]*node{part}, c.parseArguments()...)...)
	case word == "struct_pack" && c.accept(word, "("):
		return c.parseStruct(start, ")")
	case takesLambda && c.accept(word, "("):
		return c.parseLambdaCall(start, word)
	case aggregates[word].bind != nil && c.accept(word, "("):
		return c.parseAggregate(start, word)
	case c.accept(word, "("):
		return c.finish(callNode, word, start, c.parseArguments()...)
	}
	return nil
}

func (c *cursor) parseCase(start int) *node {
	c.take()
	var subject *node
	if !c.peek(0).is("when") {
		subject = c.parse(0)
	}
	var args []*node
	c.expect("when")
	for more := true; more; more = c.accept("when") {
		condition := c.parse(0)
		if subject != nil {
			condition = c.finish(operatorNode, "=", condition.start, subject, condition)
		}
		c.expect("then")
		args = append(args, condition, c.parse(0))
	}
	otherwise := c.finish(keywordNode, "null", start)
	if c.accept("else") {
		otherwise = c.parse(0)
	}
	c.expect("end")
	return c.finish(caseNode, "", start, append(args, otherwise)...)
}

// parseInterval reads interval '1 hour', interval 1 hour, or interval (n) hour.
func (c *cursor) parseInterval(start int) *node {
	c.take()
	amount := c.parsePrimary()
	if amount.kind == stringNode && strings.Trim(amount.text, "-. 0123456789") != "" {
		return c.finish(intervalNode, amount.text, start)
	}
	unit := c.name().text
	if amount.kind == stringNode || amount.kind == numberNode {
		return c.finish(intervalNode, amount.text+" "+unit, start)
	}
	return c.finish(intervalNode, "1 "+unit, start, amount)
}
