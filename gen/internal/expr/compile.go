package expr

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Condition compiles an expression that must be true or false. It reports a mistake for each part of a top-level AND.
func Condition(text string, scope Scope) (_ *Expr, mistakes []*Error) {
	root, mistake := parseAll(text)
	if mistake != nil {
		return nil, []*Error{mistake}
	}
	parts := []*node{root}
	if root.kind == operatorNode && root.text == "and" {
		parts = root.args
	}
	var conditions []*Expr
	for _, part := range parts {
		func() {
			defer catch(&mistake)
			mistake = nil
			conditions = append(conditions, newBinder(text, scope).condition(part))
			if len(conditions) == len(parts) {
				checkSize(root, logical(And, conditions...))
			}
		}()
		if mistake != nil {
			mistakes = append(mistakes, mistake)
		}
	}
	if mistakes != nil {
		return nil, mistakes
	}
	all := All(conditions)
	if len(conditions) > 1 {
		all.Syntax = &Syntax{Source: text, Start: root.start, End: root.end, Parts: conditions}
	}
	return all, nil
}

func parseAll(text string) (_ *node, mistake *Error) {
	defer catch(&mistake)
	c := newCursor(text)
	root := c.parse(0)
	c.expectEnd()
	return root, nil
}

// Value compiles an expression.
func Value(text string, scope Scope) (_ *Expr, mistake *Error) {
	root, mistake := parseAll(text)
	if mistake != nil {
		return nil, mistake
	}
	defer catch(&mistake)
	return roundByDefault(newBinder(text, scope).value(root)), nil
}

// Selection compiles an item of select, which may stand for several columns. After a mistake it still returns the
// column that as names, without an Expr, so that a later item which uses that name draws no second mistake.
func Selection(text string, scope Scope) (columns []Named, mistake *Error) {
	defer catch(&mistake)
	c := newCursor(text)
	if c.peek(0).is("*") || c.peek(1).is(".") && c.peek(2).is("*") {
		return c.parseStar(scope), nil
	}
	root := c.parse(0)
	var path []string
	for more := c.accept("as"); more; more = c.accept(".") {
		name := c.name()
		path = append(path, name.text)
		if name.text == "" {
			fail(name.start, "a name cannot be empty")
		}
	}
	if c.peek(0).kind != endToken {
		c.unexpected("an operator, as, or the end")
	}
	if path != nil {
		columns = []Named{{Path: path}}
	}
	b := newBinder(text, scope)
	e := roundByDefault(b.value(root))
	switch {
	case len(path) > maxTypeDepth:
		fail(root.end, "this nests deeper than the limit of %d", maxTypeDepth)
	case path != nil:
	case e.Op == Field && (root.kind != nameNode || len(root.names) > 1):
		path = []string{e.Name}
	case root.kind == paramNode:
		path = []string{e.Name}
	case root.kind == nameNode && b.bindClock(root) == nil:
		column, _ := b.resolve(root.names)
		path = column.Path
	default:
		path = []string{e.SQL}
	}
	return []Named{{Path: path, Expr: e}}, nil
}

func (c *cursor) parseStar(scope Scope) (columns []Named) {
	if !c.peek(0).is("*") {
		scope = Scope{scope.relation(c.name()).withoutBare()}
		c.expect(".")
	}
	c.expect("*")
	all := &Relation{Alias: strings.TrimSpace(c.text[:c.tokens[c.at-1].end])}
	for _, r := range scope {
		if r.Broken {
			panic(reported)
		} else if r.Hidden == "" {
			all.Columns = append(all.Columns, r.starred()...)
		}
	}
	columns = mapped(all.Columns, starredColumn)
	if c.accept("exclude") {
		listed := c.accept("(")
		for more := true; more; more = listed && c.accept(",") {
			name := c.name()
			excluded := pick(all.Columns, name.text, nameOf)
			if excluded == nil {
				all.column(name)
			}
			columns = slices.DeleteFunc(columns, func(n Named) bool { return nameOf(n) == nameOf(excluded[0]) })
		}
		if listed {
			c.expect(")")
		}
	}
	if c.peek(0).kind != endToken {
		c.unexpected("exclude or the end")
	}
	return columns
}

// SortKey is an expression to order rows by.
type SortKey struct {
	// Expr has the values that are ordered. For a nocase string that is its lower case.
	Expr                   *Expr
	Descending, NullsFirst bool
	SQL                    string
}

// SortExprs returns the expression of each key.
func SortExprs(keys []SortKey) (expressions []*Expr) {
	for _, key := range keys {
		expressions = append(expressions, key.Expr)
	}
	return expressions
}

// SortSQL returns each key as it was written.
func SortSQL(keys []SortKey) (texts []string) {
	for _, key := range keys {
		texts = append(texts, key.SQL)
	}
	return texts
}

// Sorting compiles a sort key.
func Sorting(text string, scope Scope) (key SortKey, mistake *Error) {
	defer catch(&mistake)
	c := newCursor(text)
	root := c.parseSortKey()
	key.Descending, key.NullsFirst = root.descending, root.nullsFirst
	if c.peek(0).kind != endToken {
		c.unexpected("asc, desc, nulls first, nulls last or the end")
	}
	key.SQL = strings.TrimSpace(text)
	key.Expr, mistake = Keyed(newBinder(text, scope).value(root.node))
	return key, mistake
}

// Keyed returns the values by which e is compared with other values of its type.
func Keyed(e *Expr) (_ *Expr, mistake *Error) {
	defer catch(&mistake)
	keyed, _ := alignForCompare(0, e, e)
	return keyed.writtenAs(e), nil
}

// Assign returns e as the value of a column. A quotient is rounded once, to the column's type. Any other value that
// would lose digits is a row error.
func Assign(e *Expr, to *schema.Column) (_ *Expr, mistake *Error) {
	defer catch(&mistake)
	assigned := castLossless(e, to.Type)
	if to.NotNull && assigned.IsNullConst() {
		fail(0, "the value is NULL, but column %q is declared not null", to.Name)
	} else if to.NotNull && assigned.Nullable {
		missing := failing("Missing").typed().of(to.Type, textArg(to.Name))
		if to.Type.IsNested() {
			missing = inLists("Missing").failing().fills(to.Type, textArg(to.Name))
		}
		assigned = build(Coalesce, to.Type, false, assigned, missing)
	}
	return assigned.Rounded().writtenAs(e), nil
}

func (e *Expr) named(sql string) *Expr {
	named := *e
	named.SQL = sql
	return &named
}
