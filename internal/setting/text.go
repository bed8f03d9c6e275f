package setting

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// The dialects of separated values.
const (
	Standard    = "standard"
	Postgres    = "postgres"
	PostgresCSV = "postgres_csv"
	MySQL       = "mysql"
)

// The settings of CSV and JSON.
var (
	Nulls = define(Setting{Name: "nulls", List: true, Help: "a spelling of NULL; repeat the flag for more"},
		anyText)
	Separator = define(Setting{
		Name: "separator", Help: "the character between fields; when reading, found from the header",
	}, separator)
	Header = define(Setting{Name: "header", Default: "true", Help: "false if there is no line of column names"},
		boolean)
	EmptyRows = define(Setting{
		Name: "empty_rows", Default: "skip", Help: "skip rows without a value, or keep them as NULLs",
	},
		oneOf("skip", "keep"))
	Dialect = define(Setting{
		Name: "dialect", Help: "standard, postgres or mysql for their text exports, or postgres_csv",
	},
		oneOf(Standard, Postgres, PostgresCSV, MySQL))
	// Quote and Escape are 0 for none.
	Quote  = define(Setting{Name: "quote", Help: "the character around a value, or none"}, punctuation)
	Escape = define(Setting{
		Name: "escape", Help: "the character before a quote inside quotes, or none if that is written twice",
	}, punctuation)
	DecimalMark = define(Setting{Name: "decimal_mark", Help: "a point, which is the default, or a comma"},
		oneOf(".", ","))
	Thousands = define(Setting{
		Name: "thousands",
		Help: "the mark between a number's groups of digits: a comma, a point, an apostrophe or space",
	}, thousands)
	Encoding = define(Setting{Name: "encoding", Default: "utf-8", Help: "a WHATWG label, such as windows-1252"},
		textEncoding)
)

// Settings by format, for reading and writing.
var (
	CSVInput = []*Setting{
		Nulls.Setting, Separator.Setting, Header.Setting, EmptyRows.Setting, Dialect.Setting, Quote.Setting,
		Escape.Setting,
		DecimalMark.Setting, Thousands.Setting, Encoding.Setting,
	}
	CSVOutput = []*Setting{
		Nulls.Setting, Separator.Setting, Header.Setting, Dialect.Setting, Quote.Setting, Escape.Setting,
		DecimalMark.Setting, Thousands.Setting, Encoding.Setting,
	}
	JSONInput = []*Setting{Nulls.Setting, DecimalMark.Setting, Thousands.Setting, Encoding.Setting}
)

// IsIn reports whether the setting is given.
func (s *Setting) IsIn(values Values) bool { return len(values[s.Name]) > 0 }

// HasDecimalComma reports whether the decimal mark is a comma, as it is by default where points separate thousands.
func HasDecimalComma(values Values) bool {
	if DecimalMark.IsIn(values) {
		return DecimalMark.In(values) == ","
	}
	return Thousands.In(values) == '.'
}

// CheckText returns what is wrong with the settings of a table of text together, and the setting at fault.
func CheckText(values Values) (*Setting, error) {
	separator := Separator.In(values)
	switch {
	case DecimalMark.In(values) == string(rune(Thousands.In(values))):
		return Thousands.Setting, errors.New("thousands and decimal_mark are the same character")
	case separator != 0 && separator == Quote.In(values):
		return Quote.Setting, errors.New("quote and separator are the same character")
	case separator != 0 && separator == Escape.In(values):
		return Escape.Setting, errors.New("escape and separator are the same character")
	case separator == '\\' && !Escape.IsIn(values) && (Dialect.In(values) == Postgres || Dialect.In(values) == MySQL):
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
