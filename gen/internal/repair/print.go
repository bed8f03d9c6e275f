package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

var unfitInName = regexp.MustCompile(`[^\pL\pM\pN_. -]`)

// text returns the spec.
func (d *draft) text() string {
	const mostRunes = 100
	name := []rune(unfitInName.ReplaceAllString(d.job.Name+"-repair-"+d.table.Name.Value, "_"))
	body := d.body()
	parts := []*yaml.Node{
		mapping(scalar("version"), scalar("1"), scalar("name"), scalar(string(name[:min(len(name), mostRunes)]))),
		d.paramsPart(), d.functionsPart(encode(body...)),
	}
	return comment(d.preface()...) + "\n" + encode(append(parts, body...)...)
}

// encode returns the maps as one, with an empty line between them. It leaves out one that is nil.
func encode(parts ...*yaml.Node) string {
	var texts []string
	for _, part := range parts {
		if part == nil {
			continue
		}
		quote(part, false)
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		_ = encoder.Encode(part) // What it may fail on, compiling the result finds too.
		texts = append(texts, text.String())
	}
	return strings.Join(texts, "\n")
}

func (d *draft) preface() []string {
	output := d.output.Table.Name
	lines := []string{
		fmt.Sprintf("Brings %s, which the job %s has written, up to date after %s was corrected.", output, d.job.Name,
			d.table.Name.Value),
		fmt.Sprintf("It gives the rows of a full run without reading %s, "+
			"provided that the other tables are as they were,", d.job.Input.Name),
		"that the job has written every row, and that it was not run with --rejects. Try it with --dry-run first.",
	}
	if d.params != nil {
		lines = append(lines, "Give it the parameters of the run that wrote the rows.")
	}
	if variables := d.variables(); variables != nil {
		lines = append(lines, "The tables that it joins depend on "+strings.Join(variables, ", ")+
			", which must be as in every run of the job.")
	}
	isAssignedKey := func(step ir.Step) bool {
		layout, isLayout := step.(*ir.Layout)
		return isLayout && d.affects(expr.SortExprs(layout.SortKeys)...)
	}
	isAssigned := func(c *ir.Column) bool { return slices.Contains(d.output.Table.PartitionBy, c.Name) }
	if d.output.Table.Sorted && (slices.ContainsFunc(d.output.Steps, isAssignedKey) ||
		slices.ContainsFunc(d.assigned, isAssigned)) {
		lines = append(lines, "The rows that change are not sorted again.")
	}
	return lines
}

// variables returns what the settings of the joined tables take from the environment.
func (d *draft) variables() (names []string) {
	for _, join := range d.joins() {
		for name, values := range join.Table.Settings {
			if !connector.IsOperational(name) {
				names = append(names, setting.Names(strings.Join(values, " "))...)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return slices.ContainsFunc(d.job.Params, func(p *expr.Param) bool { return p.Name == name })
	})
}

func (d *draft) body() []*yaml.Node {
	joins := d.entries(d.job.Steps)
	rerun := slices.DeleteFunc(slices.Clone(d.job.Steps), func(step ir.Step) bool { return d.rerun[step] == nil })
	for i, step := range rerun {
		joins.Content[i].HeadComment = comment(d.reason(step))
	}
	set := mapping()
	for i, c := range d.assigned {
		name := put(set, c.Name, scalar(d.values[i]))
		if c.Expr != nil && withoutQuotes(c.Value().SQL) != withoutQuotes(d.values[i]) {
			name.HeadComment = comment("In the job: " + c.Value().SQL)
		}
	}
	update := mapping(scalar("table"), scalar(d.output.Table.Name), scalar("set"), set)
	return []*yaml.Node{
		mapping(scalar("tables"), d.tables()), mapping(scalar("joins"), joins), mapping(scalar("update"), update),
	}
}

func withoutQuotes(sql string) string { return strings.ReplaceAll(sql, `"`, "") }

// reason says why a step is run again.
func (d *draft) reason(step ir.Step) string {
	join, isJoin := step.(*ir.Join)
	switch {
	case isJoin && d.isCorrected(join.Table):
		return "The table that was corrected."
	case d.affectsStep(step):
		return "What this finds depends on " + d.table.Name.Value + "."
	}
	return "This is run again only because " + d.output.Table.Name + " lacks a column of it."
}

func (d *draft) paramsPart() *yaml.Node {
	if d.params == nil {
		return nil
	}
	params := mapping()
	for _, p := range d.params {
		declared := scalar(p.Type.String())
		if p.Default != nil {
			declared = inline(mapping(scalar("type"), declared, scalar("default"), scalar(*p.Default)))
		}
		put(params, p.Name, declared)
	}
	return mapping(scalar("params"), params)
}

// functionsPart declares the user's functions that the rest of the spec may call.
func (d *draft) functionsPart(rest string) *yaml.Node {
	functions := mapping()
	for _, f := range d.spec.Functions {
		if strings.Contains(strings.ToLower(rest), strings.ToLower(f.Name.Value)) {
			put(functions, f.Name.Value, scalar(f.Path.Value))
		}
	}
	if functions.Content == nil {
		return nil
	}
	return mapping(scalar("functions"), functions)
}
