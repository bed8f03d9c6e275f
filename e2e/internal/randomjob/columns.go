package randomjob

import "strings"

// column is one that every stored table has.
type column struct {
	name string
	// family is its place in the grammar, and sql its type in DuckDB.
	family, declared, sql string
	// values are what it holds, as SQL with semicolons between. It is NULL only if they say so.
	values string
}

const (
	signed   = "null; 0; 1; 2; 3; 5; 11; -1; -2; -11"
	unsigned = "null; 0; 1; 2; 3; 5; 11"
	quarters = signed + "; 0.25; 1.5; 2.5; -0.5; -2.75"
	words    = `null; ''; 'a'; 'A'; 'ab'; 'Ab'; 'a '; 'b-2'; '3'; '1.5'; 'é'; 'École, "x"'; 'true'; '2024-02-29'; ` +
		`'a_%'; 'two' || chr(10) || 'lines'; repeat('long ', 9)`
	days    = "null; '1969-12-31'; '1970-01-01'; '2023-12-31'; '2024-01-31'; '2024-02-29'; '2024-03-31'"
	seconds = days + "; '1969-12-31 23:59:59'; '2024-02-29 12:30:45'; '2024-03-31 02:30:00'; '2024-10-27 01:30:00'"
	millis  = seconds + "; '1969-12-31 23:59:59.5'; '2024-02-29 12:30:45.123'"
)

