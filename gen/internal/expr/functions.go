package expr

import "github.com/lookupgen/lookupgen/runtime/schema"

// functions are those whose names a spec's own functions may not have. It gains no rows, as one could break a spec.
var functions = map[string]function{
	"coalesce": {1, many, func(c *call) *Expr { return coalesce(unify(c.at, c.args...)...) }},
	"ifnull":   {2, 2, func(c *call) *Expr { return coalesce(unify(c.at, c.args...)...) }},
	"if":       {3, 3, nil}, // a case, bound before its arguments are
	"nullif":   {2, 2, nullif},
	"least":    {1, many, extreme("<")},
	"greatest": {1, many, extreme(">")},

	"abs":     {1, 1, absolute},
	"round":   {1, 2, round},
	"floor":   {1, 1, floorOrCeil("Floor")},
	"ceil":    {1, 1, floorOrCeil("Ceil")},
	"ceiling": {1, 1, floorOrCeil("Ceil")},
	"sqrt":    simple(failing("Sqrt"), float64Type, (*call).float),
	"ln":      simple(failing("Ln"), float64Type, (*call).float),
	"exp":     simple(Func{Package: "math", Name: "Exp"}, float64Type, (*call).float),
	"pow":     simple(Func{Package: "math", Name: "Pow"}, float64Type, (*call).float, (*call).float),
	"power":   simple(Func{Package: "math", Name: "Pow"}, float64Type, (*call).float, (*call).float),
	"isnan":   simple(Func{Package: "math", Name: "IsNaN"}, boolType, (*call).float),

	"lower":          simple(building("Lower"), stringType, (*call).text),
	"upper":          simple(building("Upper"), stringType, (*call).text),
	"trim":           {1, 2, trim("Trim")},
	"ltrim":          {1, 2, trim("TrimLeft")},
	"rtrim":          {1, 2, trim("TrimRight")},
	"length":         {1, 1, length},
	"len":            {1, 1, length},
	"substr":         {2, 3, substr},
	"substring":      {2, 3, substr},
	"left":           simple(pure("Left"), stringType, (*call).text, (*call).integer),
	"right":          simple(pure("Right"), stringType, (*call).text, (*call).integer),
	"replace":        simple(building("Replace"), stringType, (*call).text, (*call).text, (*call).text),
	"split_part":     simple(pure("SplitPart"), stringType, (*call).text, (*call).text, (*call).integer),
	"strpos":         {2, 2, search(pure("Strpos"), int64Type)},
	"starts_with":    {2, 2, search(Func{Package: "strings", Name: "HasPrefix"}, boolType)},
	"ends_with":      {2, 2, search(Func{Package: "strings", Name: "HasSuffix"}, boolType)},
	"contains":       {2, 2, search(Func{Package: "strings", Name: "Contains"}, boolType)},
	"concat":         {1, many, concat},
	"regexp_matches": {2, 3, regexpMatches},
	"regexp_extract": {2, 4, regexpExtract},
	"regexp_replace": {3, 4, regexpReplace},
	"md5":            simple(building("MD5"), stringType, (*call).textOrBytes),
	"sha256":         simple(building("SHA256"), stringType, (*call).textOrBytes),

	"date_trunc":   {2, 2, dateTrunc},
	"date_part":    {2, 2, datePart},
	"year":         part("Year"),
	"quarter":      part("Quarter"),
	"month":        part("Month"),
	"week":         part("Week"),
	"day":          part("Day"),
	"dayofweek":    part("DayOfWeek"),
	"isodow":       part("ISODayOfWeek"),
	"dayofyear":    part("DayOfYear"),
	"hour":         part("Hour"),
	"minute":       part("Minute"),
	"second":       part("Second"),
	"strftime":     {2, 2, strftime},
	"strptime":     {2, 2, strptime},
	"try_strptime": {2, 2, tryStrptime},
	"epoch":        {1, 1, epochSeconds},
	"epoch_ms":     {1, 1, epochMillis},
	"epoch_us":     {1, 1, func(c *call) *Expr { return epoch(c, 6) }},
	"epoch_ns":     {1, 1, func(c *call) *Expr { return epoch(c, 9) }},

	"masklen": simple(pure("Masklen"), int32Type, (*call).network),
}

