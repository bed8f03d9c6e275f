package infer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// shape is what the values at one place in a file of JSON have been.
type shape struct {
	isObject, isArray, isString, isBare bool
	// strings and bare guess from the strings, and from the numbers and booleans.
	strings, bare *guess
	names         []string
	members       map[string]*shape
	element       *shape
}

func newShape() *shape {
	isBare := func(r *reading) bool { return r.typ.Kind == schema.Bool || r.typ.IsNumber() }
	return &shape{
		strings: newGuess(func(r *reading) bool { return !isBare(r) }), members: map[string]*shape{},
		bare: newGuess(func(r *reading) bool { return isBare(r) && !r.comma }),
	}
}

// Past these a value is declared json.
const mostMembers, deepest = 200, 16

func (s *shape) see(decoder *json.Decoder, depth int) error {
	if depth > deepest || depth > 0 && len(s.names) > mostMembers {
		s.isObject, s.isArray = true, true
		return decoder.Decode(new(json.RawMessage))
	}
	token, err := decoder.Token()
	switch token := token.(type) {
	case nil:
	case string:
		s.isString = true
		s.strings.see(token)
	case json.Delim:
		s.isObject, s.isArray = s.isObject || token == '{', s.isArray || token == '['
		for err == nil && decoder.More() {
			err = s.seePart(decoder, token == '{', depth)
		}
		if err == nil {
			_, err = decoder.Token()
		}
	default:
		s.isBare = true
		s.bare.see(fmt.Sprint(token))
	}
	return err
}

func (s *shape) seePart(decoder *json.Decoder, isMember bool, depth int) error {
	if !isMember {
		if s.element == nil {
			s.element = newShape()
		}
		return s.element.see(decoder, depth+1)
	}
	key, err := decoder.Token()
	name, _ := key.(string)
	switch {
	case err != nil:
		return err
	case len(s.names) > 10*mostMembers:
		return errors.New("its objects have thousands of different keys")
	case s.members[name] == nil:
		s.names, s.members[name] = append(s.names, name), newShape()
	}
	return s.members[name].see(decoder, depth+1)
}

// column returns how to declare it. A format applies to a whole column, so a part that would need one is a string.
func (s *shape) column(name string) *column {
	c := &column{name: name, typ: schema.Of(schema.String)}
	part := func(of *shape) schema.Type {
		if inner := of.column(""); inner.format == "" {
			return inner.typ
		}
		return schema.Of(schema.String)
	}
	g := s.strings
	switch isScalar := s.isString || s.isBare; {
	case s.isObject && !s.isArray && !isScalar && s.names != nil && s.members[""] == nil:
		c.typ = schema.StructOf()
		for _, name := range s.names {
			c.typ.Fields = append(c.typ.Fields, schema.Field{Name: name, Type: part(s.members[name])})
		}
		return c
	case s.isArray && !s.isObject && !isScalar && s.element != nil:
		c.typ = schema.ListOf(part(s.element))
		return c
	case s.isObject || s.isArray:
		c.typ = schema.Of(schema.JSON)
		return c
	case s.isString && s.isBare || len(s.strings.nulls) > 0:
		return c
	case s.isBare:
		g = s.bare
	}
	var r *reading
	if r, c.note = g.best(); r != nil {
		c.typ, c.format = r.typ, r.format
	}
	return c
}

func (t *table) describeJSON(object io.Reader) error {
	start, err := head(object, 16<<20)
	root := newShape()
	for line := range bytes.Lines(start) {
		if err != nil || !json.Valid(line) { // the job's own reader says what is wrong with it
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		err = root.see(decoder, 0)
	}
	for _, name := range root.names {
		t.add(root.members[name].column(name))
	}
	return err
}
