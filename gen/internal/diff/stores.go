package diff

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/evolution"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// tables is a table as the old job has made it, and as the new one writes it.
type tables struct {
	was, now *ir.Table
	mode     string
	// replacesAll is set if the new job overwrites every row.
	replacesAll bool
}

func isSameColumn(a, b schema.Column) bool {
	return a.Path()[0] == b.Path()[0] && a.Type.Equal(b.Type)
}

func fieldsOf(table *ir.Table) (fields []schema.Field) {
	for _, c := range table.Stored() {
		fields = append(fields, schema.Field{Name: c.Path()[0], Type: c.Type})
	}
	return fields
}

// storedNames returns the names under which some of a table's columns are stored.
func storedNames(table *ir.Table, names []string) (stored []string) {
	for _, name := range names {
		stored = append(stored, table.Column(name).Path()[0])
	}
	return stored
}

// stored returns the table's column that a column is written to, or nil.
func (t tables) stored(c *schema.Column) *schema.Column {
	if at := evolution.Find(fieldsOf(t.was), c.Path()[0]); at >= 0 {
		return &t.was.Stored()[at]
	}
	return nil
}

// lacked returns the table's columns that the new job does not write.
func (t tables) lacked() []schema.Column {
	return slices.DeleteFunc(slices.Clone(t.was.Stored()), func(c schema.Column) bool {
		return evolution.Find(fieldsOf(t.now), c.Path()[0]) >= 0
	})
}

func (t tables) dataset(v *Verdict, was, now *connector.Format) {
	partitions, written := storedNames(t.was, t.was.PartitionBy), storedNames(t.now, t.now.PartitionBy)
	isUpsert := t.now.Upsert != nil
	switch {
	case was != now:
		v.refuse("it holds %s files, and the job writes %s", was.Name, now.Name)
		return
	case !slices.Equal(partitions, written) && (!isUpsert || written != nil):
		v.refuse("it is partitioned by %q, and the job's files by %q", partitions, written)
		return
	}
	d, err := evolution.Compare(fieldsOf(t.was), fieldsOf(t.now), partitions)
	if isUpsert { // which keeps the other columns
		d.Lacked, d.IsReordered = nil, false
	}
	if err == nil && !connector.AddsColumns(t.now.Settings) {
		err = d.Refusal()
	}
	if err != nil {
		v.refuse("%v", err)
		return
	}
	for _, c := range t.lacked() {
		// Only a columnar file says which of its columns allow no NULL.
		if c.NotNull && t.was.IsColumnar && !isUpsert {
			v.refuse("the job lacks the column %q, which is not null", c.Path()[0])
		} else if c.NotNull && t.was.IsColumnar {
			v.note("a row with a new key fails, as the column %q is not null", c.Path()[0])
		}
	}
}

// keepsColumns has the rules of a table that keeps its columns whatever is written to it. takes reports whether a
// stored column can be written from another.
func (t tables) keepsColumns(v *Verdict, takes func(stored, written schema.Type) bool) {
	for _, c := range t.now.Stored() {
		name := c.Path()[0]
		switch stored := t.stored(&c); {
		case stored == nil && !connector.AddsColumns(t.now.Settings):
			v.refuse("it has no column %q; %s", name, connector.NewColumnsAdvice)
		case stored == nil:
		case !takes(stored.Type, c.Type):
			v.refuse("its column %q was made for %s, and cannot be written from %s; cast it", name, stored.Type, c.Type)
		case stored.NotNull && !c.NotNull:
			v.note("its column %q is not null, so a NULL there is a row error", name)
		}
	}
	for _, c := range t.lacked() {
		if c.NotNull {
			v.refuse("the job lacks the column %q, which is not null", c.Path()[0])
		}
	}
}

func (t tables) iceberg(v *Verdict) {
	t.keepsColumns(v, isStoredAlike)
	partitions := storedNames(t.was, t.was.PartitionBy)
	for _, name := range storedNames(t.now, t.now.PartitionBy) {
		if !slices.Contains(partitions, name) {
			v.refuse("it is not partitioned by %q, and a table keeps its partitions", name)
		}
	}
	for _, c := range t.lacked() {
		if slices.Contains(partitions, c.Path()[0]) && t.now.Upsert == nil {
			v.refuse("it is partitioned by %q, which the job does not write", c.Path()[0])
		}
	}
}

// isStoredAlike reports whether two types are one in Iceberg.
func isStoredAlike(a, b schema.Type) bool {
	if a.Kind == schema.Decimal {
		return a.Equal(b)
	}
	return connector.IcebergKind(a.Kind) == connector.IcebergKind(b.Kind) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y schema.Field) bool {
			return strings.EqualFold(x.Name, y.Name) && isStoredAlike(x.Type, y.Type)
		})
}

func (t tables) sql(v *Verdict, dialect *sqltext.Dialect) {
	t.keepsColumns(v, func(stored, written schema.Type) bool { return dialect.Created(stored).Takes(written) })
	was, now := storedNames(t.was, t.was.Key), storedNames(t.now, t.now.Key)
	isSameKey := slices.Equal(slices.Sorted(slices.Values(was)), slices.Sorted(slices.Values(now)))
	if t.mode == connector.Upsert && !isSameKey {
		v.refuse("it has no unique index on %s, which the upsert needs", strings.Join(now, ", "))
	}
	for _, c := range t.now.Stored() {
		stored := t.stored(&c)
		switch {
		case stored == nil && slices.Contains(t.now.Key, c.Name) && connector.AddsColumns(t.now.Settings):
			v.refuse("it has no column %q, and new_columns adds no column of the key", c.Path()[0])
		case stored != nil && !stored.Type.Equal(c.Type) && v.Holds():
			v.note("its column %q stays %s, so a value that does not fit is a row error",
				c.Path()[0], dialect.Created(stored.Type).Type)
		}
	}
}

func (t tables) pebble(v *Verdict) {
	if !slices.EqualFunc(t.was.Stored(), t.now.Stored(), isSameColumn) {
		v.refuse("a pebble table takes only the columns that it has, in their order and with their types")
	}
	if !slices.Equal(storedNames(t.was, t.was.Key), storedNames(t.now, t.now.Key)) {
		v.refuse("it is kept by the key %s", strings.Join(t.was.Key, ", "))
	}
}
