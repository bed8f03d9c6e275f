// Package hive spells and reads the names of folders like month=3.
package hive

import (
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
)

// Null is the value in the name of the folder of NULL.
const Null = "__HIVE_DEFAULT_PARTITION__"

// Folder returns the name of the folder for a column's value.
func Folder(column, text string, known bool) string {
	if !known {
		text = Null
	} else if strings.EqualFold(text, "null") { // which DuckDB would take for NULL
		return fmt.Sprintf("%s=%%%02X%s", Escape(column), text[0], text[1:])
	}
	return Escape(column) + "=" + Escape(text)
}

// Escape spells a column or a value for the name of a Hive folder, as Spark does.
func Escape(text string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 || runtime.GOOS == "windows" && strings.IndexByte(" <>|", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// Folders returns the values of the Hive folders that a file is in. NULL is nil.
func Folders(path string) map[string]*string {
	folders := map[string]*string{}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		name, text, found := strings.Cut(folder, "=")
		if text == Null {
			folders[unescape(name)] = nil
		} else if found {
			folders[unescape(name)] = new(unescape(text))
		}
	}
	return folders
}

// unescape leaves a name as it is if a % in it starts no escape.
func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}
