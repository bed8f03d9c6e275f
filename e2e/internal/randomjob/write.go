package randomjob

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// output is a column written.
type output struct {
	expression
	name string
}

// sink is where a job that is being drawn writes.
type sink struct {
	name string
	// text has its keys, and layout has the keys of its layout.
	text, layout []string
	// isTyped is set if it declares its columns.
	isTyped bool
}

// target is a table that a job writes, with its select.
type target struct {
	// table is its entry of tables. want names the oracle's table of its rows.
	name, table, want string
	// items are those of select. The others are SQL: when a row fails, its columns, and its sort keys.
	items, failures, values, order []string
}

// write draws a job that selects into one table or several.
func (d *draft) write() {
	where := d.stream(pick(d, []int{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 5}))
	isOrdered := d.isOrdered
	all := d.moreOutputs(d.target(), isOrdered)
	var tables string
	for _, r := range all {
		tables += r.table
	}
	d.Spec = d.head(tables, where) + into(all)
	d.Oracle = d.joined(where, failuresOf(all)...) + wanted(all, orderOf(d.scope))
	d.replacing(all)
}

func (d *draft) target() target {
	s := d.sink()
	items, failures := d.selection(s)
	order := d.layout(s, &items)
	var declared, values []string
	for _, o := range d.outputs {
		declared, values = append(declared, fmt.Sprintf("%q: %q", o.name, carriers[o.family])), append(values,
			o.sql+" as "+quoted(o.name))
	}
	if d.Reader != "" {
		d.Reader = copySpec(d.Reader, declared, `file: {path: "${DATA}/${OUT}.parquet"}`)
	}
	if s.isTyped {
		s.text = append(s.text, "columns: {"+commas(declared)+"}")
	}
	if s.layout != nil {
		s.text = append(s.text, "layout: {"+commas(s.layout)+"}")
	}
	return target{
		name: d.Table(), table: "  " + d.Table() + ":\n    " + strings.Join(s.text, "\n    ") + "\n", want: d.Want(),
		items: items, failures: failures, values: values, order: order,
	}
}

func (d *draft) sink() *sink {
	format := pick(d, []string{"parquet", "parquet", "csv", "json"})
	s := &sink{name: format, isTyped: d.chance(15)}
	switch n := d.IntN(100); {
	case n < 45:
		d.file = "." + format
		if format != "parquet" && d.chance(20) {
			d.file += pick(d, []string{".gz", ".zst"})
		}
		s.text = []string{fmt.Sprintf(`file: {path: "${DATA}/${OUT}%s"}`, d.file)}
	case n < 75:
		d.file, s.text = "/**/part-*."+format, []string{
			fmt.Sprintf(`file: {path: "${DATA}/${OUT}/", format: %s}`, format),
		}
		d.Resumes = true
	default:
		to := d.store(func(s store) bool {
			return !s.has(byDuckDB) && s.has(scans) && s.name != "dataset" && (d.fanOut == 1 || !s.has(asksNumber))
		})
		s.name, s.text, s.isTyped = to.name, []string{to.writing("${OUT}")}, true
		d.Reader, d.file, d.Resumes = to.reading("${OUT}"), ".parquet", to.has(commits)
		d.isOrdered = d.isOrdered && to.has(inOrder)
		if to.has(asksNumber) || to.has(asksAny) && d.favoursRepair && d.fanOut == 1 {
			s.text = append(s.text, "key: [nr]")
		}
	}
	d.Resumes, d.Uses = d.Resumes && d.scope[0].has(resumes), append(d.Uses, "into "+s.name)
	d.sinkName = s.name
	return s
}

// takes reports whether a family can be written to the sink, and read back.
func (s *sink) takes(family string) bool {
	// DuckDB reads a JSON number as a double.
	return (!s.isTyped || carriers[family] != "") && (s.name != "json" || family != "edgedecimal")
}

// selection draws the outputs. It returns the items of select, and the conditions under which they fail.
func (d *draft) selection(s *sink) (items, failures []string) {
	taken := names{"nr": true, "part": true}
	add := func(e expression) {
		name := fmt.Sprint("c", len(d.outputs))
		if d.Reader == "" {
			name = d.name(taken, name)
		}
		d.outputs, items = append(d.outputs, output{e, name}), append(items, e.spec+" as "+quoted(name))
	}
	number := d.use(d.scope[0], numberColumn)
	d.outputs, items = []output{{number, "nr"}}, []string{number.spec}
	for range 2 + d.IntN(9) {
		if family := pick(d, families); s.takes(family) {
			add(d.expression(family, pick(d, []int{0, 0, 1, 2, 2, 3}), d.scope))
		}
	}
	if e := d.expression("risk", 1, d.scope); d.chance(25) && !s.isTyped && !d.hasNoRejects &&
		(e.operands == nil || e.operands[0].varies()) {
		failures, e.sql = append(failures, e.failure()), "try"+e.sql
		add(e)
	}
	if d.chance(15) && !s.isTyped {
		name, a, b := d.name(taken, "grouped"), d.expression("int", 1, d.scope), d.expression("text", 1, d.scope)
		items = append(items, fmt.Sprintf("%s as %s.n", a.spec, quoted(name)),
			fmt.Sprintf("%s as %s.deeper.word", b.spec, quoted(name)))
		d.outputs = append(d.outputs, output{
			expression{sql: fmt.Sprintf("{n: %s, deeper: {word: %s}}", a.sql, b.sql), family: "group"}, name,
		})
	}
	if d.favoursRepair {
		for _, e := range d.storedInputs(s) {
			add(e)
		}
	}
	if last := d.scope[len(d.scope)-1]; d.chance(20) && !s.isTyped &&
		!slices.ContainsFunc(last.declared[1:], func(c declared) bool { return taken[c.as] || !s.takes(c.family) }) {
		items = append(items, quoted(last.alias)+".* exclude (nr)")
		// The star also takes the columns that are declared later, so those must avoid the select's names.
		maps.Copy(last.taken, taken)
		for _, c := range last.declared[1:] {
			d.outputs = append(d.outputs, output{d.use(last, c.column), c.as})
		}
	}
	return items, failures
}

// layout draws the sink's, and returns the SQL of its sort keys.
func (d *draft) layout(s *sink, items *[]string) (order []string) {
	isDataset := strings.Contains(d.file, "*")
	if (isDataset || s.name == "s3" || s.name == "iceberg") && d.chance(60) {
		part := d.outputs[0].expression
		part.spec, part.sql = fmt.Sprintf("nullif(%s %% 5, 4)", part.spec), fmt.Sprintf("nullif(%s %% 5, 4)", part.sql)
		d.outputs, *items = append(d.outputs, output{part, "part"}), append(*items, part.spec+" as part")
		s.layout, d.isOrdered = append(s.layout, "partition_by: [part]"), false
	}
	var keys []string
	for _, o := range d.outputs[1:] {
		if alike[o.family] != nil && o.family != "nocase" && s.name != "kafka" && s.name != "pebble" && d.chance(12) {
			key := d.sortKey(expression{spec: quoted(o.name), sql: quoted(o.name)})
			keys, order = append(keys, fmt.Sprintf("%q", key.spec)), append(order, key.sql)
		}
	}
	if keys != nil {
		s.layout, d.Uses = append(s.layout, "sort_by: ["+commas(keys)+"]"), append(d.Uses, "sorted")
	}
	if s.name == "parquet" || s.name == "arrow" {
		d.flag(d.Table()+".layout.max_batch_rows", "100", "1000")
		d.flag(d.Table()+".layout.compression", "zstd", "none", "lz4")
	}
	return order
}
