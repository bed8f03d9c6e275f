package debezium

import (
	"encoding/json"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// field is a part of a Kafka Connect schema.
type field struct {
	Field, Type, Name string
	Parameters        struct{ Scale string }
	Fields            []field
	Default           json.RawMessage
	// Items is what an array holds, and Values what a map does.
	Items, Values *field
}

// isEncoded reports whether the field, which may be nil, or a part of it has a type that JSON lacks.
func (f *field) isEncoded() bool {
	if f == nil {
		return false
	}
	for i := range f.Fields {
		if f.Fields[i].isEncoded() {
			return true
		}
	}
	return f.Name != "" || f.Type == "bytes" || f.Items.isEncoded() || f.Values.isEncoded()
}

// rowSchema is the schema of the last message, which the next one nearly always repeats.
type rowSchema struct {
	text   string
	row    field
	fields map[*schema.Column]*field
}

func (s *rowSchema) read(text string) error {
	if text == s.text {
		return nil
	}
	var message field
	if err := json.Unmarshal([]byte(text), &message); err != nil && text != "" {
		return fmt.Errorf("its schema cannot be read: %w", err)
	}
	*s = rowSchema{text: text, fields: map[*schema.Column]*field{}}
	if after := message.find("after"); after != nil {
		s.row = *after
	}
	return nil
}

// find returns the field's part of a name, or nil if there is none. The receiver may be nil.
func (f *field) find(name string) *field {
	if f == nil {
		return nil
	}
	var names []string
	for _, inner := range f.Fields {
		names = append(names, inner.Field)
	}
	if at, _ := schema.Find(name, names); at >= 0 {
		return &f.Fields[at]
	}
	return nil
}

// of returns the field of a column, or nil if the schema has none.
func (s *rowSchema) of(c *schema.Column) *field {
	if s.text == "" {
		return nil
	}
	f, known := s.fields[c]
	if !known {
		f = &s.row
		for i := 0; i < len(c.Path()) && f != nil; i++ {
			f = f.find(c.Path()[i])
		}
		s.fields[c] = f
	}
	return f
}