// replaceable are the other functions that expressions may call. A spec's own function of the same name takes the place
// of one. A new function is a row here, and its helper in package value.
var replaceable = map[string]function{
	"list_contains":      {2, 2, listContains},
	"string_split":       {2, 2, stringSplit},
	"array_to_string":    {2, 2, arrayToString},
	"regexp_extract_all": {2, 4, regexpExtractAll},

	"json_extract":        {2, 2, jsonExtract},
	"json_extract_string": {2, 2, jsonExtractString},
	"to_json":             {1, 1, func(c *call) *Expr { return toJSON(c.args[0]) }},

	"concat_ws":     {2, many, concatWithSeparator},
	"lpad":          simple(failing("PadLeft"), stringType, (*call).text, (*call).integer, (*call).text),
	"rpad":          simple(failing("PadRight"), stringType, (*call).text, (*call).integer, (*call).text),
	"printf":        {1, many, printf},
	"url_encode":    simple(failing("URLEncode"), stringType, (*call).text),
	"url_decode":    simple(failing("URLDecode"), stringType, (*call).text),
	"to_base64":     simple(failing("ToBase64"), stringType, (*call).bytes),
	"from_base64":   simple(failing("FromBase64"), bytesType, (*call).text),
	"hex":           {1, 1, hexadecimal},
	"unhex":         simple(failing("Unhex"), bytesType, (*call).text),
	"strip_accents": simple(stripAccents, stringType, (*call).text),

	"make_date":      {1, 3, makeDate},
	"make_timestamp": {1, 6, makeTimestamp},
	"to_timestamp":   simple(failing("TimestampFromSeconds"), instantType, (*call).float),
	"date_diff":      {3, 3, dateDiff},
	"time_bucket":    {2, 3, timeBucket},
	"last_day":       {1, 1, lastDay},

	"sign":    {1, 1, sign},
	"trunc":   {1, 2, trunc},
	"log10":   ofFloat(failing("Log10")),
	"log2":    ofFloat(failing("Log2")),
	"sin":     ofFloat(failing("Sin")),
	"cos":     ofFloat(failing("Cos")),
	"tan":     ofFloat(failing("Tan")),
	"asin":    ofFloat(failing("Asin")),
	"acos":    ofFloat(failing("Acos")),
	"atan":    ofFloat(Func{Package: "math", Name: "Atan"}),
	"atan2":   simple(Func{Package: "math", Name: "Atan2"}, float64Type, (*call).float, (*call).float),
	"radians": ofFloat(pure("Radians")),
	"degrees": ofFloat(pure("Degrees")),
	"pi":      {0, 0, pi},
	"xor":     {2, 2, bitwise},

	"set_masklen": simple(failing("SetMasklen"), cidrType, (*call).network, (*call).integer),
	"unmap":       simple(pure("Unmap"), ipType, (*call).address),
}

// simple is a function that calls one helper. A string keeps the collation of its first argument.
func simple(f Func, result schema.Type, params ...func(*call, int) *Expr) function {
	return function{len(params), len(params), func(c *call) *Expr {
		args := make([]*Expr, len(params))
		for i, param := range params {
			args[i] = param(c, i)
		}
		t := result
		t.Nocase = t.Kind == schema.String && args[0].Type.Nocase
		return f.of(t, args...)
	}}
}

// absolute binds abs, which takes a number or a duration.
func absolute(c *call) *Expr {
	if e := c.args[0]; e.Type.Kind == schema.Duration {
		return failing("Abs").of(e.Type, e)
	}
	return bySign(c.number(0), "Abs")
}

func (c *call) textOrBytes(i int) *Expr {
	if c.args[i].Type.Kind == schema.Bytes {
		return c.args[i]
	}
	return c.text(i)
}

func (c *call) address(i int) *Expr {
	return c.accept(i, "an ip", ipType, func(t schema.Type) bool { return t.Kind == schema.IP })
}

func (c *call) network(i int) *Expr {
	isAddress := func(t schema.Type) bool { return t.Kind == schema.IP || t.Kind == schema.CIDR }
	return cast(c.at, c.accept(i, "a cidr", cidrType, isAddress), cidrType)
}
