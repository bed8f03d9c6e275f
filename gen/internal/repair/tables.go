package repair

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// tables returns the output, as a table that is updated, and the tables that are joined again.
func (d *draft) tables() *yaml.Node {
	tables := mapping()
	put(tables, d.output.Table.Name, d.targetTable())
	var names []string
	for _, join := range d.joins() {
		if name := join.Table.Name; !slices.Contains(names, name) {
			names = append(names, name)
			put(tables, name, d.joinedTable(d.spec.Table(name)))
		}
	}
	return tables
}

func (d *draft) targetTable() *yaml.Node {
	from, written := d.target(), d.output.Table
	settings := slices.DeleteFunc(slices.Clone(from.Settings), func(s spec.Setting) bool {
		return !store.Takes(from, connector.Target, s.Name.Value) || s.Name.Value == setting.Refresh.Name
	})
	if store.Takes(from, connector.Target, connector.EmptyRows.Name) { // A row of only NULLs may gain a value too.
		settings = append(settings, spec.Setting{
			Name: spec.Text{Value: connector.EmptyRows.Name}, Values: []spec.Text{{Value: "keep"}},
		})
	}
	table := storeOf(from, append(settings, d.guards()...))
	var key []string
	if store.Of(from).Updates.ByKey {
		key = written.Key
		put(table, "key", list(key...))
	}
	if d.isConfined {
		put(table, "where", scalar(from.ReplaceWhere.Value))
	}
	columns := mapping()
	isByPosition := store.Setting(from, connector.Header.Setting) == "false"
	for _, c := range d.output.StoredColumns() {
		declared, isRead := d.declaration(c)
		isConfining := d.isConfined && slices.Contains(written.Replace.Columns, c.Name)
		if isRead || isByPosition || isConfining || slices.Contains(key, c.Name) || slices.Contains(d.assigned, c) {
			put(columns, c.Name, columnOf(&spec.Column{Column: declared}))
		}
	}
	put(table, "columns", columns)
	return table
}

// guards returns the settings by which the spec checks, when it runs, what the job's spec does not tell.
func (d *draft) guards() (settings []spec.Setting) {
	if d.needsOneRun {
		settings = append(settings, spec.Setting{
			Name: spec.Text{Value: connector.OneRun.Name}, Values: []spec.Text{{Value: "true"}},
		})
	}
	verbatim := spec.Setting{Name: spec.Text{Value: connector.Verbatim.Name}, IsList: true}
	for _, c := range d.output.StoredColumns() {
		declared, isRead := d.declaration(c)
		if isRead && d.isOnServer() && (declared.Type.Holds(schema.String) || declared.Type.IsFloat()) {
			verbatim.Values = append(verbatim.Values, spec.Text{Value: strings.ReplaceAll(c.Name, "$", "$$")})
		}
	}
	if verbatim.Values != nil {
		settings = append(settings, verbatim)
	}
	return settings
}

// declaration returns a column of the output as the repair declares it. One that is read has the type of the value
// that it stands for.
func (d *draft) declaration(c *ir.Column) (declared schema.Column, isRead bool) {
	written := d.output.Table.Column(c.Name)
	declared = schema.Column{Name: c.Name, Type: written.Type, NotNull: written.NotNull, Field: written.Field}
	for _, stored := range d.read {
		if stored.path[0] != c.Name {
			continue
		}
		isRead = true
		if len(stored.path) == 1 {
			declared.Type, declared.NotNull = stored.value.Type, !stored.value.Nullable
		}
	}
	return declared, isRead
}

// joinedTable returns a table as the job declares it, less the keys that only its other joins use. A repair reads a
// table once, so it has no refresh.
func (d *draft) joinedTable(from *spec.Table) *yaml.Node {
	var isLookedUp, isLoaded, isVersioned, isReplayed bool
	for _, join := range d.joins() {
		if join.Table.Name == from.Name.Value {
			isLookedUp = isLookedUp || join.Lookup != nil
			isLoaded = isLoaded || join.Lookup == nil
			isVersioned = isVersioned || join.AsOf != nil
			isReplayed = isReplayed || join.Table.DeleteWhen != nil
		}
	}
	table := storeOf(from, slices.DeleteFunc(slices.Clone(from.Settings), func(s spec.Setting) bool {
		return s.Name.Value == setting.Refresh.Name || strings.HasPrefix(s.Name.Value, "cache.") && !isLookedUp
	}))
	if from.Key != nil {
		put(table, "key", list(valuesOf(from.Key)...))
	}
	putIf(table, from.Duplicates.Given() && isLoaded, "duplicates", from.Duplicates.Value)
	if isVersioned {
		put(table, "time", inline(mapping(scalar("column"), scalar(from.Time.Value))))
	}
	putIf(table, from.Where.Given(), "where", from.Where.Value)
	putIf(table, isReplayed, "delete_when", from.DeleteWhen.Value)
	columns := mapping()
	for _, c := range from.Columns {
		put(columns, c.Name, columnOf(c))
	}
	put(table, "columns", columns)
	return table
}

// storeOf returns a table with only its store, and these settings.
func storeOf(from *spec.Table, settings []spec.Setting) *yaml.Node {
	own := inline(mapping())
	table := mapping(scalar(from.Store.Value), own)
	groups := map[string]*yaml.Node{}
	for _, s := range settings {
		value := list(valuesOf(s.Values)...)
		if !s.IsList && len(s.Values) == 1 {
			value = scalar(s.Values[0].Value)
		}
		group, name, isGrouped := strings.Cut(s.Name.Value, ".")
		switch {
		case !isGrouped && groups[group] == nil:
			put(own, group, value)
		case !isGrouped: // which is tls: true, as its map implies
		case groups[group] != nil:
			put(groups[group], name, value)
		default:
			groups[group] = inline(mapping(scalar(name), value))
			owner := own
			if group == "cache" || group == "layout" {
				owner = table
			}
			put(owner, group, groups[group])
		}
	}
	return table
}

func columnOf(c *spec.Column) *yaml.Node {
	declared := c.Type.String()
	if c.NotNull {
		declared += " not null"
	}
	long := inline(mapping(scalar("type"), scalar(declared)))
	if c.Field != nil {
		put(long, "field", list(c.Field...))
	}
	if c.Nulls != nil {
		put(long, "nulls", list(c.Nulls...))
	}
	putIf(long, c.Format != "", "format", c.Format)
	putIf(long, c.Zone != "", "zone", c.Zone)
	putIf(long, c.HasDefault, "default", c.Default.Value)
	putIf(long, c.Meta == schema.Rest, "rest", "true")
	putIf(long, c.Meta != schema.Data && c.Meta != schema.Rest, "meta", c.Meta.String())
	if len(long.Content) == 2 {
		return scalar(declared)
	}
	return long
}

func valuesOf(texts []spec.Text) (values []string) {
	for _, text := range texts {
		values = append(values, text.Value)
	}
	return values
}
