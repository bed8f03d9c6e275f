package debezium

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// sourceName names a table of the source. A connector leaves out the parts that its database lacks.
type sourceName struct{ database, namespace, table string }

func (e *envelope) sourceName() sourceName {
	return sourceName{
		database:  cmp.Or(e.text(databaseCell), e.text(keyspaceCell)),
		namespace: e.text(namespaceCell),
		table:     cmp.Or(e.text(tableCell), e.text(collectionCell)),
	}
}

func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}

func (n sourceName) String() string { return dotted(n.database, n.namespace, n.table) }

// isCalled reports whether a name is the table's, with or without its database and its schema.
func (n sourceName) isCalled(name string) bool {
	return name == n.table || name == dotted(n.namespace, n.table) || name == dotted(n.database, n.table) ||
		name == n.String()
}

// picker selects the changes of one source table. The pickers of one table share their choice through its SourceTable.
type picker struct {
	table *schema.Table
	// wanted is the setting source_table, which may be empty.
	wanted string
	// picked is the source table of the last change that was selected.
	picked sourceName
}

func newPicker(table *schema.Table) picker {
	return picker{table: table, wanted: connector.SourceTable.In(table.Settings)}
}

var errNameless = errors.New("it does not name its table in source.table, so source_table cannot pick it")

// picks reports whether to read a change. It fails for a change of a second table, unless source_table excludes that
// table.
func (p *picker) picks(name sourceName) (bool, error) {
	switch {
	case name.table == "" && p.wanted != "":
		return false, errNameless
	case name.table == "" || name == p.picked:
		return true, nil
	case p.wanted != "" && !name.isCalled(p.wanted):
		return false, nil
	}
	p.table.SourceTable.CompareAndSwap(nil, strings.Clone(name.String()))
	if first := p.table.SourceTable.Load(); first != name.String() {
		return false, fmt.Errorf("this change is of the table %s, and the log has changes of %s too; "+
			"set source_table (--%s.source_table) to the one to read",
			name, first, p.table.Name)
	}
	p.picked = sourceName{strings.Clone(name.database), strings.Clone(name.namespace), strings.Clone(name.table)}
	return true, nil
}

// pickFirst chooses a log's source table from the first readable change in some messages, unless the table is already
// chosen. Splits are cut in order but decoded in any order, so calling pickFirst as each split is cut makes the choice
// depend on the log alone.
func pickFirst(table *schema.Table, messages iter.Seq[string]) {
	if table.SourceTable.Load() != nil {
		return
	}
	e, p := newEnvelope(), newPicker(table)
	for line := range messages {
		// The reader reports the faults, each at its line.
		if isChange, _ := e.read(line); !isChange {
			continue
		}
		if isPicked, err := p.picks(e.sourceName()); isPicked || err != nil {
			return
		}
	}
}
