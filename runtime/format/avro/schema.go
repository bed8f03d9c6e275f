// Package avro reads and writes Avro: container files, and messages whose schemas are in a registry.
package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

type kind uint8

const (
	null kind = iota
	boolean
	integer
	float
	double
	blob
	str
	fixed
	enum
	array
	mapping
	record
	union
)

var kinds = map[string]kind{
	"null": null, "boolean": boolean, "int": integer, "long": integer, "float": float, "double": double, "bytes": blob,
	"string": str,
	"fixed":  fixed, "enum": enum, "array": array, "map": mapping, "record": record, "error": record, "union": union,
}

// node is a type in a writer's schema. A recursive type makes a cycle of nodes.
type node struct {
	kind    kind
	logical string
	// size is the length of a fixed. precision and scale describe a decimal.
	size, precision, scale int
	// names are a record's fields or an enum's symbols. parts are a record's fields, a union's branches, or what an
	// array or a map holds.
	names []string
	parts []*node
}

// parse parses the last of texts. The texts before it are the schemas that it refers to.
func parse(texts ...string) (*node, error) {
	var cache avro.SchemaCache
	var root *node
	named := map[string]*node{}
	for _, text := range texts {
		anyName := avro.WithLaxNames(func(string) error { return nil })
		parsed, err := cache.Parse(text, anyName)
		if err != nil {
			parsed, err = cache.Parse(withoutDefaults(text), anyName)
		}
		if err != nil {
			return nil, fmt.Errorf("its schema cannot be read: %w", err)
		}
		if root, err = build(parsed.Root(), "", named); err != nil {
			return nil, err
		}
	}
	return root, nil
}

var errNoRecord = errors.New("its schema is not that of a record")

func build(from *avro.SchemaNode, namespace string, named map[string]*node) (*node, error) {
	k, isKind := kinds[from.Type]
	if !isKind {
		if known := cmp.Or(named[namespace+"."+from.Type], named[from.Type]); known != nil {
			return known, nil
		}
		return nil, fmt.Errorf("its schema names the type %q, which it does not define", from.Type)
	}
	n := &node{kind: k, size: from.Size, precision: from.Precision, scale: from.Scale, names: from.Symbols}
	if from.OkLogicalType() {
		n.logical = from.LogicalType
	}
	if k == record || k == enum || k == fixed {
		name := strings.TrimPrefix(from.Namespace+"."+from.Name, ".")
		if strings.Contains(from.Name, ".") {
			name = from.Name
		}
		named[name], namespace = n, name[:max(strings.LastIndexByte(name, '.'), 0)]
	}
	var parts []*avro.SchemaNode
	switch k {
	case array:
		parts = append(parts, from.Items)
	case mapping:
		parts = append(parts, from.Values)
	case record:
		for i := range from.Fields {
			parts, n.names = append(parts, &from.Fields[i].Type), append(n.names, from.Fields[i].Name)
		}
	case union:
		for i := range from.Branches {
			parts = append(parts, &from.Branches[i])
		}
	}
	for _, part := range parts {
		inner, err := build(part, namespace, named)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, inner)
	}
	return n, nil
}

// plain returns the one branch of a union that is not null, or else the node itself.
func (n *node) plain() *node {
	if others := slices.DeleteFunc(slices.Clone(n.parts), func(branch *node) bool {
		return branch.kind == null
	}); n.kind == union && len(others) == 1 {
		return others[0]
	}
	return n
}

// digits returns the digits of a second that a time or a timestamp counts.
func (n *node) digits() int {
	switch {
	case strings.HasSuffix(n.logical, "-millis"):
		return 3
	case strings.HasSuffix(n.logical, "-micros"):
		return 6
	}
	return 9
}

// declared returns the type that a spec would give a node, or json if no other type holds it. spare counts down the
// nested parts that may still be expanded, because types that name each other can be far larger than their text.
func (n *node) declared(depth int, spare *int) schema.Type {
	const deepest = 8
	n = n.plain()
	if depth > 0 {
		*spare -= len(n.parts)
	}
	switch {
	case depth > deepest || *spare < 0 && len(n.parts) > 0 || n.kind == union || n.kind == null:
		return schema.Of(schema.JSON)
	case n.logical == "decimal":
		return schema.DecimalOf(min(max(n.precision, n.scale, 1), value.MaxPrecision), min(n.scale, value.MaxPrecision))
	case strings.HasPrefix(n.logical, "timestamp"):
		return schema.TimestamptzOf(n.digits())
	case strings.HasPrefix(n.logical, "local-timestamp"):
		return schema.TimestampOf(n.digits())
	case n.kind == array:
		return schema.ListOf(n.parts[0].declared(depth+1, spare))
	case n.kind == mapping:
		return schema.MapOf(schema.Of(schema.String), n.parts[0].declared(depth+1, spare))
	case n.kind == record:
		var fields []schema.Field
		for i, part := range n.parts {
			fields = append(fields, schema.Field{Name: n.names[i], Type: part.declared(depth+1, spare)})
		}
		return schema.StructOf(fields...)
	}
	return schema.Of(cmp.Or(logicalKinds[n.logical], plainKinds[n.kind]))
}

var (
	logicalKinds = map[string]schema.Kind{
		"date": schema.Date, "time-millis": schema.Time, "time-micros": schema.Time, "uuid": schema.UUID,
	}
	plainKinds = map[kind]schema.Kind{
		boolean: schema.Bool, integer: schema.Int64, float: schema.Float32, double: schema.Float64,
		blob: schema.Bytes, fixed: schema.Bytes, str: schema.String, enum: schema.String,
	}
)
