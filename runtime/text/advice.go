package text

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var wordsForNull = []string{"na", "n/a", "null", "none", "nil", "nan", "nat", "<na>", `\n`, "-", "#n/a", ""}

// advice names the setting that would let text be read, if there is one. It is empty or starts with a semicolon.
func (c *Cell) advice(text string, err error) string {
	switch {
	case c.mayMeanNull(text) && c.isPart:
		return ""
	case c.mayMeanNull(text):
		return fmt.Sprintf("; if it means NULL, add %q to nulls", text)
	case errors.Is(err, value.ErrMayBeHex):
		return `; give the column the format hex if it is, as PostgreSQL and Spark write bytes, ` +
			`or escaped if it is text with \xHH for some bytes`
	case errors.Is(err, value.ErrMayBePython):
		return `; give the column the format python if it is, as pandas writes bytes, ` +
			`or escaped if it is text with \xHH for some bytes`
	case c.typ.IsNumber():
		return c.numberAdvice(text, err)
	case c.typ.IsMoment() && c.format == "" && countAdvice(text) != "":
		return countAdvice(text)
	case errors.Is(err, value.ErrNotISO) && c.format == "" && strings.ContainsAny(text, "0123456789"):
		return formatAdvice(text)
	case c.format == schema.ExcelDays && c.row.HasMarkSettings && !c.row.marks.comma && strings.Count(text, ",") == 1:
		return `; if its decimal mark is a comma, set decimal_mark to ","`
	case c.typ.Kind == schema.Duration || c.typ.Kind == schema.Time:
		return "" // No other type holds more.
	case c.typ.Kind == schema.Bool && strings.Trim(text, "-0123456789") == "":
		return "; declare it an integer"
	}
	return rangeAdvice(err)
}

func (c *Cell) mayMeanNull(text string) bool {
	isZeroDate := c.typ.IsMoment() && strings.HasPrefix(text, "0000-00-00")
	return isZeroDate || slices.Contains(wordsForNull, schema.Fold(text))
}

func rangeAdvice(err error) string {
	if errors.Is(err, value.ErrInexact) || errors.Is(err, value.ErrRange) {
		return "; declare a type that holds it"
	}
	return ""
}

// formatAdvice names the usual formats that read a date.
func formatAdvice(text string) string {
	var fitting []string
	for _, day := range []string{
		"%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%m.%d.%Y", "%d.%m.%y", "%d-%b-%y",
	} {
		for _, clock := range []string{"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"} {
			if _, err := value.MustLayout(day + clock).Parse(text); err == nil {
				fitting = append(fitting, strconv.Quote(day+clock))
			}
		}
	}
	if fitting == nil {
		return "; if it is a date, give the column a strftime pattern as its format"
	}
	return "; give the column a format, such as " + strings.Join(fitting, " or ")
}

// countAdvice returns advice for a date that is written as a number. It names the formats under which the number is a
// recent date.
func countAdvice(text string) string {
	whole, fraction, hasFraction := strings.Cut(strings.Replace(strings.TrimPrefix(text, "-"), ",", ".", 1), ".")
	if !isDigits(whole) || hasFraction && !isDigits(fraction) {
		return ""
	}
	const advice = "; if it counts from 1970, give the column the format "
	switch digits := len(whole); {
	case digits <= 5:
		return "; if it is a spreadsheet's serial day, give the column the format excel_days, " +
			"or if it counts from 1970, epoch_days"
	case digits <= 8:
		return ""
	case digits <= 11:
		return advice + "epoch_s"
	case digits <= 14:
		return advice + "epoch_ms"
	case digits <= 17:
		return advice + "epoch_us"
	}
	return advice + "epoch_ns"
}

// numberAdvice names each setting of marks under which text is a number.
func (c *Cell) numberAdvice(text string, err error) string {
	if errors.Is(err, value.ErrRounded) {
		return "; save the file again with that column formatted as text, or declare it a float"
	}
	if !c.row.HasMarkSettings || c.shape == jsonLiteral || c.shape == decoded {
		return rangeAdvice(err)
	}
	var options []string
	for _, marks := range [...]numberMarks{
		{}, {comma: true}, {thousands: ','}, {true, '.'}, {false, '\''}, {false, ' '}, {true, '\''}, {true, ' '},
	} {
		if marks != c.row.marks && c.readsWith(marks, text) {
			options = append(options, c.row.marks.changesTo(marks))
		}
	}
	if options == nil {
		return rangeAdvice(err)
	}
	return rangeAdvice(err) + "; " + strings.Join(options, ", or ")
}

// readsWith reports whether text is a value of the cell's type under marks. If marks has a thousands separator, text
// must use it.
func (c *Cell) readsWith(marks numberMarks, text string) bool {
	if marks.thousands != 0 && strings.IndexByte(strings.TrimSpace(typographic.Replace(text)), marks.thousands) < 0 {
		return false
	}
	if marks.comma && marks.thousands != '.' && !strings.Contains(text, ",") {
		return false
	}
	plain, err := marks.appendPlain(nil, text)
	if err != nil {
		return false
	}
	if c.typ.IsFloat() {
		_, err = value.ParseFloat[float64](string(plain))
	} else {
		_, err = value.ParseDecimal(string(plain), value.MaxPrecision, c.typ.Scale)
	}
	return err == nil
}

// changesTo tells how to get from one setting of marks to another.
func (m numberMarks) changesTo(other numberMarks) string {
	var changes []string
	switch {
	case other.thousands == ' ':
		changes = append(changes, `set thousands to "space"`)
	case other.thousands != 0:
		changes = append(changes, fmt.Sprintf("set thousands to %q", string(rune(other.thousands))))
	case m.thousands != 0:
		changes = append(changes, "remove thousands")
	}
	if other.comma != m.comma {
		changes = append(changes, fmt.Sprintf("set decimal_mark to %q", other.decimal()))
	}
	meaning := "if its decimal mark is " + map[bool]string{false: "a point", true: "a comma"}[other.comma]
	if other.thousands != 0 {
		meaning = "if its digits are grouped in thousands"
	}
	return meaning + ", " + strings.Join(changes, " and ")
}
