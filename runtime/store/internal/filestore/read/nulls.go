package read

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// nullsOf returns a column's spellings of NULL, or else its table's. The table's do not apply to the folders of a
// job's own file, as a job spells NULL there as Hive does.
func nullsOf(table *schema.Table, c *schema.Column, isOwn bool) []string {
	if c.Nulls != nil || isOwn {
		return c.Nulls
	}
	return table.Settings[connector.Nulls.Name]
}

// folderValue returns what the folders in a path say of a column. NULL is nil.
func folderValue(path string, nulls []string, c *schema.Column) (text *string, found bool) {
	return format.FindFolder(hive.FoldersWithNulls(path, nulls), c)
}

// findNullFolders notes the table's columns whose folder is spelled as one of their nulls.
func (o *Object) findNullFolders(table *schema.Table) {
	for i := range table.Columns {
		c := &table.Columns[i]
		nulls := nullsOf(table, c, o.isOwn)
		if len(o.folders) == 0 || len(nulls) == 0 {
			continue
		}
		if text, found := folderValue(o.foldersPath, nulls, c); found && text == nil {
			o.nullFolders = append(o.nullFolders, c.Name)
		}
	}
}

// IsNullFolder implements format.Object.
func (o *Object) IsNullFolder(of *schema.Column) bool { return slices.Contains(o.nullFolders, of.Name) }
