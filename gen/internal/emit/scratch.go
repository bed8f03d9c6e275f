package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// scratch is the generated struct in which expressions build their nested values and keep their memos.
type scratch struct {
	name   string
	fields *jen.Statement
	taken  namespace
	// shared has the method of each Shared expression.
	shared map[sharedKey]string
}

// sharedKey is a Shared expression's one argument, and the rows that its method sees.
type sharedKey struct {
	once     *expr.Expr
	onWorker bool
	table    *tableNames
	alias    string
}

func (g *generator) theScratch() *scratch {
	if g.scratch == nil {
		s := &scratch{g.globals.claim("scratch"), jen.Null(), namespace{}, map[sharedKey]string{}}
		g.declare("vectors", commentLine("%s holds what expressions have computed of one row.", s.name)).
			Type().Id(s.name).Struct(s.fields)
		g.scratch = s
	}
	return g.scratch
}

// scratchField adds a field to the scratch struct, and returns a pointer to it.
func (f *frame) scratchField(wanted string, goType jen.Code) jen.Code {
	s := f.theScratch()
	if len(s.taken) > 0 {
		s.fields.Line()
	}
	name := s.taken.claim(wanted)
	s.fields.Id(name).Add(goType)
	return jen.Op("&").Qual(valuePkg, "Scratch").Types(jen.Id(s.name)).Call(f.eval()).Dot(name)
}

// sharedHelper returns the method that evaluates a Shared expression at most once for a row, and declares it once.
func (f *frame) sharedHelper(e *expr.Expr) string {
	s, key := f.theScratch(), sharedKey{e.Args[0], f.onWorker, f.table, f.alias}
	if s.shared[key] != "" {
		return s.shared[key]
	}
	own := f.newFrame(f.file, "shared"+upperName(e.Name), *f)
	s.shared[key] = own.name
	results, memoized := []jen.Code{f.valueType(e.Type)}, []jen.Code{jen.Id("memo").Dot("Value")}
	if e.Nullable {
		results, memoized = append(results, jen.Bool()), append(memoized, jen.Id("memo").Dot("Known"))
	}
	own.method(own.name, commentLine("%s returns %s, which is computed once for a row.", own.name, e.Name)).
		Params(own.params()...).Params(results...).Block(
		jen.Id("memo").Op(":=").Add(own.scratchField(own.name, jen.Qual(valuePkg, "Memo").Types(results[0]))),
		jen.If(jen.Id("memo").Dot("Renew").Call(own.eval())).
			Block(jen.List(memoized...).Op("=").Add(own.callHelper(e.Args[0]))),
		jen.Return(memoized...),
	)
	return own.name
}

// refType returns the Go type of a row of a vector.
func (g *generator) refType(t schema.Type) *jen.Statement {
	return jen.Qual(columnPkg, "Ref").Types(g.vectorType(t, typeNoun(t)))
}

// helperParams returns what the method of an expression takes: the rows, and the variables of the lambdas around it.
func (f *frame) helperParams(e *expr.Expr) []jen.Code {
	return append(f.params(), f.variableParams(e.FreeVariables())...)
}

func (g *generator) variableParams(variables []*expr.Expr) (params []jen.Code) {
	for _, v := range variables {
		if v.Op == expr.Position {
			params = append(params, jen.Id(v.Name).Int64())
		} else {
			params = append(params, jen.Id(v.Name).Add(g.refType(v.Type)))
		}
	}
	return params
}

func variableArgs(variables []*expr.Expr) (args []jen.Code) {
	for _, v := range variables {
		args = append(args, jen.Id(v.Name))
	}
	return args
}

// callHelper calls the method that computes an expression.
func (f *frame) callHelper(e *expr.Expr) *jen.Statement {
	return f.call(f.helper(e), variableArgs(e.FreeVariables())...)
}

// shareMemos makes the expressions of one row share the values of the earlier names of select, until release is called.
func (f *frame) shareMemos(loop *jen.Group, evaluated ...*expr.Expr) (release func()) {
	isShared := func(part *expr.Expr) bool { return part.Op == expr.Shared }
	if !slices.ContainsFunc(evaluated, func(e *expr.Expr) bool { return e.Any(isShared) }) {
		return func() {}
	}
	loop.Add(f.batch()).Dot("Hold").Call()
	return func() { loop.Add(f.batch()).Dot("Release").Call() }
}
