// Package csvtext is the syntax of separated values in each dialect: how text is cut into records and fields, and how a
// field is written.
package csvtext

import (
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// Syntax is the characters that structure a file.
type Syntax struct {
	// Dialect is a value of the setting dialect, or empty.
	Dialect string
	// Quote and Escape are 0 if there is none. Without an escape, a quote inside quotes is written twice.
	Separator, Quote, Escape byte
	// KeepsCR is set if only LF ends a record, as MySQL leaves a carriage return in a value as it is.
	KeepsCR bool
}

// Of returns the syntax that settings give. The usual separator is for settings that imply no other.
func Of(settings setting.Values, usual byte) Syntax {
	s := Syntax{Dialect: connector.Dialect.In(settings), Separator: usual, Quote: '"'}
	switch {
	case s.IsExport():
		s.Separator, s.Quote, s.Escape = '\t', 0, '\\'
	case usual == ',' && connector.HasDecimalComma(settings):
		s.Separator = ';'
	}
	if connector.Separator.IsIn(settings) {
		s.Separator = connector.Separator.In(settings)
	}
	if connector.Quote.IsIn(settings) {
		s.Quote = connector.Quote.In(settings)
	}
	if connector.Escape.IsIn(settings) {
		s.Escape = connector.Escape.In(settings)
	}
	if s.Escape == s.Quote {
		s.Escape = 0
	}
	return s
}

// IsExport reports whether this is the syntax of a database's text export, in which an empty field is the empty string.
func (s *Syntax) IsExport() bool {
	return s.Dialect == connector.PostgresDialect || s.Dialect == connector.MySQLDialect
}

// IsStandard reports whether this is the syntax of RFC 4180, with any separator.
func (s *Syntax) IsStandard() bool { return s.Quote == '"' && s.Escape == 0 && !s.IsExport() }

// EscapesEverywhere reports whether its escape counts outside quotes too, and stands before letters such as n and N.
func (s *Syntax) EscapesEverywhere() bool { return s.Escape != 0 && (s.Quote == 0 || s.IsExport()) }

// Null returns how NULL is written where no other spelling is given.
func (s *Syntax) Null() string {
	if s.EscapesEverywhere() {
		return string([]byte{s.Escape, 'N'})
	}
	return ""
}

// IsEndMark reports whether a record is the line with which pg_dump ends a table's rows.
func (s *Syntax) IsEndMark(record string) bool {
	return s.Dialect == connector.PostgresDialect && record == `\.`
}

func (s *Syntax) isBreak(c byte) bool { return c == '\n' || c == '\r' && !s.KeepsCR }
