package value

import (
	"github.com/lookupgen/lookupgen/internal/hive"
)

// Folder returns the text of a value of a partition column, and fails if no folder can be named after it.
func Folder(e *Eval, text, column string) string {
	const longestName, longestEscape = 255, 3
	switch {
	case text == "":
		e.Failf("an empty string cannot name a folder of %q, as readers would take it for NULL; use nullif(%[1]s, '')",
			column)
	case text == hive.Null:
		e.Failf("%s cannot name a folder of %q, as readers would take it for NULL", text, column)
	case longestEscape*(len(column)+len(text)) >= longestName && len(hive.Folder(column, text, true)) > longestName:
		e.Failf("%s is too long to name a folder of %q: the limit is %d bytes, with the column's name", Excerpt(text),
			column, longestName)
	}
	return text
}
