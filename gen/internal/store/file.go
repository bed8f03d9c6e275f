package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

type file struct{}

// fileFormat is a format's runtime package, and for each direction its settings and the arguments that make it.
type fileFormat struct {
	pkg                   string
	reading, writing      []*setting.Setting
	inputArgs, outputArgs func(*ir.Table) []ir.Arg
}

func fixed(args ...ir.Arg) func(*ir.Table) []ir.Arg { return func(*ir.Table) []ir.Arg { return args } }

func separated(usual rune) fileFormat {
	const pkg = "format/csv"
	return fileFormat{pkg, setting.CSVInput, setting.CSVOutput, fixed(usual, ir.RowDecoder{Package: pkg}), fixed(usual, ir.RowEncoder{})}
}

// arrowSchemas links Arrow into a Parquet job only for the sake of durations.
func arrowSchemas(table *ir.Table) []ir.Arg {
	if slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Type.Holds(schema.Duration) }) {
		return []ir.Arg{ir.Zero{Package: "format/ipc", Name: "Schemas"}}
	}
	return []ir.Arg{nil}
}

var formatNames = []string{"csv", "tsv", "json", "parquet", "arrow"}

var formats = map[string]fileFormat{
	"csv":     separated(','),
	"tsv":     separated('\t'),
	"json":    {"format/json", setting.JSONInput, nil, fixed(ir.RowDecoder{Package: "format/json"}), fixed(ir.RowEncoder{Objects: true})},
	"parquet": {"format/parquet", nil, setting.ColumnarOutput, arrowSchemas, arrowSchemas},
	"arrow":   {"format/ipc", nil, setting.ColumnarOutput, fixed(), fixed()},
}

// formatOf returns the name of the table's format, or nothing after a mistake.
func formatOf(from *spec.Table, mistakes *diag.List) string {
	name, valid := shaping(from, setting.FormatName, formatNames, mistakes)
	if name != "" || !valid {
		return name
	}
	path := find(from, setting.Path.Name)
	// A default in the path counts: ${ORDERS:-orders.csv} is CSV.
	usual, _ := setting.Expand(path.Value, func(string) (string, bool) { return "", true })
	if name, _ = setting.Extensions(usual); name != "" {
		return name
	}
	if path.Given() {
		mistakes.Add(path.Pos, "the name %s does not tell its format; set format to one of %s", path.Value, strings.Join(formatNames, ", "))
	} else {
		Settings(from.Settings, slices.Concat([]*setting.Setting{setting.Path.Setting}, setting.CSVInput), "a file", from.Store.Pos, mistakes)
	}
	return ""
}

func planFile(from *spec.Table, table *ir.Table, format, direction string, takes []*setting.Setting, mistakes *diag.List) {
	takes = append([]*setting.Setting{setting.Path.Setting, checkedElsewhere(setting.FormatName)}, takes...)
	table.Settings = Settings(from.Settings, takes, fmt.Sprintf("a %s file that is %s", format, direction), from.Store.Pos, mistakes)
	table.About = fmt.Sprintf("%s file %s", format, find(from, setting.Path.Name).Value)
}

func (file) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	name := formatOf(from, mistakes)
	if name == "" {
		return
	}
	format := formats[name]
	planFile(from, table, name, "read", append([]*setting.Setting{setting.Refresh.Setting}, format.reading...), mistakes)
	table.Store = &ir.Call{Package: "store/file", Name: "Source", Args: []ir.Arg{
		ir.TableSchema{}, &ir.Call{Package: format.pkg, Name: "Input", Args: format.inputArgs(table)},
	}}
	for _, c := range from.Columns {
		if len(c.Field) > 1 && format.pkg == "format/csv" {
			mistakes.Add(c.Options["field"].Pos, "a field of CSV has one name; declare the column a struct to read JSON inside it")
		}
	}
}

func (file) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	name := formatOf(from, mistakes)
	if name == "" {
		return
	}
	format := formats[name]
	planFile(from, table, name, "written", append([]*setting.Setting{setting.Write.Setting}, format.writing...), mistakes)
	table.Store = &ir.Call{Package: "store/file", Name: "Sink", Args: []ir.Arg{
		ir.TableSchema{}, &ir.Call{Package: format.pkg, Name: "Output", Args: format.outputArgs(table)},
	}}
	if codec := find(from, setting.Compression.Name); name == "arrow" && (codec.Value == "snappy" || codec.Value == "gzip") {
		mistakes.Add(codec.Pos, "Arrow has no %s compression, only zstd, lz4 and none", codec.Value)
	}
}

func (file) NeedsKey() bool { return false }
