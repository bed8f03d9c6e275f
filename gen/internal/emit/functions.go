package emit

import (
	"fmt"
	"path"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
)

// emitFunctions declares a wrapper for each of the user's functions that an expression calls.
func (g *generator) emitFunctions() {
	for _, f := range g.job.Functions {
		if !g.called[f.Wrapper] {
			continue
		}
		// An alias keeps the package's name from clashing with a name in the generated code.
		if g.aliases[f.Package] == "" {
			g.aliases[f.Package] = g.globals.claim(lowerName(upperName(path.Base(f.Package))) + "Package")
		}
		params := []jen.Code{jen.Id("e").Op("*").Qual(valuePkg, "Eval")}
		args := []jen.Code{}
		for i, t := range f.Params {
			name := jen.Id(fmt.Sprint("arg", i+1))
			params = append(params, jen.Add(name).Add(g.valueType(t.Type)))
			args = append(args,
				g.userScalar(t).Dot("Out").Call(name))
		}
		results, err := []jen.Code{jen.Id("result")}, jen.Nil()
		if f.Fails {
			results = append(results, jen.Err())
			err = jen.Err()
		} else if f.Nullable {
			results = append(results, jen.Id("known"))
		}
		g.declare("functions", commentLine("%s is the spec's function %s.", f.Wrapper, f.Name)).Func().Id(f.Wrapper).
			Params(params...).Add(g.valueType(f.Result.Type)).BlockFunc(func(block *jen.Group) {
			block.Defer().Add(g.runtime("native", "Recover")).Call(jen.Id("e"), jen.Lit(f.Name))
			if f.Nullable {
				block.Id("trial").Op(":=").Id("e").Dot("Trial").Call()
			}
			block.If(jen.Id("e").Dot("Failed").Call()).Block(jen.Return(g.zero(f.Result.Type)))
			block.List(results...).Op(":=").Qual(f.Package, f.Func).Call(args...)
			if f.Nullable {
				block.If(jen.Op("!").Id("known")).Block(jen.Id("trial").Dot("Failf").Call(jen.Lit("NULL")),
					jen.Return(g.zero(f.Result.Type)))
			}
			block.Return(g.userScalar(f.Result).Dot("In").Call(jen.Id("e"), jen.Id("result"), err))
		})
	}
}

func (g *generator) userScalar(t expr.UserType) *jen.Statement {
	if t.IsInt {
		return g.runtime("native", "Int").Call()
	}
	return g.scalar(t.Type)
}
