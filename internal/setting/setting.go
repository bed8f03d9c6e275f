// Package setting defines the settings of stores and formats. The generator
// checks a spec against these definitions, and a job makes its flags from them.
package setting

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Values holds a table's settings by name. A list has several values.
type Values map[string][]string

// Setting describes one setting.
type Setting struct {
	Name, Help string
	// Default is its value when it is not set. Empty means the zero value.
	Default  string
	List     bool
	Required bool
	// Secret values may hold a password, and are never shown.
	Secret bool
	// Check reports what is wrong with a value.
	Check func(string) error
}

// Typed is a setting whose values parse as T.
type Typed[T any] struct {
	*Setting
	parse func(string) (T, error)
}

func define[T any](s Setting, parse func(string) (T, error)) Typed[T] {
	s.Check = func(text string) error {
		_, err := parse(text)
		return err
	}
	return Typed[T]{&s, parse}
}

// In returns the setting's value among values that Resolve has checked.
func (s Typed[T]) In(values Values) (parsed T) {
	if given := values[s.Name]; len(given) > 0 {
		parsed, _ = s.parse(given[len(given)-1])
	} else if s.Default != "" {
		parsed, _ = s.parse(s.Default)
	}
	return parsed
}

// Resolve expands the environment in the setting's values, in place, and checks them.
func (s *Setting) Resolve(values Values) error {
	if s.Required && len(values[s.Name]) == 0 {
		return errors.New("it must be set")
	}
	for i, text := range values[s.Name] {
		expanded, err := Expand(text, os.LookupEnv)
		if err == nil {
			err = s.Check(expanded)
		}
		if err != nil {
			return err
		}
		values[s.Name][i] = expanded
	}
	return nil
}

var reference = regexp.MustCompile(`\$\$|\$\{([A-Za-z_]\w*)(:-[^}]*)?\}|\$\{`)

// Expand replaces ${NAME}, ${NAME:-default} and $$ in text.
func Expand(text string, lookup func(string) (string, bool)) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		name, fallback := parts[1], parts[2]
		if name == "" {
			if match != "$$" {
				err = errors.New("${ must start ${NAME} or ${NAME:-default}; write $$ for a plain $")
			}
			return "$"
		}
		found, set := lookup(name)
		if found == "" && fallback != "" {
			return strings.TrimPrefix(fallback, ":-")
		}
		if !set {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return found
	})
	return expanded, err
}

// Misuse is an error in a job's flags or settings, as opposed to its data.
type Misuse struct{ error }

// Misusef returns a Misuse.
func Misusef(format string, args ...any) error { return Misuse{fmt.Errorf(format, args...)} }
