// Package infer writes a first spec from samples of its tables.
package infer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// table is what a sample showed.
type table struct {
	name, store string
	// settings are names and values in turn. A list is in its YAML form.
	settings []string
	columns  []*column
	// rows counts the rows that were read, and malformed the rows that could not be. isWhole is set if the sample is
	// the whole table.
	rows, malformed int
	isWhole         bool
	notes           []string
	key             []*column
	// stored are the columns of a file that says its own types.
	stored []schema.Field
	// dialect and nulls are the settings of those names, as far as the file's syntax shows them.
	dialect string
	nulls   []string
}

type column struct {
	name         string
	typ          schema.Type
	format, note string
	// nulls is the column's own setting nulls, if it needs one.
	nulls []string
	// guess is nil unless the type is to be found from text.
	guess *guess
	// hashes has a hash of each row's value, or 0 for NULL. It is empty for a column that cannot be in a key.
	hashes []uint64
}

var named = regexp.MustCompile(`^([\pL_][\pL\pN_]*)=(.+)$`)

// connectionString may hold a password, so no message repeats it.
var connectionString = regexp.MustCompile(`(?i)(password|pwd)\s*=|:.*@`)

var errNotURL = errors.New(
	"a table on a server is given as NAME=URL#TABLE, where the URL starts with postgres:// or mysql://")

// Spec returns a spec that joins the other tables to the first. Each sample is NAME=PATH, NAME=URL#TABLE, or a file,
// which then names its table.
func Spec(ctx context.Context, samples []string) (string, error) {
	var tables []*table
	for _, sample := range samples {
		name, _, _ := strings.Cut(filepath.Base(sample), ".")
		if match := named.FindStringSubmatch(sample); match != nil {
			name, sample = match[1], match[2]
		} else if strings.Contains(sample, "://") {
			return "", errNotURL
		}
		if _, err := os.Stat(sample); err != nil && !strings.Contains(sample, "://") &&
			connectionString.MatchString(sample) {
			return "", errNotURL
		}
		t := &table{name: plainName(name)}
		if slices.ContainsFunc(tables, func(other *table) bool { return strings.EqualFold(other.name, t.name) }) {
			return "", fmt.Errorf("two samples are named %q; name each as NAME=PATH", t.name)
		}
		read := t.readFile
		if strings.Contains(sample, "://") {
			read = t.readServer
		}
		if err := read(ctx, sample); err != nil {
			return "", fmt.Errorf("%s: %w", t.name, err)
		} else if t.columns == nil {
			return "", fmt.Errorf("%s: its sample shows no column", t.name)
		}
		tables = append(tables, t)
	}
	return write(tables, propose(tables)), nil
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

// plainName returns a name that needs no quotes as a flag.
func plainName(text string) string {
	name := notInName.ReplaceAllString(text, "_")
	if !named.MatchString(name + "=-") {
		return "t" + name
	}
	return name
}

// add adds a column, unless a spec could not declare it.
func (t *table) add(c *column) {
	switch {
	case strings.TrimSpace(c.name) == "":
		t.notes = append(t.notes, "A column without a name is left out.")
	case slices.ContainsFunc(t.columns, func(other *column) bool { return other.name == c.name }):
		t.columns = slices.DeleteFunc(t.columns, func(other *column) bool { return other.name == c.name })
		t.notes = append(t.notes,
			fmt.Sprintf("The columns named %q are left out, as they cannot be told apart.", c.name))
	case c.typ.Holds(schema.Null) || c.typ.Precision > 38:
		t.notes = append(t.notes, fmt.Sprintf("The column %q is left out, as no type holds it.", c.name))
	default:
		t.columns = append(t.columns, c)
	}
}
