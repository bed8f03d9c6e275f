package setting

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Params has the text of each of a job's parameters, by name.
type Params = map[string]string

// Form says what a setting's value is made of, and so what a parameter may do inside it.
type Form uint8

// The forms.
const (
	// Plain text takes a parameter as it is.
	Plain Form = iota
	// A Path takes a parameter that stays below the folder in which it stands, and is no pattern.
	Path
	// A URL takes a parameter only after its host, and percent-encodes it.
	URL
)

// anyReference matches whatever Expand would replace. It has a name only for ${name} and ${name:-default}.
var anyReference = regexp.MustCompile(`\$\$|\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{[^}]*\}`)

// Names returns the name of each ${name} in a text.
func Names(text string) (names []string) {
	for _, match := range anyReference.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// HasOnlyParams reports whether a text names some parameter, and takes nothing from anywhere else.
func HasOnlyParams(text string, params Params) bool {
	hasParam := false
	rest := anyReference.ReplaceAllStringFunc(text, func(match string) string {
		_, isParam := params[anyReference.FindStringSubmatch(match)[1]]
		hasParam = hasParam || isParam
		if isParam || match == "$$" {
			return ""
		}
		return match
	})
	return hasParam && !strings.Contains(rest, "${")
}

// placed is where the text of a parameter lies in an expanded value.
type placed struct {
	name       string
	start, end int
}

// Expand replaces each ${name} of a parameter with the parameter's text, which is not expanded again, and expands the
// rest of the text as the function Expand does.
func (s *Setting) Expand(text string, params Params, lookup func(string) (string, bool)) (string, error) {
	var expanded strings.Builder
	var places []placed
	done := 0
	for _, span := range anyReference.FindAllStringIndex(text, -1) {
		match := anyReference.FindStringSubmatch(text[span[0]:span[1]])
		name, fallback := match[1], match[2]
		value, isParam := params[name]
		if !isParam {
			continue
		}
		before, err := Expand(text[done:span[0]], lookup)
		if err != nil {
			return "", err
		}
		expanded.WriteString(before)
		done = span[1]
		if value == "" && fallback != "" {
			expanded.WriteString(fallback)
			continue
		}
		if s.Form == URL {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		places = append(places, placed{name, expanded.Len(), expanded.Len() + len(value)})
		expanded.WriteString(value)
	}
	rest, err := Expand(text[done:], lookup)
	if err != nil {
		return "", err
	}
	expanded.WriteString(rest)
	for _, place := range places {
		if err := s.checkPlace(expanded.String(), place); err != nil {
			return "", fmt.Errorf("parameter %q %w", place.name, err)
		}
	}
	return expanded.String(), nil
}

// checkPlace reports what a parameter would do beyond being a value. Its errors do not repeat the setting, which may be
// secret.
func (s *Setting) checkPlace(text string, p placed) error {
	switch {
	case s.Form == Path:
		return checkInPath(text, p)
	case s.Form == URL:
		return checkInURL(text, p)
	case s.Secret:
		return errSecret
	}
	return nil
}

var errSecret = errors.New("cannot be a secret, since parameters are shown and stored; take that from the environment")

func checkInPath(path string, p placed) error {
	value, before := path[p.start:p.end], path[:p.start]
	isInBraces := strings.Count(before, "{") > strings.Count(before, "}")
	isInBrackets := strings.LastIndex(before, "[") > strings.LastIndex(before, "]")
	switch {
	case strings.ContainsAny(value, `*?[]{}\`), isInBraces && strings.Contains(value, ","):
		return fmt.Errorf("is %q, which a path would take for a pattern", value)
	case isInBrackets && strings.Contains(path[p.end:], "]"):
		return errors.New("cannot stand between the square brackets of a pattern")
	case path == "-" && value != "":
		return errors.New(`is "-", which a path would take for a standard stream`)
	}
	return checkSegments(path, p)
}

// checkSegments refuses a parameter that makes a part of a path empty, . or .., each of which names another folder.
func checkSegments(path string, p placed) error {
	// In a pattern, each choice between braces may be a whole part.
	start := strings.LastIndexAny(path[:p.start], "/{,") + 1
	end := len(path)
	if next := strings.IndexAny(path[p.end:], "/},"); next >= 0 {
		end = p.end + next
	}
	parts := strings.Split(path[start:end], "/")
	if start == 0 && strings.HasPrefix(path, "./") && path != "./" { // ./a is a
		parts = parts[1:]
	}
	if slices.ContainsFunc(parts, func(part string) bool { return part == "" || part == "." || part == ".." }) {
		return fmt.Errorf("is %q, which would not stay below the folder that it stands in", path[p.start:p.end])
	}
	return nil
}

// serverOptions are the keys of a URL's query that choose the server, or hand it more than a value.
var serverOptions = []string{"host", "hostaddr", "port", "socket", "service", "servicefile", "options"}

func checkInURL(address string, p placed) error {
	_, afterScheme, _ := strings.Cut(address[:p.start], "://")
	_, query, isInQuery := strings.Cut(afterScheme, "?")
	key, _, isValue := strings.Cut(query[strings.LastIndex(query, "&")+1:], "=")
	switch {
	case !strings.ContainsAny(afterScheme, "/?"), isInQuery && slices.Contains(serverOptions, key):
		return errors.New("may stand only after the host of a URL, so that it cannot choose the server; " +
			"take that from the environment or a profile")
	case isInQuery && !isValue:
		return errors.New("may be the value of a URL's option, but not its name")
	case isInQuery && strings.Contains(key, "password"):
		return errSecret
	case isInQuery:
		return nil
	}
	path, _, _ := strings.Cut(address, "?")
	return checkSegments(path, p)
}
