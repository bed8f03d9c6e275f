package connector

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// The formats of text.
var (
	CSV = separated("csv", ".csv")
	TSV = separated("tsv", ".tsv", ".tab")

	JSON = &Format{
		Name:       "json",
		InFiles:    Roles{Source: jsonFileInput, Sink: nil, Target: jsonFileInput},
		InMessages: Roles{Source: jsonInput, Sink: nil},

		IsText:            true,
		RecordsNameFields: true,

		extensions:   []string{".json", ".jsonl", ".ndjson"},
		compressions: textCompressions,
	}

	// Debezium is a log of changes, in JSON.
	Debezium = &Format{
		Name:       "debezium",
		InFiles:    Roles{Source: slices.Concat(jsonFileInput, settings{SourceTable.Setting})},
		InMessages: Roles{Source: slices.Concat(jsonInput, settings{SourceTable.Setting})},

		IsText:            true,
		RecordsNameFields: true,
		IsChangeLog:       true,
	}
)

func separated(name string, extensions ...string) *Format {
	return &Format{
		Name:        name,
		InFiles:     Roles{Source: csvInput, Sink: csvOutput, Target: csvInput},
		IsText:      true,
		IsSeparated: true,

		extensions:   extensions,
		compressions: textCompressions,
	}
}

var textCompressions = compressions{
	lacks: []string{"snappy", "lz4"}, refusal: "text has no %s compression, only gzip, zstd and none",
}

var (
	csvInput = settings{
		Nulls.Setting, Separator.Setting, Header.Setting, EmptyRows.Setting, Dialect.Setting, Quote.Setting,
		Escape.Setting, DecimalMark.Setting, Thousands.Setting, Encoding.Setting,
	}
	csvOutput = settings{
		Nulls.Setting, Separator.Setting, Header.Setting, Dialect.Setting, Quote.Setting, Escape.Setting,
		DecimalMark.Setting, Thousands.Setting, Encoding.Setting,
	}
	jsonInput     = settings{Nulls.Setting, DecimalMark.Setting, Thousands.Setting}
	jsonFileInput = slices.Concat(jsonInput, settings{Encoding.Setting})
)

// SourceTable picks one table's changes from a Debezium log that has several.
var SourceTable = setting.Define(setting.Setting{
	Name: "source_table", Help: "read only the changes of this source table, as in customers or shop.customers",
}, setting.SomeText)

// The dialects of separated values.
const (
	StandardDialect    = "standard"
	PostgresDialect    = "postgres"
	PostgresCSVDialect = "postgres_csv"
	MySQLDialect       = "mysql"
)

// The settings of CSV and JSON.
var (
	Nulls = setting.Define(setting.Setting{
		Name: "nulls", List: true, Help: "a spelling of NULL; repeat the flag for more",
	}, setting.AnyText)
	Separator = setting.Define(setting.Setting{
		Name: "separator", Help: "the character between fields; when reading, found from the header",
	}, separator)
	Header = setting.Define(setting.Setting{
		Name: "header", Default: "true", Help: "false if there is no line of column names",
	}, setting.Boolean)
	EmptyRows = setting.Define(setting.Setting{
		Name: "empty_rows", Default: "skip", Help: "skip rows without a value, or keep them as NULLs",
	}, setting.OneOf("skip", "keep"))
	Dialect = setting.Define(setting.Setting{
		Name: "dialect", Help: "standard, postgres or mysql for their text exports, or postgres_csv",
	}, setting.OneOf(StandardDialect, PostgresDialect, PostgresCSVDialect, MySQLDialect))
	// Quote and Escape are 0 for none.
	Quote  = setting.Define(setting.Setting{Name: "quote", Help: "the character around a value, or none"}, punctuation)
	Escape = setting.Define(setting.Setting{
		Name: "escape", Help: "the character before a quote inside quotes, or none if that is written twice",
	}, punctuation)
	DecimalMark = setting.Define(setting.Setting{
		Name: "decimal_mark", Help: "a point, which is the default, or a comma",
	}, setting.OneOf(".", ","))
	Thousands = setting.Define(setting.Setting{
		Name: "thousands",
		Help: "the mark between a number's groups of digits: a comma, a point, an apostrophe or space",
	}, thousands)
	Encoding = setting.Define(setting.Setting{
		Name: "encoding", Default: "utf-8", Help: "a WHATWG label, such as windows-1252",
	}, textEncoding)
)

// HasDecimalComma reports whether the decimal mark is a comma, as it is by default where points separate thousands.
func HasDecimalComma(values setting.Values) bool {
	if DecimalMark.IsIn(values) {
		return DecimalMark.In(values) == ","
	}
	return Thousands.In(values) == '.'
}

// CheckText returns what is wrong with the settings of a table of text together, and the setting at fault.
func CheckText(values setting.Values) (*setting.Setting, error) {
	separator := Separator.In(values)
	switch {
	case DecimalMark.In(values) == string(rune(Thousands.In(values))):
		return Thousands.Setting, errors.New("thousands and decimal_mark are the same character")
	case separator != 0 && separator == Quote.In(values):
		return Quote.Setting, errors.New("quote and separator are the same character")
	case separator != 0 && separator == Escape.In(values):
		return Escape.Setting, errors.New("escape and separator are the same character")
	case separator == '\\' && !Escape.IsIn(values) &&
		(Dialect.In(values) == PostgresDialect || Dialect.In(values) == MySQLDialect):
		return Separator.Setting, errors.New("a backslash is the escape of this dialect, so it cannot be its separator")
	}
	return nil, nil
}

func separator(text string) (byte, error) {
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	if len(text) != 1 || strings.ContainsAny(text, "\"\r\n") || text[0] >= 0x80 {
		return 0, fmt.Errorf("%q is not tab, or one ASCII character other than a quote or a line break", text)
	}
	return text[0], nil
}

func punctuation(text string) (byte, error) {
	const allowed = "\"'`\\^~!#$%&*?@"
	if text == "none" || text == "" {
		return 0, nil
	}
	if len(text) != 1 || !strings.Contains(allowed, text) {
		return 0, fmt.Errorf("%q is not none, or one of the characters %s", text, allowed)
	}
	return text[0], nil
}

func thousands(text string) (byte, error) {
	switch text {
	case ",", ".", "'", " ":
		return text[0], nil
	case "’":
		return '\'', nil
	case "space", "\u00a0", "\u202f":
		return ' ', nil
	}
	return 0, fmt.Errorf("%q is not a comma, a point, an apostrophe or space", text)
}

func textEncoding(label string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(label)
	if err != nil || found == encoding.Replacement {
		return nil, fmt.Errorf("%q is not a WHATWG encoding, such as utf-8, windows-1252 or utf-16le", label)
	}
	return found, nil
}
