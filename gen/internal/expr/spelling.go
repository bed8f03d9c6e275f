package expr

import (
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// syntax is a way to spell lists, structs and maps as text.
type syntax uint8

const (
	jsonSyntax syntax = iota
	// castSyntax is that of DuckDB's cast to a string: [a, 'b c'], {'x': 1} and {key=1}.
	castSyntax
)

var punctuation = [...]struct{ comma, afterField, afterKey, null string }{
	jsonSyntax: {",", ":", ":", "null"},
	castSyntax: {", ", ": ", "=", "NULL"},
}

func textConstant(s string) *Expr { return constant(stringType, s) }

func concatenation(parts ...*Expr) *Expr { return failing("Concat").of(stringType, parts...) }

// spell returns the text of a nested value.
func (s syntax) spell(e *Expr) *Expr {
	marks := punctuation[s]
	enclosed := func(opener string, items *Expr, closer string) *Expr {
		return concatenation(textConstant(opener), joined(items, textConstant(marks.comma)), textConstant(closer))
	}
	switch e.Type.Kind {
	case schema.List:
		element := variable("element", "", e.Type.Element())
		spelled := s.part(element)
		if s == castSyntax && element.Type.Kind == schema.JSON { // which DuckDB quotes everywhere else
			spelled = coalesce(toText(element), textConstant(marks.null))
		}
		return enclosed("[", transform(stringsType, e, "element", nil, spelled), "]")
	case schema.Map:
		key, value := entryVariables("entry", e.Type)
		entry := concatenation(s.key(key), textConstant(marks.afterKey), s.part(value))
		return enclosed("{", transform(stringsType, e, "entry", nil, entry), "}")
	}
	return withFields(e, func(fields []*Expr) *Expr {
		var parts []*Expr
		before := "{"
		for i, f := range e.Type.Fields {
			parts = append(parts, textConstant(before+s.fieldName(f.Name)+marks.afterField), s.part(fields[i]))
			before = marks.comma
		}
		return concatenation(append(parts, textConstant("}"))...)
	})
}

// part returns the text of an element, a value or a field, which is never NULL.
func (s syntax) part(e *Expr) *Expr {
	switch t := e.Type; {
	case s == jsonSyntax:
		e = toJSON(e).as(stringType)
	case t.IsNested() || t.IsNumber():
		e = cast(0, e, stringType)
	default:
		e = building("QuotePart").of(stringType, cast(0, e, stringType))
	}
	return coalesce(e, textConstant(punctuation[s].null))
}

func (s syntax) key(e *Expr) *Expr {
	if s == jsonSyntax {
		e = toText(e)
	}
	return s.part(e)
}

func (s syntax) fieldName(name string) string {
	if s == jsonSyntax {
		return string(text.AppendJSONString(nil, name))
	}
	return string(value.AppendSingleQuoted(nil, name))
}
