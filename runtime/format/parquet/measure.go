package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Measure returns the metrics that a catalog keeps for a file.
func Measure(file *io.SectionReader, fields []catalog.Field) (catalog.Metrics, error) {
	m := catalog.Metrics{
		Sizes: map[int]int64{}, Values: map[int]int64{}, Nulls: map[int]int64{}, Least: map[int][]byte{},
		Greatest: map[int][]byte{},
	}
	f, err := openFile(file)
	if err != nil {
		return m, err
	}
	for _, group := range f.footer.RowGroups {
		m.Rows, m.Offsets = m.Rows+group.NumRows, append(m.Offsets, startOf(&group.Columns[0].MetaData))
	}
	f.root.label(fields)
	for _, leaf := range f.leaves {
		if leaf.field != nil {
			measureLeaf(&m, leaf, f.footer.RowGroups)
		}
	}
	return m, nil
}

func measureLeaf(m *catalog.Metrics, leaf *node, groups []meta.RowGroup) {
	id, t := int(leaf.field.ID), leaf.field.Type
	stored, _ := leaf.stored(t)
	// Inside a list the counts are not of rows. Bounds that are stored in another type are left out rather than
	// converted.
	isCounted, isBounded := leaf.rep == 0, leaf.rep == 0 && stored.String() == t.String() && leaf.Type.V != meta.Int96
	var bounds [][]byte
	for _, group := range groups {
		chunk := &group.Columns[leaf.leaf].MetaData
		m.Sizes[id], m.Values[id] = m.Sizes[id]+chunk.TotalCompressedSize, m.Values[id]+chunk.NumValues
		nulls := chunk.Statistics.NullCount
		m.Nulls[id] += nulls
		if nulls == 0 && leaf.def > 0 && chunk.Statistics.MaxValue == nil { // it may have no statistics at all
			isCounted = false
		}
		if least, greatest := chunk.Statistics.MinValue, chunk.Statistics.MaxValue; least != nil && greatest != nil {
			bounds = append(bounds, least, greatest)
		} else if nulls < chunk.NumValues {
			isBounded = false
		}
	}
	if !isCounted {
		delete(m.Nulls, id)
	}
	if isBounded && bounds != nil {
		boundLeaf(m, id, bounds, t, leaf.Type.V)
	}
}

// boundLeaf sets a leaf's bounds from the bounds of each chunk. Iceberg encodes bounds as Parquet does, except for
// decimals.
func boundLeaf(m *catalog.Metrics, id int, bounds [][]byte, t schema.Type, physical meta.Type) {
	compare := bytes.Compare
	switch {
	case t.Kind == schema.Decimal:
		for i, bound := range bounds {
			bounds[i] = slices.Clone(bound)
			if physical == meta.Int32 || physical == meta.Int64 {
				slices.Reverse(bounds[i])
			}
			for len(bounds[i]) > 1 && bounds[i][0] == byte(int8(bounds[i][1])>>7) {
				bounds[i] = bounds[i][1:]
			}
		}
		compare = func(a, b []byte) int {
			x, _ := value.DecimalOfBigEndian(a)
			y, _ := value.DecimalOfBigEndian(b)
			return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo))
		}
	case physical == meta.Int32:
		compare = comparing[int32]
	case physical == meta.Int64:
		compare = comparing[int64]
	case physical == meta.Float:
		compare = comparing[float32]
	case physical == meta.Double:
		compare = comparing[float64]
	}
	least, greatest := slices.MinFunc(bounds, compare), slices.MaxFunc(bounds, compare)
	if !isNaN(least, physical) { // NaN sorts first, and makes both bounds unreliable.
		m.Least[id], m.Greatest[id] = least, greatest
	}
}

func decoded[T int32 | int64 | float32 | float64](encoded []byte) (n T) {
	_, _ = binary.Decode(encoded, binary.LittleEndian, &n)
	return n
}

// comparing puts -0 before 0, as Iceberg does.
func comparing[T int32 | int64 | float32 | float64](a, b []byte) int {
	return cmp.Or(cmp.Compare(decoded[T](a), decoded[T](b)), bytes.Compare(b, a))
}

func isNaN(encoded []byte, physical meta.Type) bool {
	return physical == meta.Float && math.IsNaN(float64(decoded[float32](encoded))) ||
		physical == meta.Double && math.IsNaN(decoded[float64](encoded))
}
