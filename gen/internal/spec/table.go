package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func (r *reader) table(e entry, stores []string) *Table {
	t := &Table{Name: e.key}
	known := keys{
		"columns": func(key Text, value *yaml.Node) {
			entries, isMap := r.entries(value, key.Value)
			t.Broken = !isMap
			for _, e := range entries {
				t.Columns = append(t.Columns, r.column(e))
			}
		},
		"key": func(key Text, value *yaml.Node) { t.Key = r.texts(value, key.Value, r.text) },
		"duplicates": func(key Text, value *yaml.Node) {
			t.Duplicates = r.choice(value, key.Value, "fail", "first", "last")
		},
		"where":         into(&t.Where, r.expression),
		"delete_when":   into(&t.DeleteWhen, r.expression),
		"replace_where": into(&t.ReplaceWhere, r.expression),
		"description":   into(&t.Description, r.text),
		"time": func(key Text, value *yaml.Node) {
			timing := func(key Text, value *yaml.Node) {
				t.Timing = append(t.Timing, r.setting(entry{key, value}, "time."))
			}
			given := r.fields(value, key.Value, keys{
				"column": into(&t.Time, r.text), "lateness": timing, "idle": timing, "max_ahead": timing,
			})
			if given != nil {
				r.require(key.Pos, key.Value, given, "column")
			}
		},
		"refresh": func(key Text, value *yaml.Node) {
			t.Settings = append(t.Settings, Setting{Name: key, Values: r.texts(value, key.Value, r.text)})
		},
		"on_bad_row": func(key Text, value *yaml.Node) { t.OnBadRow = r.choice(value, key.Value, "skip") },
		"co_partitioned": func(key Text, value *yaml.Node) {
			t.CoPartitioned = r.choice(value, key.Value, "true", "false")
		},
	}
	known["cache"] = func(key Text, value *yaml.Node) {
		t.Settings = append(t.Settings, r.settings(value, key.Value, "cache.")...)
	}
	known["layout"] = func(key Text, value *yaml.Node) {
		entries, _ := r.entries(value, key.Value)
		for _, e := range entries {
			switch e.key.Value {
			case "partition_by":
				t.PartitionBy = r.texts(e.value, e.key.Value, r.text)
			case "sort_by":
				t.SortBy = r.texts(e.value, e.key.Value, r.expression)
			default:
				t.Settings = append(t.Settings, r.setting(e, "layout."))
			}
		}
	}
	for _, store := range stores {
		known[store] = func(key Text, value *yaml.Node) {
			if t.Store.Given() {
				r.Add(key.Pos, "table %q already has the store %s", t.Name.Value, t.Store.Value)
				return
			}
			t.Store = key
			t.Settings = append(t.Settings, r.settings(value, key.Value, "")...)
		}
	}
	before := r.Len()
	if r.fields(e.value, "a table", known) == nil || t.Columns == nil && r.Len() > before {
		t.Broken = true
	}
	if !t.Store.Given() && r.Len() == before {
		r.Add(e.key.Pos, "table %q needs a store, such as file: {path: %[1]s.csv}", t.Name.Value)
	}
	if t.Name.Value == "" {
		r.Add(e.key.Pos, "a name cannot be empty")
	}
	return t
}

func (r *reader) column(e entry) *Column {
	c := &Column{Column: schema.Column{Name: e.key.Value}, At: e.key, Broken: true}
	if c.Name == "" {
		r.Add(e.key.Pos, "a name cannot be empty")
	}
	readType := func(_ Text, value *yaml.Node) {
		text := r.text(value, "the type of "+strconv.Quote(c.Name))
		if !text.Given() {
			return
		}
		var mistake *expr.Error
		c.Type, c.NotNull, mistake = expr.ParseColumnType(text.Value)
		c.Broken = mistake != nil
		if c.Broken {
			text.Report(r.List, mistake)
		}
	}
	if resolve(e.value).Kind != yaml.MappingNode {
		readType(e.key, e.value)
		return c
	}
	var format, zone, meta, rest Text
	c.Options = r.fields(e.value, "a column", keys{
		"type":        readType,
		"description": into(&c.Description, r.text),
		"field":       func(key Text, value *yaml.Node) { c.Field = values(r.texts(value, key.Value, r.text)) },
		"nulls":       func(key Text, value *yaml.Node) { c.Nulls = values(r.texts(value, key.Value, r.text)) },
		"format":      into(&format, r.text),
		"zone":        into(&zone, r.text),
		"default":     into(&c.Default, r.expression),
		"rest":        func(key Text, value *yaml.Node) { rest = r.choice(value, key.Value, "true", "false") },
		"meta": func(key Text, value *yaml.Node) {
			meta = r.choice(value, key.Value, "file", "line", "op", "change_time", "partition", "offset", "key",
				"headers", "timestamp")
		},
	})
	r.require(e.key.Pos, "column "+strconv.Quote(c.Name), c.Options, "type")
	delete(c.Options, "description")
	c.Format = format.Value
	c.Zone = zone.Value
	c.HasDefault = c.Default.Given()
	if !c.Broken {
		r.checkFormat(c, format)
		r.checkZone(c, zone)
		r.checkMeta(c, meta)
	}
	if rest.Value == "true" && !c.Broken {
		c.Meta = schema.Rest
		if c.Type.Kind != schema.JSON || len(c.Options) > 2 {
			r.Add(rest.Pos, "the column of the unlisted fields is {type: json, rest: true}, and no more")
		}
	}
	return c
}

