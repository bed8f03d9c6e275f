package dataset

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A shape has each column as text: its name as it is, a space, and its type as a spec spells it.

// spell returns a column as a shape has it.
func spell(c *schema.Column) string { return spellField(schema.Field{Name: c.Path()[0], Type: c.Type}) }

func spellField(f schema.Field) string {
	return f.Name + " " + strings.TrimSuffix(f.Type.String(), " collate nocase")
}

func spellFields(fields []schema.Field) (columns []string) {
	for _, f := range fields {
		columns = append(columns, spellField(f))
	}
	return columns
}

// parseColumn reads what spell wrote. A name may hold spaces, so it ends at the first one that a whole type follows.
func parseColumn(column string) schema.Field {
	for at := range len(column) {
		if column[at] != ' ' {
			continue
		}
		p := typeParser{rest: column[at+1:]}
		if t := p.parse(); p.rest == "" && !p.hasFailed {
			return schema.Field{Name: column[:at], Type: t}
		}
	}
	return schema.Field{Name: column}
}

// typeParser reads the text of schema.Type.String.
type typeParser struct {
	rest      string
	hasFailed bool
}

func (p *typeParser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// until takes the text before the first of some characters.
func (p *typeParser) until(ends string) string {
	end := strings.IndexAny(p.rest, ends)
	if end < 0 {
		end = len(p.rest)
	}
	taken := p.rest[:end]
	p.rest = p.rest[end:]
	return taken
}

func (p *typeParser) parse() (t schema.Type) {
	word := p.until(" ,(<>")
	for t.Kind < schema.Map && t.Kind.String() != word {
		t.Kind++
	}
	if t.IsTimestamp() {
		t.Precision = 6
	}
	switch {
	case t.Kind.String() != word:
		p.hasFailed = true
	case t.IsNested():
		t.Fields = p.parts(t.Kind)
	case p.take("("):
		found, _ := fmt.Sscanf(p.until(")"), "%d,%d", &t.Precision, &t.Scale) // a timestamp has one number
		p.hasFailed = p.hasFailed || found == 0 || !p.take(")")
	default:
		t.Nocase = p.take(" collate nocase")
	}
	return t
}

func (p *typeParser) parts(of schema.Kind) (fields []schema.Field) {
	names := map[schema.Kind][]string{schema.List: {"element"}, schema.Map: {"key", "value"}}[of]
	for more := p.take("<"); more && !p.hasFailed; more = p.take(", ") {
		var name string
		if len(fields) < len(names) {
			name = names[len(fields)]
		} else {
			name = p.name()
		}
		fields = append(fields, schema.Field{Name: name, Type: p.parse()})
	}
	p.hasFailed = p.hasFailed || !p.take(">") || names != nil && len(fields) != len(names)
	return fields
}

// name takes the name of a struct's field, and the space after it.
func (p *typeParser) name() string {
	var parts []string
	for p.take(`"`) { // A doubled quote ends one part and starts the next.
		parts = append(parts, p.until(`"`))
		p.take(`"`)
	}
	if parts == nil {
		parts = []string{p.until(" ")}
	}
	p.hasFailed = p.hasFailed || !p.take(" ")
	return strings.Join(parts, `"`)
}
