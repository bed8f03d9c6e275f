// Package fingerprint puts into words what a job's state depends on. A checkpoint stores those words, and resumes only
// with the same, so they are a part of its format. The command diff compares them for two specs.
package fingerprint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// InOrder is the keys of a stream whose rows wait in a job that has a dedupe.
const InOrder = "a dedupe"

// Table describes the entries of a table in the state of a join that waits. keys says how its rows are keyed, if at
// all.
func Table(of *schema.Table, keys string) (parts []string) {
	for _, c := range of.Read() {
		part := "column " + schema.Quote(c.Name) + " " + c.Type.String()
		if c.Meta == schema.Absence {
			part = "a default for column " + schema.Quote(c.Name)
		} else if c.NotNull {
			part += " not null"
		}
		parts = append(parts, part)
		if c.Meta.String() != "" { // which the spec has declared
			parts = append(parts, fmt.Sprintf("meta %s in column %s", c.Meta, schema.Quote(c.Name)))
		}
	}
	parts = append(parts, "the time "+of.Time)
	if keys != "" {
		parts = append(parts, keys)
	}
	return slices.Sorted(slices.Values(parts))
}

// DeclaredKey describes the one keying of a versioned table that declares a key.
func DeclaredKey(of *schema.Table) string { return strings.Join(of.Key, ", ") }

// Keyings returns the keys of a versioned table, given each of its keyings.
func Keyings(keyings []string) string {
	return "the key (" + strings.Join(keyings, ") and the key (") + ")"
}

// Dedupe describes the keys of a dedupe. time is nil unless it forgets them.
func Dedupe(key []string, time *schema.Column) string {
	words := "(" + strings.Join(key, ", ") + ")"
	if time != nil {
		words += fmt.Sprintf(" within the time %s %s", schema.Quote(time.Name), time.Type)
	}
	return words
}

// Differences says what the state has and the job does not, and the other way round.
func Differences(of string, stored, now []string) (found []string) {
	for _, side := range []struct {
		who        string
		has, other []string
	}{{"the state", stored, now}, {"the job", now, stored}} {
		only := slices.DeleteFunc(slices.Clone(side.has), func(part string) bool {
			return slices.Contains(side.other, part)
		})
		if len(only) > 0 {
			found = append(found, fmt.Sprintf("of %s, only %s has %s", of, side.who, strings.Join(only, ", ")))
		}
	}
	return found
}
