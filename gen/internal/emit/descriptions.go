package emit

import (
	"go/build/constraint"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// printedLines returns the lines of a description, without the characters that a terminal or Go would act on.
func printedLines(text string) (lines []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// prose returns a description as the lines of a comment. Each starts with a space, so none is a directive.
func prose(text string) (lines []string) {
	for _, line := range printedLines(text) {
		for _, part := range wrapped(line) {
			// This one directive may follow a space, and gofmt would move it to the top of the file.
			if constraint.IsPlusBuild("// " + part) {
				part = strconv.Quote(part)
			}
			lines = append(lines, strings.TrimRight(" "+part, " "))
		}
	}
	return lines
}

// wrapped cuts a line at spaces, so that each part fits in a comment.
func wrapped(line string) (parts []string) {
	const width = 110
	for len(line) > width {
		at := strings.LastIndexByte(line[:width], ' ')
		if at < 0 {
			at = strings.IndexByte(line, ' ')
		}
		if at < 0 {
			break
		}
		parts = append(parts, line[:at])
		line = line[at+1:]
	}
	return append(parts, line)
}

// tableComment returns a comment of one line, and after it the table's description.
func (g *generator) tableComment(table *ir.Table, first string) []string {
	description := prose(g.job.Descriptions.Table(table.Name).Text)
	if description == nil {
		return []string{first}
	}
	return append([]string{first, ""}, description...)
}

// columnComment returns the lines of comment that have a column's description, if it has one.
func (g *generator) columnComment(c *schema.Column) *jen.Statement {
	comment := jen.Null()
	for _, line := range prose(g.described[c]) {
		comment.Comment("//" + line).Line()
	}
	return comment
}

// describedColumns returns the description of each column of a job's tables that has one.
func describedColumns(job *ir.Job) map[*schema.Column]string {
	descriptions := map[*schema.Column]string{}
	for _, table := range job.Tables() {
		for _, described := range job.Descriptions.Table(table.Name).Columns {
			// The output of an update has only the columns that it assigns.
			at := slices.IndexFunc(table.Columns, func(c schema.Column) bool { return c.Name == described.Name })
			if at >= 0 {
				descriptions[&table.Columns[at]] = described.Text
			}
		}
	}
	return descriptions
}

// helpField returns the job's field that has the descriptions for --help, if there are any.
func (g *generator) helpField() []jen.Code {
	lines := printedLines(g.job.Descriptions.Spec)
	startParagraph := func(line string) {
		if lines != nil {
			lines = append(lines, "")
		}
		lines = append(lines, line)
	}
	if g.job.Profile != "" {
		startParagraph("Profile: " + oneLine(g.job.Profile))
	}
	if g.job.Descriptions.Tables != nil {
		startParagraph("Tables:")
	}
	for _, table := range g.job.Descriptions.Tables {
		lines = append(lines, helpLine("  ", table.Described))
		for _, c := range table.Columns {
			lines = append(lines, helpLine("    ", c))
		}
	}
	if lines == nil {
		return nil
	}
	text := jen.Null()
	for i, line := range lines {
		if i > 0 {
			text.Op("+").Line()
		}
		text.Lit(line + "\n")
	}
	return []jen.Code{keyed("Description", text)}
}

func helpLine(indent string, d ir.Described) string {
	text := strings.Join(strings.Fields(strings.Join(printedLines(d.Text), " ")), " ")
	return strings.TrimRight(indent+oneLine(d.Name)+": "+text, " ")
}
