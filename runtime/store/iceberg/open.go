package iceberg

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/internal/icebergtype"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// writing is a table that is written or updated.
type writing struct {
	options flow.Options
	// mode is that of a write, or empty for an update.
	mode string
	// base is the table as the commit under way found it, and before has the version of each of its files, unless rows are only added.
	base   *table.Table
	before map[string]string
	// latest is the table that a commit is being tried on.
	latest *table.Table
	// columns are the table's, with the adds of an update.
	columns *iceberg.Schema
	adds    []*schema.Column
	// epoch is the checkpoint's last. own has the files that this run has added, if it overwrites.
	epoch        uint64
	own          map[string]bool
	hasCommitted bool

	partitions
	staging
}

func (w *writing) remember(listed []*files.Listed) {
	w.before = map[string]string{}
	for _, l := range listed {
		w.before[l.Object.(*dataFile).FilePath()] = l.Object.(*dataFile).version
	}
}

func (s *store) open(t *table.Table, options flow.Options, mode string) (err error) {
	if t.Metadata().Version() > 2 {
		return fmt.Errorf("it has Iceberg's format version %d, which is read but not written", t.Metadata().Version())
	}
	s.writing = &writing{options: options, mode: mode, base: t, columns: t.Schema(), own: map[string]bool{}}
	s.run = time.Now().UTC().Format("20060102T150405") + "-" + strings.ToLower(rand.Text()[:10])
	if s.epoch, err = s.epochOf(t); err == nil && options.Share != nil {
		options.Share.Keeper = flow.SinkItself
		options.Share.Committed, err = s.positionsOf(t)
	}
	return err
}

func (s *store) OpenWrite(options flow.Options) (layout files.Layout, epoch uint64, err error) {
	s.writing = nil
	t, err := s.load()
	if err == nil && t == nil {
		t, err = s.create()
	}
	if err == nil {
		err = s.open(t, options, cmp.Or(setting.Write.In(s.table.Settings), dataset.Create))
	}
	if err == nil {
		layout, err = s.layoutOf(t)
	}
	if err != nil {
		return layout, 0, err
	} else if s.mode == dataset.Append || s.mode == dataset.Create && !s.isCreating(t) {
		return layout, s.epoch, nil
	}
	listed, err := s.list(t, s.columns)
	if s.remember(listed); err == nil && s.mode == dataset.Create && listed != nil {
		err = errors.New("it holds data, and write is create; set write to append, overwrite or overwrite_partitions")
	}
	return layout, s.epoch, err
}

// isCreating reports whether the table must be without rows.
func (s *store) isCreating(t *table.Table) bool {
	positions, _ := s.positionsOf(t) // opening it has reported that
	return s.mode == dataset.Create && !s.hasCommitted && s.epoch == 0 && len(positions) == 0
}

// newProperties keep the metadata small of a table that gets many commits.
func newProperties() iceberg.Properties {
	return iceberg.Properties{"format-version": "2", table.ManifestMergeEnabledKey: "true"}
}

// create leaves it to another job that is as quick.
func (s *store) create() (*table.Table, error) {
	lastID, fields := len(s.table.Columns), []iceberg.NestedField{}
	for i, c := range s.table.Columns {
		fields = append(fields, iceberg.NestedField{ID: i + 1, Name: c.Path()[0], Type: theirs(c.Type, &lastID), Required: c.NotNull})
	}
	idOf := func(name string) int {
		return 1 + slices.IndexFunc(s.table.Columns, func(c schema.Column) bool { return c.Name == name })
	}
	var parts []iceberg.PartitionField
	for i, name := range s.table.PartitionBy {
		parts = append(parts, iceberg.PartitionField{SourceIDs: []int{idOf(name)}, FieldID: iceberg.PartitionDataIDStart + i, Name: fields[idOf(name)-1].Name, Transform: iceberg.IdentityTransform{}})
	}
	var keys []table.SortField
	for _, by := range s.table.SortedBy {
		keys = append(keys, table.SortField{
			SourceIDs: []int{idOf(by.Name)}, Transform: iceberg.IdentityTransform{},
			Direction: map[bool]table.SortDirection{true: table.SortDESC, false: table.SortASC}[by.Descending],
			NullOrder: map[bool]table.NullOrder{true: table.NullsFirst, false: table.NullsLast}[by.NullsFirst],
		})
	}
	order, err := table.NewSortOrder(min(len(keys), table.InitialSortOrderID), keys)
	if err == nil {
		err = s.service.create(context.Background(), s.name(), iceberg.NewSchema(0, fields...), new(iceberg.NewPartitionSpec(parts...)), order)
	}
	if t, _ := s.load(); t != nil {
		return t, nil
	}
	return nil, cmp.Or(err, errors.New("it was made, and is gone"))
}

// layoutOf holds the job's columns to the table's.
func (s *store) layoutOf(t *table.Table) (layout files.Layout, err error) {
	written, all, names := *s.table, t.Schema().Fields(), []string{}
	written.Columns, written.PartitionBy, layout.Table = slices.Clone(written.Columns), nil, &written
	for _, field := range all {
		names = append(names, field.Name)
	}
	fields := fieldsOf(all, nil)
	for i := range written.Columns {
		c := &written.Columns[i]
		at, err := schema.Find(c.Path()[0], names)
		if at < 0 || err != nil {
			return layout, cmp.Or(err, fmt.Errorf("%w; add it to the table, or leave it out of select", schema.Lacks([]string{schema.Quote(c.Name)}, names)))
		} else if !fits(c.Type, all[at]) {
			return layout, fmt.Errorf("column %s is %s in the table, and the job writes %s; cast it, or declare it in the columns of %s (a nested one needs all of its parts, in order, and each must allow NULL)",
				c.Name, all[at].Type, c.Type, s.table.Name)
		}
		c.Field, c.NotNull, layout.Fields = []string{names[at]}, all[at].Required, append(layout.Fields, fields[at])
	}
	for _, field := range all {
		if field.Required && placeOf(layout.Fields, field.ID) < 0 {
			return layout, fmt.Errorf("its column %s is required, and the job does not write it", field.Name)
		}
	}
	if s.partitions, err = partitionsOf(t.Spec(), layout, s.table.PartitionBy); len(s.sources) > 0 {
		layout.Partition = s.partitions.name
	}
	return layout, err
}

func placeOf(fields []catalog.Field, id int) int {
	return slices.IndexFunc(fields, func(f catalog.Field) bool { return int(f.ID) == id })
}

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
			err = cmp.Or(err, icebergtype.Check(c.Name, c.Type))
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
	return slices.ContainsFunc(t.Metadata().PartitionSpecs(), func(spec iceberg.PartitionSpec) bool { return len(spec.FieldsBySourceID(field.ID)) > 0 }) ||
		isNested && slices.ContainsFunc(nested.Fields(), func(part iceberg.NestedField) bool { return isPartitionedBy(t, part) })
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
