package spectest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// canonical returns a value in the canonical form of its type, so that 1.5 equals 1.50.
func canonical(t schema.Type, name string, raw json.RawMessage) (_ string, err error) {
	if raw == nil || string(raw) == "null" {
		return "null", nil
	}
	var parts []string
	add := func(label string, t schema.Type, name string, raw json.RawMessage) {
		formatted, partErr := canonical(t, name, raw)
		parts = append(parts, label+formatted)
		err = cmp.Or(err, partErr)
	}
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch {
	case t.Kind == schema.JSON:
		return canonicalJSON(raw)
	case !t.IsNested():
		return canonicalScalar(t, name, raw)
	case t.Kind == schema.List && json.Unmarshal(raw, &items) == nil:
		for _, item := range items {
			add("", t.Element(), name, item)
		}
		return "[" + strings.Join(parts, ", ") + "]", err
	case t.Kind == schema.List || json.Unmarshal(raw, &members) != nil:
		return "", fmt.Errorf("column %s: %s is no %s", name, raw, t)
	case t.Kind == schema.Map:
		for _, key := range slices.Sorted(maps.Keys(members)) {
			add(key+": ", t.Fields[1].Type, name, members[key])
		}
	default:
		for _, field := range t.Fields {
			add(field.Name+": ", field.Type, field.Name, members[field.Name])
			delete(members, field.Name)
		}
		if len(members) > 0 && name != "" { // a row has the columns that are not compared too
			err = fmt.Errorf("column %s has no field %s", name, slices.Sorted(maps.Keys(members))[0])
		}
	}
	return "{" + strings.Join(parts, ", ") + "}", err
}

func canonicalScalar(t schema.Type, name string, raw json.RawMessage) (string, error) {
	row := text.NewRow([]*schema.Column{{Name: name, Type: t, Field: []string{"v"}}}, nil)
	vector := column.Of(t)
	w := text.NewWriter(nil, nil)
	err := row.Scan(`{"v":` + string(raw) + "}")
	row.At(0).AppendTo(vector)
	text.Put(w, vector, 0, t)
	return strings.TrimSuffix(string(w.Buffer), ","), cmp.Or(err, row.Err())
}

// canonicalJSON sorts the keys and drops the spaces.
func canonicalJSON(raw json.RawMessage) (string, error) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(raw)))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	sorted, _ := json.Marshal(value) // it came from JSON
	return string(sorted), err
}
