package randomjob

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// edit is a spec that is being changed.
type edit struct {
	*rand.Rand
	root *yaml.Node
}

// mutations are changes that a user might make to a spec. One that does not apply changes nothing.
var mutations = map[string]func(edit){
	"respell": func(e edit) { e.changeItem("( %s )  /* as before */") },
	"nullify": func(e edit) { e.changeItem("case when 1 = 2 then %s end") },
	"retype": func(e edit) {
		to := []string{"string", "int32", "int64", "float64", "decimal(20,4)", "bool", "date", "timestamp"}
		e.changeItem("try_cast(%s as " + to[e.IntN(len(to))] + ")")
	},
	"add a column": func(e edit) { appendTo(at(e.root, "select"), "7 as brand_new") },
	"read one more column": func(e edit) {
		stream := at(e.root, "from").Value
		set(at(e.root, "tables", stream, "columns"), "fresh", "{type: int32, field: dense}")
		appendTo(at(e.root, "select"), quoted(stream)+".fresh")
	},
	"drop a column": func(e edit) {
		items := at(e.root, "select")
		n := 1 + e.IntN(len(items.Content)-1)
		items.Content = slices.Delete(items.Content, n, n+1)
	},
	"swap columns": func(e edit) {
		items := at(e.root, "select").Content
		n := e.IntN(len(items) - 1)
		items[n], items[n+1] = items[n+1], items[n]
	},
	"allow new columns": func(e edit) {
		if store := at(e.root, "tables", "out").Content[1]; store.Kind == yaml.MappingNode {
			set(store, "new_columns", "add")
		}
	},
	"move the output": func(e edit) {
		for _, value := range at(e.root, "tables", "out").Content[1].Content {
			value.Value = strings.Replace(value.Value, "${OUT}", "${OUT}moved", 1)
		}
	},
	"drop the layout":       func(e edit) { remove(at(e.root, "tables", "out"), "layout") },
	"drop declared columns": func(e edit) { remove(at(e.root, "tables", "out"), "columns") },
	"filter": func(e edit) {
		set(e.root, "where", fmt.Sprintf("%q", quoted(at(e.root, "from").Value)+".nr % 3 > 0"))
	},
	"rename the job": func(e edit) { set(e.root, "name", "renamed") },
	"change a join's kind": func(e edit) {
		if step := e.step(); step != nil {
			kind := step.Content[0]
			kind.Value = strings.NewReplacer("left", "inner", "inner", "left", "semi", "anti").Replace(kind.Value)
		}
	},
	"narrow a join": func(e edit) {
		if on := at(e.step(), "on"); on != nil {
			on.Value = fmt.Sprintf("(%s) and %s.nr %% 2 = 0", on.Value, quoted(at(e.root, "from").Value))
		}
	},
	"drop a step": func(e edit) {
		if step, steps := e.step(), at(e.root, "joins"); step != nil {
			steps.Content = slices.DeleteFunc(steps.Content, func(each *yaml.Node) bool { return each == step })
		}
	},
	"add a dedupe": func(e edit) {
		if steps := at(e.root, "joins"); steps != nil {
			steps.Content = append(steps.Content, parse(fmt.Sprintf("{dedupe: [%q]}",
				quoted(at(e.root, "from").Value)+".nr % 50")))
		}
	},
}

// Mutated returns a spec with one to three changes, and their names. The result may be a wrong spec.
func Mutated(spec string, random *rand.Rand) (changed string, made []string) {
	e := edit{Rand: random, root: parse(spec)}
	names := slices.Sorted(maps.Keys(mutations))
	for range 1 + random.IntN(3) {
		name := names[random.IntN(len(names))]
		mutations[name](e)
		made = append(made, name)
	}
	text, _ := yaml.Marshal(e.root) // It was YAML before.
	return string(text), made
}

func parse(text string) *yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		panic(err)
	}
	return document.Content[0]
}

// at returns the value under some keys, or nil.
func at(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		place := placeOf(n, key)
		if place < 0 {
			return nil
		}
		n = n.Content[place+1]
	}
	return n
}

func placeOf(n *yaml.Node, key string) int {
	for place := 0; n != nil && place < len(n.Content); place += 2 {
		if n.Content[place].Value == key {
			return place
		}
	}
	return -1
}

func remove(n *yaml.Node, key string) {
	if place := placeOf(n, key); place >= 0 {
		n.Content = slices.Delete(n.Content, place, place+2)
	}
}

func set(n *yaml.Node, key, value string) {
	remove(n, key)
	n.Content = append(n.Content, parse(key), parse(value))
}

func appendTo(list *yaml.Node, item string) {
	list.Content = append(list.Content, parse(fmt.Sprintf("%q", item)))
}

// changeItem puts the value of an item of select into a pattern.
func (e edit) changeItem(pattern string) {
	items := at(e.root, "select").Content
	item := items[e.IntN(len(items))]
	if end := strings.LastIndex(item.Value, " as "); end >= 0 {
		item.Value = fmt.Sprintf(pattern, item.Value[:end]) + item.Value[end:]
	}
}

// step returns an entry of joins, or nil if there is none.
func (e edit) step() *yaml.Node {
	steps := at(e.root, "joins")
	if steps == nil || len(steps.Content) == 0 {
		return nil
	}
	return steps.Content[e.IntN(len(steps.Content))]
}
