// Package hive spells and reads the names of folders like month=3.
package hive

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Null is the value in the name of the folder of NULL.
const Null = "__HIVE_DEFAULT_PARTITION__"

// Folder returns the name of the folder for a column's value.
func Folder(column, text string, known bool) string {
	if !known {
		text = Null
	} else if strings.EqualFold(text, "null") { // DuckDB would take this for NULL.
		folder, _ := Literal(column, text)
		return folder
	}
	return Escape(column) + "=" + Escape(text)
}

// Literal returns a folder name that no spelling of NULL can match, by escaping a character that no tool escapes. It
// reports false if the text has no such character.
func Literal(column, text string) (folder string, can bool) {
	at := strings.IndexFunc(text, isUnreserved)
	if at < 0 {
		return Escape(column) + "=" + Escape(text), false
	}
	return fmt.Sprintf("%s=%s%%%02X%s", Escape(column), Escape(text[:at]), text[at], Escape(text[at+1:])), true
}

// isUnreserved reports whether a character needs no escape even in a URL.
func isUnreserved(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '.'
}

var escapes = regexp.MustCompile(`%[[:xdigit:]]{2}`)

func isLiteral(spelled string) bool {
	return slices.ContainsFunc(escapes.FindAllString(spelled, -1), func(escape string) bool {
		return strings.ContainsFunc(unescape(escape), isUnreserved)
	})
}

// Escape spells a column or a value for the name of a Hive folder, as Spark does.
func Escape(text string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 ||
			runtime.GOOS == "windows" && strings.IndexByte(" <>|", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// Folders returns the values of the Hive folders that a file is in. NULL is nil.
func Folders(path string) map[string]*string { return FoldersWithNulls(path, nil) }

// FoldersWithNulls is Folders with more spellings of NULL. A folder that Literal named never matches a spelling.
func FoldersWithNulls(path string, nulls []string) map[string]*string {
	folders := map[string]*string{}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		name, text, found := strings.Cut(folder, "=")
		if text == Null || found && slices.Contains(nulls, unescape(text)) && !isLiteral(text) {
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

// Canonical returns a path of folders, with slashes, in the one spelling that all of their spellings share.
func Canonical(folders string) string {
	parts := strings.Split(folders, "/")
	for i, part := range parts {
		if name, text, found := strings.Cut(part, "="); found {
			parts[i] = Escape(unescape(name)) + "=" + Escape(unescape(text))
		}
	}
	return strings.Join(parts, "/")
}

// IsHidden reports whether readers pass over a file or folder of this name, as Spark does.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}
