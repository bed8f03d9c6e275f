package emit

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// emitFilter declares the frame's method as the one that lists the rows for which a condition is true.
func (f *frame) emitFilter(condition *expr.Expr, params ...jen.Code) {
	f.emitFilterOf("the rows that pass", condition, params...)
}

func (f *frame) emitFilterOf(what string, condition *expr.Expr, params ...jen.Code) {
	f.method(f.name, quoting(condition.SQL, "%s appends to kept %s", f.name, what)...).
		Params(append(params, jen.Id("kept").Index().Int32())...).Index().Int32().Block(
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

// leaf is an output that has an expression.
type leaf struct {
	*ir.Output
	// name is its path, and vector its place among the output's vectors.
	name   string
	vector jen.Code
}

// leaves returns the leaves of outputs, and the vectors of the structs around them.
func (g *generator) leaves(
	outputs []*ir.Output, prefix string, vector func(*ir.Output) jen.Code,
) (leaves []leaf, structs []jen.Code) {
	for _, o := range outputs {
		name := prefix + schema.Quote(o.Name)
		if o.Expr != nil {
			leaves = append(leaves, leaf{o, name, vector(o)})
			continue
		}
		inner, innerStructs := g.leaves(o.Fields, name+".", func(field *ir.Output) jen.Code {
			return jen.Add(vector(o)).Dot("Fields").Dot(g.structOf(o.Type, o.Name).fields[field.Name])
		})
		leaves, structs = append(leaves, inner...), append(append(structs, vector(o)), innerStructs...)
	}
	return leaves, structs
}

// emitSelect declares the output's appender. It returns the stage that computes its columns, if any is computed.
func (g *generator) emitSelect() []jen.Code {
	sink := g.tables[g.job.Sink]
	leaves, structs := g.leaves(g.job.Outputs, "", func(o *ir.Output) jen.Code {
		return jen.Id("out").Dot(sink.fields[o.Name])
	})
	var computed []leaf
	var names []string
	for _, l := range leaves {
		if l.Expr.Op != expr.Column {
			computed, names = append(computed, l), append(names, l.name)
		}
	}
	fields, f := settle(names, "Vectors"), (&frame{generator: g, role: "select", onWorker: true}).inner()
	f.method("appendOutput", says("appendOutput copies the batch to the end of out, a buffer at a time.")).
		Params(jen.Id("out").Op("*").Id(sink.columns)).BlockFunc(func(block *jen.Group) {
		for _, l := range leaves {
			var source jen.Code = jen.Id("w").Dot("computed").Dot(fields[l.name])
			if l.Expr.Op == expr.Column {
				source, _ = f.vector(l.Expr.Ref)
			}
			block.Add(l.vector).Dot("AppendAll").Call(jen.Op("&").Add(source))
		}
		for _, vector := range structs {
			block.Add(vector).Dot("Extend").Call(jen.Id("w").Dot("Len"))
		}
	})
	if computed == nil {
		return nil
	}
	f.emitCompute(computed, fields)
	g.computes = true
	return []jen.Code{jen.Qual(flowPkg, "Compute").Call(address("computed"), jen.Id("w").Dot("compute"))}
}

func (f *frame) emitCompute(computed []leaf, fields map[string]string) {
	var vectors []vector
	f.method("compute", says("compute evaluates the columns that are not merely copied.")).Params().
		Block(f.eachRow(func(loop *jen.Group) {
			for _, l := range computed {
				field := fields[l.name]
				vectors = append(vectors, vector{field, l.Type, "the column " + l.name + ": " + l.Type.String()})
				sql := strings.TrimSuffix(l.Expr.SQL+" as "+l.name, " as "+schema.Quote(l.Expr.SQL))
				f.appendValue(loop, jen.Id("w").Dot("computed").Dot(field), "select"+field, l.Expr, sql)
			}
		}))
	f.emitSet("computedColumns", "holds the results of compute", vectors)
}
