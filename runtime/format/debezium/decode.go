package debezium

import (
	"encoding/json"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// decoder converts the values that a connector has encoded to plain text.
type decoder struct {
	// row only cuts objects into their members.
	row *text.Row
	// inDocument is set if the values are in MongoDB's extended JSON.
	inDocument bool
}

// decode sets a cell to its plain value, if it is encoded. f is its field in the message's schema, or nil.
func (d decoder) decode(cell *text.Cell, c *schema.Column, f *field) {
	raw := cell.Raw()
	if raw == "" {
		return
	}
	var plain string
	var isEncoded bool
	var err error
	switch {
	case !c.Type.IsNested():
		plain, isEncoded, err = d.scalar(raw, c, c.Type, f)
	// A format in the spec overrides the message on how the parts are spelled.
	case (c.Format == "" || d.inDocument) && d.mayHoldEncoded(raw, c.Type, f):
		var spelled []byte
		spelled, err = d.appendPlain(nil, raw, c, c.Type, f)
		plain, isEncoded = value.View(spelled), true
	}
	switch {
	case err != nil:
		cell.SetFault(err)
	// The column's format and nulls apply to this integer, as they do to a bare one.
	case isEncoded && d.inDocument && !c.Type.IsNested() && isInteger(raw):
		cell.SetBare(plain)
	case isEncoded:
		cell.SetDecoded(plain)
	}
}

// mayHoldEncoded is a cheap test that lets most nested values skip the conversion.
func (d decoder) mayHoldEncoded(raw string, t schema.Type, f *field) bool {
	switch {
	case raw[0] != '[' && raw[0] != '{':
		return false
	case d.inDocument:
		return strings.Contains(raw, `"$`)
	case f != nil:
		return f.isEncoded()
	}
	return strings.Contains(raw, `"scale"`) || t.Holds(schema.Time)
}

// scalar returns the plain text of a column's value, or of a part of it that has type t.
func (d decoder) scalar(
	raw string, c *schema.Column, t schema.Type, f *field,
) (plain string, isEncoded bool, err error) {
	switch {
	case d.inDocument:
		return plainExtended(raw, t)
	case f != nil:
		return f.plain(raw, t)
	}
	return plainWithoutSchema(raw, t, c.Format)
}

// appendPlain appends a value of type t as the JSON that a file would have for it. What is not of that type is left to
// the column's own parser.
func (d decoder) appendPlain(dst []byte, raw string, c *schema.Column, t schema.Type, f *field) ([]byte, error) {
	switch {
	case t.Kind == schema.List && raw[0] == '[':
		return d.appendList(dst, raw, c, t, f)
	case (t.Kind == schema.Struct || t.Kind == schema.Map) && raw[0] == '{':
		return d.appendObject(dst, raw, c, t, f)
	case t.IsNested() || raw == "null":
		return append(dst, raw...), nil
	}
	plain, isEncoded, err := d.scalar(raw, c, t, f)
	switch {
	case err != nil || !isEncoded:
		return append(dst, raw...), err
	case t.Kind == schema.Bytes:
		return text.AppendJSONString(dst, value.View(value.AppendEscaped(nil, plain))), nil
	case (t.Kind == schema.JSON || t.IsNumber()) && json.Valid([]byte(plain)):
		return append(dst, plain...), nil
	}
	return text.AppendJSONString(dst, plain), nil
}

func (d decoder) appendList(dst []byte, raw string, c *schema.Column, t schema.Type, f *field) ([]byte, error) {
	var elements []json.RawMessage
	err := json.Unmarshal([]byte(raw), &elements)
	if f != nil {
		f = f.Items
	}
	dst = append(dst, '[')
	for i := 0; i < len(elements) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, err = d.appendPlain(dst, string(elements[i]), c, t.Element(), f)
	}
	return append(dst, ']'), err
}

// appendObject is appendPlain for a struct or a map.
func (d decoder) appendObject(dst []byte, raw string, c *schema.Column, t schema.Type, f *field) (_ []byte, err error) {
	dst = append(dst, '{')
	start := len(dst)
	for name, member := range d.row.Members(raw) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = append(text.AppendJSONString(dst, name), ':')
		memberType, memberField, isDeclared := memberOf(t, f, name)
		if !isDeclared {
			dst = append(dst, member...)
			continue
		}
		dst, err = d.appendPlain(dst, member, c, memberType, memberField)
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

// memberOf returns the type and the field of a member of a struct or a map.
func memberOf(t schema.Type, f *field, name string) (_ schema.Type, _ *field, isDeclared bool) {
	if t.Kind == schema.Map {
		if f != nil && f.Values != nil {
			return t.Fields[1].Type, f.Values, true
		}
		return t.Fields[1].Type, f.find(name), true
	}
	var names []string
	for _, part := range t.Fields {
		names = append(names, part.Name)
	}
	at, _ := schema.Find(name, names) // the column's own parser settles names that clash
	if at < 0 {
		return schema.Type{}, nil, false
	}
	return t.Fields[at].Type, f.find(name), true
}
