package sqltext

import (
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// CommitsTable describes the table, beside one that is written, which has the last epoch of each checkpoint.
func CommitsTable(beside setting.Values) *schema.Table {
	return bookkeeping("lookupgen_commits", beside,
		required("checkpoint", schema.String), required("target", schema.String), required("epoch", schema.Int64),
		required("version", schema.Int32))
}

// OffsetsTable describes the table, beside one that is written, in which its commits keep the positions of consumer
// groups.
func OffsetsTable(beside setting.Values) *schema.Table {
	return bookkeeping("lookupgen_offsets", beside,
		required("id", schema.String), required("part", schema.Int32), required("about", schema.String),
		required("next_offset", schema.Int64), required("waiting", schema.String), required("version", schema.Int32))
}

// bookkeeping returns a table whose key is its first two columns.
func bookkeeping(name string, beside setting.Values, columns ...schema.Column) *schema.Table {
	return &schema.Table{
		Columns: columns, Key: []string{columns[0].Name, columns[1].Name},
		Settings: setting.Values{
			connector.SQLTable.Name: {name}, connector.SQLSchema.Name: beside[connector.SQLSchema.Name],
		},
	}
}

func required(name string, kind schema.Kind) schema.Column {
	return schema.Column{Name: name, Type: schema.Of(kind), NotNull: true}
}
