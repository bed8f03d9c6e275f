package emit

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// emitTables declares each table's description, and the struct of its vectors.
func (g *generator) emitTables() {
	for _, table := range g.job.Tables() {
		names := g.tables[table]
		var columns []jen.Code
		var vectors []vector
		for i := range table.Columns {
			c := &table.Columns[i]
			columns = append(columns, g.columnComment(c).Add(describeColumn(c)))
			if !c.Unread {
				vectors = append(vectors, vector{names.field(c), c.Type, aboutColumn(c)})
			}
		}
		g.declare("tables",
			g.tableComment(table, commentLine("%s describes the table %s.", names.schema, table.Name))...).
			Func().Id(names.schema).Params().Op("*").Qual(schemaPkg, "Table").Block(
			jen.Return(jen.Op("&").Qual(schemaPkg, "Table").Add(multiline(describeTable(table, columns)...))),
		)
		g.emitSet(names.columns, "holds the columns of "+table.Name+" that the job uses", vectors)
	}
}

func describeTable(table *ir.Table, columns []jen.Code) []jen.Code {
	fields := []jen.Code{
		keyed("Name", jen.Lit(table.Name)),
		keyed("Columns", jen.Index().Qual(schemaPkg, "Column").Add(multiline(columns...))),
	}
	if table.Time != "" {
		fields = append(fields, keyed("Time", jen.Lit(table.Time)))
	}
	if table.Key != nil && (table.KeyIndex == nil || table.IsChangeLog || table.Waits) {
		fields = append(fields, keyed("Key", jen.Index().String().Add(literals(table.Key))))
	}
	if table.Identity != nil {
		fields = append(fields, keyed("Identity", jen.Index().String().Add(literals(table.Identity))))
	}
	fields = append(fields, describeLayout(table)...)
	var predicates, filters []jen.Code
	for _, p := range table.Predicates {
		parts := []jen.Code{keyed("Column", jen.Lit(p.Column)), keyed("Operator", jen.Lit(p.Operator))}
		if p.Nocase {
			parts = append(parts, keyed("Nocase", jen.True()))
		}
		predicates = append(predicates, jen.Values(parts...))
	}
	for _, f := range table.Filters {
		filters = append(filters, jen.Values(keyed("Column", jen.Lit(f.Column)), keyed("Test", jen.Lit(f.Test))))
	}
	if predicates != nil {
		fields = append(fields,
			keyed("Predicates", jen.Index().Qual(schemaPkg, "Predicate").Add(multiline(predicates...))))
	}
	if filters != nil {
		fields = append(fields, keyed("Filters", jen.Index().Qual(schemaPkg, "Filter").Add(multiline(filters...))))
	}
	return append(fields, keyed("Settings", settingValues(table.Settings)))
}

func aboutColumn(c *schema.Column) string {
	switch {
	case c.Meta == schema.Absence:
		return "true where the store lacks " + schema.Quote(c.Name)
	case c.Meta == schema.Change:
		return "what the row does to the table"
	case c.Meta == schema.Unchanged:
		return "true where the log has left a value out: " + schema.Quote(c.Name)
	case c.Meta == schema.Deletion:
		return "true where the row deletes its key"
	case c.NotNull:
		return "the column " + schema.Quote(c.Name) + ": " + c.Type.String() + " not null"
	}
	return "the column " + schema.Quote(c.Name) + ": " + c.Type.String()
}

var metaNames = map[schema.Meta]string{
	schema.FileName: "FileName", schema.LineNumber: "LineNumber", schema.Absence: "Absence",
	schema.Operation: "Operation", schema.ChangeTime: "ChangeTime", schema.Change: "Change", schema.Rest: "Rest",
	schema.MessagePartition: "MessagePartition", schema.MessageOffset: "MessageOffset", schema.MessageKey: "MessageKey",
	schema.MessageHeaders: "MessageHeaders", schema.MessageTimestamp: "MessageTimestamp", schema.Deletion: "Deletion",
	schema.Unchanged: "Unchanged",
}

func describeColumn(c *schema.Column) jen.Code {
	return jen.ValuesFunc(func(fields *jen.Group) {
		set := func(present bool, name string, value jen.Code) {
			if present {
				fields.Add(keyed(name, value))
			}
		}
		set(true, "Name", jen.Lit(c.Name))
		set(true, "Type", schemaType(c.Type))
		set(c.NotNull, "NotNull", jen.True())
		set(len(c.Field) > 0, "Field", jen.Index().String().Add(literals(c.Field)))
		set(c.Format != "", "Format", jen.Lit(c.Format))
		set(c.Zone != "", "Zone", jen.Lit(c.Zone))
		set(c.Nulls != nil, "Nulls", jen.Index().String().Add(literals(c.Nulls)))
		set(c.Meta != schema.Data, "Meta", jen.Qual(schemaPkg, metaNames[c.Meta]))
		set(c.HasDefault, "HasDefault", jen.True())
		set(c.Essential, "Essential", jen.True())
		set(c.WrittenTo != nil, "WrittenTo", jen.Index().String().Add(literals(c.WrittenTo)))
		set(c.UsedParts != nil, "UsedParts", jen.Index().String().Add(literals(c.UsedParts)))
		set(c.Gathered, "Gathered", jen.True())
		set(c.CopyOf != "", "CopyOf", jen.Lit(c.CopyOf))
		set(c.Unread, "Unread", jen.True())
	})
}

func settingValues(values setting.Values) jen.Code {
	var entries []jen.Code
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, jen.Lit(name).Op(":").Add(literals(values[name])))
	}
	return jen.Qual(settingPkg, "Values").Add(multiline(entries...))
}

// storeCall returns the call that makes a table's store, or an argument of that call. It declares the functions that
// the result refers to.
func (g *generator) storeCall(table *ir.Table, arg ir.Arg) jen.Code {
	switch arg := arg.(type) {
	case *ir.Call:
		return g.runtime(arg.Package, arg.Name).CallFunc(func(args *jen.Group) {
			for _, inner := range arg.Args {
				switch inner.(type) {
				case ir.Conditions:
					g.emitConditions(args, table)
				case ir.UserReader:
					g.emitReader(args, table)
				default:
					args.Add(g.storeCall(table, inner))
				}
			}
		})
	case ir.AsRead:
		return g.storeCall(table.Upsert.Stored, arg.Arg)
	case ir.TableSchema:
		return g.withBoundFilters(table, jen.Id(g.tables[table].schema).Call())
	case ir.RowDecoder:
		return g.emitDecoder(table, arg)
	case ir.RowEncoder:
		return g.emitEncoder(table, arg.Objects)
	case ir.KeySerializer:
		return g.emitKeySerializer(table)
	case ir.ReplaceWhere:
		return g.emitReplace(table)
	case ir.Zero:
		return g.runtime(arg.Package, arg.Name).Values()
	case rune:
		return jen.LitRune(arg)
	}
	return jen.Nil()
}

// method returns a method of a table's struct as a function.
func (t *tableNames) method(name string) jen.Code {
	if t.evaluated[name] {
		return jen.Id(t.evaluator).Values(jen.Id(paramsVariable)).Dot(name)
	}
	return jen.Parens(jen.Op("*").Id(t.columns)).Dot(name)
}
