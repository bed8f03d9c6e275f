package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"cmp"

	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// maxSchemaDepth keeps levels within a byte.
const maxSchemaDepth = 200

// node is an element of a file's schema.
type node struct {
	*meta.SchemaElement
	children []*node
	// levels are the definition and repetition levels at which it has a value.
	levels
	// leaf is the node's position among the file's column chunks. For a group, it is the position of the first leaf.
	leaf int
	path []string
	// field is set in a file of a table that has a catalog, and shownAs then takes the place of Name.
	field   *catalog.Field
	shownAs string
}

type levels struct{ def, rep uint8 }

type treeReader struct {
	elements []meta.SchemaElement
	leaves   []*node
}

func readTree(elements []meta.SchemaElement) (root *node, leaves []*node, err error) {
	t := treeReader{elements: elements}
	root, err = t.read(new(node), 0)
	return root, t.leaves, err
}

// all returns the node and all below it, in the order of their elements.
func (n *node) all() []*node {
	nodes := []*node{n}
	for _, child := range n.children {
		nodes = append(nodes, child.all()...)
	}
	return nodes
}

func (n *node) elements() (elements []meta.SchemaElement) {
	for _, each := range n.all() {
		elements = append(elements, *each.SchemaElement)
	}
	return elements
}

func (n *node) leaves() (leaves []*node) {
	if len(n.children) == 0 && n.Type.Valid {
		return []*node{n}
	}
	for _, child := range n.children {
		leaves = append(leaves, child.leaves()...)
	}
	return leaves
}

