package infer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	vector "github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	jsonformat "github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// shape is what the values at one place in a file of JSON have been.
type shape struct {
	isObject, isArray, isString, isBare bool
	hasNaN                              bool
	// strings guesses a type from the JSON strings, and bare from the numbers and booleans.
	strings, bare *guess
	names         []string
	members       map[string]*shape
	element       *shape
}

func newShape() *shape {
	isBare := func(r *reading) bool { return r.typ.Kind == schema.Bool || r.typ.IsNumber() }
	return &shape{
		strings: newGuess(func(r *reading) bool { return !isBare(r) }), members: map[string]*shape{},
		bare: newGuess(func(r *reading) bool { return isBare(r) && r.marks == marks{} }),
	}
}

// A value with more members or more levels than this is declared as json.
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
		// JSON has no such numbers, so they are written as strings, or bare, which the reader has put in quotes.
		if token == "NaN" || token == "Infinity" || token == "-Infinity" {
			s.hasNaN = s.hasNaN || token == "NaN"
			s.bare.see(token)
			return nil
		}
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

// column returns the declaration for the values. The settings format and nulls apply to whole columns. So a nested part
// that would need a format is declared as string, and a part that would need nulls as json.
func (s *shape) column(name string) *column {
	c := &column{name: name, typ: schema.Of(schema.String)}
	part := func(of *shape) schema.Type {
		switch inner := of.column(""); {
		case inner.nulls != nil:
			return schema.Of(schema.JSON)
		case inner.format != "":
			return schema.Of(schema.String)
		default:
			return inner.typ
		}
	}
	g := s.strings
	// pandas writes NaN for a missing value of any type.
	if s.hasNaN && (s.isString || s.isObject || s.isArray || len(s.bare.left) == 0) {
		c.nulls = []string{"NaN"}
	}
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
	case s.isString && s.isBare || len(s.strings.nulls) > 0 || c.nulls != nil:
		return c
	case !s.isString:
		g = s.bare
	}
	var r *reading
	r, c.note = g.best(marks{})
	if r != nil {
		c.typ, c.format = r.typ, r.format
	}
	return c
}

// isByColumns reports whether every member is an object with the same keys, the first of them 0.
func (s *shape) isByColumns() bool {
	for _, member := range s.members {
		if len(member.names) == 0 || member.names[0] != "0" ||
			!slices.Equal(member.names, s.members[s.names[0]].names) {
			return false
		}
	}
	return len(s.members) > 0
}

func (s *shape) isListOfObjects() bool { return s.element != nil && s.element.isObject }

// describeJSON finds the objects with the job's own reader, which gives each whole if no field is listed.
func (t *table) describeJSON(object format.Object) error {
	const mostBytes = 16 << 20
	whole := &schema.Table{Columns: []schema.Column{{Type: schema.Of(schema.JSON), Meta: schema.Rest}}}
	objects, root := new(vector.Bytes), newShape()
	var rows, seen int
	set := &vectors{[]vector.Vector{objects}}
	b := &flow.Batch{MaxRows: 4096, Columns: set.all}
	see := func() error {
		b.Sweep()
		rows += b.Len
		for row := range b.Len {
			decoder := json.NewDecoder(strings.NewReader(objects.At(row)))
			decoder.UseNumber()
			seen += len(objects.At(row))
			if err := root.see(decoder, 0); err != nil {
				return err
			}
		}
		return nil
	}
	next, err := jsonformat.Input(decode[*jsonformat.Reader]).Open(object, whole)
	for err == nil && seen < mostBytes {
		var split format.Split
		if split, err = next(); err == nil {
			err = split.Read(b, set, math.MaxInt64, see)
			split.Release()
		}
	}
	if rows == 1 && root.isByColumns() {
		return errors.New(
			`it is one object that holds each column, as pandas writes by default; write it with orient="records"`)
	}
	if rows == 1 &&
		slices.ContainsFunc(root.names, func(name string) bool { return root.members[name].isListOfObjects() }) {
		t.notes = append(t.notes,
			"It is one object, and so one row. If the rows are in a list of it, take that out first, as with jq .NAME.")
	}
	for _, name := range root.names {
		t.add(root.members[name].column(name))
	}
	if err == io.EOF {
		return nil
	}
	return err
}
