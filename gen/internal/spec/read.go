package spec

import (
	"io"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
)

// maxBytes is the largest size that a spec may have, and each file that it includes.
const maxBytes = 4 << 20

var (
	jobName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_. -]{0,99}$`)
	// A line that looks like this is never shown in a message.
	secretLine = regexp.MustCompile(`(?i)://\S*:\S*@|password`)
)

// Read reads a spec, whose tables may name these stores, and the files that it includes. profile is one of the spec's
// profiles, or is empty. It returns as much of the spec as it could read, or nil, and the spec's mistakes. The error is
// only for a failure of the reader.
func Read(name string, from io.Reader, profile string, stores []string) (*Spec, *diag.List, error) {
	source, err := readSource(from)
	if err != nil {
		return nil, nil, err
	}
	r := &reader{List: diag.NewList(name, source), library: library{defined: map[definedName]Text{}}}
	root := r.document("spec", source, 0)
	if root == nil {
		return nil, r.List, nil
	}
	return r.spec(fileAt(name), withoutExtensions(root), profile, stores), r.List, nil
}

// readSource returns a file's text, whose lines end in LF. Of a file that is too large it returns one byte too many.
func readSource(from io.Reader) (string, error) {
	decoded := transform.NewReader(from, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	raw, err := io.ReadAll(io.LimitReader(decoded, maxBytes+1))
	if len(raw) > maxBytes {
		return string(raw), err
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(raw)), err
}

// document returns the root of a file whose lines follow the line numbered base, or nil. kind is what messages call it.
func (r *reader) document(kind, source string, base int) *yaml.Node {
	r.bytes += len(source)
	if len(source) > maxBytes {
		r.Hide(base + 1)
		r.Add(diag.Pos{Line: base + 1}, "the %s is larger than the limit of %d MiB", kind, maxBytes>>20)
		return nil
	}
	for i, line := range strings.Split(source, "\n") {
		if secretLine.MatchString(line) {
			r.Hide(base + i + 1)
		}
		if !utf8.ValidString(line) {
			r.Add(diag.Pos{Line: base + i + 1}, "this line is not UTF-8; save the %s in that encoding", kind)
			return nil
		}
	}
	return r.parse(kind, source, base)
}

// jobKeys returns the handlers of the keys that a spec keeps to itself when it is included.
func (r *reader) jobKeys(s *Spec) keys {
	return keys{
		"name":        into(&s.Name, r.text),
		"description": into(&s.Description, r.text),
		"profiles":    r.readProfiles,
		"from":        into(&s.From, r.text),
		"joins": func(_ Text, value *yaml.Node) {
			s.Steps = r.steps(value, 0)
			s.Joins = joinsOf(s.Steps)
		},
		"where": into(&s.Where, r.expression),
		"select": func(key Text, value *yaml.Node) {
			s.Select = r.texts(value, "an item of select", r.expression)
			s.SelectGiven = true
			if len(r.items(value)) == 0 {
				r.Add(key.Pos, "select is empty")
			}
		},
		"into": func(key Text, value *yaml.Node) { r.into(s, key, value) },
		"tests": func(key Text, value *yaml.Node) {
			entries, _ := r.entries(value, key.Value)
			for _, e := range entries {
				s.Tests = append(s.Tests, r.test(e))
			}
		},
		"update":  func(key Text, value *yaml.Node) { s.Update = r.update(key, value) },
		"rejects": func(key Text, value *yaml.Node) { r.rejects(s, key, value) },
	}
}

func (r *reader) spec(in *file, root *yaml.Node, profile string, stores []string) *Spec {
	s := new(Spec)
	var included []Text
	known := r.jobKeys(s)
	maps.Copy(known, r.sharedKeys(in, &included))
	given := r.fields(root, "a spec", known)
	if given == nil {
		return nil
	}
	r.includeAll(in, included)
	if r.library.isIncomplete || !r.applyProfile(s, profile, stores, given["profiles"].Pos) {
		return nil
	}
	r.define(s, root, stores)
	if !given["version"].Given() {
		r.Add(position(root), "the spec lacks its version; add version: 1")
	}
	r.require(position(root), "the spec", given, "name")
	if s.Tables == nil {
		r.require(position(root), "the spec", given, "tables")
	}
	if s.Update == nil {
		r.require(position(root), "the spec", given, "from", "into")
	}
	for _, key := range []string{"select", "into", "where"} {
		switch {
		case s.Update == nil || !given[key].Given():
			continue
		case key == "select" || key == "into":
			r.Add(given[key].Pos, "a job with update cannot have select or into")
		case !given["from"].Given() && !given["joins"].Given():
			r.Add(given[key].Pos, "this where is for a stream, and there is no from; the update has a where of its own")
		}
	}
	if s.Name.Given() && !jobName.MatchString(s.Name.Value) {
		r.Add(s.Name.Pos, "the name is used as a file name, so it may have up to 100 letters, digits, spaces and _ . -")
	}
	return s
}

func (r *reader) require(at diag.Pos, what string, given map[string]Text, required ...string) {
	for _, key := range required {
		if !given[key].Given() {
			r.Add(at, "%s lacks %s", what, key)
		}
	}
}

// settings reads a map of settings, whose names get this prefix.
func (r *reader) settings(n *yaml.Node, what, prefix string) (settings []Setting) {
	entries, _ := r.entries(n, what)
	for _, e := range entries {
		if name := e.key.Value; name != "tls" && name != "sasl" || resolve(e.value).Kind != yaml.MappingNode {
			settings = append(settings, r.setting(e, prefix))
		} else {
			settings = append(settings, r.settings(e.value, name, name+".")...)
			if name == "tls" {
				settings = append(settings, Setting{Name: e.key, Values: []Text{{Value: "true", Pos: e.key.Pos}}})
			}
		}
	}
	return settings
}

func (r *reader) setting(e entry, prefix string) Setting {
	setting := Setting{Name: e.key, IsList: resolve(e.value).Kind == yaml.SequenceNode}
	setting.Name.Value = prefix + e.key.Value
	setting.Values = r.texts(e.value, setting.Name.Value, r.text)
	return setting
}

func (r *reader) join(n *yaml.Node) *Join {
	j, before := new(Join), r.Len()
	kind := func(key Text, value *yaml.Node) {
		if j.Kind.Given() {
			r.Add(key.Pos, "this join is %s already; each join starts with its own -", j.Kind.Value)
			return
		}
		j.Kind, j.Table = key, r.text(value, key.Value)
	}
	given := r.fields(n, "a join", keys{
		"left": kind, "inner": kind, "semi": kind, "anti": kind,
		"as":       into(&j.As, r.text),
		"on":       into(&j.On, r.expression),
		"first_by": func(key Text, value *yaml.Node) { j.FirstBy = r.texts(value, key.Value, r.expression) },
		"on_miss":  func(key Text, value *yaml.Node) { j.OnMiss = r.choice(value, key.Value, "reject") },
		"retry_miss": func(key Text, value *yaml.Node) {
			j.RetryAt = key
			j.RetryMiss = append([]Setting{}, r.settings(value, key.Value, "")...)
		},
		"as_of":  into(&j.AsOf, r.expression),
		"strict": func(key Text, value *yaml.Node) { j.Strict = r.choice(value, key.Value, "true", "false") },
		"direction": func(key Text, value *yaml.Node) {
			j.Direction = r.choice(value, key.Value, "backward", "forward", "nearest")
		},
		"tolerance": into(&j.Tolerance, r.text),
		"strategy":  func(key Text, value *yaml.Node) { j.Strategy = r.choice(value, key.Value, "lookup", "scan") },
	})
	if given != nil && !j.Kind.Given() && r.Len() == before {
		r.Add(position(n), "a join names its table with left, inner, semi or anti")
	}
	if given != nil && !j.AsOf.Given() {
		r.require(position(n), "the join", given, "on")
	}
	return j
}

func (r *reader) assignments(key Text, n *yaml.Node) (assignments []Assignment) {
	entries, _ := r.entries(n, key.Value)
	for _, e := range entries {
		assignments = append(assignments, Assignment{
			e.key, r.expression(e.value, "the value of "+strconv.Quote(e.key.Value)), key.Value == "add",
		})
	}
	return assignments
}

func (r *reader) update(at Text, n *yaml.Node) *Update {
	u := &Update{At: at}
	assignments := func(key Text, value *yaml.Node) {
		u.Assignments = append(u.Assignments, r.assignments(key, value)...)
	}
	before := r.Len()
	given := r.fields(n, at.Value, keys{
		"table": into(&u.Table, r.text), "on": into(&u.On, r.expression), "where": into(&u.Where, r.expression),
		"set": assignments, "add": assignments, "delete_when": into(&u.DeleteWhen, r.expression),
		"insert":  func(key Text, value *yaml.Node) { u.InsertAt, u.Insert = key, r.assignments(key, value) },
		"on_miss": func(key Text, value *yaml.Node) { u.OnMiss = r.choice(value, key.Value, "reject") },
		"mode": func(key Text, value *yaml.Node) {
			u.Mode = r.choice(value, key.Value, "copy_on_write", "merge_on_read", "delete_insert")
		},
	})
	switch {
	case r.Len() > before:
	case u.InsertAt.Given() && u.Insert == nil:
		r.Add(u.InsertAt.Pos, "insert needs the value of at least one column")
	case u.Assignments == nil && u.Insert == nil && !u.DeleteWhen.Given():
		r.Add(at.Pos, "the update lacks set, add, insert or delete_when")
	}
	if given != nil {
		r.require(at.Pos, "the update", given, "table")
	}
	return u
}
