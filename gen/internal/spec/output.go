package spec

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// maxOutputs is the most entries that into may have. Each output has its own buffers, files and connections.
const maxOutputs = 64

// Output is an entry of into.
type Output struct {
	Table, Where Text
	Select       []Text
	// SelectGiven is set if it has a select of its own, even one that could not be read.
	SelectGiven bool
}

// OutputTo returns the entry of into that names a table, or nil.
func (s *Spec) OutputTo(table string) *Output {
	at := slices.IndexFunc(s.Into, func(o *Output) bool { return o.Table.Value == table })
	if at < 0 {
		return nil
	}
	return s.Into[at]
}

// into reads a table's name, an output, or a list of either.
func (r *reader) into(s *Spec, key Text, n *yaml.Node) {
	s.IntoIsName = resolve(n).Kind == yaml.ScalarNode
	items := r.items(n)
	if len(items) == 0 {
		r.Add(key.Pos, "into is empty")
	}
	if len(items) > maxOutputs {
		r.Add(key.Pos, "into has %d outputs, and the limit is %d", len(items), maxOutputs)
		return
	}
	for _, item := range items {
		output := r.output(item)
		if first := s.OutputTo(output.Table.Value); first != nil && output.Table.Given() {
			r.Add(output.Table.Pos,
				"%q is in into twice, first on line %d; give it one entry, and join the conditions "+
					"with or", output.Table.Value, first.Table.Pos.Line)
			continue
		}
		s.Into = append(s.Into, output)
	}
}

func (r *reader) output(n *yaml.Node) *Output {
	o := new(Output)
	if resolve(n).Kind != yaml.MappingNode {
		o.Table = r.text(n, "into")
		return o
	}
	given := r.fields(n, "an output", keys{
		"table": into(&o.Table, r.text),
		"where": into(&o.Where, r.expression),
		"select": func(key Text, value *yaml.Node) {
			o.Select = r.texts(value, "an item of select", r.expression)
			o.SelectGiven = true
			if len(r.items(value)) == 0 {
				r.Add(key.Pos, "select is empty")
			}
		},
	})
	r.require(position(n), "the output", given, "table")
	return o
}
