package store

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// Settings checks the given settings against the accepted ones, and returns their values. owner is what messages call
// the thing that has the settings, and at is its position.
func Settings(
	given []spec.Setting, accepted []*setting.Setting, owner string, at diag.Pos, mistakes *diag.List,
) setting.Values {
	var names []string
	for _, s := range accepted {
		names = append(names, s.Name)
	}
	values := setting.Values{}
	// An unknown name may be a misspelling of a required one, which is then not reported as missing too.
	hasUnknown := false
	for _, s := range given {
		switch known := slices.Index(names, s.Name.Value); {
		case known >= 0:
			values[s.Name.Value] = checkValues(s, accepted[known], mistakes)
		case belongsInLayout(s.Name.Value, names):
			mistakes.Add(s.Name.Pos, "%s goes beside the store, as layout: {%[1]s: ...}", s.Name.Value)
		default:
			hasUnknown = true
			reportUnknown(s.Name, names, owner, mistakes)
		}
	}
	for _, s := range accepted {
		if s.Required && values[s.Name] == nil && !hasUnknown {
			mistakes.Add(at, "%s needs the setting %s", owner, s.Name)
		}
	}
	if fault, err := connector.CheckText(values); err != nil {
		i := slices.IndexFunc(given, func(s spec.Setting) bool { return s.Name.Value == fault.Name })
		mistakes.Add(given[i].Name.Pos, "%v", err)
	}
	return values
}

func belongsInLayout(name string, accepted []string) bool {
	return name == "partition_by" || name == "sort_by" || slices.Contains(accepted, "layout."+name)
}

var partsOfURL = []string{"password", "user", "host", "port", "database"}

func reportUnknown(name spec.Text, accepted []string, owner string, mistakes *diag.List) {
	if slices.Contains(accepted, "url") && slices.Contains(partsOfURL, name.Value) {
		mistakes.Add(name.Pos, "the %s is part of url, and a password goes there as ${NAME}, from the environment",
			name.Value)
		return
	}
	if slices.Contains([]string{"replace_where", "delete_when", "key", "columns"}, name.Value) {
		mistakes.Add(name.Pos, "%s belongs to the table, so it goes beside its store and not inside it", name.Value)
		return
	}
	if strings.HasPrefix(name.Value, "layout.") {
		accepted = append(slices.Clip(accepted), "layout.partition_by", "layout.sort_by")
	}
	mistakes.Add(name.Pos, "%s has no setting %q%s", owner, name.Value, diag.Suggest(name.Value, accepted))
}

// checkValues returns the values of a setting. The result is not nil, even for an empty list.
func checkValues(given spec.Setting, definition *setting.Setting, mistakes *diag.List) []string {
	if given.IsList && !definition.List {
		mistakes.Add(given.Name.Pos, "%s takes one value, not a list", definition.Name)
	}
	values := []string{}
	for _, v := range given.Values {
		if err := checkValue(definition, v.Value); err != nil {
			mistakes.Add(v.Pos, "%s: %v", definition.Name, err)
		}
		values = append(values, v.Value)
	}
	return values
}

// checkValue leaves a compiled setting to its store's planner, and a value from the environment to the job.
func checkValue(s *setting.Setting, text string) error {
	if s.Compiled {
		return nil
	}
	if s.Secret && hasPassword(text) {
		return errors.New(
			"a password must not be written in a spec; take it, or the whole URL, from the environment with ${NAME}")
	}
	usesEnvironment := false
	expanded, err := setting.Expand(text, func(string) (string, bool) {
		usesEnvironment = true
		return "", true
	})
	if err != nil || usesEnvironment {
		return err
	}
	return s.Check(expanded)
}

var (
	withoutDefault = regexp.MustCompile(`\$\{(\w+(:-)?|file:[^-}][^}]*)\}`)
	beforeDefault  = regexp.MustCompile(`\$\{\w+:-`)
	password       = regexp.MustCompile(`(?i)://[^:/]*:[^@]+@|://.*:.*@.*@|password *= *[^&\s]`)
)

// hasPassword reports whether a password is written in a URL, or in the default of a ${NAME:-default} there.
func hasPassword(url string) bool {
	url = withoutDefault.ReplaceAllString(url, "")
	// A default for the user's name holds no password, though it has a colon.
	return password.MatchString(beforeDefault.ReplaceAllString(url, ""))
}

// checkFromEnvironment refuses a setting whose whole value is a secret, unless it comes from the environment.
func (r *request) checkFromEnvironment(s *setting.Setting) {
	secret := r.given(s)
	if written := withoutDefault.ReplaceAllString(secret.Value, ""); strings.Trim(written, ":") != "" {
		r.mistakes.Add(secret.Pos,
			"a password must not be written in a spec; take it from the environment with ${NAME}")
	}
}

// given returns the first value that a table gives a setting.
func given(table *spec.Table, definition *setting.Setting) spec.Text {
	for _, s := range table.Settings {
		if s.Name.Value == definition.Name && len(s.Values) > 0 {
			return s.Values[0]
		}
	}
	return spec.Text{}
}

// WarnOfLookupSettings names the settings of lookups on a table that is read, but that no join looks up. Planning a
// scan cannot find these by itself, because another join may look the same table up.
func WarnOfLookupSettings(from *spec.Table, mistakes *diag.List) {
	if !Of(from).Roles.Has(connector.Lookup) {
		return
	}
	ofLookups := []string{setting.MaxKeys.Name, setting.Connections.Name}
	if given(from, connector.Follow.Setting).Value != "true" {
		ofLookups = append(ofLookups, setting.RetryFor.Name)
	}
	for _, s := range from.Settings {
		if slices.Contains(ofLookups, s.Name.Value) {
			mistakes.Warn(s.Name.Pos, "%s has no effect: it is for lookups, and %q is only read from start to end",
				s.Name.Value, from.Name.Value)
		}
	}
}