func values(texts []Text) []string {
	plain := make([]string, len(texts))
	for i, t := range texts {
		plain[i] = t.Value
	}
	return plain
}

func (r *reader) checkFormat(c *Column, format Text) {
	epochs := append(slices.Sorted(maps.Keys(schema.EpochDigits)), schema.EpochDays, schema.ExcelDays)
	hasMoment := c.Type.Holds(schema.Date) || c.Type.Holds(schema.Timestamp) || c.Type.Holds(schema.Timestamptz)
	switch name := format.Value; {
	case !format.Given():
	case name == schema.Base64:
		if !c.Type.Holds(schema.Bytes) && !c.Type.Holds(schema.Decimal) || hasMoment {
			r.Add(format.Pos, "base64 is a format of bytes and decimals, but column %q is %s", c.Name, c.Type)
		}
	case name == schema.Hex || name == schema.Escaped || name == schema.Python:
		if !c.Type.Holds(schema.Bytes) || hasMoment || c.Type.Holds(schema.Time) {
			r.Add(format.Pos, "%s is a format of bytes, but column %q is %s", name, c.Name, c.Type)
		}
	case c.Type.Kind == schema.Bytes:
		r.Add(format.Pos, "%q is not a format of bytes%s", name,
			diag.Suggest(name, []string{schema.Base64, schema.Hex, schema.Escaped, schema.Python}))
	case !hasMoment && !c.Type.Holds(schema.Time):
		r.Add(format.Pos, "%q is a format of dates and times, but column %q is %s", name, c.Name, c.Type)
	case strings.Contains(name, "%"):
		if err := expr.CheckLayout(name); err != nil {
			r.Add(format.Pos, "%v", err)
		}
	case !slices.Contains(epochs, name):
		r.Add(format.Pos, `the format %q is not a pattern like "%%d/%%m/%%Y"%s`, name, diag.Suggest(name, epochs))
	}
}

func (r *reader) checkZone(c *Column, zone Text) {
	if !zone.Given() {
		return
	}
	if !c.Type.Holds(schema.Timestamptz) {
		r.Add(zone.Pos, "only a timestamptz has a zone, but column %q is %s", c.Name, c.Type)
	} else if err := expr.CheckZone(zone.Value); err != nil {
		r.Add(zone.Pos, "%v", err)
	}
}

// metaTypes has the types that each kind of meta column may have.
var metaTypes = map[schema.Meta]struct {
	wanted string
	takes  func(schema.Type) bool
}{
	schema.FileName: {"a string", isString}, schema.Operation: {"a string", isString},
	schema.LineNumber:       {"an integer", schema.Type.IsInteger},
	schema.MessagePartition: {"an integer", schema.Type.IsInteger},
	schema.MessageOffset:    {"an integer", schema.Type.IsInteger},
	schema.ChangeTime:       {"a timestamptz", isInstant}, schema.MessageTimestamp: {"a timestamptz", isInstant},
	schema.MessageKey: {"a string, bytes or another scalar", func(t schema.Type) bool { return !t.IsNested() }},
	schema.MessageHeaders: {"a map<string, string> or a map<string, bytes>", func(t schema.Type) bool {
		return t.Kind == schema.Map && isString(t.Fields[0].Type) &&
			(isString(t.Fields[1].Type) || t.Fields[1].Type.Kind == schema.Bytes)
	}},
}

func isString(t schema.Type) bool { return t.Kind == schema.String }

func isInstant(t schema.Type) bool { return t.IsTimestamp() || t.Kind == schema.Int64 }

func (r *reader) checkMeta(c *Column, meta Text) {
	for kind, rule := range metaTypes {
		switch {
		case kind.String() != meta.Value:
		case len(c.Options) > 2:
			r.Add(meta.Pos, "the store fills a meta column, so it takes no key but type")
		case rule.takes(c.Type):
			c.Meta = kind
			c.IsOfMessage = kind.OfMessage()
		default:
			r.Add(meta.Pos, "meta: %s needs %s, but column %q is %s", meta.Value, rule.wanted, c.Name, c.Type)
		}
	}
}
