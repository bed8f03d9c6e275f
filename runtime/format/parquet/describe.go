package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Describe is the capability of format.InputCaps.
func (in input) Describe(object format.Object) ([]schema.Field, error) {
	v, err := openView(object)
	if err != nil {
		return nil, err
	}
	return v.root.fields(in.durations(v), nil), nil
}

// Survey is the capability of format.InputCaps.
func (in input) Survey(object format.Object) ([]schema.Field, error) {
	v, err := openView(object)
	if err != nil {
		return nil, err
	}
	valueless := map[int]bool{}
	for _, leaf := range v.leaves {
		valueless[leaf.leaf] = v.hasOnlyNulls(leaf)
	}
	return v.root.fields(in.durations(v), valueless), nil
}

func (n *node) fields(durations map[int]int, valueless map[int]bool) (fields []schema.Field) {
	for _, child := range n.children {
		t := child.declared(durations, valueless)
		if child.isRepeated() { // Old writers store a list as a repeated field with no group around it.
			t = schema.ListOf(t)
		}
		fields = append(fields, schema.Field{Name: child.Name, Type: t})
	}
	return fields
}

// declared returns the type that a spec would give one value of a node. The leaves in valueless get no type.
func (n *node) declared(durations map[int]int, valueless map[int]bool) schema.Type {
	_, element := n.asList()
	_, isMap := n.logical().(*meta.MapType)
	_, isDuration := durations[n.leaf]
	switch t, known := n.stored(schema.Type{}); {
	case element != nil && isMap && len(element.children) == 2:
		return schema.MapOf(element.children[0].declared(durations, valueless),
			element.children[1].declared(durations, valueless))
	case element != nil:
		return schema.ListOf(element.declared(durations, valueless))
	case len(n.children) > 0:
		return schema.StructOf(n.fields(durations, valueless)...)
	case !known || !n.Type.Valid || valueless[n.leaf]:
		return schema.Type{}
	case isDuration || n.isInterval():
		return schema.Of(schema.Duration)
	case t.Kind == schema.Time:
		return schema.Of(schema.Time)
	default:
		return t
	}
}
