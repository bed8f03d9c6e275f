// Package setting is how a setting is defined, parsed and checked. It also defines the settings that belong to no one
// store or format; package connector has the others.
package setting

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	// Form decides what a parameter may do inside a value.
	Form Form
	// Compiled is set if the setting shapes the generated code. It then has no flag, cannot come from the environment,
	// and must be one of Choices, if there are any.
	Compiled bool
	Choices  []string
	// Requires, unless it is nil, is a compiled setting that must be true for this one to have an effect.
	Requires *Setting
	// Check reports what is wrong with a value.
	Check func(string) error
}

// Typed is a setting whose values parse as T.
type Typed[T any] struct {
	*Setting
	parse func(string) (T, error)
}

// Define returns a setting whose values are read by parse.
func Define[T any](s Setting, parse func(string) (T, error)) Typed[T] {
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

// All returns the parsed values of a list.
func (s Typed[T]) All(values Values) (all []T) {
	for _, text := range values[s.Name] {
		parsed, _ := s.parse(text)
		all = append(all, parsed)
	}
	return all
}

// IsIn reports whether the setting is given.
func (s *Setting) IsIn(values Values) bool { return len(values[s.Name]) > 0 }

// HasEffect reports whether values turn on the setting that this one requires, if there is one.
func (s *Setting) HasEffect(values Values) bool {
	return s.Requires == nil || slices.Contains(values[s.Requires.Name], "true")
}

// Resolve expands the parameters and the environment in the setting's values, in place, and checks them.
func (s *Setting) Resolve(values Values, params Params, from *Environment) error {
	if s.Required && len(values[s.Name]) == 0 {
		return errors.New("it must be set")
	}
	for i, text := range values[s.Name] {
		expanded, err := from.Expand(s, text, params)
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

var reference = regexp.MustCompile(`\$\$|\$\{([A-Za-z_]\w*)(:-[^}]*)?\}|\$\{file:([^}]+)\}|\$\{`)

// Expand replaces ${NAME}, ${NAME:-default}, ${file:PATH} and $$ in text. It looks a file up as file:PATH.
func Expand(text string, lookup func(string) (string, bool)) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		name, fallback := parts[1], parts[2]
		if path := parts[3]; path != "" {
			if failure := checkFilePath(path); failure != nil {
				err = failure
				return ""
			}
			name = filePrefix + path
		}
		if name == "" {
			if match != "$$" {
				err = errors.New("${ must start ${NAME}, ${NAME:-default} or ${file:PATH}; write $$ for a plain $")
			}
			return "$"
		}
		if strings.Contains(fallback, "${") {
			err = errors.New(
				"the default of ${NAME:-default} is taken as it is written, so it cannot hold another ${...}")
			return ""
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
