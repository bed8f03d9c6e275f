package spec

import "gopkg.in/yaml.v3"

// Dedupe is a step that keeps the first row of each key.
type Dedupe struct {
	// At is the word dedupe.
	At     Text
	Key    []Text
	Within Text
}

func (r *reader) dedupe(n *yaml.Node) *Dedupe {
	d := new(Dedupe)
	r.fields(n, "a dedupe", keys{
		"dedupe": func(key Text, value *yaml.Node) {
			d.At, d.Key = key, r.texts(value, "a part of a dedupe's key", r.expression)
			if len(r.items(value)) == 0 {
				r.Add(key.Pos, "a dedupe needs a key, such as [orders.id]")
			}
		},
		"within": into(&d.Within, r.text),
	})
	return d
}
