package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// updateSink declares what an update calls, and returns its sink. steps are the stages of an update in place.
func (g *generator) updateSink(output *ir.Output, steps []jen.Code) jen.Code {
	u := output.Update
	target := g.storeCall(u.Match.Table, u.Match.Table.Store)
	g.emitChanges(u)
	var fields []jen.Code
	set := func(present bool, name string, value jen.Code) {
		if present {
			fields = append(fields, keyed(name, value))
		}
	}
	set(u.Patches, "Mode", g.runtime("update", upperName(u.Mode)))
	set(true, "Updated", jen.Id(g.tables[output.Table].schema).Call())
	if u.Insert != nil {
		set(true, "Inserted", jen.Id(g.tables[u.Insert.Table].schema).Call())
		set(true, "Given", jen.Lit(len(u.Insert.Columns)))
	}
	set(u.DeleteWhen != nil, "Deletes", jen.True())
	set(u.SetsNothing, "SetsNothing", jen.True())
	set(u.Unrepeatable != "", "Unrepeatable", jen.Lit(u.Unrepeatable))
	set(u.HasStream, "Changes", jen.Id("changesTable").Call())
	set(u.InPlace, "InPlace", jen.True())
	set(u.ByKey, "ByKey", jen.True())
	set(u.OrderedBy != nil, "OrderedBy", g.keyColumns(u.OrderedBy))
	set(u.Match.RejectMisses, "RejectMisses", jen.True())
	set(true, "NewWorker", g.updateWorker(output, steps))
	return g.runtime("update", "Of").Call(target, g.runtime("update", "Plan").Add(multiline(fields...)))
}

func (g *generator) keyColumns(columns []ir.KeyColumn) jen.Code {
	if columns == nil {
		return jen.Nil()
	}
	return jen.Index().Add(g.runtime("update", "KeyColumn")).ValuesFunc(func(list *jen.Group) {
		for _, c := range columns {
			fields := []jen.Code{keyed("Name", jen.Lit(c.Name))}
			if c.Width > 0 {
				fields = append(fields, keyed("Width", jen.Lit(c.Width)))
			}
			list.Values(fields...)
		}
	})
}

// emitChanges makes the worker a column.Set of the vectors that an update keeps from its stream.
func (g *generator) emitChanges(u *ir.Update) {
	var addresses, copies, columns []jen.Code
	for _, c := range u.Changes {
		names := g.relations[c.Alias]
		vector := func(of string) *jen.Statement { return jen.Id(of).Dot(names.member).Dot(names.field(c.Column)) }
		addresses = append(addresses, jen.Op("&").Add(vector("w")))
		copies = append(copies,
			vector("out").Dot("AppendAll").Call(jen.Op("&").Add(vector("w"))))
		shown := &schema.Column{Name: c.Name, Type: c.Type, Meta: c.Meta}
		if c.Alias != g.job.Input.Name {
			shown.Name = c.Alias + "." + c.Name
			shown.Gathered = true
		}
		columns = append(columns, describeColumn(shown))
	}
	method := func(name, comment string) *jen.Statement {
		return g.declare("update", commentLine(comment, name)).Func().Params(jen.Id("w").Op("*").Id("worker")).Id(name)
	}
	method("Vectors", "%s implements column.Set, for the columns that make a change.").Params().Index().Qual(columnPkg,
		"Vector").Block(
		jen.Return(jen.Index().Qual(columnPkg, "Vector").Add(multiline(addresses...))),
	)
	method("appendChanges", "%s copies the batch's changes to the end of out.").
		Params(jen.Id("out").Op("*").Id("worker")).Block(copies...)
	if u.HasStream {
		g.declare("update", commentLine("changesTable describes the columns that make a change.")).Func().
			Id("changesTable").Params().Op("*").
			Qual(schemaPkg, "Table").Block(
			jen.Return(jen.Op("&").Qual(schemaPkg, "Table").
				Values(keyed("Columns", jen.Index().Qual(schemaPkg, "Column").Add(multiline(columns...))))),
		)
	}
}

