package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
)

// A job's parameters are in one struct of vectors, which newJob makes and calls params. A worker has a pointer to it.
// A table's vectors have none, so in a job with parameters the table's functions are methods of a type that has one.

const paramsType, paramsVariable = "paramValues", "params"

// hasParams reports whether the job's expressions take values from its run.
func (g *generator) hasParams() bool { return len(g.job.Params) > 0 }

// nameParams reserves the names that parameters need.
func (g *generator) nameParams() {
	if !g.hasParams() {
		return
	}
	var names []string
	for _, p := range g.job.Params {
		names = append(names, p.Name)
	}
	g.paramFields = goNames(names)
	g.paramsMember = g.members.claim(paramsVariable)
	g.globals[paramsType], g.globals["Params"], g.optionFields["Params"] = true, true, true
}

// emitParamValues adds the statement of newJob that makes the parameters' vectors, and returns the job's fields for
// them.
func (g *generator) emitParamValues(block *jen.Group) []jen.Code {
	if !g.hasParams() {
		return nil
	}
	block.Id(paramsVariable).Op(":=").New(jen.Id(paramsType)).Line()
	g.workerFields = append(g.workerFields, jen.Id(g.paramsMember).Op("*").Id(paramsType))
	public := g.declare("params",
		commentLine("Params are the job's parameters. A --param in Options.Args takes the place of a field."))
	private := g.declare("params", commentLine("%s holds each parameter in a vector of one row.", paramsType))
	declare := g.declare("params", commentLine("declare ties each parameter to its vector, and to its field of given."))
	var fields, vectors, declared []jen.Code
	for _, p := range g.job.Params {
		name := g.paramFields[p.Name]
		goType, codec := g.native(p.Type, p.Default != nil, "Params"+name)
		fields = append(fields, commented(aboutParam(name, p), jen.Id(name).Add(goType)))
		vectors = append(vectors, commented([]string{commentLine("%s is $%s.", name, p.Name)},
			jen.Id(name).Add(g.vectorType(p.Type, name))))
		declared = append(declared, g.runtime("param", "Of").Call(
			g.paramDefinition(p), jen.Op("&").Id(paramsVariable).Dot(name), codec, jen.Id("given").Dot(name)))
	}
	public.Type().Id("Params").Struct(fields...)
	private.Type().Id(paramsType).Struct(vectors...)
	declare.Func().Params(jen.Id(paramsVariable).Op("*").Id(paramsType)).Id("declare").
		Params(jen.Id("given").Id("Params")).Add(g.runtime("param", "Set")).
		Block(jen.Return(g.runtime("param", "Set").Add(multiline(declared...))))
	return []jen.Code{keyed("Params", jen.Id(paramsVariable).Dot("declare").Call(jen.Id("options").Dot("Params")))}
}

func commented(lines []string, code jen.Code) jen.Code {
	statement := jen.Null()
	for _, line := range lines {
		statement.Comment("//" + line).Line()
	}
	return statement.Add(code)
}

func aboutParam(field string, p *expr.Param) []string {
	lines := []string{commentLine("%s is the parameter %s: %s.", field, p.Name, p.Type)}
	if p.Default != nil {
		lines[0] += commentLine("Nil stands for its default, %q.", *p.Default)
	}
	if p.Description != "" {
		lines = append(lines, commentLine("%s", p.Description))
	}
	return lines
}

func (g *generator) paramDefinition(p *expr.Param) jen.Code {
	fields := []jen.Code{keyed("Name", jen.Lit(p.Name)), keyed("Type", schemaType(p.Type))}
	if p.Default != nil {
		fields = append(fields, keyed("Default", jen.New(jen.Lit(*p.Default))))
	}
	if p.Description != "" {
		fields = append(fields, keyed("Description", jen.Lit(p.Description)))
	}
	return g.runtime("param", "Definition").Add(multiline(fields...))
}

// newWorker returns the statement that makes the worker w.
func (g *generator) newWorker() jen.Code {
	if !g.hasParams() {
		return jen.Id("w").Op(":=").New(jen.Id("worker"))
	}
	return jen.Id("w").Op(":=").Op("&").Id("worker").Values(keyed(g.paramsMember, jen.Id(paramsVariable)))
}

// paramValues returns the struct of the parameters' vectors, as the frame's function sees it.
func (f *frame) paramValues() *jen.Statement {
	if f.onWorker {
		return jen.Id("w").Dot(f.paramsMember)
	}
	return jen.Id(paramsVariable)
}

// paramOperand returns the value of a parameter.
func (f *frame) paramOperand(e *expr.Expr) operand {
	return at(f.paramValues().Dot(f.paramFields[e.Name]), jen.Lit(0), nil)
}

// takesTable reports whether the frame's function is given its table as an argument, and not as its receiver.
func (f *frame) takesTable() bool { return !f.onWorker && f.hasParams() }

// signature returns the parameters of the frame's function, given those that it has in any job.
func (f *frame) signature(params ...jen.Code) []jen.Code {
	if f.takesTable() {
		return append([]jen.Code{f.tableParam()}, params...)
	}
	return params
}

// evaluator returns the receiver of a function that takesTable. It declares the receiver's type when first asked.
func (f *frame) evaluator(function string) *jen.Statement {
	t := f.table
	if t.evaluator == "" {
		t.evaluator, t.evaluated = f.globals.claim(t.base+"Expressions"), map[string]bool{}
		f.declare("params", commentLine("%s evaluates expressions over %s, which may name parameters.",
			t.evaluator, t.columns)).Type().Id(t.evaluator).Struct(jen.Op("*").Id(paramsType))
	}
	t.evaluated[function] = true
	return jen.Id(paramsVariable).Id(t.evaluator)
}

// boundTo returns the frame's function as one that works on a member of the worker. After the batch, the function takes
// batches of keys by these names.
func (f *frame) boundTo(member string, keyBatches ...string) jen.Code {
	if !f.takesTable() {
		return jen.Id("w").Dot(member).Dot(f.name)
	}
	var names []jen.Code
	for _, name := range keyBatches {
		names = append(names, jen.Id(name))
	}
	return jen.Func().Params(batchParam(), jen.List(names...).Op("*").Qual(keyPkg, "Batch")).Block(
		jen.Add(f.table.method(f.name)).Call(append([]jen.Code{address(member), jen.Id("b")}, names...)...),
	)
}
