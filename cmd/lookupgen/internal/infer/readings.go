package infer

import (
	"regexp"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// reading is a way to read a column's text.
type reading struct {
	typ    schema.Type
	format string
	marks
	// looks is what the text must match. It keeps out what the type would read with a loss, such as 08123.
	looks *regexp.Regexp
	// shows, unless it is nil, is a pattern that at least one value must match, because the other values prove nothing.
	shows *regexp.Regexp
}

// marks is the punctuation of a table's numbers.
type marks struct {
	comma     bool
	thousands string
}

// allMarks are in the order of preference.
var allMarks = []marks{{}, {comma: true}, {false, ","}, {true, "."}, {false, "'"}, {false, "space"}, {true, "space"}}

func (m marks) settings() setting.Values {
	values := setting.Values{}
	if m.comma {
		values[connector.DecimalMark.Name] = []string{","}
	}
	if m.thousands != "" {
		values[connector.Thousands.Name] = []string{m.thousands}
	}
	return values
}

// tooPrecise has more digits than a float64 keeps.
var tooPrecise = regexp.MustCompile(`[1-9]([.,]?\d){16}[.,]?\d*[1-9]`)

func like(pattern string) *regexp.Regexp { return regexp.MustCompile("^ *(" + pattern + ") *$") }

// readings are in the order of preference.
var readings = func() []*reading {
	const (
		infinite = `|-?infinity`
		clock    = `[-+]?\d+:\d\d:\d\d(\.\d+)?`
		address  = `\d+(\.\d+){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]*`
	)
	all := []*reading{
		{typ: schema.Of(schema.Bool), looks: like(`(?i)true|false`)},
		{typ: schema.Of(schema.Bool), looks: like(`t|f`), shows: like(`t`)},
		{typ: schema.Of(schema.UUID), looks: like(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)},
		{typ: schema.Of(schema.UUID), looks: like(`[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}`)},
		{typ: schema.Of(schema.IP), looks: like(address)},
		{typ: schema.Of(schema.CIDR), looks: like(`(` + address + `)(/\d+)?`)},
	}
	for _, m := range allMarks {
		all = append(all, numberReadings(m)...)
	}
	all = append(all,
		&reading{typ: schema.Of(schema.Bytes), format: schema.Hex, looks: like(`\\x[0-9a-f]*`)},
		&reading{
			typ: schema.Of(schema.Bytes), format: schema.Hex, looks: like(`\[([0-9A-F]{2} ?)*\]`),
			shows: regexp.MustCompile(`\w \w`),
		},
		&reading{typ: schema.Of(schema.Bytes), format: schema.Python, looks: like(`b['"].*`)},
		&reading{
			typ: schema.Of(schema.Bytes), format: schema.Escaped, looks: like(`([ -\[\]-~]|\\x[0-9A-F]{2})*`),
			shows: regexp.MustCompile(`\\x`),
		},
		&reading{typ: schema.Of(schema.Time), looks: like(`\d\d:\d\d:\d\d(\.\d+)?`)},
		&reading{
			typ:   schema.Of(schema.Duration),
			looks: like(clock + `|-?\d+ days?(,? ` + clock + `)?|-?P[-\dDTHMS.]+|INTERVAL .*`),
			shows: regexp.MustCompile(`:|PT|DT`),
		},
		&reading{
			typ: schema.Of(schema.Date), looks: like(`[^:]*[-/. ][^:]*` + infinite), shows: regexp.MustCompile(`\d`),
		},
	)
	for _, t := range []schema.Type{
		schema.TimestampOf(6), schema.TimestamptzOf(6), schema.TimestampOf(9), schema.TimestamptzOf(9),
	} {
		all = append(all, &reading{typ: t, looks: like(`.*\d[-/. ].*` + infinite), shows: regexp.MustCompile(`\d`)})
	}
	all = append(all,
		dayReadings(like(`\w+\W\w+\W\d{4}( .*)?`), "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%m.%d.%Y")...)
	all = append(all, dayReadings(like(`\d+/\d+/\d\d( .*)?`), "%d/%m/%y", "%m/%d/%y", "%y/%m/%d")...)
	return append(all, dayReadings(like(`\d+-\pL{3}-\d\d( .*)?`), "%d-%b-%y")...)
}()

func dayReadings(looks *regexp.Regexp, days ...string) (all []*reading) {
	for _, day := range days {
		all = append(all, &reading{typ: schema.Of(schema.Date), format: day, looks: looks})
		for _, clock := range []string{" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"} {
			all = append(all, &reading{typ: schema.TimestampOf(6), format: day + clock, looks: looks})
		}
	}
	return all
}

// numberReadings leaves it to the job's own code to check the groups of digits.
func numberReadings(m marks) []*reading {
	group := map[string]string{"": "", ",": ",?", ".": `\.?`, "'": "['’]?", "space": "[ \u00a0\u202f]?"}[m.thousands]
	point := map[bool]string{false: `\.`, true: ","}[m.comma]
	integer := `-?(0|[1-9](` + group + `\d)*)`
	whole := `-?(0|[1-9](` + group + `\d){0,14})`
	float := whole + `([eE][-+]\d+)?|(` + whole + point + `\d*|-?` + point +
		`\d+)([eE][-+]?\d+)?|(?i:nan|-?inf(inity)?)`
	all := []*reading{
		{typ: schema.Of(schema.Int64), marks: m, looks: like(integer)},
		{typ: schema.DecimalOf(18, 2), marks: m, looks: like(whole + point + `\d\d`)},
		{typ: schema.Of(schema.Float64), marks: m, looks: like(float), shows: regexp.MustCompile(`\d|NaN|Inf`)},
	}
	if m == (marks{}) {
		all = append(all, &reading{typ: schema.Of(schema.Uint64), looks: like(integer)})
		all = append(all, &reading{
			typ: schema.DecimalOf(value.MaxPrecision, 18), looks: like(integer + `(\.\d+)?`),
			shows: regexp.MustCompile(`\.`),
		})
	}
	return all
}