func (t *treeReader) read(parent *node, depth int) (*node, error) {
	if len(t.elements) == 0 || depth > maxSchemaDepth {
		return nil, damaged("its schema is cut short, or nests too deeply")
	}
	n := &node{SchemaElement: &t.elements[0], levels: parent.levels, leaf: len(t.leaves)}
	t.elements = t.elements[1:]
	if depth > 0 {
		n.path = append(slices.Clip(parent.path), n.Name)
	}
	if depth > 0 && n.RepetitionType.V != meta.Required {
		n.def++
	}
	if depth > 0 && n.isRepeated() {
		n.rep++
	}
	if depth > 0 && n.NumChildren.V == 0 && n.Type.Valid {
		t.leaves = append(t.leaves, n)
	}
	for range n.NumChildren.V {
		child, err := t.read(n, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

func (n *node) isRepeated() bool { return n.RepetitionType.V == meta.Repeated }

func (n *node) isNullType() bool {
	_, is := n.logical().(*meta.NullType)
	return is
}

// isStoredLike reports whether the entries of two leaves can be mixed.
func (n *node) isStoredLike(other *node) bool {
	return n.levels == other.levels && n.Type.V == other.Type.V &&
		physicalSize(n.SchemaElement) == physicalSize(other.SchemaElement)
}

func (n *node) names() []string {
	names := make([]string, len(n.children))
	for i, child := range n.children {
		names[i] = cmp.Or(child.shownAs, child.Name)
	}
	return names
}

func (n *node) storedNames() (names []string) {
	for _, child := range n.children {
		names = append(names, child.Name)
	}
	return names
}

// asList returns the repeated node and the element of a group that is marked as
// a list or a map, by the format's rules for the layouts of old writers.
func (n *node) asList() (repeated, element *node) {
	if len(n.children) != 1 || !n.children[0].isRepeated() {
		return nil, nil
	}
	repeated = n.children[0]
	switch n.logical().(type) {
	case *meta.MapType:
		if len(repeated.children) == 1 { // keys without values are a list
			return repeated, repeated.children[0]
		}
		return repeated, repeated
	case *meta.ListType:
		if len(repeated.children) != 1 || repeated.children[0].isRepeated() || repeated.Name == "array" ||
			repeated.Name == n.Name+"_tuple" {
			return repeated, repeated
		}
		return repeated, repeated.children[0]
	}
	return nil, nil
}

func timeUnit(digits int) meta.TimeUnit {
	switch digits {
	case 6:
		return meta.TimeUnit{Value: new(meta.MicroSeconds)}
	case 9:
		return meta.TimeUnit{Value: new(meta.NanoSeconds)}
	}
	return meta.TimeUnit{Value: new(meta.MilliSeconds)}
}

func digitsOf(unit meta.TimeUnit) int {
	switch unit.Value.(type) {
	case *meta.MicroSeconds:
		return 6
	case *meta.NanoSeconds:
		return 9
	}
	return 3
}

// annotations pairs the converted types of old readers and writers with the logical types that replaced them.
var annotations = map[deprecated.ConvertedType]meta.LogicalTypeValue{
	deprecated.UTF8:            new(meta.StringType),
	deprecated.Enum:            new(meta.EnumType),
	deprecated.Json:            new(meta.JsonType),
	deprecated.Map:             new(meta.MapType),
	deprecated.List:            new(meta.ListType),
	deprecated.Date:            new(meta.DateType),
	deprecated.TimeMillis:      &meta.TimeType{IsAdjustedToUTC: true, Unit: timeUnit(3)},
	deprecated.TimeMicros:      &meta.TimeType{IsAdjustedToUTC: true, Unit: timeUnit(6)},
	deprecated.TimestampMillis: &meta.TimestampType{IsAdjustedToUTC: true, Unit: timeUnit(3)},
	deprecated.TimestampMicros: &meta.TimestampType{IsAdjustedToUTC: true, Unit: timeUnit(6)},
	deprecated.Int8:            &meta.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &meta.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Uint8:           &meta.IntType{BitWidth: 8},
	deprecated.Uint16:          &meta.IntType{BitWidth: 16},
	deprecated.Uint32:          &meta.IntType{BitWidth: 32},
	deprecated.Uint64:          &meta.IntType{BitWidth: 64},
}

// logical returns the node's logical type, or nil.
func (n *node) logical() meta.LogicalTypeValue {
	switch converted, set := n.ConvertedType.Get(); {
	case n.LogicalType.Value != nil || !set:
		return n.LogicalType.Value
	case converted == deprecated.Decimal:
		return &meta.DecimalType{Precision: n.Precision.V, Scale: n.Scale.V}
	case converted == deprecated.MapKeyValue:
		return new(meta.MapType)
	default:
		return annotations[converted]
	}
}

var plainKinds = map[meta.Type]schema.Kind{
	meta.Boolean: schema.Bool, meta.Int32: schema.Int32, meta.Int64: schema.Int64, meta.Float: schema.Float32,
	meta.Double: schema.Float64, meta.ByteArray: schema.Bytes, meta.FixedLenByteArray: schema.Bytes,
}

// stored returns the type of a leaf's decoded values, given the declared one, and false if there is none.
func (n *node) stored(declared schema.Type) (schema.Type, bool) {
	physical := n.Type.V
	if physical == meta.Int96 {
		if declared.IsTimestamp() {
			return declared, true
		}
		return schema.TimestampOf(6), true
	}
	if n.isInterval() && declared.Kind != schema.Bytes {
		return schema.Type{Kind: schema.Duration, Precision: 6}, true
	}
	kind, known := plainKinds[physical]
	isInteger, isFixed := physical == meta.Int32 || physical == meta.Int64, physical == meta.FixedLenByteArray
	switch logical := n.logical().(type) {
	case *meta.StringType, *meta.EnumType:
		return schema.Of(schema.String), kind == schema.Bytes
	case *meta.JsonType:
		return schema.Of(schema.JSON), kind == schema.Bytes
	case *meta.UUIDType:
		return schema.Of(schema.UUID), isFixed && n.TypeLength.V == 16
	case *meta.Float16Type:
		return schema.Of(schema.Float32), isFixed && n.TypeLength.V == 2
	case *meta.DateType:
		return schema.Of(schema.Date), physical == meta.Int32
	case *meta.DecimalType:
		return schema.DecimalOf(int(logical.Precision), int(logical.Scale)), (isInteger || kind == schema.Bytes) &&
			logical.Scale >= 0 && logical.Scale <= 38
	case *meta.TimeType:
		return schema.Type{Kind: schema.Time, Precision: digitsOf(logical.Unit)}, isInteger
	case *meta.TimestampType:
		// An old writer had no way to say that a timestamp has no zone.
		if logical.IsAdjustedToUTC && (n.LogicalType.Value != nil || declared.Kind != schema.Timestamp) {
			return schema.TimestamptzOf(digitsOf(logical.Unit)), isInteger
		}
		return schema.TimestampOf(digitsOf(logical.Unit)), isInteger
	case *meta.IntType:
		if !logical.IsSigned {
			kind += schema.Uint32 - schema.Int32
		}
		return schema.Of(kind), isInteger
	}
	return schema.Of(kind), known
}
