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

// Pos is a position in a spec. Line and Col count from 1, and Col counts characters. The lines of each included file
// are numbered on from those of the file before it, so only a List can say where a position is.
type Pos struct{ Line, Col int }

// List is the mistakes of one spec. It is an error once it has any.
type List struct {
	files    []file
	lines    []string
	mistakes []mistake
	warnings []mistake
	hidden   map[int]bool
}

// file is the spec, or a file that it includes. Its lines follow the line numbered base.
type file struct {
	name string
	base int
}

type mistake struct {
	Pos
	message string
}

// NewList returns an empty list for a spec whose lines end in LF.
func NewList(name, source string) *List {
	l := &List{hidden: map[int]bool{}}
	l.AddFile(name, source)
	return l
}

// AddFile adds the lines of an included file. It returns what to add to a line's number there to make a Pos.
func (l *List) AddFile(name, source string) (base int) {
	base = len(l.lines)
	l.files = append(l.files, file{name, base})
	l.lines = append(l.lines, strings.Split(source, "\n")...)
	return base
}

// Locate returns the name of the file that a position is in, and its line there.
func (l *List) Locate(at Pos) (name string, line int) {
	after, _ := slices.BinarySearchFunc(l.files, at.Line, func(f file, line int) int { return f.base - line })
	in := l.files[max(after-1, 0)]
	return in.name, at.Line - in.base
}

// Place returns a position as file:line:col.
func (l *List) Place(at Pos) string {
	name, line := l.Locate(at)
	return fmt.Sprintf("%s:%d:%d", name, line, at.Col)
}

// Adopt adds the mistakes and warnings that only another reading of the same files has found, each with a note at its
// end.
func (l *List) Adopt(other *List, note string) {
	l.mistakes = append(l.mistakes, notAmong(other.mistakes, l.mistakes, note)...)
	l.warnings = append(l.warnings, notAmong(other.warnings, l.warnings, note)...)
}

func notAmong(found, known []mistake, note string) (others []mistake) {
	isKnown := map[mistake]bool{}
	for _, m := range known {
		isKnown[m] = true
	}
	for _, m := range found {
		if !isKnown[m] {
			others = append(others, mistake{m.Pos, m.message + note})
		}
	}
	return others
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
	return l.Place(m.Pos) + ": " + printable(m.message)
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
		report = append(report, fmt.Sprintf("%s: and %d more", l.files[0].name, len(sorted)-maxShown))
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
