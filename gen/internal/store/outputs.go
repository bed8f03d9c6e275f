package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// WarnOfOnePlace warns of each table that is written to the same place as one before it. It is no mistake, because a
// flag may send either elsewhere.
func WarnOfOnePlace(written []*spec.Table, mistakes *diag.List) {
	for i, table := range written {
		isSame := func(other *spec.Table) bool { return isOnePlace(table, other) }
		if at := slices.IndexFunc(written[:i], isSame); at >= 0 {
			mistakes.Warn(table.Store.Pos, "%q is written to the same place as %q, which the job refuses "+
				"unless a flag moves one of them", table.Name.Value, written[at].Name.Value)
		}
	}
}

// isOnePlace reports whether two tables that are written have one place, and cannot share it as a topic's writers can.
func isOnePlace(a, b *spec.Table) bool {
	if a.Store.Value != b.Store.Value || Of(a).HoldsMessages {
		return false
	}
	return !slices.ContainsFunc(Of(a).Common, func(s *setting.Setting) bool {
		namesPlace := s != connector.FileFormat.Setting && s != setting.Timeout.Setting
		return namesPlace && given(a, s).Value != given(b, s).Value
	})
}
