package sqltext

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

var postgresColumns = map[schema.Kind]string{
	schema.Bool: "boolean", schema.Int8: "smallint", schema.Int16: "smallint", schema.Int32: "integer", schema.Int64: "bigint",
	schema.Uint8: "smallint", schema.Uint16: "integer", schema.Uint32: "bigint", schema.Uint64: "numeric(20)",
	schema.Float32: "real", schema.Float64: "double precision", schema.String: "text", schema.Bytes: "bytea",
	schema.Date: "date", schema.Time: "time", schema.Duration: "interval", schema.UUID: "uuid", schema.IP: "inet", schema.CIDR: "cidr", schema.JSON: "json",
}

func postgresColumn(t schema.Type, _ bool) string {
	switch {
	case t.Kind == schema.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.IsTimestamp():
		return fmt.Sprintf("%s(%d)", t.Kind, min(t.Precision, 6))
	}
	return cmp.Or(postgresColumns[t.Kind], "jsonb")
}

var mysqlColumns = map[schema.Kind]string{
	schema.Bool: "boolean", schema.Int8: "tinyint", schema.Int16: "smallint", schema.Int32: "int", schema.Int64: "bigint",
	schema.Uint8: "tinyint unsigned", schema.Uint16: "smallint unsigned", schema.Uint32: "int unsigned", schema.Uint64: "bigint unsigned",
	schema.Float32: "float", schema.Float64: "double", schema.Bytes: "longblob", schema.Date: "date", schema.Time: "time(6)", schema.Duration: "time(6)",
	schema.UUID: "char(36)", schema.IP: "varchar(45)", schema.CIDR: "varchar(49)",
}

// mysqlColumn gives text a collation that tells apart what the spec does. Each make reads only its own comment.
func mysqlColumn(t schema.Type, inKey bool) string {
	const exact = " character set utf8mb4 /*M! collate utf8mb4_nopad_bin */ /*!80017 collate utf8mb4_0900_bin */"
	switch {
	case t.Kind == schema.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, min(t.Scale, 30))
	case t.IsTimestamp():
		return fmt.Sprintf("datetime(%d)", min(t.Precision, 6))
	case t.Kind == schema.String && inKey:
		return "varchar(255)" + exact
	case t.Kind == schema.String:
		return "longtext" + exact
	case t.Kind == schema.Bytes && inKey:
		return "varbinary(255)"
	}
	return cmp.Or(mysqlColumns[t.Kind], "json")
}

// CreateTable returns the statement that makes the table, unless it exists.
func (d *Dialect) CreateTable(table *schema.Table) string {
	var parts, key []string
	for _, c := range table.Columns {
		part := d.Quote(c.Path()[0]) + " " + d.column(c.Type, slices.Contains(table.Key, c.Name))
		if c.NotNull {
			part += " not null"
		}
		parts = append(parts, part)
	}
	for _, name := range table.Key {
		key = append(key, d.Quote(table.Column(name).Path()[0]))
	}
	if key != nil {
		parts = append(parts, "primary key ("+strings.Join(key, ", ")+")")
	}
	return fmt.Sprintf("create table if not exists %s (%s)", d.TableName(table.Settings), strings.Join(parts, ", "))
}

// Names returns the live names of all the declared columns, as SQL.
func (d *Dialect) Names(q *Query) (names []string) {
	for _, c := range q.Columns {
		names = append(names, d.Quote(q.Live[c.Name].Name))
	}
	return names
}

// KeyNames returns those of the key.
func (d *Dialect) KeyNames(q *Query) (names []string) {
	for _, name := range q.Key {
		names = append(names, d.Quote(q.Live[name].Name))
	}
	return names
}

// CommitsTable describes the table, beside one that is written, which has the last epoch of each checkpoint.
func CommitsTable(beside setting.Values) *schema.Table {
	return &schema.Table{
		Columns: []schema.Column{
			{Name: "checkpoint", Type: schema.Of(schema.String), NotNull: true},
			{Name: "target", Type: schema.Of(schema.String), NotNull: true},
			{Name: "epoch", Type: schema.Of(schema.Int64), NotNull: true},
			{Name: "version", Type: schema.Of(schema.Int32), NotNull: true},
		},
		Key:      []string{"checkpoint", "target"},
		Settings: setting.Values{setting.Table.Name: {"lookupgen_commits"}, setting.Schema.Name: beside[setting.Schema.Name]},
	}
}

var typeParameters = regexp.MustCompile(`^[a-z ]+\((\d+)(?:,(-?\d+))?\)`)

// SetSizes fills what FullType says of a column of a known Kind. bits is that of an integer,
// and secondDigits what a time holds that states none.
func (l *Live) SetSizes(bits, secondDigits int) {
	l.Bits, l.Digits, l.Unsigned = bits, -1, strings.Contains(l.FullType, " unsigned")
	match := typeParameters.FindStringSubmatch(l.FullType)
	var first, second int
	if match != nil {
		first, _ = strconv.Atoi(match[1])
		second, _ = strconv.Atoi(match[2]) // which may be absent
	}
	switch t := schema.Of(l.Kind); {
	case t.IsInteger():
		l.Digits = 0
	case match == nil && (t.IsTimestamp() || l.Kind == schema.Time):
		l.Digits = secondDigits
	case l.Type == "name":
		l.Length = 63
	case match == nil:
	case t.IsTimestamp() || l.Kind == schema.Time || l.Kind == schema.Duration:
		l.Digits = first
	case t.IsNumber() || l.Kind == schema.List:
		l.Length, l.Digits, l.Zeros = first, max(second, 0), max(-second, 0)
	default:
		l.Length = first
	}
}

// OffsetsTable returns the table, beside one that is written, in which its commits keep the positions of consumer groups.
func OffsetsTable(beside setting.Values) *schema.Table {
	table := &schema.Table{
		Key:      []string{"id", "part"},
		Settings: setting.Values{setting.Table.Name: {"lookupgen_offsets"}, setting.Schema.Name: beside[setting.Schema.Name]},
	}
	for _, c := range []schema.Field{
		{Name: "id", Type: schema.Of(schema.String)}, {Name: "part", Type: schema.Of(schema.Int32)}, {Name: "about", Type: schema.Of(schema.String)},
		{Name: "next_offset", Type: schema.Of(schema.Int64)}, {Name: "waiting", Type: schema.Of(schema.String)}, {Name: "version", Type: schema.Of(schema.Int32)},
	} {
		table.Columns = append(table.Columns, schema.Column{Name: c.Name, Type: c.Type, NotNull: true})
	}
	return table
}
