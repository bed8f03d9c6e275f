package store

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// DivideSettings returns the settings of a table that is both joined and has another role, for each of the two. One
// that neither takes stays with the other role, which reports it.
func DivideSettings(from *spec.Table, role connector.Role) (joined, other []spec.Setting) {
	for _, given := range from.Settings {
		isRead := Takes(from, connector.Source, given.Name.Value)
		if isRead {
			joined = append(joined, given)
		}
		if !isRead || Takes(from, role, given.Name.Value) {
			other = append(other, given)
		}
	}
	return joined, other
}

// Takes reports whether a table's store has a setting in a role.
func Takes(from *spec.Table, role connector.Role, name string) bool {
	r := &request{store: Of(from).Store, from: from, role: role}
	if r.given(connector.IcebergCatalog.Setting).Value == "rest" {
		r.store = connector.IcebergREST
	}
	return slices.ContainsFunc(r.accepted(FormatOf(from)), func(s *setting.Setting) bool { return s.Name == name })
}

// FormatOf returns the format of a table of files, or the first format of any other store. It may be nil.
func FormatOf(from *spec.Table) *connector.Format {
	r := &request{store: Of(from).Store, from: from, mistakes: diag.NewList("", "")}
	switch {
	case r.store.Partitions == connector.FolderPartitions:
		return r.fileFormat()
	case r.store.Formats != nil:
		return r.store.Formats[0]
	}
	return nil
}

// Setting returns the first value that the spec gives a setting of a table, or else nothing.
func Setting(from *spec.Table, of *setting.Setting) string { return given(from, of).Value }

// WriteMode returns the write of a table that is written, and where the spec says so. It is empty for a store that has
// no such setting, or whose default depends on the path.
func WriteMode(from *spec.Table) spec.Text {
	for _, write := range Of(from).Roles[connector.Sink] {
		if write.Name != connector.Write.Name {
			continue
		}
		if mode := given(from, write); mode.Given() {
			return mode
		}
		return spec.Text{Value: write.Default, Pos: from.Name.Pos}
	}
	return spec.Text{Pos: from.Name.Pos}
}

// placeSettings are those that say where a table is, in any store but a topic's.
var placeSettings = []*setting.Setting{
	connector.Path.Setting, connector.Endpoint.Setting, connector.CatalogURL.Setting, connector.Warehouse.Setting,
	connector.SQLSchema.Setting, connector.SQLTable.Setting, connector.KeyTemplate.Setting,
}

// IsSamePlace reports whether the spec puts two tables in one place, as far as their settings show.
func IsSamePlace(a, b *spec.Table) bool {
	if a.Store.Value != b.Store.Value || Of(a).HoldsMessages || Of(a).Store == connector.Custom ||
		given(a, connector.Path.Setting).Value == "-" {
		return false
	}
	return !slices.ContainsFunc(placeSettings, func(s *setting.Setting) bool {
		own, other := given(a, s).Value, given(b, s).Value
		return own != other && (s.Form != setting.Path || path.Clean(own) != path.Clean(other))
	})
}

// IsSameTable is IsSamePlace for the tables of two specs, in which one topic or one pipe may be written by both.
func IsSameTable(a, b *spec.Table) bool {
	if a.Store.Value == b.Store.Value && Of(a).HoldsMessages {
		return Setting(a, connector.Topic.Setting) == Setting(b, connector.Topic.Setting)
	}
	return IsSamePlace(a, b) || Setting(a, connector.Path.Setting) == "-" && Setting(b, connector.Path.Setting) == "-"
}

// MayBeDataset reports whether a table's path is a folder's, or is left to a variable that has no default.
func MayBeDataset(from *spec.Table) bool {
	path := given(from, connector.Path.Setting)
	usual, _ := setting.Expand(path.Value, func(string) (string, bool) { return "", true })
	return connector.IsDataset(usual) || endsInVariable(path) && filepath.Ext(usual) == ""
}

// EndlessTable returns a table that is read as a stream and does not end, or nil. It leaves to the job one whose end
// comes from a variable.
func EndlessTable(s *spec.Spec) *spec.Table {
	for _, table := range s.Tables {
		isOpen := strings.Contains(given(table, connector.Stop.Setting).Value, "${") ||
			given(table, connector.Path.Setting).Value == "-"
		if isReadAsStream(s, table) && mayBeEndless(table) && !isOpen {
			return table
		}
	}
	return nil
}
