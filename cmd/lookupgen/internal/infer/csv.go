package infer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/csvtext"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// head returns the whole lines among the first bytes of a text.
func head(object io.Reader, most int64) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(transform.NewReader(object, unicode.BOMOverride(encoding.Nop.NewDecoder())),
		most))
	if last := bytes.LastIndexAny(start, "\r\n"); int64(len(start)) == most && last > 0 {
		start = start[:last]
	}
	return start, err
}

func (t *table) describeCSV(object io.Reader, format string, settings setting.Values) error {
	start, err := head(object, 1<<20)
	if err != nil {
		return err
	}
	usual := map[bool]byte{true: '\t', false: ','}[format == "tsv"]
	best, note := bestSyntax(string(start), usual)
	t.dialect = connector.Dialect.In(best.settings)
	if t.dialect != connector.MySQLDialect && (!utf8.Valid(start) || bytes.IndexByte(start, 0) >= 0) {
		return errors.New("it is not text in UTF-8; give init a copy that is, and then set the table's encoding")
	}
	if note != "" {
		t.notes = append(t.notes, note)
	}
	t.propose(best.settings, usual)
	maps.Copy(settings, best.settings)
	if len(best.rows) == 0 {
		return nil
	}
	for isLabel(best.rows) {
		best.rows = best.rows[1:]
	}
	names := slices.Clone(best.rows[0])
	if len(best.rows) > 1 && isLike(names, best.rows[1:]) && !endsInYears(names) {
		settings[connector.Header.Name], t.settings = []string{"false"}, append(t.settings,
			connector.Header.Name, "false")
		t.notes = append(t.notes, "Its first line looks like the others, so it is taken to have no header.")
		for i := range names {
			names[i] = fmt.Sprint("column", i+1)
		}
	} else if t.dialect == connector.PostgresDialect || t.dialect == connector.MySQLDialect {
		t.notes = append(t.notes,
			"Its first line is taken for a header. If it is a row, set header to false, and name the columns.")
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	for i, name := range names {
		c := textColumn(strings.TrimSpace(name))
		if t.dialect == connector.MySQLDialect &&
			slices.ContainsFunc(best.rows, func(row []string) bool { return !utf8.ValidString(row[i]) }) {
			c = &column{
				name: c.name, typ: schema.Of(schema.Bytes),
				note: "it is not UTF-8; if it is text, declare it a string and set the table's encoding",
			}
		}
		t.add(c)
	}
	return nil
}

// propose adds to the spec the file's settings that its format does not imply.
func (t *table) propose(found setting.Values, usual byte) {
	separator := connector.Separator.In(found)
	if separator != csvtext.Of(setting.Values{connector.Dialect.Name: found[connector.Dialect.Name]}, usual).Separator {
		t.settings = append(t.settings, connector.Separator.Name,
			scalar(strings.ReplaceAll(string(rune(separator)), "\t", "tab")))
	}
	for _, name := range []string{connector.Dialect.Name, connector.Quote.Name, connector.Escape.Name} {
		if found[name] != nil {
			t.settings = append(t.settings, name, scalar(found[name][0]))
		}
	}
	t.nulls = found[connector.Nulls.Name]
}

// isLabel reports whether the first record is like "Account:,123", and stands above a header.
func isLabel(rows [][]string) bool {
	if len(rows) < 3 || !strings.HasSuffix(strings.TrimSpace(rows[0][0]), ":") {
		return false
	}
	last := rows[len(rows)-1:]
	hasTypes := isLike(last[0], last)
	return hasTypes && !isLike(rows[1], last)
}

// endsInYears reports whether the last fields are years in a row, which name columns although they look like values.
func endsInYears(record []string) bool {
	before, _ := strconv.Atoi(record[max(len(record)-2, 0)])
	last, _ := strconv.Atoi(record[len(record)-1])
	return 1900 < last && last < 2200 && (last == before+1 || last == before-1)
}

// isLike reports whether the first record has the same types as the other records. It ignores columns without a type,
// and reports false if no column has one.
func isLike(first []string, others [][]string) (like bool) {
	for i, field := range first {
		g := textColumn("").guess
		for _, record := range others[:min(len(others), 100)] {
			g.see(record[i])
		}
		if len(g.known) == 0 || !g.isTyped() {
			continue
		}
		g.see(field)
		if !g.isTyped() {
			return false
		}
		like = true
	}
	return like
}
