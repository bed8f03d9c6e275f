package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/csvtext"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// exportedNull is how PostgreSQL and MySQL write NULL.
const exportedNull = `\N`

// exportAdvice tells the user how to say whether a file is a database's text export.
const exportAdvice = "set dialect to postgres or mysql if it is their text export, or quote to none if it only has " +
	"no quoting"

// mayBeExport reports whether a file has tabs between its fields, and no setting that says how it is quoted.
func mayBeExport(syntax csvtext.Syntax, object format.Object, settings setting.Values) bool {
	isSettled := connector.Dialect.IsIn(settings) || connector.Quote.IsIn(settings) || connector.Escape.IsIn(settings)
	return syntax.Separator == '\t' && !isSettled && !object.IsOwn()
}

// fatalFault returns a fault that leaves unknown where the next rows start, so that the record cannot pass as one
// reject.
func (r *Reader) fatalFault(raw string) error {
	switch {
	case r.record.Breaks == 0:
		return nil
	case r.record.Fault != nil && strings.ContainsAny(strings.TrimRight(raw, "\r\n"), "\r\n"):
		return fmt.Errorf("%w, and the quoted text runs on for %d lines%s", r.record.Fault, r.record.Breaks,
			r.quotingAdvice(raw))
	case r.record.Fault == nil && r.file.mayBeExport && r.record.HidesRows(raw, r.file.width):
		return fmt.Errorf("these %d lines are one row if its quotes enclose a value, "+
			"and a row each if they are text; %s, or else dialect to standard",
			r.record.Breaks+1, exportAdvice)
	}
	return nil
}

var errHeaderAgain = errors.New("it repeats the header; to read several files, name them with a glob")

// fault returns what makes the record a reject, whatever its values are.
func (r *Reader) fault(raw string) error {
	switch fields := len(r.record.Fields); {
	case r.record.Fault != nil:
		return fmt.Errorf("%w%s", r.record.Fault, r.quotingAdvice(raw))
	case r.file.header != "" && strings.TrimPrefix(raw, "\ufeff") == r.file.header:
		return errHeaderAgain
	case fields < r.file.width:
		return fmt.Errorf("it has only %d of the header's %d fields%s", fields, r.file.width, r.escapeAdvice(raw))
	case fields > r.file.widest && !r.record.IsEmpty(r.file.widest):
		return r.tooManyFields(raw)
	case r.mayHaveNull:
		return r.checkExportedNulls()
	}
	return nil
}

func (r *Reader) tooManyFields(raw string) error {
	advice := r.escapeAdvice(raw)
	if advice == "" && r.file.syntax.Quote != 0 {
		advice = fmt.Sprintf("; a value that holds the separator %q needs quotes", r.file.syntax.Separator)
	}
	return fmt.Errorf("it has %d fields, and the header has %d%s", len(r.record.Fields), r.file.widest, advice)
}

// quotingAdvice returns advice for a record whose quotes do not pair up.
func (r *Reader) quotingAdvice(raw string) string {
	switch advice := r.escapeAdvice(raw); {
	case advice != "":
		return advice
	case r.file.mayBeExport:
		return "; " + exportAdvice
	case r.file.syntax.Escape == 0:
		return "; a quote inside quotes is written twice, or if the file has no quoting, set quote to none"
	}
	return ""
}

// escapeAdvice returns advice for a faulty record that has a backslash before a quote, a separator or its end.
func (r *Reader) escapeAdvice(raw string) string {
	syntax := &r.file.syntax
	switch {
	case syntax.Escape != 0:
		return ""
	case syntax.Quote != 0 && strings.Contains(raw, string([]byte{'\\', syntax.Quote})):
		return `; if a backslash stands before a quote inside quotes, as Spark writes it, set escape to \`
	case r.file.mayBeExport && (strings.Contains(raw, "\\\t") || strings.HasSuffix(raw, `\`)):
		return "; if it is MySQL's text export, set dialect to mysql"
	case syntax.Separator != '\t' && strings.Contains(raw, string([]byte{'\\', syntax.Separator})):
		return fmt.Sprintf("; if it is MySQL's text export, set dialect to mysql and separator to %q", syntax.Separator)
	}
	return ""
}

// checkExportedNulls refuses a bare \N, unless the setting nulls says what it means.
func (r *Reader) checkExportedNulls() error {
	for i, position := range r.file.positions {
		if position < 0 || r.record.Fields[position].Text != exportedNull || r.record.Fields[position].IsLiteral {
			continue
		}
		c := r.columns[i]
		if c.Meta == schema.Data && c.Nulls == nil &&
			!slices.Contains(r.file.table.Settings[connector.Nulls.Name], exportedNull) {
			return fmt.Errorf(`column %q is \N; set dialect to postgres or mysql if the file is their text export, `+
				`or else add \N to nulls if it means NULL, or set dialect to standard if it is text`, c.Name)
		}
	}
	return nil
}

// hasOnlyBinaryBytes reports whether all of the record's invalid UTF-8 is in bytes columns or in fields that are not
// read.
func (r *Reader) hasOnlyBinaryBytes() bool {
	for i, position := range r.file.positions {
		isText := r.columns[i].Meta == schema.Data && r.columns[i].Type.Kind != schema.Bytes
		if isText && position >= 0 && position < len(r.record.Fields) &&
			!utf8.ValidString(r.record.Fields[position].Text) {
			return false
		}
	}
	return true
}
