package spectest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// withNulls returns a row's JSON with null for each column that the row leaves out and that has no default, and for
// each field that a struct in it leaves out. Otherwise the job would report a key that every row leaves out as a
// misspelt field.
func withNulls(row spec.Row, table *spec.Table) string {
	var fields []schema.Field
	for _, c := range table.Columns {
		isGiven := slices.ContainsFunc(row.Columns, func(name spec.Text) bool { return name.Value == c.Name })
		if isGiven || !c.HasDefault {
			fields = append(fields, schema.Field{Name: c.Name, Type: c.Type})
		}
	}
	return completed(json.RawMessage(row.JSON), schema.StructOf(fields...))
}

// completed returns a value with null for each field that its structs leave out. What is not of its type stays as it
// is, for the job to reject.
func completed(value json.RawMessage, t schema.Type) string {
	var parts []string
	switch {
	case t.Kind == schema.List && value[0] == '[':
		var elements []json.RawMessage
		_ = json.Unmarshal(value, &elements) // the spec's reader wrote it
		for _, element := range elements {
			parts = append(parts, completed(element, t.Element()))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case t.Kind == schema.Map && value[0] == '{':
		for name, member := range membersOf(value) {
			parts = append(parts, quoted(name)+":"+completed(member, t.Fields[1].Type))
		}
	case t.Kind == schema.Struct && value[0] == '{':
		leftOut := slices.Clone(t.Fields)
		for name, member := range membersOf(value) {
			var memberType schema.Type
			if at := slices.IndexFunc(leftOut, func(f schema.Field) bool { return f.Name == name }); at >= 0 {
				memberType = leftOut[at].Type
				leftOut = slices.Delete(leftOut, at, at+1)
			}
			parts = append(parts, quoted(name)+":"+completed(member, memberType))
		}
		for _, field := range leftOut {
			parts = append(parts, quoted(field.Name)+":null")
		}
	default:
		return string(value)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// membersOf yields the members of a valid object in their order, which is that of a map's entries.
func membersOf(object json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		_, _ = decoder.Token() // the opening brace
		for decoder.More() {
			name, _ := decoder.Token()
			var member json.RawMessage
			if decoder.Decode(&member) != nil || !yield(fmt.Sprint(name), member) {
				return
			}
		}
	}
}

func quoted(name string) string {
	encoded, _ := json.Marshal(name) // a string cannot fail
	return string(encoded)
}
