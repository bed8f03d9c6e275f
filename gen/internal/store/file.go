package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// file is the store of files, here or in a bucket.
type file struct{ inBucket bool }

// place returns the settings that say where they are, and the runtime's package.
func (f file) place() (_ *connector.Store, pkg string) {
	if f.inBucket {
		return connector.S3, "store/s3"
	}
	return connector.File, "store/file"
}

// fileFormat is a format's runtime package, and for each direction its settings and the arguments that make it.
type fileFormat struct {
	pkg                   string
	inputArgs, outputArgs func(*ir.Table) []ir.Arg
}

func fixed(args ...ir.Arg) func(*ir.Table) []ir.Arg { return func(*ir.Table) []ir.Arg { return args } }

func separated(usual rune) fileFormat {
	const pkg = "format/csv"
	return fileFormat{
		pkg, fixed(usual, ir.RowDecoder{Package: pkg, InRuns: true}),
		fixed(usual, ir.RowEncoder{}),
	}
}

// arrowSchemas links Arrow into a Parquet job only for the sake of durations.
func arrowSchemas(table *ir.Table) []ir.Arg {
	if slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Type.Holds(schema.Duration) }) {
		return []ir.Arg{ir.Zero{Package: "format/ipc", Name: "Schemas"}}
	}
	return []ir.Arg{nil}
}

var formatNames = []string{"csv", "tsv", "json", "parquet", "arrow", "avro", "debezium"}

var formats = map[string]fileFormat{
	"csv": separated(','),
	"tsv": separated('\t'),
	"json": {
		"format/json", fixed(ir.RowDecoder{Package: "format/json", InRuns: true}),
		fixed(ir.RowEncoder{Objects: true}),
	},
	"parquet": {"format/parquet", arrowSchemas, arrowSchemas},
	"debezium": {
		"format/debezium",
		fixed(ir.RowDecoder{Package: "format/debezium"}), nil,
	},
	"avro": {
		"format/avro", fixed(ir.RowDecoder{Package: "format/avro"}),
		fixed(),
	},
	"arrow": {"format/ipc", fixed(), fixed()},
}

// formatOf returns the name of the table's format, or nothing after a mistake.
func formatOf(from *spec.Table, mistakes *diag.List) string {
	name, valid := shaping(from, connector.FileFormat.Name, formatNames, mistakes)
	if name != "" || !valid {
		return name
	}
	path := find(from, connector.Path.Name)
	// A default in the path counts: ${ORDERS:-orders.csv} is CSV.
	usual, _ := setting.Expand(path.Value, func(string) (string, bool) { return "", true })
	name, _ = connector.Extensions(usual)
	if name != "" {
		return name
	}
	if path.Given() {
		mistakes.Add(path.Pos, "the name %s does not tell its format; set format to one of %s", path.Value,
			strings.Join(formatNames, ", "))
	} else {
		Settings(from.Settings, connector.File.Settings(connector.Source, connector.CSV), "a file",
			from.Store.Pos, mistakes)
	}
	return ""
}

// plan returns the name of the table's format, or nothing after a mistake.
func (f file) plan(from *spec.Table, table *ir.Table, isWritten bool, mistakes *diag.List) string {
	name := formatOf(from, mistakes)
	if name == "" {
		return ""
	}
	format := formats[name]
	direction, constructor, maker, args := "read", "Source", "Input", format.inputArgs
	if isWritten && format.outputArgs == nil {
		mistakes.Add(find(from, connector.FileFormat.Name).Pos, "%s is only read; a job writes json", name)
		return ""
	} else if isWritten {
		direction, constructor, maker, args = "written", "Sink", "Output", format.outputArgs
	}
	place, pkg := f.place()
	takes := accepted(place, roleOf(constructor), connector.FormatNamed(name))
	table.Settings = Settings(from.Settings, takes, fmt.Sprintf("a %s file that is %s", name, direction),
		from.Store.Pos, mistakes)
	path, kind := find(from, connector.Path.Name).Value, "file"
	if connector.IsDataset(path) {
		kind = "dataset"
	}
	table.About, table.IsColumnar = fmt.Sprintf("%s %s %s", name, kind, path), name == "parquet" || name == "arrow"
	table.Store = &ir.Call{Package: pkg, Name: constructor, Args: []ir.Arg{
		ir.TableSchema{}, &ir.Call{Package: format.pkg, Name: maker, Args: args(table)},
	}}
	return name
}

func (f file) Source(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	name := f.plan(from, table, false, mistakes)
	if name == "" {
		return
	}
	if follow, _ := shaping(from, connector.Follow.Name, []string{"true", "false"}, mistakes); follow == "true" {
		table.About, table.Follows = table.About+", followed", true
	}
	checkFollowing(from, table, mistakes)
	table.IsChangeLog = name == "debezium"
	table.Skips, table.Store.Args = true, append(table.Store.Args, ir.Conditions{})
	table.IsColumnar = name == "parquet"
	if name == "arrow" {
		table.Loads = "a column that is stored as it is declared is copied, buffer by buffer; " +
			"any other is converted, value by value"
	}
	for _, c := range from.Columns {
		if c.Meta.OfMessage() {
			mistakes.Add(c.Options["meta"].Pos, "only a message in kafka has this")
		}
	}
	checkFormatColumns(from, name, mistakes)
}

