package pebble

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// A stored row has every column, the key's too, as a key may lose what equality ignores. Each is a
// uvarint, 0 for NULL or else its length plus one, and then its text. Strings and bytes are as they are.

func appendRow(dst []byte, columns []schema.Column, vectors []column.Vector, row int, speller *text.Writer) []byte {
	for i, v := range vectors {
		if v.IsNull(row) {
			dst = append(dst, 0)
			continue
		}
		spelled := speller.Spell(v, row, columns[i].Type)
		dst = append(binary.AppendUvarint(dst, uint64(len(spelled)+1)), spelled...)
	}
	return dst
}

// appendValue appends one that is spelled already, or nil for NULL.
func appendValue(dst, spelled []byte) []byte {
	if spelled == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(spelled)+1)), spelled...)
}

var errDamagedRow = errors.New("a stored row is damaged")

// cutRow fills values from the row that stored starts with, and returns what follows it.
func cutRow(values [][]byte, stored []byte) (rest []byte, err error) {
	for i := range values {
		size, n := binary.Uvarint(stored)
		if n <= 0 || size > uint64(len(stored)-n+1) {
			return nil, errDamagedRow
		}
		if values[i], stored = nil, stored[n:]; size > 0 {
			values[i], stored = stored[:size-1], stored[size-1:]
		}
	}
	return stored, nil
}

// family returns what types have in common if one can be read as the other, where its values fit.
func family(typeName string) string {
	name, _, _ := strings.Cut(strings.NewReplacer("(", " ", "<", " ").Replace(typeName), " ")
	if name == "decimal" || strings.Contains(name, "int") || strings.HasPrefix(name, "float") {
		return "number"
	}
	return name
}

// fields finds the table's columns among the stored ones. Keys are encoded by their types, so a lookup's must be the same.
func (m *manifest) fields(table *schema.Table) (fields []rawrows.Field, err error) {
	var names, key []string
	for _, c := range m.Columns {
		names = append(names, c.Name)
	}
	positions := map[string]int{}
	for i := range table.Columns {
		c := &table.Columns[i]
		at, ambiguous := schema.Find(c.Path()[0], names)
		inKey := table.Predicates != nil && slices.Contains(table.Key, c.Name)
		switch positions[c.Name] = at; {
		case ambiguous != nil || c.Meta != schema.Data:
			err = errors.Join(err, ambiguous)
		case at < 0 && (c.Required() || inKey):
			err = errors.Join(err, schema.Lacks([]string{schema.Quote(c.Path()[0])}, names))
		case at < 0:
		case inKey && m.Columns[at].Type != c.Type.String():
			err = errors.Join(err, fmt.Errorf("column %s of the key is stored as %s, and must be declared so, not %s", c.Name, m.Columns[at].Type, c.Type))
		case family(m.Columns[at].Type) != family(c.Type.String()) && c.Type.Kind != schema.String:
			err = errors.Join(err, fmt.Errorf("column %s is stored as %s, which cannot be read as %s", c.Name, m.Columns[at].Type, c.Type))
		}
	}
	if err != nil {
		return nil, err
	}
	for i := 0; table.Predicates != nil && i < len(table.Key); i++ {
		key = append(key, names[positions[table.Key[i]]])
	}
	if key != nil && !slices.Equal(key, m.Key) {
		return nil, fmt.Errorf("its stored key is [%s], not [%s]", strings.Join(m.Key, ", "), strings.Join(key, ", "))
	}
	for _, c := range table.Read() {
		if fields = append(fields, rawrows.Field{Position: positions[c.Name]}); c.Type.Kind == schema.Bytes {
			fields[len(fields)-1].Append = rawrows.AppendBytes
		}
	}
	return fields, nil
}
