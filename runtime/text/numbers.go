package text

import (
	"errors"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// numberMarks is how a table's numbers are punctuated, where that is not with a point alone.
type numberMarks struct {
	// comma is set if the decimal mark is one. thousands is 0 if digits are not grouped.
	comma     bool
	thousands byte
}

func marksOf(settings setting.Values) numberMarks {
	return numberMarks{connector.HasDecimalComma(settings), connector.Thousands.In(settings)}
}

func (m numberMarks) isUsual() bool { return m == numberMarks{} }

func (m numberMarks) decimal() string {
	if m.comma {
		return ","
	}
	return "."
}

var (
	errPoint    = errors.New("it has a point, and the decimal mark is a comma")
	errThousand = errors.New(
		`its point may be a decimal mark, or separate thousands; set decimal_mark to "." if it is the former`)
	errGroups = errors.New("its thousands separators do not stand between groups of three digits")
)

// typographic replaces the marks that spreadsheets put between thousands with their ASCII forms.
var typographic = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "’", "'")

// appendPlain appends a number with a point as its decimal mark, and no other.
func (m numberMarks) appendPlain(dst []byte, text string) ([]byte, error) {
	if m.thousands == ' ' || m.thousands == '\'' {
		text = typographic.Replace(text)
	}
	whole, fraction, hasMark := strings.Cut(strings.Trim(text, " \t"), m.decimal())
	isGrouped := m.thousands != 0 && strings.IndexByte(whole, m.thousands) >= 0
	switch {
	case isGrouped && !hasGroups(whole, m.thousands):
		return dst, errGroups
	case m.comma && m.thousands != '.' && strings.Contains(text, "."):
		return dst, errPoint
	}
	for i := range len(whole) {
		if !isGrouped || whole[i] != m.thousands {
			dst = append(dst, whole[i])
		}
	}
	if hasMark {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst, nil
}

// hasGroups reports whether a whole number is grouped as 1,234,567, or as in India, 12,34,567.
func hasGroups(whole string, mark byte) bool {
	if whole[0] == '-' || whole[0] == '+' {
		whole = whole[1:]
	}
	first, rest, _ := strings.Cut(whole, string(rune(mark)))
	if !isDigits(first) || len(first) > 3 || first[0] == '0' {
		return false
	}
	width := strings.IndexByte(rest, mark)
	for {
		group, more, isInner := strings.Cut(rest, string(rune(mark)))
		switch {
		case !isDigits(group):
			return false
		case !isInner:
			return len(group) == 3
		case len(group) != width || width < max(2, len(first)) || width > 3:
			return false
		}
		rest = more
	}
}

func isDigits(text string) bool { return text != "" && digitRun(text, 0) == len(text) }

// appendMarked undoes appendPlain.
func (m numberMarks) appendMarked(dst []byte, plain string) []byte {
	digits := strings.TrimPrefix(plain, "-")
	dst = append(dst, plain[:len(plain)-len(digits)]...)
	whole := digitRun(digits, 0)
	for i := range whole {
		if m.thousands != 0 && i > 0 && (whole-i)%3 == 0 {
			dst = append(dst, m.thousands)
		}
		dst = append(dst, digits[i])
	}
	fraction, hasMark := strings.CutPrefix(digits[whole:], ".")
	if hasMark {
		dst = append(dst, m.decimal()...)
	}
	return append(dst, fraction...)
}
