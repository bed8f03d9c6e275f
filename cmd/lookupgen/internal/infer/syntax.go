package infer

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/csvtext"
	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// syntaxTrial is the start of a file, cut into records under some settings.
type syntaxTrial struct {
	settings setting.Values
	// rows are the records that have the usual number of fields, from the header on. NULL is empty.
	rows [][]string
	// irregular counts the lines of the other records, and of records that would stop a job.
	irregular int64
	// hasQuoting is set if some quotes are needed: they hold a separator, a line break or another quote.
	hasQuoting bool
	// hasEmpty is set if some field is empty and has no quotes, which is how such a file has NULL.
	hasEmpty bool
}

func cut(text string, separator byte, pairs ...string) *syntaxTrial {
	c := &syntaxTrial{settings: setting.Values{connector.Separator.Name: {string(rune(separator))}}}
	for pair := range slices.Chunk(pairs, 2) {
		c.settings[pair[0]] = pair[1:]
	}
	r := csvtext.Record{Syntax: csvtext.Of(c.settings, separator)}
	r.SettleLineBreak(text)
	byWidth, lines, usual := map[int][][]string{}, map[int]int64{}, 0
	for text != "" {
		raw := text[:r.Scan(text)]
		text = text[linebreak.After(text, len(raw)):]
		width := len(r.Fields)
		switch {
		case raw == "" || r.IsEndMark(raw):
			continue
		case r.Fault != nil || pairs == nil && separator == '\t' && r.HidesRows(raw, width):
			c.irregular += 1 + r.Breaks
			continue
		}
		fields := make([]string, width)
		for i, f := range r.Fields {
			fields[i] = strings.Clone(f.Text)
			c.hasEmpty = c.hasEmpty || f.Text == "" && !f.IsLiteral && !f.IsEmptyString
			c.hasQuoting = c.hasQuoting || f.IsLiteral && strings.ContainsAny(f.Text, string(rune(separator))+"\"\r\n")
		}
		byWidth[width], lines[width] = append(byWidth[width], fields), lines[width]+1+r.Breaks
		if len(byWidth[width]) >= len(byWidth[usual]) {
			usual = width
		}
	}
	delete(lines, usual)
	for count := range maps.Values(lines) {
		c.irregular += count
	}
	c.rows = fromHeader(byWidth, usual)
	return c
}

// fromHeader returns the records of the usual width, less any title.
func fromHeader(byWidth map[int][][]string, usual int) [][]string {
	rows := byWidth[usual]
	if usual < 2 {
		return rows[:min(len(rows), 1)]
	}
	// Some programs end every line but the header with a separator.
	if header := byWidth[usual-1]; len(header) == 1 &&
		!slices.ContainsFunc(rows, func(record []string) bool { return record[usual-1] != "" }) && usual > 2 {
		rows = slices.Insert(rows, 0, append(header[0], ""))
	}
	// A spreadsheet pads a title to the width of the table.
	at := slices.IndexFunc(rows, func(record []string) bool {
		filled := len(slices.DeleteFunc(slices.Clone(record), func(field string) bool {
			return strings.TrimSpace(field) == ""
		}))
		return filled > 1 && 2*filled >= usual
	})
	if at < 0 {
		return nil
	}
	return rows[at:]
}

func (c *syntaxTrial) isTable() bool { return len(c.rows) > 0 && len(c.rows[0]) > 1 }

// bestSyntax finds the separator and the quoting of a file. The usual separator is for a file of one column.
func bestSyntax(text string, usual byte) (best *syntaxTrial, note string) {
	separator, most := usual, 0
	for _, candidate := range []byte("\t;|,") { // a comma is the likeliest to be in the values
		cuttings := []*syntaxTrial{quoted(text, candidate)}
		if candidate == '\t' {
			cuttings = append(cuttings, cut(text, candidate, connector.Dialect.Name, connector.MySQLDialect),
				cut(text, candidate, connector.Quote.Name, "none"))
		}
		for _, c := range cuttings {
			if c.isTable() && len(c.rows) > most {
				separator, most = candidate, len(c.rows)
			}
		}
	}
	switch {
	case separator == '\t':
		return tabbed(text)
	case separator == ',' && oneColumnOfCommas.MatchString(text):
		return cut(text, ';'), ""
	}
	return enclosed(text, separator), ""
}

