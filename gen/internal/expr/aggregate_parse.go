package expr

// modifiers are the clauses that only the call of an aggregate may have.
type modifiers struct {
	isDistinct bool
	order      []sortNode
	filter     *node
}

// sortNode is a sort key as it was written.
type sortNode struct {
	*node
	descending, nullsFirst bool
	// last is where its direction ends.
	last int
}

// parseAggregate reads what follows the opening parenthesis of a call that has the name of an aggregate. The call has
// no modifiers if it could be a user's function of that name.
func (c *cursor) parseAggregate(start int, name string) *node {
	var m modifiers
	var args []*node
	isWord := c.peek(1).is(".") || c.peek(1).is(")") || c.peek(1).is(",") // a column that is called distinct
	m.isDistinct = !isWord && c.accept("distinct")
	if name != "count" || m.isDistinct || !c.accept("*") {
		for more := !c.peek(0).is(")"); more; more = c.accept(",") {
			args = append(args, c.parse(0))
		}
	}
	for more := c.accept("order", "by"); more; more = c.accept(",") {
		m.order = append(m.order, c.parseSortKey())
	}
	c.expect(")")
	if c.accept("filter", "(") {
		c.accept("where")
		m.filter = c.parse(0)
		c.expect(")")
	}
	if t := c.peek(0); t.is("over") {
		fail(t.start, "there are no window functions; a collect whose join finds the window's rows gives the same")
	}
	n := c.finish(callNode, name, start, args...)
	if m.isDistinct || m.order != nil || m.filter != nil {
		n.modifiers = &m
	}
	return n
}

func (c *cursor) parseSortKey() sortNode {
	key := sortNode{node: c.parse(0)}
	key.descending = !c.accept("asc") && c.accept("desc")
	key.nullsFirst = !c.accept("nulls", "last") && c.accept("nulls", "first")
	key.last = c.tokens[c.at-1].end
	return key
}
