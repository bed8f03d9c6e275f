package expr

// parseItems reads the items of a list or a struct, which may end in a comma, and the bracket that closes them.
func (c *cursor) parseItems(closer string, parseItem func()) {
	for more := true; more && !c.peek(0).is(closer); more = c.accept(",") {
		parseItem()
	}
	c.expect(closer)
}

// parseList reads what follows the opening bracket of [a, b].
func (c *cursor) parseList(start int) *node {
	var items []*node
	c.parseItems("]", func() { items = append(items, c.parse(0)) })
	return c.finish(listNode, "", start, items...)
}

// parseStruct reads what follows the opening bracket of struct_pack(x := a) or {'x': a}.
func (c *cursor) parseStruct(start int, closer string) *node {
	var names []token
	var values []*node
	var implied []ImpliedName
	c.parseItems(closer, func() {
		name := c.peek(0)
		isNamed := closer == "}" || name.isName() && c.peek(1).is(":=")
		if isNamed {
			if !name.isName() && name.kind != stringToken {
				c.unexpected("a field's name")
			}
			c.take()
			if !c.accept(":=") {
				c.expect(":")
			}
		}
		value := c.parse(0)
		if !isNamed && value.kind != nameNode {
			fail(value.start, "this field needs a name, as in struct_pack(total := a + b)")
		} else if !isNamed {
			start := name.start
			name = value.names[len(value.names)-1]
			implied = append(implied, ImpliedName{Name: name.text, Start: start})
		}
		names, values = append(names, name), append(values, value)
	})
	if values == nil {
		fail(start, "a struct needs at least one field")
	}
	n := c.finish(structNode, "", start, values...)
	n.names, n.implied = names, implied
	return n
}

// parseLambdaCall reads what follows the opening parenthesis of a function that takes a list and a lambda. Anywhere
// else, x -> y extracts from JSON.
func (c *cursor) parseLambdaCall(start int, function string) *node {
	var args []*node
	c.parseItems(")", func() {
		if len(args) == 1 && c.isAtLambda() {
			args = append(args, c.parseLambda())
		} else {
			args = append(args, c.parse(0))
		}
	})
	return c.finish(callNode, function, start, args...)
}

func (c *cursor) isAtLambda() bool {
	if !c.peek(0).is("(") {
		return c.peek(0).is("lambda") && c.peek(1).isName() || c.peek(0).isName() && c.peek(1).is("->")
	}
	ahead := 1
	for c.peek(ahead).isName() && c.peek(ahead+1).is(",") {
		ahead += 2
	}
	return c.peek(ahead).isName() && c.peek(ahead+1).is(")") && c.peek(ahead+2).is("->")
}

// parseLambda reads x -> body, (x, i) -> body, or lambda x, i: body.
func (c *cursor) parseLambda() *node {
	start := c.peek(0).start
	isKeyword := c.peek(1).isName() && c.accept("lambda")
	isListed := !isKeyword && c.accept("(")
	var names []token
	for more := true; more; more = c.accept(",") {
		names = append(names, c.name())
	}
	if isListed {
		c.expect(")")
	}
	if isKeyword {
		c.expect(":")
	} else {
		c.expect("->")
	}
	n := c.finish(lambdaNode, "", start, c.parse(0))
	n.names = names
	return n
}
