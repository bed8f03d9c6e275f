package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
)

// checkedTables returns the spec's own tables, and the included ones that the job uses.
func (p *planner) checkedTables() []*spec.Table {
	return slices.DeleteFunc(slices.Clone(p.spec.Tables), func(t *spec.Table) bool {
		return t.IsIncluded && !p.used[t]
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
