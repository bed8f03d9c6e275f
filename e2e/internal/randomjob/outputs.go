package randomjob

import (
	"fmt"
	"slices"
	"strings"
)

// Outputs returns what is known of each of the job's outputs, as the job that would write only that one.
func (j Job) Outputs() []Job { return append([]Job{j}, j.others...) }

// routed is an entry of into.
type routed struct {
	target
	where expression
}

// moreOutputs sometimes draws further outputs, and a where for each. It returns all of them, the first too.
// isOrdered says whether the rows reach the outputs in a known order.
func (d *draft) moreOutputs(first target, isOrdered bool) []routed {
	all := []routed{{first, conjunction(nil)}}
	if !d.chance(30) {
		return all
	}
	for _, suffix := range []string{"b", "c", "d"}[:pick(d, []int{0, 1, 1, 2, 3})] {
		all = append(all, routed{d.otherTarget(suffix, isOrdered), conjunction(nil)})
	}
	for i := range all {
		if d.chance(75) {
			all[i].where = d.route()
		}
	}
	d.Uses = append(d.Uses, fmt.Sprint(len(all), " in into"))
	return all
}

// otherTarget draws an output whose table and place end in a suffix.
func (d *draft) otherTarget(suffix string, isOrdered bool) target {
	whole := d.Job
	d.Job = Job{Suffix: suffix, isOrdered: isOrdered}
	t := d.target()
	t.table = strings.ReplaceAll(t.table, "${OUT}", "${OUT}"+suffix)
	whole.Flags = append(whole.Flags, d.Flags...)
	whole.Resumes = whole.Resumes && d.Resumes
	whole.others = append(whole.others, d.Job)
	d.Job = whole
	return t
}

// route draws the where of an output. Some are on the stream's number, by which its files can be skipped.
func (d *draft) route() expression {
	flag := d.expression("flag", 2, d.scope)
	if d.chance(60) {
		return flag
	}
	limit := fmt.Sprint(d.IntN(Rows[0]))
	bound := compare(d.use(d.scope[0], numberColumn), pick(d, []string{"<", ">="}), expression{spec: limit, sql: limit})
	if d.chance(50) {
		return bound
	}
	return conjunction([]expression{bound, flag})
}

// into returns the spec's into and select. The first output takes the spec's select, and the others have their own.
func into(all []routed) string {
	quotedItems := func(items []string) (texts []string) {
		for _, item := range items {
			texts = append(texts, fmt.Sprintf("%q", item))
		}
		return texts
	}
	shared := "select:\n  - " + strings.Join(quotedItems(all[0].items), "\n  - ") + "\n"
	if len(all) == 1 && all[0].where.spec == "" {
		return "into: out\n" + shared
	}
	spec := "into:\n"
	for i, r := range all {
		spec += "  - table: " + r.name + "\n"
		if r.where.spec != "" {
			spec += fmt.Sprintf("    where: %q\n", r.where.spec)
		}
		if i > 0 {
			spec += "    select: [" + commas(quotedItems(r.items)) + "]\n"
		}
	}
	return spec + shared
}

// failuresOf returns the conditions under which a row fails for an output that it goes to.
func failuresOf(all []routed) (failures []string) {
	for _, r := range all {
		for _, failure := range r.failures {
			failures = append(failures, "("+r.where.sql+") and ("+failure+")")
		}
	}
	return failures
}

// wanted returns the SQL that leaves each output's rows in its table want, given the order of the joined rows.
func wanted(all []routed, order []string) (script string) {
	for _, r := range all {
		script += fmt.Sprintf("create table %s as select %s from rows where %s order by %s;\n",
			r.want, commas(r.values), r.where.sql, commas(slices.Concat(r.order, order)))
	}
	return script
}
