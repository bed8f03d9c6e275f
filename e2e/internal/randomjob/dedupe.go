package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// dedupeKey draws the parts of a key. It returns them for the spec, and as DuckDB must compare them.
func (d *draft) dedupeKey(parts ...expression) (specs, sqls []string) {
	for more := true; more; more = d.chance(30) {
		parts = append(parts, d.expression(pick(d, ordered), d.IntN(3)/2, d.scope))
	}
	for _, part := range parts {
		// check refuses a part that is always NULL, or is there twice.
		if spec := fmt.Sprintf("%q", part.spec); part.varies() && !slices.Contains(specs, spec) {
			specs, sqls = append(specs, spec), append(sqls, part.compared(false))
		}
	}
	return specs, sqls
}

func noneIsNull(sqls []string) string {
	return "(" + strings.Join(sqls, ") is not null and (") + ") is not null"
}

// addFirstDedupe sometimes draws a dedupe of the stream's own rows. The oracle takes every row through the later steps,
// and only then drops those that come after a row with their key that was not rejected.
func (d *draft) addFirstDedupe() {
	if !d.isOrdered || !d.chance(15) {
		return
	}
	specs, sqls := d.dedupeKey()
	if specs == nil {
		return
	}
	number := d.scope[0].prefix + "_nr"
	d.addDedupe(specs, fmt.Sprintf("create table keyed as select %s as nr, dense_rank() over (order by %s) as key "+
		"from rows where %s;\n", number, commas(sqls), noneIsNull(sqls)))
	d.dropRepeats = fmt.Sprintf(`create table repeats as select nr from keyed
  qualify nr > min(nr) filter (nr not in (from rejected)) over (partition by key);
delete from rows where %s in (from repeats);
delete from rejected where nr in (from repeats);
`, number)
}

// addFanOutDedupe sometimes draws a dedupe among the rows that came from one row, of which all are rejected or none.
func (d *draft) addFanOutDedupe() {
	if !d.isOrdered || d.fanOut == 1 && d.collects == 0 || !d.chance(20) {
		return
	}
	var number []expression
	if d.collects == 0 {
		number = append(number, d.use(d.scope[0], numberColumn))
	}
	specs, sqls := d.dedupeKey(number...)
	if len(specs) == len(number) {
		return
	}
	outer := "0"
	if d.collects > 0 {
		outer = "row(*columns('_place$'))"
	}
	d.addDedupe(specs, fmt.Sprintf("create or replace table rows as select * exclude (outer_row) "+
		"from (select *, %s as outer_row from rows) "+
		"qualify row_number() over (partition by outer_row, %s order by %s) = 1 or not (%s);\n",
		outer, commas(sqls), commas(orderOf(d.scope)), noneIsNull(sqls)))
}

func (d *draft) addDedupe(key []string, script string) {
	d.steps = append(d.steps, writtenStep{
		entry:  "  - {dedupe: [" + commas(key) + "]}\n",
		script: func(string) string { return script },
	})
	d.Uses = append(d.Uses, "dedupe")
}
