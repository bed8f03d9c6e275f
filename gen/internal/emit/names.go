package emit

import (
	"cmp"
	"fmt"
	"go/token"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

var initialisms = map[string]bool{
	"id": true, "ip": true, "url": true, "uuid": true, "json": true, "sku": true, "utc": true,
}

// upperName returns a spec's name as an exported Go name.
func upperName(name string) string {
	var camel strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		if initialisms[word] {
			word = strings.ToUpper(word)
		}
		first, size := utf8.DecodeRuneInString(word)
		camel.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	if !token.IsExported(camel.String()) {
		return "X" + camel.String()
	}
	return camel.String()
}

// lowerName returns the unexported form of an exported Go name.
func lowerName(upper string) string {
	if initialisms[strings.ToLower(upper)] {
		return strings.ToLower(upper)
	}
	first, size := utf8.DecodeRuneInString(upper)
	lower := string(unicode.ToLower(first)) + upper[size:]
	if token.IsExported(lower) {
		return "x" + lower
	}
	return lower
}

// PackageName returns the name of a job's package.
func PackageName(job string) string {
	name := strings.ToLower(upperName(job))
	if token.IsKeyword(name) || name == "main" || name == "init" || name == "documentation" {
		return name + "job"
	}
	return name
}

// goNames returns the exported Go name of each of a spec's names. Names that would clash all get a digest of their
// spelling, so no name depends on the order of the others.
func goNames(names []string, reserved ...string) map[string]string {
	uses, taken := map[string]int{}, newNamespace(reserved...)
	for _, name := range append(reserved, names...) {
		uses[upperName(name)]++
	}
	settled := map[string]string{}
	for _, name := range names {
		upper := upperName(name)
		if uses[upper] > 1 {
			upper += fmt.Sprintf("_%04x", crc32.ChecksumIEEE([]byte(name))&0xFFFF)
		}
		settled[name] = taken.claim(upper)
	}
	return settled
}

// namespace is the names that are taken in one Go scope.
type namespace map[string]bool

func newNamespace(reserved ...string) namespace {
	n := namespace{}
	for _, name := range reserved {
		n[name] = true
	}
	return n
}

// claim takes a name and returns it. It adds a number if the name is already taken or is a keyword.
func (n namespace) claim(wanted string) string {
	name := wanted
	for number := 2; n[name] || token.IsKeyword(name); number++ {
		name = fmt.Sprint(wanted, number)
	}
	n[name] = true
	return name
}

// model is the Go names of a job's tables, columns and joins.
type model struct {
	globals namespace
	// members are the fields and methods of the worker.
	members   namespace
	tables    map[*ir.Table]*tableNames
	relations map[string]*relationNames
	structs   map[string]*structNames // by type
}

type tableNames struct {
	// base starts every name that belongs to the table, and upper is its exported form.
	base, upper, columns, schema, params string
	fields                               map[string]string
	methods                              namespace
	// evaluator, in a job with parameters, is the type whose methods are the functions in evaluated.
	evaluator string
	evaluated map[string]bool
}

type relationNames struct {
	*tableNames
	// upper is the suffix of the relation's methods. member is the worker's field for its columns, and request is the
	// worker's field for its lookup's parameters.
	upper, member, request string
}

type structNames struct {
	name   string
	fields map[string]string
}

// vectorName identifies a column's vector before the vector has a Go name.
func vectorName(column string, absence bool) string {
	if absence {
		return column + "\x00absent"
	}
	return column
}

func (t *tableNames) field(c *schema.Column) string {
	return t.fields[vectorName(c.Name, c.Meta == schema.Absence)]
}

func newModel(job *ir.Job) *model {
	m := &model{
		globals: newNamespace("worker", "newJob", "generatedCode", "computedColumns", "changesTable",
			"Options", "Stats", "Main", "MainWith", "Run", "Input", "Output", "Joiner", "NewJoiner"),
		members: newNamespace("computed", "compute", "appendOutput", "appendChanges"),
		tables:  map[*ir.Table]*tableNames{}, relations: map[string]*relationNames{},
		structs: map[string]*structNames{},
	}
	tables := job.Tables()
	for _, r := range job.Derived() {
		tables = append(tables, r.Table)
	}
	names := []string{cmp.Or(job.Input.Name, "no stream")}
	for _, table := range tables[1:] {
		name := table.Name
		if table.LookupJoin != nil {
			name = table.LookupJoin.Alias
		} else if isAssignedColumns(job, table) {
			name += "\x00updated"
		} else if insert := job.Outputs[0].Insert(); insert != nil && table == insert.Table {
			name += "\x00inserted"
		}
		if slices.ContainsFunc(tables, func(t *ir.Table) bool { return t.Upsert != nil && t.Upsert.Stored == table }) {
			name += "\x00stored"
		}
		for slices.Contains(names, name) {
			name += "\x00joined"
		}
		names = append(names, name)
	}
	bases := goNames(names)
	for i, table := range tables {
		var vectors []string
		for _, c := range table.Columns {
			vectors = append(vectors, vectorName(c.Name, c.Meta == schema.Absence))
		}
		reserved := []string{"Vectors"}
		if table.Waits {
			reserved = append(reserved, "Pack", "Unpack")
		}
		base := lowerName(bases[names[i]])
		m.tables[table] = &tableNames{
			base: base, upper: bases[names[i]],
			columns: m.globals.claim(base + "Columns"), schema: m.globals.claim(base + "Table"),
			params: m.globals.claim(base + "Params"), fields: goNames(vectors, reserved...),
			methods: newNamespace("decode", "encode", "appendKey"),
		}
	}
	relations := job.Relations()
	for _, output := range job.Outputs {
		if u := output.Update; u != nil {
			relations = append(relations, ir.Relation{Alias: u.Match.Alias, Table: u.Match.Table})
		}
	}
	var aliases []string
	for _, r := range relations {
		aliases = append(aliases, r.Alias)
	}
	uppers := goNames(aliases)
	for _, r := range relations {
		member := m.members.claim(lowerName(uppers[r.Alias]))
		m.relations[r.Alias] = &relationNames{
			tableNames: m.tables[r.Table], upper: uppers[r.Alias], member: member,
			request: m.members.claim(member + "Request"),
		}
	}
	return m
}

// isAssignedColumns reports whether a table only describes the columns that an update assigns.
func isAssignedColumns(job *ir.Job, table *ir.Table) bool {
	return slices.ContainsFunc(job.Outputs, func(o *ir.Output) bool { return o.Table == table && o.Update != nil })
}
