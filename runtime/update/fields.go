package update

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// countFields adds what a split of the table tells of the fields that its records lack.
func (p *Pass) countFields(split *flow.Tally) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.fields.Add(split)
}

// checkFields returns an error if no record of the table had a field that changes are matched by, as they all missed
// then.
func (p *Pass) checkFields(table *schema.Table) error { return p.fields.CheckEssential(table) }