// Those of the families int, index, decimal and float are small, so that the grammar's arithmetic cannot overflow and
// that types share values.
var columns = []column{
	{"flag", "flag", "bool", "bool", "null; true; false"},
	{"sure", "flag", "bool", "bool", "true; false"},
	{"i8", "index", "int8", "tinyint", signed},
	{"i16", "index", "int16", "smallint", signed},
	{"i32", "index", "int32", "integer", signed},
	{"dense", "index", "int32", "integer", "0; 1; 2; 3"},
	{"i64", "int", "int64", "bigint", signed},
	{"u8", "int", "uint8", "utinyint", unsigned},
	{"u16", "int", "uint16", "usmallint", unsigned},
	{"u32", "int", "uint32", "uinteger", unsigned},
	{"u64", "int", "uint64", "ubigint", unsigned},
	{"cents", "price", "decimal(4,2)", "decimal(4,2)", quarters},
	{"money", "price", "decimal(18,4)", "decimal(18,4)", quarters},
	{"wide", "price", "decimal(30,6)", "decimal(30,6)", quarters},
	{"whole", "price", "decimal(12,0)", "decimal(12,0)", "0; 1; 3; -2"},
	{"f32", "float", "float32", "float", quarters},
	{"f64", "float", "float64", "double", quarters},
	{"edge8", "edgeint", "int8", "tinyint", "null; 0; 1; -1; 127; -128"},
	{"edge32", "edgeint", "int32", "integer", "null; 0; 3; 127; 128; 65536; 2147483647; -2147483648"},
	{
		"edge64", "edgeint", "int64", "bigint",
		"null; 1; -1; 255; 2147483648; 9007199254740993; 9223372036854775807; -9223372036854775808",
	},
	{
		"edgeu64", "edgeint", "uint64", "ubigint",
		"null; 0; 1; 255; 9223372036854775807; 9223372036854775808; 18446744073709551615",
	},
	{
		"edgedec", "edgedecimal", "decimal(38,10)", "decimal(38,10)",
		"null; '0'; '1'; '2.5'; '127.5'; '-0.0000000001'; '9223372036854775808'; " +
			"'-9999999999999999999999999999.9999999999'",
	},
	{"edgef32", "edgefloat", "float32", "float", "null; '-0.0'; '1'; '2.5'; '0.1'; '3e38'; 'nan'; '-inf'"},
	{
		"edgef64", "edgefloat", "float64", "double",
		"null; '0'; '-0.0'; '1'; '0.1'; '3.5'; '1e300'; '5e-324'; 'nan'; 'inf'",
	},
	{"word", "text", "string", "varchar", words},
	{"other", "text", "string", "varchar", words},
	{"code", "text", "string", "varchar", "'a'; 'ab'; '3'; 'Z'"},
	{"folded", "nocase", "string collate nocase", "varchar", words},
	{"raw", "bytes", "bytes", "blob", `null; ''; 'a'; '\x00'; 'a\x00b'; '\xFF\x00'; '\x5Cx'`},
	{"born", "date", "date", "date", days},
	{"clock", "time", "time", "time", "null; '00:00:00'; '12:30:45.123'; '23:59:59.999999'"},
	{"wall", "timestamp", "timestamp", "timestamp", millis + "; '2024-02-29 12:30:45.123456'"},
	{"wall0", "timestamp", "timestamp(0)", "timestamp", seconds},
	{"wall3", "timestamp", "timestamp(3)", "timestamp", millis},
	{"instant", "instant", "timestamptz", "timestamptz", millis},
	{"instant3", "instant", "timestamptz(3)", "timestamptz", millis},
	{"nanos", "nanos", "timestamp(9)", "timestamp_ns", millis + "; '2024-02-29 12:30:45.123456789'"},
	{
		"uid", "uuid", "uuid", "uuid",
		"null; '00000000-0000-4000-8000-000000000001'; '7fffffff-0000-4000-8000-0000000000aa'; " +
			"'ffffffff-0000-4000-8000-000000000001'",
	},
	{"host", "ip", "ip", "varchar", "null; '10.1.2.3'; '10.1.9.9'; '10.2.0.0'; '192.168.0.1'; '::1'"},
	{"net", "cidr", "cidr", "varchar", "null; '10.0.0.0/8'; '10.1.0.0/16'; '10.1.2.0/24'; '192.168.0.0/16'"},
	{"doc", "json", "json", "json", `null; '1'; '"a"'; '[[true]]'; '{}'`},
	{"numbers", "list", "list<int32>", "integer[]", "null; []; [1]; [null, 2]; [3, -1, 5]"},
	{
		"point", "point", "struct<x int64, label string>", "struct(x bigint, label varchar)",
		"null; (1, 'a'); (null, ''); (-2, null)",
	},
	{
		"points", "points", "list<struct<x int64, label string>>", "struct(x bigint, label varchar)[]",
		"null; []; [null]; [(3, 'ab'), (null, 'A')]",
	},
	{
		"counts", "map", "map<string, list<int32>>", "map(varchar, integer[])",
		"null; map {}; map {'a': [1, 2], 'ab': null}; map {'3': []}",
	},
}

// These are computed from a row's number. The grammar does not draw them.
var (
	numberColumn = column{"nr", "serial", "int64", "bigint", ""}
	// refColumn is the number of a row of a small table, or of none.
	refColumn = column{"ref", "serial", "int32", "integer", "null"}
	// timeColumn rises through every table over the same hours, at most five minutes out of order.
	timeColumn = column{"seen", "serial", "timestamp", "timestamp", ""}
)

func (c column) isNullable() bool { return strings.HasPrefix(c.values, "null") }

func isNested(family string) bool {
	return family == "list" || family == "point" || family == "points" || family == "map" || family == "group"
}

// carriers are, for each family that a sink's columns may declare, a type that holds all its values.
var carriers = map[string]string{
	"serial": "int64", "flag": "bool", "index": "int32", "int": "int64", "count": "int64", "price": "decimal(20,8)",
	"decimal": "decimal(30,12)", "float": "float64",
	"text": "string", "nocase": "string", "bytes": "bytes", "date": "date", "time": "time", "timestamp": "timestamp",
	"instant": "timestamptz", "uuid": "uuid",
	"ip": "ip", "cidr": "cidr", "edgedecimal": "decimal(38,10)",
	"list": "list<int32>", "point": "struct<x int64, label string>", "points": "list<struct<x int64, label string>>",
	"map": "map<string, list<int32>>",
}
