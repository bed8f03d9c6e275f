// Package icebergtype says which types Iceberg holds, for the generator and the runtime alike.
package icebergtype

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

var instead = map[schema.Kind]string{
	schema.Uint32: "int64", schema.Uint64: "decimal(20,0)", schema.Duration: "a string or a number",
	schema.JSON: "a string",
}

// Check refuses a column of a type that a table cannot be given.
func Check(column string, t schema.Type) error {
	other := instead[t.Kind]
	if t.IsTimestamp() && t.Precision != 6 {
		other = t.Kind.String() + "(6)"
	}
	if other != "" {
		return fmt.Errorf("column %s holds %s, which Iceberg lacks; cast it to %s", column, t, other)
	}
	for _, field := range t.Fields {
		if err := Check(column, field.Type); err != nil {
			return err
		}
	}
	return nil
}
