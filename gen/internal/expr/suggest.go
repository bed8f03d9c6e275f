package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/lookupgen/lookupgen/internal/spelling"
)

// synonymsOf has, for each function, its names in other dialects of SQL and in DuckDB.
var synonymsOf = map[string]string{
	"coalesce":            "nvl isnull",
	"if":                  "iif iff",
	"now":                 "getdate getutcdate sysdate sysdatetime systimestamp utc_timestamp localtimestamp",
	"current_date":        "curdate",
	"length":              "size cardinality array_length array_size char_length character_length strlen list_length",
	"lower":               "lcase",
	"upper":               "ucase",
	"trim":                "btrim strip",
	"strpos":              "instr locate position charindex",
	"substr":              "mid",
	"string_split":        "split str_split string_to_array",
	"array_to_string":     "array_join list_join",
	"list_contains":       "array_contains array_has list_has has",
	"list_transform":      "transform array_map apply",
	"list_filter":         "filter",
	"struct_pack":         "struct named_struct row object_construct",
	"regexp_matches":      "regexp_like regexp_contains rlike regexp_match",
	"regexp_extract":      "regexp_substr",
	"json_extract":        "json_query json_extract_path get_path",
	"json_extract_string": "get_json_object json_value json_extract_scalar json_extract_path_text json_unquote",
	"to_json":             "to_jsonb row_to_json array_to_json to_json_string json_quote",
	"printf":              "format format_string sprintf",
	"strftime":            "date_format to_char format_date format_timestamp",
	"strptime":            "to_date str_to_date parse_date parse_timestamp date_parse",
	"to_timestamp":        "from_unixtime timestamp_seconds",
	"epoch":               "unix_timestamp to_unixtime unix_seconds",
	"date_diff":           "datediff timestampdiff timestamp_diff months_between",
	"date_trunc":          "datetrunc timestamp_trunc",
	"date_part":           "datepart",
	"time_bucket":         "date_bin time_slice",
	"last_day":            "eomonth last_day_of_month",
	"make_date":           "date_from_parts datefromparts",
	"day":                 "dayofmonth",
	"week":                "weekofyear",
	"trunc":               "truncate",
	"sign":                "signum",
	"to_base64":           "base64 base64_encode",
	"from_base64":         "unbase64 base64_decode",
	"hex":                 "to_hex",
	"unhex":               "from_hex",
	"sha256":              "sha2",
	"strip_accents":       "unaccent",
	"xor":                 "bitxor bitwise_xor",
}

// advice has what to write in place of the functions of other dialects that are no function here.
var advice = []struct{ names, instead string }{
	{
		"explode explode_outer posexplode unnest",
		"a row for each element is an entry of joins: {unnest: LIST, as: NAME}",
	},
	{"collect_list", "the aggregate is list, in the select of a collect"},
	{"group_concat listagg", "the aggregate is string_agg, in the select of a collect"},
	{"array array_construct list_value list_pack", "a list is written [a, b]"},
	{"element_at list_extract array_extract map_extract", "write list[1] or map['key']"},
	{
		"dateadd date_add date_sub timestampadd add_months",
		"add or subtract an interval, as in day + interval '1 month'",
	},
	{"convert_timezone convert_tz timezone from_utc_timestamp to_utc_timestamp", "write x at time zone 'Europe/Paris'"},
	{"from_json parse_json json_parse", "cast a string to json, and json to any type"},
	{"json_array_length json_length jsonb_array_length", "write len(cast(x as list<json>))"},
	{"convert to_number to_varchar date", "write cast(x as type)"},
	{"safe_cast try_convert", "write try_cast(x as type)"},
	{"decode nvl2", "write case when ... then ... else ... end"},
	{"log", "write ln, log10 or log2, as dialects differ in its base"},
	{"mod", "write a % b"},
	{"bitand bitwise_and bitor bitwise_or shiftleft shiftright", "the operators for bits are &, |, << and >>"},
}

// lookalikes are real functions that are not here, and are no slip for the function that is spelled much like them.
var lookalikes = strings.Fields("sinh cosh tanh asinh acosh atanh log1p expm1 sha1 sha224 lead make_time to_base " +
	"to_base32 from_base32 make_timestamptz to_timestamptz")

// suggestFunction returns what to add to the message about an unknown function, which may be nothing.
func suggestFunction(name string, callable map[string]function) string {
	for ours, theirs := range synonymsOf {
		if slices.Contains(strings.Fields(theirs), name) {
			return "; did you mean " + ours + "?"
		}
	}
	for _, a := range advice {
		if slices.Contains(strings.Fields(a.names), name) {
			return "; " + a.instead
		}
	}
	choices := slices.Concat(slices.Collect(maps.Keys(callable)), slices.Collect(maps.Keys(lambdaFunctions)),
		slices.Collect(maps.Keys(aggregates)), slices.Collect(maps.Keys(clockNames)),
		[]string{"struct_pack", "try_cast", "cast"})
	slices.Sort(choices)
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !isSlip(name, strings.ToLower(choice)) })
	if closest := spelling.Closest(name, choices); closest != "" && !slices.Contains(lookalikes, name) {
		return "; did you mean " + closest + "?"
	}
	return ""
}

// isSlip reports whether typed is so close to a name that it is unlikely to mean anything else. Short names are too
// close to each other for one wrong letter to tell.
func isSlip(typed, name string) bool {
	const short, long = 4, 10
	if typed[0] != name[0] || len(typed) > len(name)+2 {
		return false
	}
	switch distance := levenshtein.ComputeDistance(typed, name); distance {
	case 1:
		return len(typed) != len(name) && max(len(typed), len(name)) >= short || len(name) > short
	case 2:
		return len(name) >= long || slices.Equal(slices.Sorted(slices.Values([]byte(typed))),
			slices.Sorted(slices.Values([]byte(name))))
	}
	return false
}
