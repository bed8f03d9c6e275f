package sqltext

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Update is the statements that update some columns of a table from rows in a temporary one.
type Update struct {
	// Staged describes that table, which has the key's columns and then the updated ones.
	Staged *Query
	// Create makes it, Count gives how many rows its keys find, and Apply updates those.
	Create, Count, Apply, Drop string
}

// Update takes a query of the key's columns, and then the updated ones.
func (d *Dialect) Update(q *Query) Update {
	staging := *q.Table
	staging.Settings = setting.Values{setting.Table.Name: {"lookupgen_changes"}, setting.Schema.Name: {d.temporary}}
	table, staged, names := d.TableName(q.Settings), d.TableName(staging.Settings), d.Names(q)
	var matches, assignments []string
	for i, name := range names {
		switch {
		case i < len(q.Key):
			matches = append(matches, fmt.Sprintf("t.%s = s.%[1]s", name))
		case d.temporary == "":
			assignments = append(assignments, fmt.Sprintf("t.%s = s.%[1]s", name))
		default: // PostgreSQL takes no table before the column
			assignments = append(assignments, fmt.Sprintf("%s = s.%[1]s", name))
		}
	}
	match, drop := strings.Join(matches, " and "), "drop table "
	if d.temporary == "" { // or MySQL would commit
		drop = "drop temporary table "
	}
	return Update{
		Staged: &Query{Table: &staging, Live: q.Live},
		Create: fmt.Sprintf("create temporary table %s as select %s from %s limit 0", staged, strings.Join(names, ", "), table),
		Count:  fmt.Sprintf("select count(*) from %s as s join %s as t on %s", staged, table, match),
		Apply:  fmt.Sprintf(d.updateFrom, table+" as t", staged+" as s", match, strings.Join(assignments, ", ")),
		Drop:   drop + staged,
	}
}

// Narrowed returns a table of the key's columns, and then the updated ones.
func Narrowed(table *schema.Table, updated []schema.Column) *schema.Table {
	narrowed := &schema.Table{Name: table.Name, Key: table.Key, Settings: table.Settings}
	for _, name := range table.Key {
		narrowed.Columns = append(narrowed.Columns, *table.Column(name))
	}
	narrowed.Columns = append(narrowed.Columns, updated...)
	return narrowed
}
