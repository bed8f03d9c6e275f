package connector

import (
	"path"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// Formats lists every format.
var Formats = []*Format{CSV, TSV, JSON, Parquet, Arrow, Avro, Debezium}

// Format describes an encoding of rows.
type Format struct {
	// Name is the value of the setting format that chooses it.
	Name string
	// InFiles and InMessages have its roles and settings in each kind of store.
	InFiles, InMessages Roles

	// IsText is set if its files are lines of text. Such a file is compressed as a whole, and may be read as it grows.
	IsText bool
	// IsSeparated is set if a record is a flat list of fields with a separator between them.
	IsSeparated bool
	// RecordsNameFields is set if each record says which fields it has, so that one may lack a declared column.
	RecordsNameFields bool
	// IsChangeLog is set if its records are changes to rows.
	IsChangeLog bool
	// IsColumnar is set if a file keeps each column by itself, with its type.
	IsColumnar bool
	// HasStatistics is set if a file has bounds by which parts of it can be left unread.
	HasStatistics bool
	// TakesPatches is set if an update can write some columns of some rows, and need not write whole rows again.
	TakesPatches bool

	extensions   []string
	compressions compressions
}

// compressions are the values of Compression that a format lacks, and the message that refuses one of them.
type compressions struct {
	lacks   []string
	refusal string
}

// FormatNamed returns the format of a name, or nil.
func FormatNamed(name string) *Format {
	for _, format := range Formats {
		if format.Name == name {
			return format
		}
	}
	return nil
}

// Extensions returns the name of the format and the compression (gz or zst) that a file's name implies. Either may be
// empty.
func Extensions(name string) (format, compression string) {
	name = strings.ToLower(name)
	if last := path.Ext(name); last == ".gz" || last == ".zst" {
		name = strings.TrimSuffix(name, last)
		compression = last[1:]
	}
	for _, each := range Formats {
		if slices.Contains(each.extensions, path.Ext(name)) {
			return each.Name, compression
		}
	}
	return "", compression
}

// formatSetting returns the setting that chooses among a store's formats.
func formatSetting(formats []*Format, byDefault string) setting.Typed[string] {
	var names []string
	for _, format := range formats {
		names = append(names, format.Name)
	}
	return setting.Define(setting.Setting{
		Name: "format", Compiled: true, Choices: names,
		Help: "one of " + strings.Join(names, ", ") + "; by default " + byDefault,
	}, setting.AnyText)
}