// updateTests returns the worker's fields for the stages that say what a change does to a row of its key.
func (g *generator) updateTests(u *ir.Update) (fields []jen.Code) {
	set := func(name string, stages ...jen.Code) {
		if stages != nil {
			fields = append(fields, keyed(name, jen.Index().Qual(flowPkg, "Stage").Values(stages...)))
		}
	}
	var on []jen.Code
	if !u.InPlace {
		on = g.clockStages()
	}
	if u.On != nil {
		on = append(on, g.filterStage("matching", u.On))
	}
	set("On", on...)
	if u.Where != nil {
		stage := g.filterStage("hitting", u.Where)
		if u.InPlace {
			stage = named("where "+u.Where.SQL, stage)
		}
		set("Where", stage)
	}
	if u.DeleteWhen != nil {
		set("Keeps", g.filterStage("notDeleting", u.DeleteWhen.NotTrue()))
	}
	return fields
}

// insertPipeline returns the pipeline that leads from a change which matches no row to the row that it inserts.
func (g *generator) insertPipeline(u *ir.Update) jen.Code {
	p := &pipeline{g: g, stages: g.clockStages(), suffix: g.outputSuffix(u.Insert)}
	if u.DeletesWithoutRow != nil {
		p.stages = append(p.stages, g.filterStage("inserting", u.DeletesWithoutRow.NotTrue()))
	}
	p.add(u.Insert.Steps)
	return p.call(jen.Id("w"), g.emitAppender(u.Insert))
}

// updateWorker returns the constructor of the worker that matches changes with rows.
func (g *generator) updateWorker(output *ir.Output, steps []jen.Code) jen.Code {
	u := output.Update
	names := g.relations[u.Match.Alias]
	g.addWorkerField(names.member, names.columns)
	ofChanges := g.streamFrame("joins", "keysOfChanges")
	ofRows := g.tableFrame(u.Match.Table, "keys")
	ofChanges.emitKeys(u.Match.JoinKey)
	ofRows.emitKeys(u.Match.Index.JoinKey, batchParam())
	var fields []jen.Code
	if u.InPlace {
		fields = append(fields, keyed("Steps", jen.Index().Qual(flowPkg, "Stage").Add(multiline(steps...))))
	}
	fields = append(fields, g.updateTests(u)...)
	p := &pipeline{g: g}
	p.add(output.Steps)
	fields = append(fields, keyed("Pipeline", p.call(jen.Id("w"), g.emitAppender(output))))
	if u.Insert != nil {
		fields = append(fields, keyed("Insert", g.insertPipeline(u)))
	}
	fields = append(fields,
		keyed("Target", address(names.member)),
		keyed("Keys", g.startingBatch(ofChanges.name)),
		keyed("TargetKeys", ofRows.boundTo(names.member, "keys")),
	)
	if u.Match.Bounds != nil {
		ofChanges := g.streamFrame("joins", "boundsOfChanges")
		ofRows := g.tableFrame(u.Match.Table, "bounds")
		ofChanges.emitBounds(u.Match.Bounds)
		ofRows.emitBounds(u.Match.Index.Bounds, batchParam())
		fields = append(fields, keyed("Bounds", jen.Id("w").Dot(ofChanges.name)),
			keyed("TargetBounds", ofRows.boundTo(names.member, "first", "second")))
	}
	if u.Match.Lookup != nil {
		g.emitParams(u.Match.Table)
		params, ask := g.emitRequest(u.Match)
		fields = append(fields, keyed("Ask", ask), keyed("Params", params))
	}
	return jen.Func().Params().Op("*").Add(g.runtime("update", "Worker")).Block(
		g.newWorker(),
		jen.Return(jen.Op("&").Add(g.runtime("update", "Worker")).Add(multiline(fields...))),
	)
}
