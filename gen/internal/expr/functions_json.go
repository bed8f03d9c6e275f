package expr

import (
	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

var jsonType = schema.Of(schema.JSON)

// inText names a helper of package text that may fail.
func inText(name string) Func { return Func{Package: types.Runtime + "text", Name: name, Fails: true} }

// json returns an argument that is json, or a string that must spell it.
func (c *call) json(i int) *Expr {
	e := c.accept(i, "json", jsonType, func(t schema.Type) bool {
		return t.Kind == schema.JSON || t.Kind == schema.String
	})
	return cast(c.nodes[i].start, e, jsonType)
}

// bindArrow binds -> and ->>.
func (b *binder) bindArrow(n *node, c *call) *Expr {
	if left := n.args[0]; left.kind == operatorNode && left.text == "||" && left.end == left.args[1].end &&
		b.bind(left.args[1]).Type.Kind == schema.JSON {
		fail(n.at, "%s takes all of %s as its JSON; put %[1]s and its two sides in parentheses", n.text, c.args[0].SQL)
	}
	if n.text == "->" {
		return jsonExtract(c)
	}
	return jsonExtractString(c)
}

// jsonExtract binds -> and json_extract.
func jsonExtract(c *call) *Expr {
	doc, path := c.json(0), c.args[1]
	if path.Op != MakeList {
		return c.extractAt(doc, path)
	}
	found := mapped(path.Args, func(path *Expr) *Expr {
		e := c.extractAt(doc, path)
		if e.Type.IsNested() {
			fail(c.nodes[1].start, "a path in a list of paths cannot have a wildcard")
		}
		return e
	})
	t := schema.ListOf(jsonType)
	return build(Case, t, true, isNull(doc), null(t), build(MakeList, t, false, found...))
}

func (c *call) extractAt(doc, path *Expr) *Expr {
	at := c.nodes[1].start
	switch {
	case path.Type.IsInteger():
		return inText("ExtractElement").maybe(jsonType, doc, cast(at, path, int64Type))
	case path.Type.Kind != schema.String && path.Type.Kind != schema.Null:
		c.wrong(1, "a path, a key or an index")
	}
	if constant, isConstant := path.Value.(string); isConstant {
		hasWildcard, err := text.CheckPath(constant)
		if err != nil {
			fail(at, "%v", err)
		} else if hasWildcard {
			return inText("ExtractAll").fills(schema.ListOf(jsonType), doc, path)
		}
	}
	return inText("Extract").maybe(jsonType, doc, path)
}

// jsonExtractString binds ->> and json_extract_string.
func jsonExtractString(c *call) *Expr {
	unquote := func(e *Expr) *Expr { return inText("Unquote").maybe(stringType, e) }
	e := jsonExtract(c)
	if e.Type.IsNested() {
		return transform(stringsType, e, "element", nil, unquote(variable("element", "", jsonType)))
	}
	return unquote(e)
}

// fromJSON reads JSON as a file's decoder would. On trial, what cannot be read is NULL.
func fromJSON(e *Expr, to schema.Type, isTrial bool) *Expr {
	decoded := build(Decode, to, true, e)
	decoded.Func = Func{Fails: true, Trial: isTrial}
	return decoded
}

// exactInFloat is the most digits that a float64 always keeps. DuckDB spells a decimal that has no more as a float.
const exactInFloat = 15

// toJSON returns any value as JSON, in DuckDB's spelling.
func toJSON(e *Expr) *Expr {
	e = roundByDefault(e)
	switch t := e.Type; {
	case t.Kind == schema.Null || e.IsNullConst():
		return null(jsonType)
	case t.IsNested():
		return jsonSyntax.spell(e).as(jsonType)
	case t.Kind == schema.JSON:
		return inText("Compact").of(jsonType, e)
	case t.IsFloat(), t.Kind == schema.Decimal && t.Precision <= exactInFloat:
		return inText("JSONFromFloat").of(jsonType, cast(0, e, float64Type))
	case t.IsNumber() || t.Kind == schema.Bool:
		return toText(e).as(jsonType)
	}
	return inText("JSONFromString").of(jsonType, toText(e))
}
