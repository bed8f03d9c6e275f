package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// replacing draws the spec of Job.Replacer, for a job whose one output can have replace_where.
func (d *draft) replacing(all []routed) {
	only := all[0]
	conditions := []string{"part = 1", "part is null or part > 2", "part % 2 = 0", "part not in (0, 3)"}
	switch {
	// The rows outside the condition are rejected, and so would claim no key of a dedupe.
	case len(all) > 1 || slices.Contains(d.Uses, "dedupe"):
		return
	case slices.Contains(d.Uses, "into postgres") || slices.Contains(d.Uses, "into mysql"):
		conditions = []string{"nr < 400", "nr between 7 and 900", "nr % 9 <> 0", "nr > 20 and nr % 50 = 0"}
	case !strings.Contains(only.table, "partition_by: [part]"):
		return
	}
	// The first brace of a table is that of its store.
	table := strings.Replace(only.table, "{", "{write: overwrite, ", 1) +
		fmt.Sprintf("    replace_where: %q\n", pick(d, conditions))
	d.Replacer = strings.Replace(d.Spec, only.table, table, 1)
	d.Uses = append(d.Uses, "replace_where")
}
