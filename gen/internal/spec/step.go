package spec

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// maxCollectDepth is how deeply collects may nest.
const maxCollectDepth = 8

// Step is an entry of joins. Exactly one of its fields is set.
type Step struct {
	Join    *Join
	Unnest  *Unnest
	Collect *Collect
	Dedupe  *Dedupe
}

// Unnest is a step that makes a row of each element of a list, or of each entry of a map.
type Unnest struct {
	Of, As, Position Text
	KeepsEmpty       bool
}

// Collect is a step that fans each row out by steps of its own, and folds the result back into that row.
type Collect struct {
	As     Text
	Steps  []Step
	Where  Text
	Select []Text
}

// steps reads a list of joins. depth is the number of collects around it.
func (r *reader) steps(n *yaml.Node, depth int) (steps []Step) {
	for _, item := range r.items(n) {
		switch {
		case hasKey(item, "unnest"):
			steps = append(steps, Step{Unnest: r.unnest(item)})
		case hasKey(item, "collect"):
			steps = append(steps, Step{Collect: r.collect(item, depth)})
		case hasKey(item, "dedupe"):
			steps = append(steps, Step{Dedupe: r.dedupe(item)})
		case r.isMisnamed(item):
		default:
			steps = append(steps, Step{Join: r.join(item)})
		}
	}
	return steps
}

// otherNames has the steps that are not joins, by the names that other tools and slips of the hand give them.
var otherNames = map[string]string{
	"dedup": "dedupe", "distinct": "dedupe", "deduplicate": "dedupe", "unique": "dedupe",
	"explode": "unnest", "flatten": "unnest", "aggregate": "collect", "group_by": "collect",
}

// isMisnamed reports a step whose first key is another name for its kind.
func (r *reader) isMisnamed(n *yaml.Node) bool {
	n = resolve(n)
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 || otherNames[n.Content[0].Value] == "" {
		return false
	}
	key := n.Content[0]
	r.Add(position(key), "there is no step %q; did you mean %s?", key.Value, otherNames[key.Value])
	return true
}

// hasKey reports whether n is a map with a key, of its own or merged into it.
func hasKey(n *yaml.Node, key string) bool {
	n = resolve(n)
	if n.Kind != yaml.MappingNode {
		return false
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return true
		}
		if pair[0].Tag != "!!merge" {
			continue
		}
		merged := []*yaml.Node{pair[1]}
		if resolve(pair[1]).Kind == yaml.SequenceNode {
			merged = resolve(pair[1]).Content
		}
		if slices.ContainsFunc(merged, func(source *yaml.Node) bool { return hasKey(source, key) }) {
			return true
		}
	}
	return false
}

func (r *reader) unnest(n *yaml.Node) *Unnest {
	u := new(Unnest)
	given := r.fields(n, "an unnest", keys{
		"unnest":   into(&u.Of, r.expression),
		"as":       into(&u.As, r.text),
		"position": into(&u.Position, r.text),
		"keep_empty": func(key Text, value *yaml.Node) {
			u.KeepsEmpty = r.choice(value, key.Value, "true", "false").Value == "true"
		},
	})
	if !given["as"].Given() {
		r.Add(position(n), "the unnest lacks as, which names the element")
	}
	return u
}

func (r *reader) collect(n *yaml.Node, depth int) *Collect {
	c := new(Collect)
	given := r.fields(n, "a collect", keys{
		"collect": into(&c.As, r.text),
		"joins": func(key Text, value *yaml.Node) {
			if depth == maxCollectDepth {
				r.Add(key.Pos, "collects nest more deeply here than the limit of %d", maxCollectDepth)
				return
			}
			c.Steps = r.steps(value, depth+1)
			if c.Steps == nil {
				r.Add(key.Pos, "the joins of a collect cannot be empty; they make the rows that it folds")
			}
		},
		"where": into(&c.Where, r.expression),
		"select": func(key Text, value *yaml.Node) {
			c.Select = r.texts(value, "an item of select", r.expression)
			if len(r.items(value)) == 0 {
				r.Add(key.Pos, "select is empty")
			}
		},
	})
	r.require(position(n), "the collect", given, "joins", "select")
	return c
}

// joinsOf returns the joins to tables among steps, and inside their collects, in the order in which they are written.
func joinsOf(steps []Step) (joins []*Join) {
	for _, step := range steps {
		if step.Join != nil {
			joins = append(joins, step.Join)
		} else if step.Collect != nil {
			joins = append(joins, joinsOf(step.Collect.Steps)...)
		}
	}
	return joins
}
