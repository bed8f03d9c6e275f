package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// emitFilter declares the frame's method, which lists the rows for which a condition is true.
func (f *frame) emitFilter(condition *expr.Expr, params ...jen.Code) {
	f.emitFilterOf("the rows that pass", condition, params...)
}

func (f *frame) emitFilterOf(what string, condition *expr.Expr, params ...jen.Code) {
	f.method(f.name, commentWithSQL(condition.SQL, "%s appends to kept %s", f.name, what)...).
		Params(append(f.signature(params...), jen.Id("kept").Index().Int32())...).Index().Int32().Block(
		f.eachRow(func(loop *jen.Group) {
			passes := f.truth(loop, condition, true)
			loop.If(passes.code).Block(jen.Id("kept").Op("=").Append(jen.Id("kept"), jen.Int32().Call(f.row())))
			f.check(loop, condition.SQL, condition)
		}),
		jen.Return(jen.Id("kept")),
	)
}

func (g *generator) filterStage(name string, condition *expr.Expr) jen.Code {
	f := g.streamFrame("select", name)
	f.emitFilter(condition)
	return jen.Qual(flowPkg, "Filter").Call(jen.Id("w").Dot(f.name))
}

// computeStage declares the method that evaluates an output's computed columns, and returns its stage.
func (g *generator) computeStage(compute *ir.Compute, suffix string) jen.Code {
	method, member := ownName(g.members, "compute", suffix), ownName(g.members, "computed", suffix)
	set := ownName(g.globals, "computedColumns", suffix)
	var paths []string
	var evaluated []*expr.Expr
	for _, leaf := range compute.Leaves {
		paths, evaluated = append(paths, leaf.Path), append(evaluated, leaf.Expr)
	}
	fields := goNames(paths, "Vectors")
	var vectors []vector
	f := g.reservedFrame("select")
	f.method(method, commentLine("%s evaluates the columns that are not merely copied.", method)).Params().
		Block(f.eachRow(func(loop *jen.Group) {
			defer f.shareMemos(loop, evaluated...)()
			for _, leaf := range compute.Leaves {
				field := fields[leaf.Path]
				g.computed[leaf.Column] = jen.Id("w").Dot(member).Dot(field)
				vectors = append(vectors, vector{
					field, leaf.Type, "the column " + leaf.Path + ": " + leaf.Type.String(),
				})
				sql := strings.TrimSuffix(leaf.Expr.SQL+" as "+leaf.Path, " as "+schema.Quote(leaf.Expr.SQL))
				f.appendValue(loop, g.computed[leaf.Column], "select"+suffix+field, leaf.Expr, sql)
			}
		}))
	g.emitSet(set, "holds the results of "+method, vectors)
	g.addWorkerField(member, set)
	return jen.Qual(flowPkg, "Compute").Call(address(member), jen.Id("w").Dot(method))
}

// emitAppender declares the worker's method that appends the batch to an output, and returns its name.
// The output's steps must have been emitted.
func (g *generator) emitAppender(output *ir.Output) string {
	name := ownName(g.members, "appendOutput", g.outputSuffix(output))
	table := g.tables[output.Table]
	a := &appender{frame: g.reservedFrame("select")}
	for _, c := range output.Columns {
		a.add(c, jen.Id("out").Dot(table.fields[c.Name]))
	}
	a.method(name, commentLine("%s copies the batch to the end of out, a buffer at a time.", name)).
		Params(jen.Id("out").Op("*").Id(table.columns)).Block(slices.Concat(a.leafCalls, a.structCalls)...)
	return name
}

// appender collects the statements that append a batch to the vectors of an output.
type appender struct {
	*frame
	leafCalls, structCalls []jen.Code
}

func (a *appender) add(c *ir.Column, to jen.Code) {
	if c.Expr == nil {
		a.structCalls = append(a.structCalls, jen.Add(to).Dot("Extend").Call(jen.Id("w").Dot("Len")))
		for _, field := range c.Fields {
			a.add(field, jen.Add(to).Dot("Fields").Dot(a.structOf(c.Type, c.Name).fields[field.Name]))
		}
		return
	}
	from, isComputed := a.computed[c]
	if !isComputed {
		from, _ = a.vector(c.Expr.Ref)
	}
	a.leafCalls = append(a.leafCalls, jen.Add(to).Dot("AppendAll").Call(jen.Op("&").Add(from)))
}
