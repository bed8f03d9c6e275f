package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/templates"
)

// emitAPI declares the joiner's row types, and returns the data for the API's template. It must run after emitJob,
// which finds the readers of custom stores.
func (g *generator) emitAPI(packageName string) templates.API {
	api := templates.API{
		Header: strings.TrimPrefix(g.header(), "// "), Package: packageName, Spec: g.job.Name, Readers: g.readers,
	}
	api.HasParams = len(g.job.Params) > 0
	api.Description = prose(g.job.Descriptions.Spec)
	if !g.hasJoiner() {
		return api
	}
	stream := g.tables[g.job.Input]
	in := g.emitRow("Input", "is a row of "+g.job.Input.Name+", with the columns that the job uses. Nil is NULL.",
		stream.columns, nativeFields(stream, g.job.Input.Read()))
	api.Joiner = &templates.Joiner{InputCodec: jen.Add(in).GoString()}
	if len(g.job.Outputs) == 1 {
		api.Joiner.OutputCodec = g.emitOutputRow("Output", g.job.Outputs[0].Table)
		return api
	}
	for _, output := range g.job.Outputs {
		field := g.tables[output.Table].upper
		row := g.globals.claim(field + "Output")
		api.Joiner.Outputs = append(api.Joiner.Outputs, templates.Output{
			Field: field, Table: oneLine(output.Table.Name), Row: row, Codec: g.emitOutputRow(row, output.Table),
		})
	}
	return api
}

// emitOutputRow declares the row of a table that is written, and returns the Go expression that converts it.
func (g *generator) emitOutputRow(name string, table *ir.Table) string {
	names := g.tables[table]
	codec := g.emitRow(name, "is a row of "+table.Name+". Nil is NULL.", names.columns,
		nativeFields(names, table.Read()))
	return jen.Add(codec).GoString()
}

// hasJoiner reports whether the job can return each row's result as soon as it is given the row, whatever
// rows it was given before.
func (g *generator) hasJoiner() bool {
	holdsRows := func(step ir.Step) bool { return step.Traits().HoldsRows }
	return !g.job.IsUpdate() && !slices.ContainsFunc(g.job.Steps, holdsRows) && g.job.Dedupes() == nil
}

// emitReader declares the key and the row of a custom store, and adds to args the arguments that tie it into the job.
func (g *generator) emitReader(args *jen.Group, table *ir.Table) {
	names, upper := g.tables[table], g.relations[table.LookupJoin.Alias].upper
	reader := g.globals.claim(upper + "Reader")
	key := g.globals.claim(upper + "Key")
	row := g.globals.claim(upper + "Row")
	var keyFields []nativeField
	for i, parameter := range table.Parameters() {
		parameter.NotNull = true
		keyFields = append(keyFields, nativeField{g.parameterFields(table)[i], parameter})
	}
	rest := slices.DeleteFunc(table.Read(), func(c *schema.Column) bool {
		return slices.ContainsFunc(keyFields, func(f nativeField) bool { return f.Name == c.Name })
	})
	args.Add(g.emitRow(key, "is what "+table.Name+" is asked for.", names.params, keyFields))
	args.Add(g.emitRow(row, "is the other columns of "+table.Name+" that the job uses. Nil is NULL.", names.columns,
		nativeFields(names, rest)))
	field := g.optionFields.claim(upper)
	args.Id("options").Dot(field)
	g.readers = append(g.readers, templates.Reader{
		Field: field, Table: oneLine(table.Name), Type: reader, Key: key, Row: row,
	})
}
