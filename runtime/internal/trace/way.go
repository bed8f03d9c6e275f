package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A row may fan out to millions, and a value may be as large, so a step shows only so much.
const mostLines, mostBytes = 60, 2000

// way is what has become of a row.
type way struct {
	isFound bool
	// steps are in the order in which the row has met them.
	steps []step
	// reject is empty unless the row was rejected.
	reject string
}

type step struct {
	heading string
	lines   []string
	// omitted counts the lines past mostLines.
	omitted       int
	entered, left int
	// isOutput is set if the lines are rows that are written.
	isOutput bool
}

// step returns the step with a heading, which it adds if the row has not met it yet.
func (w *way) step(heading string) *step {
	at := slices.IndexFunc(w.steps, func(s step) bool { return s.heading == heading })
	if at < 0 {
		at = len(w.steps)
		w.steps = append(w.steps, step{heading: heading})
	}
	return &w.steps[at]
}

func (w *way) add(heading, label, text string) {
	s := w.step(heading)
	if len(s.lines) == mostLines {
		s.omitted++
		return
	}
	s.lines = append(s.lines, line(label, text))
}

func line(label, text string) string { return fmt.Sprintf("  %-9s %s", label, printable(text)) }

// printable returns text on one line, with escapes for what a terminal would act on.
func printable(text string) string {
	if len(text) > mostBytes {
		text = strings.ToValidUTF8(text[:mostBytes], "") + "..."
	}
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}

func (w *way) print(to *strings.Builder) {
	for _, s := range w.steps {
		if s.isOutput && w.reject != "" { // A row that fails for one output is written to none.
			continue
		}
		fmt.Fprintln(to, printable(s.heading))
		for _, each := range s.lines {
			fmt.Fprintln(to, each)
		}
		if s.omitted > 0 {
			fmt.Fprintln(to, line("and", fmt.Sprint(s.omitted, " more lines")))
		}
		// Of a rejected row it is not known whether a step has dropped it, or has failed on it.
		if s.entered > 0 && (s.left > 0 || w.reject == "") {
			fmt.Fprintln(to, s.outcome())
		}
	}
	if w.reject != "" {
		fmt.Fprintln(to, printable(w.reject))
	}
}

func (s step) outcome() string {
	switch {
	case s.entered == 1 && s.left == 1:
		return line("passes", "the row")
	case s.entered == 1 && s.left == 0:
		return line("drops", "the row")
	}
	return line("rows", fmt.Sprintf("%d in, %d out", s.entered, s.left))
}