// checkFollowing reports settings that have no effect unless files are followed, and a pipe, which cannot be.
func checkFollowing(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	if whole := find(from, connector.ArrivesWhole.Name); whole.Given() && !table.Follows {
		mistakes.Add(whole.Pos, "arrives_whole has no effect without follow: true")
	}
	if table.Follows && find(from, connector.Path.Name).Value == "-" {
		mistakes.Warn(find(from, connector.Follow.Name).Pos,
			"follow has no effect on standard input, which is read until it ends")
	}
}

// checkNoKey refuses a key on a table whose store would not enforce it.
func checkNoKey(from *spec.Table, mistakes *diag.List) {
	if len(from.Key) > 0 {
		mistakes.Add(from.Key[0].Pos,
			"key has no effect on a table in %s that is written: every row is kept, even if its key repeats; remove it",
			from.Store.Value)
	}
}

// checkFormatColumns refuses the columns that a format cannot fill.
func checkFormatColumns(from *spec.Table, name string, mistakes *diag.List) {
	for _, c := range from.Columns {
		if (c.Meta == schema.Operation || c.Meta == schema.ChangeTime) && name != "debezium" {
			mistakes.Add(c.Options["meta"].Pos, "only a change log has this; its format is debezium")
		}
		if c.Meta == schema.Rest &&
			(name != "json" || slices.IndexFunc(from.Columns, isRest) != slices.Index(from.Columns, c)) {
			mistakes.Add(c.Options["rest"].Pos,
				"a table has one column of unlisted fields at most, and only if its format is json")
		}
		if len(c.Field) > 1 && formats[name].pkg == "format/csv" {
			mistakes.Add(c.Options["field"].Pos,
				"a field of CSV has one name; declare the column a struct to read JSON inside it")
		}
	}
}

func isRest(c *spec.Column) bool { return c.Meta == schema.Rest }

// WritesJSON reports whether a table is a file or a topic of JSON objects.
func WritesJSON(table *spec.Table) bool {
	if WritesMessages(table) {
		return cmp.Or(find(table, connector.FileFormat.Name).Value, "json") == "json"
	}
	_, isFile := Of(table).(file)
	return isFile && formatOf(table, diag.NewList("", "")) == "json"
}

func (f file) Sink(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	name, path := f.plan(from, table, true, mistakes), find(from, connector.Path.Name)
	checkNoKey(from, mistakes)
	switch name {
	case "parquet":
		warnOfSpark(from, table, mistakes)
	case "avro":
		checkAvroNames(from, table, mistakes)
	}
	// the job checks what depends on the environment
	if name == "" || !path.Given() || strings.HasSuffix(path.Value, "}") {
		return
	}
	if size := find(from, connector.MaxFileBytes.Name); size.Given() && !connector.IsDataset(path.Value) {
		mistakes.Warn(size.Pos, "max_file_bytes has no effect on one file; it is for a dataset, whose path ends in /")
	}
	fault, err := connector.CheckFileOutput(path.Value, connector.FormatNamed(name),
		find(from, connector.Write.Name).Value,
		find(from, connector.Compression.Name).Value, len(from.PartitionBy) > 0)
	if err != nil && !strings.Contains(find(from, connector.Compression.Name).Value, "$") {
		mistakes.Add(find(from, fault.Name).Pos, "%v", err)
	}
}

func warnOfSpark(from *spec.Table, table *ir.Table, mistakes *diag.List) {
	for _, c := range table.InFiles() {
		if part, instead := unknownToSpark(c.Type); instead != "" {
			mistakes.Warn(from.Name.Pos,
				"Spark cannot read the %s in column %s of a Parquet file; if it must, make that %s", part,
				c.Name, instead)
		}
	}
}

func unknownToSpark(t schema.Type) (part schema.Type, instead string) {
	switch {
	case t.IsTimestamp() && t.Precision == 9:
		return t, t.Kind.String()
	case t.Kind == schema.Time || t.Kind == schema.UUID:
		return t, "a string"
	}
	for i := 0; i < len(t.Fields) && instead == ""; i++ {
		part, instead = unknownToSpark(t.Fields[i].Type)
	}
	return part, instead
}

func (file) Key(*spec.Table) []spec.Text { return nil }

func (f file) Target(from *spec.Table, update *ir.Update, _ *ir.Table, mistakes *diag.List) {
	table, path := update.Match.Table, find(from, connector.Path.Name)
	f.Source(from, table, mistakes)
	if table.Store == nil {
		return
	}
	table.Store.Name, table.Loads = "Target", ""
	update.Patches, update.WholeRows = table.IsColumnar, !table.IsColumnar
	if update.Patches {
		table.Store.Args[1].(*ir.Call).Args = []ir.Arg{ir.Zero{Package: "format/ipc", Name: "Schemas"}}
	}
	switch {
	case table.IsChangeLog || table.Follows || path.Value == "-":
		mistakes.Add(from.Name.Pos, "%s is only read, so it cannot be updated", table.About)
	case formatOf(from, mistakes) == "avro":
		mistakes.Add(from.Name.Pos, "Avro files cannot be updated; write the rows again with into")
	case update.Patches && update.Mode != "copy_on_write" && !connector.IsDataset(path.Value) &&
		!strings.HasSuffix(path.Value, "}"):
		mistakes.Add(path.Pos,
			"%s leaves changes pending, which only a dataset can; its path is a folder and ends in /", update.Mode)
	}
}
