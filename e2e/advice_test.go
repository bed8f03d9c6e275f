package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// advisedColumns have a type, and then what a message advises for them.
var advisedColumns = [][3]string{
	{"id", "int64"}, {"note", "string"}, {"total", `"decimal(12,2)"`}, {"ratio", "float64"}, {"made", "timestamp"},
	{"slashed", "date", `format: "%d/%m/%Y"`}, {"serial", "date", "format: excel_days"},
	{"serial_time", "timestamp", "format: excel_days"}, {"days", "date", "format: epoch_days"},
	{"seconds", "timestamp", "format: epoch_s"}, {"millis", "timestamp", "format: epoch_ms"},
	{"micros", "timestamp", "format: epoch_us"}, {"nanos", "timestamp", "format: epoch_ns"},
	{"bytea", "bytes", "format: hex"}, {"blob", "bytes", "format: escaped"}, {"literal", "bytes", "format: python"},
}

// adviceJob returns the spec for a format, before or after its columns have taken their advice.
func adviceJob(format string, isAdvised bool) string {
	return fmt.Sprintf("advice/%s-%t", format, isAdvised)
}

func init() {
	for _, format := range []string{"csv", "json"} {
		for _, isAdvised := range []bool{false, true} {
			var columns []string
			for _, c := range advisedColumns {
				options := "type: " + c[1] + ", default: null"
				if isAdvised && c[2] != "" {
					options += ", " + c[2]
				}
				columns = append(columns, c[0]+": {"+options+"}")
			}
			addSpec(adviceJob(format, isAdvised), fmt.Sprintf(`{version: 1, name: advice, from: s, into: o, tables: {
  s: {file: {path: in, format: %s}, columns: {%s}}, o: {file: {path: '-', format: json}}}}`, format,
				strings.Join(columns, ", ")))
		}
	}
}

var (
	nullMembers  = regexp.MustCompile(`"\w+":null,?`)
	strictAdvice = addSpec("advice/strict", `{version: 1, name: advice, from: s, into: o, tables: {
  s: {file: {path: in, format: csv}, columns: {id: int64, note: string}}, o: {file: {path: '-', format: json}}}}`)
)

// advice is a file that stops a job with a message, and the rows that it gives once that is followed: by flags, or else
// by the column's format.
type advice struct {
	file, message string
	flags         []string
	want          string
}

func (a advice) check(t *testing.T, before, after string) {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, dir, "in", a.file)
	expectExit(t, 1, a.message, dir, before)
	if a.flags != nil {
		after = before
	}
	got := strings.ReplaceAll(nullMembers.ReplaceAllString(runJob(t, dir, after, a.flags...), ""), ",}", "}")
	got = strings.ReplaceAll(got, "\n", "")
	if got != a.want {
		t.Errorf("%q with %q gives %s, not %s", a.file, a.flags, got, a.want)
	}
}

func set(pairs ...string) (flags []string) {
	for i := 0; i < len(pairs); i += 2 {
		flags = append(flags, "--s."+pairs[i], pairs[i+1])
	}
	return flags
}

