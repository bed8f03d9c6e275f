package store

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

type kafka struct{}

var messageFormats = []string{"json", "debezium", "avro"}

// plan returns the name of the table's format, or nothing after a mistake. takes returns the settings of the direction
// in a format.
func (kafka) plan(
	from *spec.Table, table *ir.Table, direction string, role connector.Role,
	mistakes *diag.List,
) string {
	name, valid := shaping(from, connector.FileFormat.Name, messageFormats, mistakes)
	if !valid {
		return ""
	}
	name = cmp.Or(name, "json")
	all := accepted(connector.Kafka, role, connector.FormatNamed(name))
	owner := fmt.Sprintf("a %s topic that is %s", name, direction)
	if name == "avro" {
		owner = "an avro topic that is " + direction
	}
	table.Settings = Settings(from.Settings, all, owner, from.Store.Pos, mistakes)
	table.About = name + " topic " + find(from, connector.Topic.Name).Value
	checkNotWritten(from, mistakes, connector.SASLPassword.Name)
	if key := find(from, connector.TLSKey.Name); key.Given() && !find(from, connector.TLSCertificate.Name).Given() {
		mistakes.Warn(key.Pos, "tls.key is of no use without its certificate; set tls.cert, or pass --%s.tls.cert",
			from.Name.Value)
	}
	return name
}

func (k kafka) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	name := k.plan(from, table, "read", connector.Source, mistakes)
	if name == "" {
		return
	}
	table.Store = &ir.Call{Package: "store/kafka", Name: "Source", Args: []ir.Arg{
		ir.TableSchema{}, &ir.Call{Package: formats[name].pkg, Name: "Messages", Args: formats[name].inputArgs(table)},
	}}
	table.IsTopic, table.HasTombstones = true, name != "debezium" && len(from.Key) > 0
	table.IsChangeLog = name == "debezium" || table.HasTombstones
	for _, c := range from.Columns {
		if c.Meta == schema.FileName || c.Meta == schema.LineNumber {
			mistakes.Add(c.Options["meta"].Pos, "only a file has this; a message has a partition and an offset")
		}
	}
	checkFormatColumns(from, name, mistakes)
}

func (k kafka) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	name := k.plan(from, table, "written", connector.Sink, mistakes)
	if name == "debezium" {
		mistakes.Add(find(from, connector.FileFormat.Name).Pos, "debezium is only read; a job writes json")
	}
	if name == "" || name == "debezium" {
		return
	}
	table.Store = &ir.Call{Package: "store/kafka", Name: "Sink", Args: []ir.Arg{
		ir.TableSchema{},
		&ir.Call{Package: formats[name].pkg, Name: "MessageOutput", Args: formats[name].outputArgs(table)},
	}}
	checkNoLayout(from, true, mistakes)
	if name == "avro" {
		checkAvroNames(from, table, mistakes)
	}
	seen := map[schema.Meta]bool{schema.MessageKey: len(from.Key) > 0}
	for _, c := range from.Columns {
		switch at := c.Options["meta"].Pos; {
		case c.Meta == schema.Data || c.Meta == schema.Rest:
		case c.Meta != schema.MessageKey && c.Meta != schema.MessageHeaders && c.Meta != schema.MessageTimestamp:
			mistakes.Add(at, "a message that is written takes only key, headers and timestamp from meta columns")
		case seen[c.Meta]:
			mistakes.Add(at, "a message has one %s, and %s gives it another", c.Meta, from.Name.Value)
		}
		seen[c.Meta] = true
	}
}

func (kafka) Key(from *spec.Table) []spec.Text { return from.Key }

// WritesMessages reports whether a table that is written may have meta columns.
func WritesMessages(table *spec.Table) bool { return Of(table) == kafka{} }

var avroName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func checkAvroNames(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	var check func(name string, t schema.Type)
	check = func(name string, t schema.Type) {
		if !avroName.MatchString(name) {
			mistakes.Add(from.Name.Pos,
				"%q cannot name a field of Avro, which takes letters, digits and _; rename it with as", name)
		}
		for _, field := range t.Fields {
			check(field.Name, field.Type)
		}
	}
	for _, c := range table.InFiles() {
		check(c.Path()[0], c.Type)
	}
}
