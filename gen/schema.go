package gen

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// node is a part of a JSON Schema.
type node map[string]any

func (n node) about(description string) node {
	n["description"] = description
	return n
}

// A spec takes every scalar as its text, whatever YAML makes of it.
func scalar(description string) node {
	return node{"type": []string{"string", "number", "boolean", "null"}}.about(description)
}

func choice(description string, choices ...any) node { return node{"enum": choices}.about(description) }

func listOf(item node) node {
	return node{"anyOf": []node{item, {"type": "array", "items": item}}, "description": item["description"]}
}

func mapOf(description string, value node) node {
	return node{"type": "object", "additionalProperties": value}.about(description)
}

func object(description string, properties node, required ...string) node {
	return node{
		"type": "object", "properties": properties, "additionalProperties": false,
		"required": append([]string{}, required...),
	}.about(description)
}

// settings describes the settings whose names have a prefix, which is empty or ends in a dot.
func settings(description, prefix string, all ...*setting.Setting) node {
	properties := node{}
	for _, s := range all {
		name, has := strings.CutPrefix(s.Name, prefix)
		if !has || strings.Contains(name, ".") {
			continue
		}
		description := strings.ReplaceAll(s.Help, "`", "")
		if other, isTaken := properties[name].(node); isTaken { // Iceberg has a url for each kind of catalog.
			description = fmt.Sprintf("%s; or %s", other["description"], description)
		}
		properties[name] = scalar(description)
		if s.List {
			properties[name] = listOf(scalar(description))
		}
	}
	return object(description, properties)
}

func (n node) with(name string, property node) node {
	n["properties"].(node)[name] = property
	return n
}

const aboutDescription = "What it is. The job's --help and the generated comments show this."

// profileSchema takes every key of a table, or null.
func profileSchema() node {
	changes := node{}
	for name := range tableSchema()["properties"].(node) {
		changes[name] = node{"anyOf": []node{
			{"$ref": "#/properties/tables/additionalProperties/properties/" + name}, {"type": "null"},
		}}
	}
	return object("A profile.", node{
		"description": scalar("What it is for."),
		"tables": mapOf("The tables that it changes.",
			object("Each key replaces the table's own whole, a store replaces its store, and null removes a key.",
				changes)),
	})
}

// addSharing adds to the root what lets specs share definitions. An included file needs neither a version nor a name,
// so only a file that describes a job must have them.
func addSharing(root node) {
	root.with("description", scalar(aboutDescription)).
		with("include", listOf(scalar("A file whose tables, params and functions to take, from this file's folder."))).
		with("profiles", mapOf("Changes to the tables, of which --profile chooses one.", profileSchema()))
	root["patternProperties"] = node{"^x-": node{}.about("Ignored, so that it can hold anchors.")}
	ofJob := []string{"version", "name"}
	root["dependencies"] = node{"from": ofJob, "into": ofJob, "update": ofJob}
}

func tableSchema() node {
	columnType := scalar("A type, such as int64, string, decimal(9,2), timestamptz or list<int32>; " +
		"then perhaps collate nocase, and not null.")
	column := object("A column, with more than its type.", node{
		"type": columnType, "field": listOf(scalar("Its name in the store, or a path into nested data.")),
		"format": scalar("A strftime pattern, epoch_days, epoch_s, epoch_ms, epoch_us, epoch_ns or excel_days; " +
			"or for bytes, base64, hex, python or escaped."),
		"zone":    scalar("The zone of a timestamptz that is written without one."),
		"nulls":   listOf(scalar("Its spellings of NULL.")),
		"default": scalar("An expression for when it is absent."),
		"meta": choice("What the store fills it with.", "file", "line", "op", "change_time", "partition", "offset",
			"key", "headers", "timestamp"),
		"description": scalar(aboutDescription),
		"rest":        scalar("true for a json column of every field that is not listed."),
	}, "type")
	table := object("A table: one store, and what the job needs to know of it.", node{
		"columns":    mapOf("Name to type.", node{"anyOf": []node{columnType, column}}),
		"key":        listOf(scalar("The columns that identify a row.")),
		"duplicates": choice("What a repeated key does in a scanned table.", "fail", "first", "last"),
		"where":      scalar("Rows for which this is not true are not part of the table."),
		"delete_when": scalar(
			"In a versioned or upserted table, or a topic with a key, such a row deletes its key."),
		"description":    scalar(aboutDescription),
		"replace_where":  scalar("With write: overwrite, only the rows for which this is true are replaced."),
		"refresh":        scalar(setting.Refresh.Help),
		"on_bad_row":     choice(setting.OnBadRow.Help, "skip"),
		"co_partitioned": scalar(setting.CoPartitioned.Help),
		"time": settings("Its event time.", "time.", setting.Lateness.Setting, setting.Idle.Setting,
			setting.MaxAhead.Setting).
			with("column", scalar("The column that has it.")),
		"cache": settings("A cache of lookups.", "cache.", connector.Custom.Settings(connector.Lookup, nil)...),
		"layout": settings("How it is written.", "layout.", connector.AllSettings(connector.File.Name)...).
			with("partition_by", listOf(scalar("Columns that become folders."))).with("sort_by",
			listOf(scalar("Sort keys, each expr [asc|desc] [nulls first|last]."))),
	})
	for _, name := range store.Names() {
		table.with(name, settings("The store "+name+".", "", connector.AllSettings(name)...))
	}
	kafka := table["properties"].(node)["kafka"].(node)
	takes := connector.AllSettings(connector.Kafka.Name)
	kafka.with("sasl", settings("How to log in.", "sasl.", takes...)).with("tls", node{
		"anyOf": []node{scalar(connector.TLS.Help), settings("TLS.", "tls.", takes...)},
	})
	return table
}

