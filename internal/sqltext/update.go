package sqltext

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Update is the statements that update some columns of a table from rows in a temporary one.
type Update struct {
	// Staged describes that table, which has the key's columns and then the updated ones.
	Staged *Query
	// Create makes it, Count gives how many rows its keys find, Apply updates those, and Clear leaves it ready for
	// Create.
	Create, Count, Apply, Clear string
	// Drop leaves it ready for the Create of another table.
	Drop string
}

// staging is a dialect's formats of those statements.
type staging struct {
	// schema is where temporary tables are, and assignment sets a column of t from s.
	schema, assignment string
	// create takes the temporary table, the columns and the table, and clear and drop only the first.
	create, clear, drop string
	// count and apply take the table as t, the temporary one as s, their match, and the assignments.
	count, apply string
}

// Update takes a query of the key's columns, and then the updated ones.
func (d *Dialect) Update(q *Query) Update {
	changes := *q.Table
	changes.Settings = setting.Values{
		connector.SQLTable.Name: {"lookupgen_changes"}, connector.SQLSchema.Name: {d.staging.schema},
	}
	table, staged, names := d.TableName(q.Settings), d.TableName(changes.Settings), d.Names(q)
	var matches, assignments []string
	for i, name := range names {
		if i < len(q.Key) {
			matches = append(matches, fmt.Sprintf("t.%s = s.%[1]s", name))
		} else {
			assignments = append(assignments, fmt.Sprintf(d.staging.assignment, name))
		}
	}
	parts := []any{table + " as t", staged + " as s", strings.Join(matches, " and "), strings.Join(assignments, ", ")}
	return Update{
		Staged: &Query{Table: &changes, Live: q.Live},
		Create: fmt.Sprintf(d.staging.create, staged, strings.Join(names, ", "), table),
		Count:  fmt.Sprintf(d.staging.count, parts...),
		Apply:  fmt.Sprintf(d.staging.apply, parts...),
		Clear:  fmt.Sprintf(d.staging.clear, staged),
		Drop:   fmt.Sprintf(d.staging.drop, staged),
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
