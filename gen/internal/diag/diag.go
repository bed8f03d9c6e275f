// Package diag collects the mistakes in a spec, and prints each with its position and its line.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lookupgen/lookupgen/internal/spelling"
)

// Pos is a position in a spec. Line and Col count from 1, and Col counts characters.
type Pos struct{ Line, Col int }

// List is the mistakes of one spec. It is an error once it has any.
type List struct {
	file     string
	lines    []string
	mistakes []mistake
	warnings []mistake
	hidden   map[int]bool
}

type mistake struct {
	Pos
	message string
}

// NewList returns an empty list for a spec whose lines end in LF.
func NewList(file, source string) *List {
	return &List{file: file, lines: strings.Split(source, "\n"), hidden: map[int]bool{}}
}

// Add records a mistake.
func (l *List) Add(at Pos, format string, args ...any) {
	l.mistakes = append(l.mistakes, mistake{Pos{max(at.Line, 1), max(at.Col, 1)}, fmt.Sprintf(format, args...)})
}

// Warn records something that is valid, but may not be intended.
func (l *List) Warn(at Pos, format string, args ...any) {
	l.warnings = append(l.warnings, mistake{at, "warning: " + fmt.Sprintf(format, args...)})
}

// Warnings returns the warnings in the order of the spec, one line each.
func (l *List) Warnings() (lines []string) {
	for _, w := range inOrder(l.warnings) {
		lines = append(lines, l.heading(w))
	}
	return lines
}

// inOrder sorts by position, and drops duplicates.
func inOrder(found []mistake) []mistake {
	sorted := slices.Clone(found)
	slices.SortStableFunc(sorted, func(a, b mistake) int { return cmp.Or(a.Line-b.Line, a.Col-b.Col) })
	return slices.Compact(sorted)
}

func (l *List) heading(m mistake) string {
	return fmt.Sprintf("%s:%d:%d: %s", l.file, m.Line, m.Col, printable(m.message))
}

// Hide keeps a line from being shown, as it may hold a secret.
func (l *List) Hide(line int) { l.hidden[line] = true }

// Line returns a line of the spec, or the empty string if there is no such line.
func (l *List) Line(number int) string {
	if number < 1 || number > len(l.lines) {
		return ""
	}
	return l.lines[number-1]
}

// Len returns the number of mistakes so far.
func (l *List) Len() int { return len(l.mistakes) }

// maxShown keeps the report readable for a file that is not a spec at all.
const maxShown = 100

func (l *List) Error() string {
	sorted := inOrder(l.mistakes)
	var report []string
	for _, m := range sorted[:min(len(sorted), maxShown)] {
		report = append(report, l.heading(m))
		if line := l.Line(m.Line); strings.TrimSpace(line) != "" && !l.hidden[m.Line] {
			report = append(report, excerpt(line, m.Col))
		}
	}
	if len(sorted) > maxShown {
		report = append(report, fmt.Sprintf("%s: and %d more", l.file, len(sorted)-maxShown))
	}
	return strings.Join(report, "\n")
}

// excerpt shows the part of a line around a column, with a caret under it.
func excerpt(line string, col int) string {
	const reach = 100
	runes := []rune(printable(line))
	at := min(col-1, len(runes))
	from := max(at-reach, 0)
	return fmt.Sprintf("    %s\n    %*s", string(runes[from:min(at+reach, len(runes))]), at-from+1, "^")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Suggest returns the end of a message about an unknown word: the closest choice, or else all the choices.
func Suggest(word string, choices []string) string {
	const maxListed = 12
	switch best := spelling.Closest(word, choices); {
	case best != "":
		return fmt.Sprintf("; did you mean %s?", best)
	case len(choices) == 0 || len(choices) > maxListed:
		return ""
	}
	return "; the choices are " + strings.Join(choices, ", ")
}
