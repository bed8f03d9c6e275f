package randomjob

import (
	"fmt"
	"slices"
)

// Repairable is a job whose joined tables can be swapped for wrong ones.
type Repairable struct {
	Job
	// Wrong has, for each joined table, the variable that puts other rows in its place.
	Wrong map[string]string
}

// NewRepairable draws a job with joins. Most such jobs keep every row, and store what they join by, so that a repair is
// often offered; but any part of one may stand in the way.
func NewRepairable(seed, number uint64) Repairable {
	for attempt := uint64(0); ; attempt++ {
		d := newDraft(seed, number<<16|attempt)
		d.favoursRepair, d.wrong = true, map[string]string{}
		d.hasNoRejects = d.chance(85)
		d.write()
		if len(d.joins) > 0 {
			return Repairable{Job: d.Job, Wrong: d.wrong}
		}
	}
}

// makeSwappable has a variable choose the rows of a table that is joined.
func (d *draft) makeSwappable(t *table) {
	variable := fmt.Sprint("TABLE", len(d.tables))
	t.text = t.reading(fmt.Sprintf("${%s:-%d}", variable, t.stored))
	others := slices.DeleteFunc([]int{2, 3, 4, 5}, func(stored int) bool { return stored == t.stored })
	d.wrong[t.name] = fmt.Sprint(variable, "=", pick(d, others))
}

// storedInputs returns most of the columns that have been drawn of the stream, and a few of the other relations'.
func (d *draft) storedInputs(s *sink) (inputs []expression) {
	for n, r := range d.scope {
		if r.table == nil || n > 0 && !d.chance(25) {
			continue
		}
		for _, c := range r.declared[1:] {
			input := d.use(r, c.column)
			if c.column == timeColumn {
				input.family = "timestamp"
			}
			if d.chance(97) && s.takes(input.family) {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}
