// Package parquet reads and writes Parquet. Pages go straight to and from typed
// vectors; parquet-go supplies the file's structures and some of its encodings.
package parquet

import (
	"fmt"
	"io"
	"maps"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// ArrowSchemas reads and writes the Arrow schema that a file may carry. Parquet has
// no type for a duration, so only that tells its unit. It is a parameter so that
// jobs without durations need not link Arrow.
type ArrowSchemas interface {
	// Durations returns the digits of a second of each leaf that is a duration.
	Durations(encoded string) map[int]int
	Encode(table *schema.Table) (string, error)
	// Dictionaries has an entry for each leaf that is a dictionary. The entry is true if the schema lists the values,
	// as Polars does for an Enum.
	Dictionaries(encoded string) map[int]bool
	// Concat returns the first schema with the fields of the others added, and with room for any value in the assigned
	// dictionaries. It returns "" if a schema cannot be read.
	Concat(encoded, assigned []string) string
	// WithoutClaims returns a schema less what its metadata says of the file's rows.
	WithoutClaims(encoded string) string
	// FitLists returns a schema in which a list has a fixed length only if new rows keep to it. lengths has the columns
	// whose new lists all have one length, and are never NULL.
	FitLists(encoded string, lengths map[string]int) string
}

const arrowSchemaKey = "ARROW:schema"

// Input returns the format for reading. schemas may be nil if no column holds a duration, and the table is not updated.
func Input(schemas ArrowSchemas) format.Input { return input{schemas} }

type input struct{ schemas ArrowSchemas }

func (input) Format() *connector.Format { return connector.Parquet }

func (in input) Caps() format.InputCaps {
	return format.InputCaps{
		Describe: in.Describe, Survey: in.Survey, Patcher: in, Inserter: in.Inserter,
		Required: in.Required, Gatherer: gatherer{in},
	}
}

func (in input) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	v, err := openView(object)
	if err != nil {
		return nil, err
	}
	file := assembler{view: v, group: -1, durations: in.durations(v)}
	if _, err := columnar.Bind(&file, object, table, 0); err != nil {
		return nil, err
	}
	return func() (format.Split, error) {
		file.group++
		if file.group >= len(v.patches) {
			return nil, io.EOF
		}
		object.Advance(1 / float64(len(v.patches)-file.group))
		return &rowGroup{assembler{view: v, group: file.group, durations: file.durations}, object, table}, nil
	}, nil
}

// durations returns the digits of a second of each INT64 leaf that is a duration.
func (in input) durations(v *view) map[int]int {
	digits := v.sparkIntervals()
	encoded := v.base.metadata(arrowSchemaKey)
	if encoded == "" || in.schemas == nil {
		return digits
	}
	if digits == nil {
		return in.schemas.Durations(encoded)
	}
	maps.Copy(digits, in.schemas.Durations(encoded))
	return digits
}

// rowGroup is a split. Its rows keep their positions in the file when some are deleted.
type rowGroup struct {
	assembler
	object format.Object
	table  *schema.Table
}

// Count may be wrong if a deletion is damaged, but Read then fails.
func (g *rowGroup) Count() int64 {
	rows := g.base.footer.RowGroups[g.group].NumRows
	if deleted, err := g.deleted(g.group); err == nil {
		rows -= int64(deleted.Count())
	}
	return rows
}

func (g *rowGroup) End() int64 { return g.rowsBefore[g.group+1] + 1 }

func (g *rowGroup) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	defer g.release()
	before, rows := g.rowsBefore[g.group], g.base.footer.RowGroups[g.group].NumRows
	deleted, err := g.deleted(g.group)
	if err != nil {
		return fmt.Errorf("%s: %w", g.object.Name(), err)
	}
	columns, err := columnar.Bind(&g.assembler, g.object, g.table, before)
	if err != nil {
		return err
	}
	for row := range deleted.Between(0, int(rows)) {
		if int64(row) < limit && limit < rows {
			limit++
		}
	}
	var verbatim *flow.Verbatim
	if b.PassThrough != nil && limit >= rows && !deleted.Any() {
		if verbatim, err = g.verbatim(b.PassThrough); err != nil {
			return fmt.Errorf("%s: %w", g.object.Name(), err)
		}
	}
	defer b.Offer(verbatim)()
	return columns.Read(b, set, min(limit, rows), g.bytes/max(rows, 1), func() error {
		if deleted.Any() {
			b.Forget(func(position int64) bool { return deleted.IsNull(int(position - before - 1)) })
		}
		return emit()
	})
}

func (*rowGroup) Release() {}
