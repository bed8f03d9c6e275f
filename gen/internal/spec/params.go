package spec

import (
	"regexp"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Param is an entry of params: a value that each run of the job is given.
type Param struct {
	Name, Default, Description Text
	Type                       schema.Type
	// IsIncluded is set if it comes from an included file. A job has such a parameter only if it uses it.
	IsIncluded bool
	// Broken is set if a mistake left its type unknown.
	Broken bool
}

// paramName is what both $name and ${name} can spell.
var paramName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (r *reader) param(e entry) *Param {
	p := &Param{Name: e.key, Broken: true}
	quoted := strconv.Quote(p.Name.Value)
	if !paramName.MatchString(p.Name.Value) {
		r.Add(e.key.Pos, "%s cannot name a parameter, which takes the letters A to Z, digits and _, "+
			"and does not start with a digit", quoted)
	}
	readType := func(_ Text, value *yaml.Node) {
		text := r.text(value, "the type of "+quoted)
		if !text.Given() {
			return
		}
		// A parameter is never NULL, so not null says nothing new.
		var mistake *expr.Error
		p.Type, _, mistake = expr.ParseColumnType(text.Value)
		p.Broken = mistake != nil
		if p.Broken {
			text.Report(r.List, mistake)
		}
	}
	if resolve(e.value).Kind != yaml.MappingNode {
		readType(e.key, e.value)
		return p
	}
	given := r.fields(e.value, "a parameter", keys{
		"type": readType,
		"default": func(key Text, value *yaml.Node) {
			p.Default = r.cell(value, key.Value)
			if n := resolve(value); n.Style == 0 && n.Tag == "!!null" && p.Default.Given() {
				r.Add(p.Default.Pos, "a parameter is never NULL; for that text, put it in double quotes")
				p.Default = Text{}
			}
		},
		"description": into(&p.Description, r.text),
	})
	r.require(e.key.Pos, "parameter "+quoted, given, "type")
	return p
}

// cell reads a value that is spelled as in a CSV cell. A list or a map becomes JSON, as a cell holds it.
func (r *reader) cell(n *yaml.Node, what string) Text {
	n = resolve(n)
	if n.Kind != yaml.ScalarNode {
		return Text{Value: r.json(n), Pos: position(n)}
	}
	return r.text(n, what)
}

// ParamValue is what a test gives a parameter.
type ParamValue struct{ Name, Value Text }

// paramValues reads the params of a test.
func (r *reader) paramValues(n *yaml.Node) (values []ParamValue) {
	entries, _ := r.entries(n, "params")
	for _, e := range entries {
		values = append(values, ParamValue{e.key, r.cell(e.value, "parameter "+strconv.Quote(e.key.Value))})
	}
	return values
}