func TestAdviceForCSVGivesTheRightRows(t *testing.T) {
	t.Parallel()
	const strayQuotes, exported = "id\tnote\n1\t\"a\n2\tb\"\n", "id\tnote\n1\t\\N\n"
	for _, a := range []advice{
		{
			strayQuotes, "set dialect to postgres or mysql", set("dialect", "postgres"),
			`{"id":1,"note":"\"a"}{"id":2,"note":"b\""}`,
		},
		{
			strayQuotes, "set dialect to postgres or mysql", set("dialect", "mysql"),
			`{"id":1,"note":"\"a"}{"id":2,"note":"b\""}`,
		},
		{strayQuotes, "quote to none", set("quote", "none"), `{"id":1,"note":"\"a"}{"id":2,"note":"b\""}`},
		{strayQuotes, "dialect to standard", set("dialect", "standard"), `{"id":1,"note":"a\n2\tb"}`},
		{
			"id\tnote\n1\t\"a\n2\tb\n", "never closed, and the quoted text runs on for 2 lines; set dialect",
			set("dialect", "postgres"), `{"id":1,"note":"\"a"}{"id":2,"note":"b"}`,
		},
		{"id\tnote\n1\t\"a\" b\n", "quote to none", set("quote", "none"), `{"id":1,"note":"\"a\" b"}`},
		{"id,note\n1,\"a\" b\n", "set quote to none", set("quote", "none"), `{"id":1,"note":"\"a\" b"}`},
		{exported, "set dialect to postgres or mysql", set("dialect", "postgres"), `{"id":1}`},
		{exported, `add \N to nulls`, set("nulls", `\N`), `{"id":1}`},
		{exported, "set dialect to standard", set("dialect", "standard"), `{"id":1,"note":"\\N"}`},
		{"id\tnote\n1\ta\\\tb\n", "set dialect to mysql", set("dialect", "mysql"), `{"id":1,"note":"a\tb"}`},
		{"note\tid\na\\\nb\t1\n", "set dialect to mysql", set("dialect", "mysql"), `{"id":1,"note":"a\nb"}`},
		{"id\tbytea\n1\t\xff\\0\n", "set dialect to mysql", set("dialect", "mysql"), `{"id":1,"bytea":"\\xFF\\x00"}`},
		{
			"id,note\n1,a\\,b\n", "set dialect to mysql and separator to ','",
			set("dialect", "mysql", "separator", ","), `{"id":1,"note":"a,b"}`,
		},
		{"id,note\n1,\"a \\\"b\\\"\"\n", `set escape to \`, set("escape", `\`), `{"id":1,"note":"a \"b\""}`},
		{"id,note\n1,\"a\\\",b\"\n", `set escape to \`, set("escape", `\`), `{"id":1,"note":"a\",b"}`},
		{
			"id,note\n1,\"a\\\"\"\n2,b\n", `set escape to \`, set("escape", `\`),
			`{"id":1,"note":"a\""}{"id":2,"note":"b"}`,
		},
		{
			"id,note\n1,caf\xe9\n", "set encoding, for example to windows-1252", set("encoding", "windows-1252"),
			`{"id":1,"note":"café"}`,
		},
		{"id;total\n1;1,200.50\n", `set thousands to ","`, set("thousands", ","), `{"id":1,"total":1200.50}`},
		{"id;total\n1;-12,34,567\n", `set thousands to ","`, set("thousands", ","), `{"id":1,"total":-1234567.00}`},
		{
			"id;total\n1;1.200,50\n", `set thousands to "." and set decimal_mark to ","`,
			set("thousands", ".", "decimal_mark", ","), `{"id":1,"total":1200.50}`,
		},
		{"id;total\n1.234;1\n", `set thousands to "."`, set("thousands", "."), `{"id":1234,"total":1.00}`},
		{"id;total\n12.000;1\n", `set thousands to "."`, set("thousands", "."), `{"id":12000,"total":1.00}`},
		{"id;total\n12.000;1\n", `set decimal_mark to "."`, set("decimal_mark", "."), `{"id":12,"total":1.00}`},
		{"id;total\n1;1’200.50\n", `set thousands to "'"`, set("thousands", "'"), `{"id":1,"total":1200.50}`},
		{
			"id;total\n1;1\u202f200,50\n", `set thousands to "space" and set decimal_mark to ","`,
			set("thousands", "space", "decimal_mark", ","), `{"id":1,"total":1200.50}`,
		},
		{"id;ratio\n1;1,200\n", `set thousands to ","`, set("thousands", ","), `{"id":1,"ratio":1200.0}`},
		{"id;ratio\n1;1,200\n", `set decimal_mark to ","`, set("decimal_mark", ","), `{"id":1,"ratio":1.2}`},
		{"id,ratio\n1,NA\n", `add "NA" to nulls`, set("nulls", "NA"), `{"id":1}`},
		{"id,made\n1,0000-00-00\n", `add "0000-00-00" to nulls`, set("nulls", "0000-00-00"), `{"id":1}`},
		{
			"id,slashed\n1,03/04/2026\n", `a format, such as "%d/%m/%Y" or "%m/%d/%Y"`, nil,
			`{"id":1,"slashed":"2026-04-03"}`,
		},
		{
			"id,serial\n1,46095\n2,59\n3,61\n", "excel_days", nil,
			`{"id":1,"serial":"2026-03-14"}{"id":2,"serial":"1900-02-28"}{"id":3,"serial":"1900-03-01"}`,
		},
		{
			"id,serial_time\n1,46095.39583\n2,46095.3958391204\n", "excel_days", nil,
			`{"id":1,"serial_time":"2026-03-14T09:30:00"}{"id":2,"serial_time":"2026-03-14T09:30:00.5"}`,
		},
		{"id,days\n1,20526\n", "epoch_days", nil, `{"id":1,"days":"2026-03-14"}`},
		{"id,seconds\n1,1773480600\n", "format epoch_s", nil, `{"id":1,"seconds":"2026-03-14T09:30:00"}`},
		{"id,millis\n1,1773480600000\n", "format epoch_ms", nil, `{"id":1,"millis":"2026-03-14T09:30:00"}`},
		{"id,micros\n1,1773480600000000\n", "format epoch_us", nil, `{"id":1,"micros":"2026-03-14T09:30:00"}`},
		{"id,nanos\n1,1773480600000000000\n", "format epoch_ns", nil, `{"id":1,"nanos":"2026-03-14T09:30:00"}`},
		{
			"id,bytea\n1,\\x00ff\n2,[00 FF]\n", "format hex", nil,
			`{"id":1,"bytea":"\\x00\\xFF"}{"id":2,"bytea":"\\x00\\xFF"}`,
		},
		{"id,blob\n1,\\x00ff\n", "or escaped", nil, `{"id":1,"blob":"\\x00\\x66f"}`},
		{"id,literal\n1,b'\\x00\\n\\\\z'\n", "format python", nil, `{"id":1,"literal":"\\x00\\x0A\\x5Cz"}`},
	} {
		a.check(t, adviceJob("csv", false), adviceJob("csv", true))
	}
	for _, a := range []advice{
		{"1,a\n", "set header to false", set("header", "false"), `{"id":1,"note":"a"}`},
		{"id^note\n1^a\n", "or separator", set("separator", "^"), `{"id":1,"note":"a"}`},
		{
			"i\x00d\x00,\x00n\x00o\x00t\x00e\x00\n\x001\x00,\x00a\x00", "set encoding", set("encoding", "utf-16le"),
			`{"id":1,"note":"a"}`,
		},
	} {
		a.check(t, strictAdvice, strictAdvice)
	}
}

func TestAdviceForJSONGivesTheRightRows(t *testing.T) {
	t.Parallel()
	for _, a := range []advice{
		{`{"id": "1,200", "ratio": 1.5}`, `set thousands to ","`, set("thousands", ","), `{"id":1200,"ratio":1.5}`},
		{
			`{"total": "1,5", "ratio": 1.5}`, `set decimal_mark to ","`, set("decimal_mark", ","),
			`{"total":1.50,"ratio":1.5}`,
		},
		{`{"id": NaN, "total": 1}`, `add "NaN" to nulls`, set("nulls", "NaN"), `{"total":1.00}`},
		{`{"id": 1, "note": NaN}`, `add "NaN" to nulls`, set("nulls", "NaN"), `{"id":1}`},
		{`{"id": 1, "made": ""}`, `add "" to nulls`, set("nulls", ""), `{"id":1}`},
		{`{"millis": 1773480600000}`, "format epoch_ms", nil, `{"millis":"2026-03-14T09:30:00"}`},
		{
			"{\x00\"\x00i\x00d\x00\"\x00:\x001\x00}\x00", "set encoding to utf-16le", set("encoding", "utf-16le"),
			`{"id":1}`,
		},
		{`{"bytea": "\\x00ff"}`, "format hex", nil, `{"bytea":"\\x00\\xFF"}`},
	} {
		a.check(t, adviceJob("json", false), adviceJob("json", true))
	}
}

func TestWhatNoSettingCanMendIsGivenNone(t *testing.T) {
	t.Parallel()
	dir, advises := t.TempDir(), regexp.MustCompile(`format[ ,]|thousands|decimal_mark|nulls|encoding,`)
	for file, message := range map[string]string{
		"id\n1.23457E+12\n":    "its last digits are missing",
		"id\n1,2,3\n":          "needs quotes",
		"total;id\n1,20,0;1\n": "it is not written like one",
		"note,x\na,\n\ufeffnote,x\n" + strings.Repeat("a,\n", 300): "it repeats the header",
		"made\nsoon\n":                          "it is not ISO 8601",
		"\xff\xfei\x00d\x00\n\x00\x00\xd81\x00": "bytes that are no character",
	} {
		writeFile(t, dir, "in", file)
		if r := tryJob(t, dir, adviceJob("csv", false)); r.status != 1 || !strings.Contains(r.stderr, message) ||
			advises.MatchString(r.stderr) {
			t.Errorf("%q gives %+v", file, r)
		}
	}
}

func TestAReplacementCharacterIsDataOnlyIfTheFileHasOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in", "\xff\xfei\x00d\x00,\x00n\x00o\x00t\x00e\x00\n\x001\x00,\x00\xfd\xff")
	if got := runJob(t, dir, strictAdvice); got != "{\"id\":1,\"note\":\"\ufffd\"}\n" {
		t.Errorf("it is read as %q", got)
	}
	for encoding, bad := range map[string]string{
		"shift_jis": "\x81", "windows-1253": "\xaa", "gb18030": "\xff", "euc-kr": "\xff",
	} {
		writeFile(t, dir, "in", "id,note\n1,a\n2,"+bad+"\n3,c\n")
		if got := runJob(t, dir, strictAdvice, "--s.encoding", encoding, "--rejects",
			"rejects"); got != "{\"id\":1,\"note\":\"a\"}\n{\"id\":3,\"note\":\"c\"}\n" {
			t.Errorf("in %s it is read as %q", encoding, got)
		}
	}
}
