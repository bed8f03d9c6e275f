package csv

import (
	"maps"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/csvtext"
	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// dialects are chosen by a bit each.
var dialects = [][2]string{
	{"header", "false"}, {"decimal_mark", ","}, {"nulls", "NA"}, {"empty_rows", "keep"}, {"separator", " "},
	{"encoding", "windows-1252"},
}

// syntaxSettings are chosen by the length of the layout.
var syntaxSettings = []setting.Values{
	nil, {"dialect": {"postgres"}}, {"dialect": {"mysql"}}, {"dialect": {"mysql"}, "quote": {`"`}}, {"escape": {`\`}},
	{"quote": {"none"}}, {"thousands": {"space"}}, nil, nil, nil, nil,
}

// The next bits make a column required, and follow the file with the blank lines that let its records into runs.
const requiring, padded = 1 << 6, 1 << 7

func FuzzCSV(f *testing.F) {
	const layout = "%d/%b/%y %I:%M:%S.%f %p %z"
	for _, names := range fuzzing.Groups {
		f.Add(spelled(f, names), uint8(padded), "")
	}
	for _, seed := range []string{
		"A title\r\n\r\nint8; float64; string\r\n1; 2,5; \"a\r\nb\"\r\n;;\r\nNA; 1; 6\" nails;\r\n",
		"\ufefflaid,day,clock\n31/Jan/99 12:01:02.5 PM +0530,Monday 2024 366,7h5\n",
		"seconds\tdays\tzoned\tencoded\tunscaled\n1700000000.25\t-3\t2024-03-31 02:30:00\tAAEC\t/w==\n",
		"\xff\xfei\x00p\x00\n\x00:\x00:\x001\x00\n\x00",
		"int8|duration\n1|P1DT2H3.5S\n2|1h30m\nint8|duration\n3|\"open",
	} {
		for _, options := range []uint8{0, 1, padded | 2 | 4 | 8, requiring | 32} {
			f.Add(seed, options, layout)
		}
	}
	for syntax := range syntaxSettings {
		f.Add("int8\tstring\tbytes\n1\t\"a\\\"\\\n\\101\t\\\\x00\r\n1,000\t\\N\t\n\\.\n", uint8(padded),
			strings.Repeat("%%", syntax))
	}
	f.Fuzz(func(t *testing.T, file string, options uint8, layout string) {
		table := fuzzedTable(options, layout)
		maps.Copy(table.Settings, syntaxSettings[len(layout)/2%len(syntaxSettings)])
		content := []byte(file)
		if options&padded != 0 {
			content = append(content, strings.Repeat("\n", 520)...)
		}
		fuzzing.Budget{Fixed: 16 << 20, PerByte: 4 << 10}.Run(t, len(file)+len(layout), func() {
			byRows := fuzzing.Read(t, Input(',', fuzzing.ByRows[*Reader]), fuzzing.Object(content), table)
			byRows.CheckCounts(t)
			byRows.CheckReadsBack(t, table)
			fuzzing.CheckSame(t, byRows,
				fuzzing.Read(t, Input(',', fuzzing.ByRuns[*Reader](table)), fuzzing.Object(content), table))
			checkCut(t, file, len(layout)%(len(file)+1), csvtext.Of(table.Settings, ','))
		})
	})
}

// spelled returns a file of some of the columns.
func spelled(t testing.TB, names []string) string {
	output := encoder(fuzzing.Only(fuzzing.Table(), names...))
	return string(fuzzing.ValidSeed(t, Input(',', fuzzing.ByRows[*Reader]),
		fuzzing.Written(t, output, "none", false, names...)))
}

func fuzzedTable(options uint8, layout string) *schema.Table {
	if compiled, err := value.ParseLayout(layout); err != nil || !strings.Contains(layout, "%") ||
		compiled.Has(value.PrintOnlyVerbs) {
		layout = "%c"
	}
	formatted := func(name string, t schema.Type, format, zone string) schema.Column {
		return schema.Column{Name: name, Type: t, Format: format, Zone: zone, HasDefault: true}
	}
	table := fuzzing.Table(
		formatted("laid", schema.TimestamptzOf(9), layout, ""), formatted("day", schema.Of(schema.Date),
			"%A %Y %j", ""),
		formatted("clock", schema.Of(schema.Time), "%-Hh%M", ""), formatted("zoned", schema.TimestamptzOf(0), "",
			"Europe/Berlin"),
		formatted("seconds", schema.TimestampOf(3), "epoch_s", ""), formatted("days", schema.Of(schema.Date),
			schema.EpochDays, ""),
		formatted("encoded", schema.Of(schema.Bytes), schema.Base64, ""), formatted("unscaled",
			schema.DecimalOf(38, 38), schema.Base64, ""),
	)
	if required := table.Column("int8"); options&requiring != 0 {
		required.HasDefault, required.NotNull = false, true
	}
	for bit, dialect := range dialects {
		if options>>bit&1 != 0 {
			table.Settings[dialect[0]] = []string{dialect[1]}
		}
	}
	if !connector.Header.In(table.Settings) {
		return fuzzing.Only(table, "int8", "float64", "string")
	}
	return table
}

// checkCut fails unless a block that is cut from all but the last bytes of a file ends with one of its records.
func checkCut(t *testing.T, file string, unread int, syntax csvtext.Syntax) {
	end := syntax.WholeRecords(strings.TrimSuffix(file[:len(file)-unread], "\r"))
	at := 0
	r := csvtext.Record{Syntax: syntax}
	for at < end {
		at = linebreak.After(file, at+r.Scan(file[at:]))
	}
	if at != end {
		t.Fatalf("a block ends at %d, inside a record that ends at %d", end, at)
	}
}
