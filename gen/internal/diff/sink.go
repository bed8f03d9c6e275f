package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/evolution"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func (s Side) isPipe(output *ir.Output) bool {
	path := store.Setting(s.table(output), connector.Path.Setting)
	return path == "-" || strings.HasPrefix(path, "/dev/")
}

// isOneFile takes a path that ends in a variable for a dataset's, unless its default is a file's.
func (s Side) isOneFile(output *ir.Output) bool {
	table := s.table(output)
	return store.Of(table).Partitions == connector.FolderPartitions && !store.MayBeDataset(table)
}

// isAtomic reports whether an output stores the epoch of each commit.
func (s Side) isAtomic(output *ir.Output) bool {
	kept := store.Of(s.table(output))
	return !s.isOneFile(output) && !kept.HoldsMessages && kept.Store != connector.Redis
}

// sink says whether the table that the old job has made takes the new job's rows.
func (c *comparison) sink(p pair) Verdict {
	switch {
	case p.after == nil:
		return Verdict{Summary: "is no longer written"}
	case !c.isSamePlace(p):
		return Verdict{Summary: "is not a table that the old job has written"}
	case p.before.Update != nil || p.after.Update != nil:
		return c.updated(p)
	case c.after.isOneFile(p.after):
		return Verdict{Summary: "is one file, which each run writes whole"}
	}
	was, now := c.before.table(p.before), c.after.table(p.after)
	t := tables{was: p.before.Table, now: p.after.Table, mode: store.WriteMode(now).Value}
	t.replacesAll = t.mode == "overwrite" && t.now.Replace == nil
	v := Verdict{Summary: "takes an append"}
	switch kept := store.Of(now).Store; {
	case t.replacesAll && (kept.Partitions == connector.FolderPartitions || kept == connector.Pebble):
		v.Summary = "is replaced whole"
	case kept.Partitions == connector.FolderPartitions:
		t.dataset(&v, store.FormatOf(was), store.FormatOf(now))
	case kept == connector.Iceberg:
		t.iceberg(&v)
	case kept == connector.Postgres:
		t.sql(&v, sqltext.Postgres)
	case kept == connector.MySQL:
		t.sql(&v, sqltext.MySQL)
	case kept == connector.Pebble:
		t.pebble(&v)
	case now.Store.Value == connector.Kafka.Name && store.Setting(now, connector.Registry.Setting) != "":
		if !slices.EqualFunc(t.was.Stored(), t.now.Stored(), isSameColumn) {
			v.Notes = append(v.Notes, "its schema changes, and the registry's own rules decide whether it takes that")
		}
	}
	if !t.replacesAll {
		v.Notes = append(v.Notes, c.spellingNotes(p)...)
	}
	if t.mode == "create" || t.mode == "" && store.Of(now).Partitions != connector.NoPartitions {
		c.judgeCreate(&v, store.WriteMode(was).Value)
	}
	switch {
	case v.Holds():
	case t.replacesAll:
		v.Summary = "does not take the new rows"
	default:
		v.Summary = "does not take an append"
	}
	return v
}

// judgeCreate is for a table that the new job would create, and that the old one has written in some mode.
func (c *comparison) judgeCreate(v *Verdict, mode string) {
	switch {
	case mode == "" || mode == "create":
	case c.before.whyNoCheckpoint() != "":
		v.refuse("it holds the old job's rows, and write is now create")
	default:
		v.Notes = append(v.Notes, "write is now create, so only a run that resumes the checkpoint adds to it")
	}
}

// spellingNotes names the settings by which the new files of a dataset would be spelled otherwise than the old.
func (c *comparison) spellingNotes(p pair) (notes []string) {
	for _, name := range []string{
		connector.Header.Name, connector.Separator.Name, connector.Nulls.Name, connector.Dialect.Name,
		connector.Quote.Name, connector.Escape.Name, connector.DecimalMark.Name, connector.Thousands.Name,
		connector.Encoding.Name,
	} {
		if c.before.setting(p.before.Table, name) != c.after.setting(p.after.Table, name) {
			notes = append(notes, fmt.Sprintf("the setting %s changes, so a reader meets rows of both spellings", name))
		}
	}
	return notes
}

// updated is sink for a table that one of the jobs updates, of which the specs know only the columns that they name.
func (c *comparison) updated(p pair) Verdict {
	v := Verdict{Summary: "is updated, and the job checks its columns when it starts"}
	if p.before.Update != nil || p.after.Update == nil {
		return v
	}
	was := tables{was: p.before.Table}
	for _, column := range p.after.Update.Match.Table.Read() {
		if column.Meta == schema.Data && column.Required() && was.stored(column) == nil {
			v.Summary = "does not take the update"
			v.Refusals = append(v.Refusals, fmt.Sprintf("it has no column %q", column.Path()[0]))
		}
	}
	return v
}

// tables is a table as the old job has made it, and as the new one writes it.
type tables struct {
	was, now *ir.Table
	mode     string
	// replacesAll is set if the new job overwrites every row.
	replacesAll bool
}

func (v *Verdict) refuse(format string, args ...any) {
	v.Refusals = append(v.Refusals, fmt.Sprintf(format, args...))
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
			v.Notes = append(v.Notes, fmt.Sprintf("a row with a new key fails, as the column %q is not null", c.Path()[0]))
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
			v.Notes = append(v.Notes, fmt.Sprintf("its column %q is not null, so a NULL there is a row error", name))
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
	if t.mode == connector.Upsert && !slices.Equal(slices.Sorted(slices.Values(was)), slices.Sorted(slices.Values(now))) {
		v.refuse("it has no unique index on %s, which the upsert needs", strings.Join(now, ", "))
	}
	for _, c := range t.now.Stored() {
		stored := t.stored(&c)
		switch {
		case stored == nil && slices.Contains(t.now.Key, c.Name) && connector.AddsColumns(t.now.Settings):
			v.refuse("it has no column %q, and new_columns adds no column of the key", c.Path()[0])
		case stored != nil && !stored.Type.Equal(c.Type) && v.Holds():
			v.Notes = append(v.Notes, fmt.Sprintf("its column %q stays %s, so a value that does not fit is a row error",
				c.Path()[0], dialect.Created(stored.Type).Type))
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
