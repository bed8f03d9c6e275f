package param

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// The generator reads a constant part or unit of a date with these tables too, so a parameter takes the same words.

// Word is how a constant of package value is named.
type Word struct {
	// Constant is its name in Go.
	Constant string
	// Spellings are DuckDB's words for it, between spaces, with the usual one first.
	Spellings string
}

// Words has the Word of each constant of a type, in their order.
type Words []Word

// Parts names each value.DatePart.
var Parts = Words{
	value.Year:         {"Year", "year years"},
	value.Quarter:      {"Quarter", "quarter quarters"},
	value.Month:        {"Month", "month months"},
	value.Week:         {"Week", "week weeks"},
	value.Day:          {"Day", "day days"},
	value.Hour:         {"Hour", "hour hours"},
	value.Minute:       {"Minute", "minute minutes"},
	value.Second:       {"Second", "second seconds"},
	value.Millisecond:  {"Millisecond", "millisecond milliseconds"},
	value.DayOfWeek:    {"DayOfWeek", "dayofweek dayofweeks dow dows"},
	value.ISODayOfWeek: {"ISODayOfWeek", "isodayofweek isodayofweeks isodow isodows"},
	value.DayOfYear:    {"DayOfYear", "dayofyear dayofyears doy doys"},
}

// TruncatedParts are the parts that date_trunc takes.
var TruncatedParts = Parts[:value.Millisecond+1]

// Units names each value.Unit.
var Units = Words{
	value.InMillennia:    {"InMillennia", "millennium millennia millenniums mil mils"},
	value.InCenturies:    {"InCenturies", "century centuries cent"},
	value.InDecades:      {"InDecades", "decade decades dec decs"},
	value.InYears:        {"InYears", "year years yr yrs y"},
	value.InISOYears:     {"InISOYears", "isoyear"},
	value.InQuarters:     {"InQuarters", "quarter quarters"},
	value.InMonths:       {"InMonths", "month months mon mons"},
	value.InWeeks:        {"InWeeks", "week weeks w weekofyear yearweek"},
	value.InDays:         {"InDays", "day days d dayofmonth dow dayofweek weekday isodow doy dayofyear julian"},
	value.InHours:        {"InHours", "hour hours hr hrs h"},
	value.InMinutes:      {"InMinutes", "minute minutes min mins m"},
	value.InSeconds:      {"InSeconds", "second seconds sec secs s epoch"},
	value.InMilliseconds: {"InMilliseconds", "millisecond milliseconds ms msec msecs msecond mseconds"},
	value.InMicroseconds: {"InMicroseconds", "microsecond microseconds us usec usecs usecond useconds"},
}

// Find returns the constant that a text spells, in any letter case.
func (words Words) Find(text string) (constant int, err error) {
	constant = slices.IndexFunc(words, func(w Word) bool {
		return slices.Contains(strings.Fields(w.Spellings), strings.ToLower(text))
	})
	if constant < 0 {
		return 0, fmt.Errorf("%q is not one of: %s", text, strings.Join(words.Usual(), " "))
	}
	return constant, nil
}

// Usual returns the usual spelling of each constant.
func (words Words) Usual() (usual []string) {
	for _, w := range words {
		usual = append(usual, strings.Fields(w.Spellings)[0])
	}
	return usual
}

// Part reads the part of date_part.
func Part(text string) (value.DatePart, error) {
	part, err := Parts.Find(text)
	return value.DatePart(part), err
}

// TruncatedPart reads the part of date_trunc.
func TruncatedPart(text string) (value.DatePart, error) {
	part, err := TruncatedParts.Find(text)
	return value.DatePart(part), err
}

// Unit reads the unit of date_diff.
func Unit(text string) (value.Unit, error) {
	unit, err := Units.Find(text)
	return value.Unit(unit), err
}
