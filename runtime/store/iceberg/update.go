package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
	"github.com/lookupgen/lookupgen/runtime/update"
)

func (s *store) OpenUpdate(options flow.Options, plan *update.Plan) (uint64, error) {
	s.writing = nil
	t, err := s.loadExisting()
	if err == nil {
		err = s.open(t, options, "")
	}
	if err != nil {
		return 0, err
	} else if plan.Mode == update.DeleteInsert && t.Metadata().Version() < 2 {
		return 0, errors.New("it has Iceberg's format version 1, which has no deletes; use copy_on_write")
	}
	for _, c := range plan.Updated.Read() {
		field, isThere := t.Schema().FindFieldByNameCaseInsensitive(c.Path()[0])
		switch {
		case !isThere && c.HasDefault:
			s.adds = append(s.adds, c)
			err = cmp.Or(err, connector.Iceberg.CheckColumn(c.Name, c.Type))
		case !isThere:
			err = fmt.Errorf("it has no column %s", c.Name)
		case isPartitionedBy(t, field):
			err = fmt.Errorf("it is partitioned by %s, which an update of Iceberg cannot assign", c.Name)
		}
	}
	return s.epoch, err
}

// isPartitionedBy reports whether any spec, old ones too, takes a partition from a column or a part of it.
func isPartitionedBy(t *table.Table, field iceberg.NestedField) bool {
	nested, isNested := field.Type.(iceberg.NestedType)
	return slices.ContainsFunc(t.Metadata().PartitionSpecs(), func(spec iceberg.PartitionSpec) bool {
		return len(spec.FieldsBySourceID(field.ID)) > 0
	}) ||
		isNested && slices.ContainsFunc(nested.Fields(), func(part iceberg.NestedField) bool {
			return isPartitionedBy(t, part)
		})
}

// addColumns puts in a transaction those that the table still lacks, and returns what it then has.
func (s *store) addColumns(txn *table.Transaction) (*iceberg.Schema, error) {
	staged, err := txn.StagedTable()
	if err != nil {
		return nil, err
	}
	change, isNeeded := txn.UpdateSchema(true, false), false
	for _, c := range s.adds {
		if _, isThere := staged.Schema().FindFieldByNameCaseInsensitive(c.Path()[0]); !isThere {
			change, isNeeded = change.AddColumn(c.Path()[:1], theirs(c.Type, new(0)), "", false, nil), true
		}
	}
	if isNeeded {
		if err = change.Commit(); err == nil {
			staged, err = txn.StagedTable()
		}
	}
	if err != nil {
		return nil, err
	}
	return staged.Schema(), nil
}

func (s *store) stageDeletes(of *files.Listed, positions []int64) (string, error) {
	created, _, name, err := s.Stage(files.Added{Like: of})
	if err != nil {
		return name, err
	}
	target := of.Object.(*dataFile).FilePath()
	if err := errors.Join(writeDeletes(created, target, slices.Sorted(slices.Values(positions))), created.Sync(),
		created.Close()); err != nil {
		return name, err
	}
	if err := s.publishLike(name, target); err != nil {
		return name, err
	}
	spec, partition := s.partitionOf(of)
	built, err := s.describe(name, iceberg.EntryContentPosDeletes, positionFields, spec, partition)
	if err == nil {
		s.deletes = append(s.deletes, built.ReferencedDataFile(target).Build())
	}
	return name, err
}

func writeDeletes(to io.Writer, target string, positions []int64) error {
	writer, err := parquet.Output(nil).(catalog.Output).Numbered(positionFields).
		Open(&schema.Table{Columns: positionColumns}, false)
	if err == nil {
		err = writer.Begin(to)
	}
	const groupRows = 1 << 17
	for some := range slices.Chunk(positions, groupRows) {
		paths, numbers := new(column.Bytes), new(column.Fixed[int64])
		for _, position := range some {
			paths.Append(target)
			numbers.Append(position - 1)
		}
		var chunk format.Chunk
		if err == nil {
			chunk, err = writer.Encode([]*flow.Rows{{Vectors: []column.Vector{paths, numbers}, Len: len(some)}})
		}
		if err == nil {
			err = chunk.Write()
		}
	}
	if err == nil {
		_, err = writer.End()
	}
	return err
}
