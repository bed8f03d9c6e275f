package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// WarnOfLookupSettings names the settings of lookups on a table that is read, but that no join looks up.
// The check of a scan cannot tell by itself, as another join may look the same table up.
func WarnOfLookupSettings(from *spec.Table, mistakes *diag.List) {
	if _, looksUp := Of(from).(Lookups); !looksUp {
		return
	}
	ofLookups := []string{setting.MaxKeys.Name, setting.Connections.Name, setting.RetryFor.Name}
	for _, s := range from.Settings {
		if slices.Contains(ofLookups, s.Name.Value) {
			mistakes.Warn(s.Name.Pos, "%s has no effect: it is for lookups, and %s is only read from start to end",
				s.Name.Value, from.Name.Value)
		}
	}
}