var oneColumnOfCommas = regexp.MustCompile(`^[^,\d\r\n][^,\r\n]*([\r\n]+-?[\d.]+(,\d+)?)+[\r\n]*$`)

// enclosed recognises, by its NULLs and escapes, a MySQL export whose separator is not a tab. The export may have
// quotes.
func enclosed(text string, separator byte) *syntaxTrial {
	best := quoted(text, separator)
	hasNull, escaped := escapesOf(text, separator)
	if !hasNull || escaped == "" || strings.Trim(escaped, "\\0\"\n"+string(rune(separator))) != "" {
		return best
	}
	if export := cut(text, separator, connector.Dialect.Name, connector.MySQLDialect, connector.Quote.Name,
		`"`); export.irregular <= best.irregular {
		return export
	}
	return best
}

// quoted takes a backslash for the escape if that leaves fewer lines unread.
func quoted(text string, separator byte) *syntaxTrial {
	standard := cut(text, separator)
	if standard.irregular > 0 && strings.Contains(text, `\"`) {
		if escaped := cut(text, separator, connector.Escape.Name, `\`); escaped.irregular < standard.irregular {
			return escaped
		}
	}
	return standard
}

// escapesOf reports whether some field is \N, and returns the character after each other backslash.
func escapesOf(text string, separator byte) (hasNull bool, escaped string) {
	ends := func(at int) bool {
		return at < 0 || at == len(text) || text[at] == separator || text[at] == '\n' || text[at] == '\r'
	}
	var after strings.Builder
	for at := 0; at+1 < len(text); at++ {
		if text[at] != '\\' {
			continue
		}
		if text[at+1] == 'N' && ends(at-1) && ends(at+2) {
			hasNull = true
		} else {
			after.WriteByte(text[at+1])
		}
		at++
	}
	return hasNull, after.String()
}

// windowsPath starts with a backslash that is not doubled, as it would be in an export.
var windowsPath = regexp.MustCompile(`\b[A-Z]:\\[a-z]`)

// tabbed decides whether a tab-separated file is a database's text export, a file with quotes, or a file with neither
// quotes nor escapes.
func tabbed(text string) (best *syntaxTrial, note string) {
	hasNull, escaped := escapesOf(text, '\t')
	mayBeExport := strings.Trim(escaped, "\\bfnrtv0Z.\t\n") == ""
	export := cut(text, '\t', connector.Dialect.Name, connector.PostgresDialect)
	mysql := cut(text, '\t', connector.Dialect.Name, connector.MySQLDialect)
	if strings.ContainsAny(escaped, "0Z\t\n") || mysql.irregular < export.irregular || !utf8.ValidString(text) {
		export = mysql
	}
	standard, unquoted := quoted(text, '\t'), cut(text, '\t', connector.Quote.Name, "none")
	switch {
	case standard.hasQuoting && standard.irregular <= min(export.irregular, unquoted.irregular):
		best = standard
	case mayBeExport && export.irregular <= unquoted.irregular && (hasNull || strings.ContainsAny(escaped, "\\0")):
		return export, ""
	case mayBeExport && export.irregular <= unquoted.irregular && export.irregular < standard.irregular &&
		!windowsPath.MatchString(text) && (escaped != "" || !unquoted.hasEmpty):
		return export, "It has no quoting, and is taken for a database's text export. If its backslashes are text, " +
			"write quote: none in place of dialect."
	case unquoted.irregular < standard.irregular:
		best = unquoted
	default:
		best = standard
	}
	switch {
	case hasNull && best == standard && standard.hasQuoting && standard.hasEmpty:
		best.settings[connector.Dialect.Name] = []string{connector.StandardDialect}
	case hasNull:
		best.settings[connector.Nulls.Name] = []string{`\N`}
	}
	if mayBeExport && escaped != "" && !standard.hasQuoting {
		note = "Its backslashes are read as text. If it is a text export of PostgreSQL or MySQL, set dialect."
	}
	return best, note
}
