package postgres

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// describe looks through domains to their base type. It reads a database's locale as JSON, as each version has other
// columns for it.
const describe = `select a.attname, t.typname, t.typcategory, c.relkind in ('v', 'f'),
	coalesce(nullif(o.collname, 'default'), locale.name, d.datcollate), coalesce(o.collisdeterministic, true),
	exists (select from pg_index i where i.indrelid = c.oid and i.indisvalid and i.indkey[0] = a.attnum),
	exists (select from pg_index i where i.indrelid = c.oid and i.indisvalid and i.indkey[0] = 0
		and pg_get_indexdef(i.indexrelid, 1, true) like 'lower(%'
		and strpos(pg_get_indexdef(i.indexrelid, 1, true), a.attname) > 0),
	exists (select from pg_index i join pg_class x on x.oid = i.indexrelid join pg_am m on m.oid = x.relam
		where i.indrelid = c.oid and i.indisvalid and i.indkey[0] = a.attnum and m.amname in ('gist', 'spgist')),
	coalesce(nullif(o.collname, 'default'), locale.name, d.datctype) in ('C', 'POSIX', 'ucs_basic'),
	o.collnamespace::regnamespace || '.' || quote_ident(nullif(o.collname, 'default')),
	case when t.typtype = 'e' then t.oid::regtype end,
	(select 'pg_catalog.' || quote_ident(collname) from pg_collation
		where collname in ('C.utf8', 'C.UTF-8', 'pg_c_utf8', 'en_US.utf8')
		and collnamespace = 'pg_catalog'::regnamespace and collencoding = d.encoding order by collname limit 1),
	format_type(t.oid, base.modifier), base.required
from pg_class c
	join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
	cross join lateral (with recursive chain(id, modifier, required) as (
		select a.atttypid, a.atttypmod, a.attnotnull
		union all
		select typbasetype, greatest(modifier, typtypmod), required or typnotnull
		from chain join pg_type on oid = id and typtype = 'd'
	) select * from chain) as base
	join pg_type t on t.oid = base.id and t.typtype <> 'd'
	left join pg_collation o on o.oid = a.attcollation
	join pg_database d on d.datname = current_database()
	cross join lateral (select coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale')) as locale(name)
where c.oid = to_regclass($1) order by a.attnum`

var kinds = map[string]schema.Kind{
	"bool": schema.Bool, "int2": schema.Int16, "int4": schema.Int32, "int8": schema.Int64, "oid": schema.Uint32,
	"float4": schema.Float32, "float8": schema.Float64, "numeric": schema.Decimal, "bytea": schema.Bytes,
	"date": schema.Date, "time": schema.Time, "timestamp": schema.Timestamp, "timestamptz": schema.Timestamptz,
	"interval": schema.Duration, "uuid": schema.UUID, "inet": schema.IP, "cidr": schema.CIDR, "json": schema.JSON,
	"jsonb": schema.JSON,
}

var integerBits = map[string]int{"int2": 16, "int4": 32, "int8": 64}

var categories = map[string]schema.Kind{"S": schema.String, "A": schema.List, "C": schema.Struct}

// byCodePoint are the collations that sort UTF-8 as its bytes do.
var byCodePoint = []string{
	"C", "POSIX", "C.UTF-8", "C.utf8", "ucs_basic", "pg_c_utf8", "pg_unicode_fast", "PG_UNICODE_FAST",
}

func (c *conn) Describe(
	ctx context.Context, settings setting.Values,
) (columns []*sqltext.Live, isView bool, err error) {
	result := c.ExecParams(ctx, describe, [][]byte{[]byte(sqltext.Postgres.TableName(settings))}, nil, nil, nil).Read()
	for _, row := range result.Rows {
		is := func(i int) bool { return string(row[i]) == "t" }
		live := &sqltext.Live{
			Name:           string(row[0]),
			Type:           string(row[1]),
			Collation:      string(row[4]),
			Indexed:        is(6),
			IndexedLower:   is(7),
			IndexedNetwork: is(8),
			FoldsASCII:     is(9),
			CollationSQL:   string(row[10]),
			EnumSQL:        string(row[11]),
			FullType:       string(row[13]),
			NotNull:        is(14),
		}
		// Without an index on lower(), nothing is lost by folding case in a collation that knows Unicode.
		if unicode := string(row[12]); live.FoldsASCII && !live.IndexedLower && unicode != "" {
			live.FoldsASCII = false
			live.CollationSQL = unicode
		}
		live.Kind = kinds[live.Type]
		if live.Kind == schema.Null {
			live.Kind = categories[string(row[2])]
		}
		live.SetSizes(integerBits[live.Type], -1)
		live.Bytewise = is(5) && live.Type != "bpchar" && live.Type != "citext"
		live.Ordered = live.Bytewise && slices.Contains(byCodePoint, live.Collation)
		columns = append(columns, live)
		isView = is(3)
	}
	return columns, isView, result.Err
}
