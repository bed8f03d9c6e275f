package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/iceberg-go"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// partitions assigns rows to the partitions of a table's spec.
type partitions struct {
	spec    iceberg.PartitionSpec
	sources []partitionSource
	// names has the name of each partition in this commit, by its values as bytes. values has its values by name.
	names  map[string]string
	values map[string]map[int]any
	// keys has the partitionKey of each name. It is read while rows are still being named.
	keys *sync.Map
}

type partitionSource struct {
	iceberg.PartitionField
	vector int
	typ    schema.Type
}

// partitionsOf refuses a partition_by that the table does not have.
func partitionsOf(spec iceberg.PartitionSpec, layout tablelog.Layout, partitionBy []string) (p partitions, err error) {
	p = partitions{spec: spec, names: map[string]string{}, values: map[string]map[int]any{}, keys: new(sync.Map)}
	partitionBy = slices.Clone(partitionBy)
	for _, part := range spec.Fields() {
		at := indexOf(layout.Fields, part.SourceID())
		if part.Transform.Equals(iceberg.VoidTransform{}) {
			continue
		} else if at < 0 {
			return p, fmt.Errorf(
				"its partition %q comes from a nested field, or from a column that the job does not write", part.Name)
		}
		c := layout.Table.Columns[at]
		p.sources = append(p.sources, partitionSource{part, at, c.Type})
		partitionBy = slices.DeleteFunc(partitionBy, func(name string) bool { return name == c.Name })
	}
	if len(partitionBy) > 0 {
		return p, fmt.Errorf(
			"it is not partitioned by %q; leave partition_by out, as a table that exists keeps its own", partitionBy[0])
	}
	return p, nil
}

// screen reports rows that fit no partition. Iceberg counts hours in 32 bits, which end before timestamps do.
func (p *partitions) screen(vectors []column.Vector, n int, report func(int, error)) {
	const microsPerHour = 3600 * 1_000_000
	const first, end = math.MinInt32 * microsPerHour, (math.MaxInt32 + 1) * microsPerHour
	for _, source := range p.sources {
		if !source.Transform.Equals(iceberg.HourTransform{}) || !source.typ.IsTimestamp() {
			continue
		}
		times := vectors[source.vector].(*column.Fixed[int64])
		for row, micros := range times.Values[:n] {
			if (micros < first || micros >= end) && !times.IsNull(row) {
				report(row, fmt.Errorf("the partition %q counts hours, and has none for %s", source.Name,
					value.AppendTimestamp(nil, micros, 6)))
			}
		}
	}
}

// name implements the Partition of a tablelog.Layout.
func (p *partitions) name(names *column.Bytes, rows *flow.Rows) {
	results, key := make([]iceberg.Optional[iceberg.Literal], len(p.sources)), []byte{}
	for row := range rows.Len {
		key = key[:0]
		for i, source := range p.sources {
			var encoded []byte
			results[i].Valid = false
			if !rows.Vectors[source.vector].IsNull(row) {
				results[i] = source.Transform.Apply(iceberg.Optional[iceberg.Literal]{
					Val: literalAt(rows.Vectors[source.vector], row, source.typ), Valid: true,
				})
			}
			if results[i].Valid {
				encoded, _ = results[i].Val.MarshalBinary() // as every scalar can be
			}
			key = append(binary.AppendUvarint(key, uint64(len(encoded)+int(value.IntFromBool(results[i].Valid)))),
				encoded...)
		}
		if p.names[string(key)] == "" {
			p.add(string(key), results)
		}
		names.Append(p.names[string(key)])
	}
}

func (p *partitions) add(key string, results []iceberg.Optional[iceberg.Literal]) {
	name := fmt.Sprintf("%010d", len(p.names))
	p.names[key], p.values[name] = name, map[int]any{}
	for i, source := range p.sources {
		if results[i].Valid {
			p.values[name][source.FieldID] = results[i].Val.Any()
		}
	}
	p.keys.Store(name, keyOfValues(p.spec.ID(), p.values[name]))
}

// keyOf returns the partitionKey of the files that are written under a name. A table without partitions names none.
func (p *partitions) keyOf(name string) string {
	if key, isNamed := p.keys.Load(name); isNamed {
		return key.(string)
	}
	return keyOfValues(p.spec.ID(), nil)
}