func paramSchema() node {
	paramType := scalar("A type, such as date, string or decimal(9,2).")
	return node{"anyOf": []node{paramType, object("A parameter, with more than its type.", node{
		"type":        paramType,
		"default":     node{}.about("Its value when a run gives none, spelled as in a CSV cell."),
		"description": scalar("What it is for. The job's --help shows this."),
	}, "type")}}
}

func joinSchema() node {
	join := object("A join.", node{
		"as": scalar("An alias."), "on": scalar("Any condition."),
		"first_by":  listOf(scalar("Sort keys. Only a row's first match is kept.")),
		"as_of":     scalar("Joins the version that held at this time."),
		"strict":    scalar("true passes over a version of exactly that time."),
		"direction": choice("Where from that time the version is looked for.", "backward", "forward", "nearest"),
		"tolerance": scalar("How far from that time the version may be, like 2s."),
		"strategy":  choice("Ask for keys, or load the table.", "lookup", "scan"),
		"on_miss":   choice("Where a row without a match goes.", "reject"),
		"retry_miss": object("Asks again before calling it a miss.",
			node{
				"times": scalar("How often."), "every": scalar("After how long."),
				"ordered": scalar("false parks a missed row, and lets the others pass."),
			}, "times", "every"),
	})
	join["anyOf"] = []node{{"required": []string{"on"}}, {"required": []string{"as_of"}}}
	for _, kind := range []string{"left", "inner", "semi", "anti"} {
		join.with(kind, scalar("The table to join."))
	}
	return join
}

func intoSchema() node {
	output := object("An output.", node{
		"table":  scalar("The table written."),
		"where":  scalar("Only the rows for which this is true go to it."),
		"select": listOf(scalar("Its own columns, in place of the spec's select.")),
	}, "table")
	return listOf(node{"anyOf": []node{scalar("The table written."), output}}.about("The tables written."))
}

// Schema returns the JSON Schema of a spec, for editors. It describes only the shape; check finds the other mistakes.
func Schema() []byte {
	rows := listOf(node{"type": "object"}.about("Rows, by column name."))
	root := object("A lookupgen spec, or a file that specs include.", node{
		"version": choice("The version of the spec's language.", 1, "1"),
		"name":    scalar("Names the binary and the generated package."),
		"tables":  mapOf("Name to table.", tableSchema()), "from": scalar("The table whose rows drive the job."),
		"params": mapOf("Values that each run is given, by --param name=value.", paramSchema()),
		"joins":  stepsReference(),
		"where":  scalar("Keeps the joined rows for which this is true."), "into": intoSchema(),
		"select": listOf(scalar("The columns written: expr, expr as name, or t.* exclude (a, b).")),
		"rejects": settings("Where rows that cannot be processed go.", "", setting.RejectsPath.Setting,
			setting.RejectsInto, setting.RejectsMax.Setting),
		"functions": mapOf("Go functions that expressions may call.", scalar("Like example.com/shop/text.Slug.")),
		"update": object("Changes the rows of a table, in place of select and into.", node{
			"table": scalar("The table updated."), "on": scalar("Which rows each change is for."),
			"where":       scalar("What a row must pass."),
			"set":         mapOf("Column to value.", scalar("An expression.")),
			"add":         mapOf("As set, but creates the column.", scalar("An expression.")),
			"insert":      mapOf("Column to value, for a change that matches no row.", scalar("An expression.")),
			"delete_when": scalar("A row that is hit is deleted if this is true, and otherwise set."),
			"mode":        choice("How a Parquet dataset takes it.", "copy_on_write", "merge_on_read", "delete_insert"),
			"on_miss":     choice("Where a change that hits nothing goes.", "reject"),
		}, "table"),
		"tests": mapOf("Examples for lookupgen test.", object("A test.", node{
			"given":   mapOf("Table to rows.", rows),
			"expect":  node{"anyOf": []node{rows, mapOf("Output to rows.", rows)}}.about("The rows written."),
			"rejects": scalar("How many rows it should reject."),
			"params":  mapOf("Parameter to value.", node{}.about("A value, spelled as in a CSV cell.")),
			"now":     scalar("The time that now() and current_date give."),
		}, "given", "expect")),
	})
	addSharing(root)
	root["definitions"] = node{"steps": stepsSchema()}
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	encoded, _ := json.MarshalIndent(root, "", "  ") // it is only maps, lists and scalars
	return append(encoded, '\n')
}
