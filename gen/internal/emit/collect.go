package emit

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// collectStage declares a collect's methods, and returns its stage. stages are those of its own steps.
func (g *generator) collectStage(c *ir.Collect, stages []jen.Code) jen.Code {
	fields := append([]jen.Code{keyed("Alias", jen.Lit(c.Name))}, g.carryField(c.FanOut)...)
	g.emitDerived(c.Inner, "holds what is computed for the inner rows of "+c.Name)
	fields = append(fields, g.fieldIfRead("Source", c.Inner, c.Source.Ref.Column)...)
	names := g.relations[c.Outer.Alias]
	if len(c.Aggregates) > 0 {
		fields = append(fields, keyed("Fold", jen.Id("w").Dot(g.emitFold(c))))
	}
	if len(c.Computed) > 0 {
		f := g.streamFrame("collect", "compute"+names.upper)
		f.method(f.name,
			commentLine("%s evaluates the columns of %s that are more than an aggregate.", f.name, c.Name)).
			Params().Block(f.computeLoop(c.Computed))
		fields = append(fields, keyed("Compute", jen.Id("w").Dot(f.name)))
	}
	if g.emitDerived(c.Outer, "holds the aggregates and the columns of "+c.Name) {
		fields = append(fields, keyed("Into", address(names.member)))
	}
	return g.runtime("nested", "Collect").Add(multiline(fields...)).Dot("Over").
		Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}, stages...)
}

// emitFold declares the method that folds groups of inner rows, and returns its name.
func (g *generator) emitFold(c *ir.Collect) string {
	f := g.streamFrame("collect", "fold"+g.relations[c.Outer.Alias].upper)
	f.method(f.name,
		commentLine("%s appends the aggregates of %s for each group of the batch's rows.", f.name, c.Name)).
		Params(jen.Id("groups").Op("*").Add(g.runtime("nested", "Groups"))).BlockFunc(func(block *jen.Group) {
		if len(c.Arguments) > 0 {
			for _, argument := range c.Arguments {
				vector, _ := f.vector(argument.Column.Ref)
				block.Add(vector).Dot("Reset").Call()
			}
			block.Add(f.computeLoop(c.Arguments))
		}
		assign := ":="
		for n, aggregate := range c.Aggregates {
			if n > 0 || len(c.Arguments) > 0 {
				block.Line()
			}
			block.Comment("//" + commentLine("%s", aggregate.Column.SQL))
			rows := jen.Id("groups")
			for _, narrowing := range aggregate.Narrowings {
				block.Id("rows").Op(assign).Add(f.groupCall(narrowing, rows))
				rows, assign = jen.Id("rows"), "="
			}
			block.Add(f.groupCall(aggregate.Fold, g.vectorAddress(aggregate.Column.Ref), rows))
		}
	})
	return f.name
}

// groupCall returns a call of a function of package nested, whose arguments start with first.
func (f *frame) groupCall(call expr.GroupCall, first ...jen.Code) jen.Code {
	args := first
	for _, arg := range call.Args {
		if arg.Op == expr.Column {
			args = append(args, f.vectorAddress(arg.Ref))
		} else {
			args = append(args, f.operand(nil, arg).code)
		}
	}
	return f.runtime("nested", call.Name).Call(args...)
}

// computeLoop returns the loop that appends each row's value, or its keys, to the vector of each argument.
func (f *frame) computeLoop(arguments []*expr.Argument) jen.Code {
	return f.eachRow(func(loop *jen.Group) {
		for _, argument := range arguments {
			ref := argument.Column.Ref
			names := f.relations[ref.Relation]
			vector := jen.Id("w").Dot(names.member).Dot(names.fields[ref.Column])
			if argument.Value != nil {
				f.appendValue(loop, vector, names.member+names.fields[ref.Column], argument.Value, argument.Value.SQL)
				continue
			}
			buffer := f.locals.claim("k")
			loop.Id(buffer).Op(":=").Add(vector).Dot("Data")
			f.appendSortKeys(loop, buffer, argument.Keys)
			loop.Add(vector).Dot("Extend").Call(jen.Id(buffer))
			f.check(loop, strings.Join(expr.SortSQL(argument.Keys), ", "), argument.Expressions()...)
		}
	})
}
