package randomjob

import (
	"os"
	"path/filepath"
)

// rejects returns the spec's entry of rejects, and the table that they go into if it has drawn one.
func (d *draft) rejects() (entry, table string) {
	if d.hasNoRejects {
		return "", ""
	}
	if !d.chance(40) {
		return `rejects: {path: "${DATA}/${OUT}.rejects", max: unlimited}` + "\n", ""
	}
	d.Uses = append(d.Uses, "rejects into")
	layout := pick(d, []string{"", ", layout: {sort_by: [reason, row desc]}", ", layout: {partition_by: [reason]}"})
	return "rejects: {into: dead_letters, max: unlimited}\n",
		`  dead_letters: {file: {path: "${DATA}/${OUT}.dead/", format: json}` + layout + "}\n"
}

// Rejects returns the rejects of the run that has written out, a line each, from their file or from their table.
func Rejects(dir, out string) (lines []byte) {
	for _, pattern := range []string{".rejects", ".dead/*.json", ".dead/reason=*/*.json"} {
		files, _ := filepath.Glob(filepath.Join(dir, out+pattern)) // the pattern is valid
		for _, file := range files {
			content, _ := os.ReadFile(file) // one that cannot be read is missed in the count
			lines = append(lines, content...)
		}
	}
	return lines
}
