package mysql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// ofTable takes a schema, which may be empty, and a table. MariaDB opens every table unless a query on
// information_schema has them as constants.
const ofTable = " where table_schema = coalesce(nullif(?, ''), database()) and table_name = ?"

const describe = `select c.column_name, c.data_type, coalesce(c.character_set_name, ''), coalesce(c.collation_name, ''),
	exists (select 1 from information_schema.statistics` + ofTable +
	` and column_name = c.column_name and seq_in_index = 1),
	(select min(table_type) like '%VIEW' from information_schema.tables` + ofTable + `),
	c.column_type, c.is_nullable = 'NO' and c.extra not like '%auto_increment%',
	coalesce(c.character_octet_length, 0), version()
from information_schema.columns c` + ofTable + ` order by c.ordinal_position`

var kinds = map[string]schema.Kind{
	"tinyint": schema.Int8, "smallint": schema.Int16, "mediumint": schema.Int32, "int": schema.Int32,
	"bigint": schema.Int64, "year": schema.Int16, "bit": schema.Int8,
	"float": schema.Float32, "double": schema.Float64, "decimal": schema.Decimal,
	"date": schema.Date, "time": schema.Time, "datetime": schema.Timestamp, "timestamp": schema.Timestamp,
	"json": schema.JSON, "uuid": schema.UUID, "inet4": schema.IP, "inet6": schema.IP,
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

func (c *conn) Describe(
	ctx context.Context, settings setting.Values,
) (columns []*sqltext.Live, isView bool, err error) {
	names := []any{connector.SQLSchema.In(settings), connector.SQLTable.In(settings)}
	result, err := c.querier().QueryContext(ctx, describe, slices.Repeat(names, 3)...)
	if err != nil {
		return nil, false, err
	}
	for err == nil && result.Next() {
		live := new(sqltext.Live)
		var mostBytes int64
		var version string
		err = result.Scan(&live.Name, &live.Type, &live.Charset, &live.Collation, &live.Indexed, &isView,
			&live.FullType, &live.NotNull, &mostBytes, &version)
		live.Kind = kinds[live.Type]
		switch {
		case live.Kind != schema.Null:
		case live.Collation != "":
			live.Kind = schema.String
		case strings.HasSuffix(live.Type, "binary") || strings.HasSuffix(live.Type, "blob"):
			live.Kind = schema.Bytes
		}
		live.SetSizes(integerBits[live.Type], 0)
		setLimits(live, mostBytes, version)
		// Other binary collations ignore trailing spaces.
		live.Bytewise = strings.HasSuffix(live.Collation, "_nopad_bin") ||
			strings.HasSuffix(live.Collation, "_0900_bin")
		live.Ordered = live.Bytewise
		live.SpellsOtherwise = schema.Of(live.Kind).IsFloat() // It comes in binary, and the driver spells it.
		live.IndexedLower = live.Indexed && strings.HasSuffix(live.Collation, "_ci") &&
			!strings.Contains(live.Collation, "turkish") && !strings.Contains(live.Collation, "_tr_")
		columns = append(columns, live)
	}
	return columns, isView, errors.Join(err, result.Err(), result.Close())
}
