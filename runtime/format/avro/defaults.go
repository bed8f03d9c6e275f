package avro

import (
	"encoding/json"
	"strings"
)

// withoutDefaults removes the defaults of a schema's fields and enums. It returns text that is not JSON unchanged. A
// writer's defaults play no part in reading, and neither Java's reader nor a registry requires them to be valid.
func withoutDefaults(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if !json.Valid([]byte(text)) || decoder.Decode(&tree) != nil {
		return text
	}
	dropDefaults(tree)
	plain, err := json.Marshal(tree)
	if err != nil {
		return text
	}
	return string(plain)
}

func dropDefaults(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, inner := range tree {
			dropDefaults(inner)
		}
	case map[string]any:
		delete(tree, "default")
		for _, inner := range tree {
			dropDefaults(inner)
		}
	}
}
