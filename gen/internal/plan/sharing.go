package plan

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// checkedTables returns the spec's own tables, and the included ones that the job uses.
func (p *planner) checkedTables() []*spec.Table {
	return slices.DeleteFunc(slices.Clone(p.spec.Tables), func(t *spec.Table) bool {
		return t.IsIncluded && !p.used[t]
	})
}

// An included table serves several specs, of which one may write it and the others read it. So a job passes over the
// keys that are for another use of the table, unless ignoring one could change its rows.

// forReading removes from an included table the keys that say how to write it.
func forReading(table *spec.Table) {
	if !table.IsIncluded {
		return
	}
	if store.SaysUpsert(table) {
		table.DeleteWhen = spec.Text{}
	}
	table.PartitionBy, table.SortBy, table.ReplaceWhere = nil, nil, spec.Text{}
	table.Settings = slices.DeleteFunc(table.Settings, func(s spec.Setting) bool {
		return s.Name.Value == connector.Write.Name || s.Name.Value == connector.NewColumns.Name ||
			strings.HasPrefix(s.Name.Value, "layout.")
	})
}

// readersSettings say when and how fast a table is read, and not what it holds.
var readersSettings = []string{
	setting.Refresh.Name, setting.CacheRows.Name, setting.CacheTTL.Name, setting.CacheMissTTL.Name,
	setting.MaxKeys.Name, setting.Connections.Name, connector.Follow.Name, connector.ArrivesWhole.Name,
	connector.Publication.Name, connector.Group.Name, connector.Start.Name, connector.Stop.Name,
}

// forWriting removes from an included table the keys that say which of its rows a reader takes, and when.
func forWriting(table *spec.Table) {
	if !table.IsIncluded {
		return
	}
	if s := store.Of(table); !s.MayUpsert(table) && !s.HoldsMessages && table.Time.Given() {
		table.DeleteWhen = spec.Text{}
	}
	table.Where, table.Duplicates, table.Time, table.Timing = spec.Text{}, spec.Text{}, spec.Text{}, nil
	table.Settings = slices.DeleteFunc(table.Settings, func(s spec.Setting) bool {
		return slices.Contains(readersSettings, s.Name.Value)
	})
}

// describe gives the job its profile, and the descriptions of the spec and of the tables that it uses.
func (p *planner) describe() {
	p.job.Profile = p.spec.Profile
	p.job.Descriptions.Spec = p.spec.Description.Value
	for _, from := range p.spec.Tables {
		table := ir.DescribedTable{Described: ir.Described{Name: from.Name.Value, Text: from.Description.Value}}
		for _, c := range from.Columns {
			if c.Description.Value != "" {
				table.Columns = append(table.Columns, ir.Described{Name: c.Name, Text: c.Description.Value})
			}
		}
		if p.used[from] && (table.Text != "" || table.Columns != nil) {
			p.job.Descriptions.Tables = append(p.job.Descriptions.Tables, table)
		}
	}
}
