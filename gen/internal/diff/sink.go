package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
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
			v.note("its schema changes, and the registry's own rules decide whether it takes that")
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
		v.note("write is now create, so only a run that resumes the checkpoint adds to it")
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

func (v *Verdict) refuse(format string, args ...any) {
	v.Refusals = append(v.Refusals, fmt.Sprintf(format, args...))
}

func (v *Verdict) note(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}
