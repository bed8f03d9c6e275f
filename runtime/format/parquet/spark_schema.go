package parquet

import (
	"encoding/json"
	"slices"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// sparkSchemaKey is the metadata key of Spark's own schema. Only that schema distinguishes day-time intervals, which
// are microseconds, from other INT64 values.
const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

// sparkIntervals returns the leaves that are day-time intervals, each with its digits of a second.
func (v *view) sparkIntervals() map[int]int {
	encoded := v.base.metadata(sparkSchemaKey)
	var tree any
	if !strings.Contains(encoded, `"interval `) || json.Unmarshal([]byte(encoded), &tree) != nil {
		return nil
	}
	digits := map[int]int{}
	v.root.findIntervals(tree, digits)
	return digits
}

// findIntervals takes the node's type as Spark spells it in JSON.
func (n *node) findIntervals(spelled any, digits map[int]int) {
	name, _ := spelled.(string)
	if strings.HasPrefix(name, "interval ") && n.Type.V == meta.Int64 { // one of years and months is an INT32
		digits[n.leaf] = 6
	}
	nested, _ := spelled.(map[string]any)
	_, element := n.asList()
	switch {
	case nested["type"] == "array" && element != nil:
		element.findIntervals(nested["elementType"], digits)
	case nested["type"] == "map" && element != nil && len(element.children) == 2:
		element.children[0].findIntervals(nested["keyType"], digits)
		element.children[1].findIntervals(nested["valueType"], digits)
	case nested["type"] == "struct":
		fields, _ := nested["fields"].([]any)
		names := n.storedNames()
		for _, each := range fields {
			field, _ := each.(map[string]any)
			name, _ := field["name"].(string)
			if at := slices.Index(names, name); at >= 0 {
				n.children[at].findIntervals(field["type"], digits)
			}
		}
	}
}

// extendedSparkSchema returns Spark's schema with the columns that patches add, if the file needs it for its intervals.
// It returns nothing if it does not, or if Spark lacks the type of such a column.
func (v *view) extendedSparkSchema() string {
	var tree struct {
		Type   string            `json:"type"`
		Fields []json.RawMessage `json:"fields"`
	}
	if len(v.sparkIntervals()) == 0 || json.Unmarshal([]byte(v.base.metadata(sparkSchemaKey)), &tree) != nil {
		return ""
	}
	for _, added := range v.root.children[len(v.base.root.children):] {
		field, isKnown := sparkField(added.Name, added.declared(nil, nil))
		encoded, err := json.Marshal(field)
		if !isKnown || err != nil {
			return ""
		}
		tree.Fields = append(tree.Fields, encoded)
	}
	encoded, _ := json.Marshal(tree) // its parts are JSON
	return string(encoded)
}

// sparkNames maps each kind to the type that Spark reads it as.
var sparkNames = map[schema.Kind]string{
	schema.Bool: "boolean", schema.Int8: "byte", schema.Int16: "short", schema.Int32: "integer", schema.Int64: "long",
	schema.Uint8: "short", schema.Uint16: "integer", schema.Uint32: "long", schema.Uint64: "decimal(20,0)",
	schema.Float32: "float", schema.Float64: "double", schema.String: "string", schema.JSON: "string",
	schema.Bytes: "binary",
	schema.Date:  "date", schema.Timestamp: "timestamp_ntz", schema.Timestamptz: "timestamp",
}

func sparkField(name string, t schema.Type) (field map[string]any, isKnown bool) {
	spelled, isKnown := sparkType(t)
	return map[string]any{"name": name, "type": spelled, "nullable": true, "metadata": map[string]any{}}, isKnown
}

func sparkType(t schema.Type) (spelled any, isKnown bool) {
	parts := []map[string]any{}
	for _, field := range t.Fields {
		part, isKnown := sparkField(field.Name, field.Type)
		if !isKnown {
			return nil, false
		}
		parts = append(parts, part)
	}
	switch t.Kind {
	case schema.List:
		return map[string]any{"type": "array", "elementType": parts[0]["type"], "containsNull": true}, true
	case schema.Map:
		return map[string]any{
			"type": "map", "keyType": parts[0]["type"], "valueType": parts[1]["type"], "valueContainsNull": true,
		}, true
	case schema.Struct:
		return map[string]any{"type": "struct", "fields": parts}, true
	case schema.Decimal:
		return t.String(), true
	}
	name, isKnown := sparkNames[t.Kind]
	return name, isKnown && t.Precision < 9
}
