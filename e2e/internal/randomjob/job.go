// Package randomjob draws specs, each with the SQL by which DuckDB gives the same rows.
//
// All read the same few tables, which Data makes and Loaders copy to every store. A job writes to a place that ${OUT}
// names.
package randomjob

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Job is a spec and its oracle.
type Job struct {
	Spec string
	// Reader, unless it is empty, is a spec that copies the output to a file which DuckDB can read.
	Reader string
	// Replacer, unless it is empty, is the spec with a replace_where. Run after the job, it leaves the same rows.
	Replacer string
	// Oracle is SQL that leaves the tables want and rejected. It runs in the folder of the data.
	Oracle string
	// Flags change nothing of the result.
	Flags []string
	// Updates, unless it is empty, is the extension of the first table's files. The job changes a copy of them in the
	// folder ${OUT}.
	Updates string
	// Resumes is set if the job takes a checkpoint.
	Resumes bool
	// Uses names its stores and its features.
	Uses []string
	// FirstFile, unless it is empty, is the first file of the stream. Its row n has the number n-1.
	FirstFile string
	// Suffix follows ${OUT} in the place of an output other than the first.
	Suffix string

	// others are the job's outputs after the first.
	others  []Job
	outputs []output
	// file is the pattern of what DuckDB reads, after ${OUT}.
	file string
	// sinkName is the output's store, or the format of its files.
	sinkName  string
	isOrdered bool
}

// Table returns the name of the output's table in the spec.
func (j Job) Table() string { return "out" + j.Suffix }

// Columns returns the names of the output's columns.
func (j Job) Columns() (names []string) {
	for _, o := range j.outputs {
		names = append(names, o.name)
	}
	return names
}

// Appending returns the write by which the output takes more rows, or nothing if it needs none.
func (j Job) Appending() string {
	switch {
	case j.sinkName == "pebble":
		return "upsert"
	case j.sinkName == "kafka" || j.sinkName == "arrow" || j.sinkName == "avro" ||
		j.Reader == "" && !strings.Contains(j.file, "*"):
		return ""
	}
	return "append"
}

// Want returns the name of the oracle's table of the output's rows.
func (j Job) Want() string { return "want" + j.Suffix }

// draft is a job while it is being drawn.
type draft struct {
	*rand.Rand
	Job
	tables     []*table
	tableNames names
	relations  int
	scope      []*relation
	// joins are all the joins to tables so far, and steps are the entries of the list that is being drawn.
	joins []*join
	steps []step
	// collects is the number of collects around that list.
	collects int
	// params are the entries of the spec's params.
	params []string
	// dropRepeats is the SQL of a dedupe that must know which rows are rejected.
	dropRepeats string
	// fanOut is about how many rows the joins make of one.
	fanOut, mostFanOut          int
	waits, isUpdate, isIllTyped bool
	// The rest is for NewRepairable. With hasNoRejects, nothing is drawn that may reject a row.
	favoursRepair, hasNoRejects bool
	wrong                       map[string]string
}

// step is an entry of joins.
type step interface {
	spec() string
	// sql returns the statements that apply the step to the table rows. stream is the column that numbers the stream's.
	sql(stream string) string
}

func newDraft(seed, number uint64) *draft {
	return &draft{Rand: rand.New(rand.NewPCG(seed, number)), tableNames: names{"out": true}, fanOut: 1, mostFanOut: 50}
}

func pick[T any](d *draft, among []T) T { return among[d.IntN(len(among))] }

func (d *draft) chance(percent int) bool { return d.IntN(100) < percent }

func (d *draft) flag(name string, values ...string) {
	if d.chance(70) {
		d.Flags = append(d.Flags, "--"+name, pick(d, values))
	}
}

// New draws a job.
func New(seed, number uint64) Job {
	d := newDraft(seed, number)
	d.flag("threads", "1", "3", "8")
	d.flag("batch-rows", "7", "64", "65", "500", "100000")
	d.flag("memory", "1MiB", "8MiB")
	d.isUpdate = d.chance(15)
	if d.isUpdate {
		d.update()
	} else {
		d.write()
	}
	return d.Job
}

// stream draws the stream, its joins and its filter. It returns that filter.
func (d *draft) stream(stored int) expression {
	stream := d.newTable(d.store(func(s store) bool { return s.has(scans) && (s.has(inOrder) || !d.isUpdate) }), stored)
	d.scope, d.isOrdered = []*relation{stream}, stream.has(inOrder)
	if stored < len(Rows) && (stream.store.name == "parquet" || stream.store.name == "json") {
		d.FirstFile = fmt.Sprintf("%d-0.%s", stored, stream.store.name)
	}
	if d.chance(15) {
		stream.filter = d.condition(stream.table, "where")
	}
	d.addFirstDedupe()
	for range pick(d, []int{0, 1, 1, 1, 2, 2, 3, 4}) {
		if !d.addNested() {
			d.addJoin()
		}
		d.addFanOutDedupe()
	}
	if d.chance(30) && (!d.favoursRepair || d.chance(30)) {
		return d.expression("flag", 2, d.scope)
	}
	return conjunction(nil)
}

// head returns the spec up to its output, once every column has been drawn.
func (d *draft) head(sink string, where expression) string {
	rejects, dead := d.rejects()
	spec := "version: 1\nname: random\n" + d.paramsSpec() + "tables:\n" + sink + dead
	for _, t := range d.tables {
		spec += t.spec()
	}
	if d.scope != nil {
		spec += fmt.Sprintf("from: %q\n", d.scope[0].name)
	}
	for i, j := range d.steps {
		if i == 0 {
			spec += "joins:\n"
		}
		spec += j.spec()
	}
	if where.spec != "" {
		spec += fmt.Sprintf("where: %q\n", where.spec)
	}
	return spec + rejects
}

const prelude = `create macro within(host, net) as
  string_split(host, '.')[:split_part(net, '/', 2)::int // 8] =
  string_split(net, '.')[:split_part(net, '/', 2)::int // 8];
create table rejected (nr bigint);
set order_by_non_integer_literal = true;
`

// joined returns the SQL that leaves in the table rows those that pass the joins and where, and are not rejected.
func (d *draft) joined(where expression, failures ...string) string {
	number := d.scope[0].prefix + "_nr"
	script := prelude + "create table rows as from " + d.scope[0].rows() + ";\n"
	for _, j := range d.steps {
		script += j.sql(number)
	}
	script += "create or replace table rows as from rows where " + where.sql + ";\n"
	for _, failure := range failures {
		script += "insert into rejected select " + number + " from rows where " + failure + ";\n"
	}
	return script + d.dropRepeats + "delete from rows where " + number + " in (from rejected);\n"
}

// IllTyped draws expressions with no regard for types, and returns a spec that selects those which accepts passes.
func IllTyped(seed uint64, count int, accepts func(spec string) bool) string {
	spec := func(d *draft, items []string) string {
		return d.head("  out: {file: {path: \"${DATA}/${OUT}.parquet\"}}\n", expression{}) + "into: out\nselect:\n" +
			strings.Join(items, "")
	}
	d := newDraft(seed, 0)
	d.scope, d.isIllTyped = []*relation{d.newTable(stores[0], 1)}, true
	var items []string
	for len(items) < count {
		item := fmt.Sprintf("  - %q\n", fmt.Sprintf("%s as e%d",
			d.expression(pick(d, []string{"any", "any", "any", "flag", "risk"}), 2, d.scope).spec, len(items)))
		if accepts(spec(d, []string{item})) {
			items = append(items, item)
		}
	}
	return spec(d, items)
}
