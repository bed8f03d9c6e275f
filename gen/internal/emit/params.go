package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/types"
)

// A job's parameters are in one struct of vectors, which newJob makes and calls params. A worker has a pointer to it.
// A table's vectors have none, so in a job with parameters the table's functions are methods of a type that has one.

const paramsType, paramsVariable = "paramValues", "params"

// paramNames is what has been emitted of a job's parameters.
type paramNames struct {
	// paramFields has the field of each parameter.
	paramFields map[string]string
	// paramsMember and clockMember are the worker's fields for the parameters, and for the time of its batch.
	paramsMember, clockMember string
	// A parameter that is compiled adds to compiledFields, which end paramValues, and to its own compileCalls, which
	// follow the call that declares it.
	compiledFields *jen.Statement
	compileCalls   map[string]*jen.Statement
	compiledNames  namespace
}

// hasParams reports whether the job's expressions take values from its run.
func (g *generator) hasParams() bool { return len(g.job.Params) > 0 || g.job.UsesClock }

// nameParams reserves the names that parameters need.
func (g *generator) nameParams() {
	if !g.hasParams() {
		return
	}
	g.compiledFields, g.compileCalls, g.compiledNames = jen.Null(), map[string]*jen.Statement{}, namespace{}
	var names []string
	for _, p := range g.job.Params {
		g.compileCalls[p.Name] = jen.Null()
		names = append(names, p.Name)
	}
	g.paramFields = goNames(names)
	g.paramsMember = g.members.claim(paramsVariable)
	g.globals[paramsType] = true
	if names != nil {
		g.globals["Params"], g.optionFields["Params"] = true, true
	}
	if g.job.UsesClock {
		g.clockMember = g.members.claim("clock")
	}
}

// emitParamValues adds the statement of newJob that makes the run's values, and returns the job's fields for them.
func (g *generator) emitParamValues(block *jen.Group) (jobFields []jen.Code) {
	if !g.hasParams() {
		return nil
	}
	block.Id(paramsVariable).Op(":=").New(jen.Id(paramsType))
	g.workerFields = append(g.workerFields, jen.Id(g.paramsMember).Op("*").Id(paramsType))
	values := g.declare("params",
		commentLine("%s holds what a run gives its expressions. Each parameter is a vector of one row.", paramsType))
	var fields []jen.Code
	for _, p := range g.job.Params {
		name := g.paramFields[p.Name]
		fields = append(fields, commented([]string{commentLine("%s is $%s.", name, p.Name)},
			jen.Id(name).Add(g.vectorType(p.Type, name))))
	}
	if g.job.Params != nil {
		g.emitPublicParams()
		jobFields = append(jobFields,
			keyed("Params", jen.Id(paramsVariable).Dot("declare").Call(jen.Id("options").Dot("Params"))))
	}
	if g.job.UsesClock {
		fields = append(fields,
			commented([]string{commentLine("clock is now().")}, jen.Id("clock").Qual(jobPkg, "Clock")))
		jobFields = append(jobFields, g.emitClock(block))
	}
	block.Line()
	values.Type().Id(paramsType).Struct(append(fields, g.compiledFields)...)
	return jobFields
}

// emitPublicParams declares the struct in which a caller gives the parameters, and the method that takes them from it.
func (g *generator) emitPublicParams() {
	public := g.declare("params",
		commentLine("Params are the job's parameters. A --param in Options.Args takes the place of a field."))
	declare := g.declare("params", commentLine("declare ties each parameter to its vector, and to its field of given."))
	var fields, declared []jen.Code
	for _, p := range g.job.Params {
		name := g.paramFields[p.Name]
		goType, codec := g.native(p.Type, p.Default != nil, "Params"+name)
		fields = append(fields, commented(aboutParam(name, p), jen.Id(name).Add(goType)))
		declared = append(declared, g.runtime("param", "Of").
			Call(g.paramDefinition(p), jen.Op("&").Id(paramsVariable).Dot(name), codec, jen.Id("given").Dot(name)).
			Add(g.compileCalls[p.Name]))
	}
	public.Type().Id("Params").Struct(fields...)
	declare.Func().Params(jen.Id(paramsVariable).Op("*").Id(paramsType)).Id("declare").
		Params(jen.Id("given").Id("Params")).Add(g.runtime("param", "Set")).
		Block(jen.Return(g.runtime("param", "Set").Add(multiline(declared...))))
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
	if p.IsUnused {
		fields = append(fields, keyed("IsUnused", jen.True()))
	}
	if p.StoredIn != "" {
		fields = append(fields, keyed("StoredIn", jen.Lit(p.StoredIn)))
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
	fields := []jen.Code{keyed(g.paramsMember, jen.Id(paramsVariable))}
	if g.job.UsesClock {
		fields = append(fields, keyed(g.clockMember, runClock().Dot("ForWorker").Call()))
	}
	return jen.Id("w").Op(":=").Op("&").Id("worker").Values(fields...)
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

// compiledTypes has the Go type that each function which compiles a parameter returns.
var compiledTypes = map[string]jen.Code{
	"Compile":        jen.Op("*").Qual("regexp", "Regexp"),
	"CompilePattern": jen.Op("*").Qual(types.Runtime+"lists", "Pattern"),
	"Zone":           jen.Op("*").Qual("time", "Location"),
	"ParseLayout":    jen.Op("*").Qual(valuePkg, "Layout"),
	"ReadLayout":     jen.Op("*").Qual(valuePkg, "Layout"),
	"Part":           jen.Qual(valuePkg, "DatePart"),
	"Unit":           jen.Qual(valuePkg, "Unit"),
	"TruncatedPart":  jen.Qual(valuePkg, "DatePart"),
}

// staticValue returns a value that is compiled once: from a constant as the program starts, or from a parameter as the
// job does.
func (f *frame) staticValue(e *expr.Expr) jen.Code {
	if e.Name == "" {
		return jen.Id(f.static(e))
	}
	prefix := e.Value.(string)
	key := "$" + e.Name + " " + e.Func.Name + prefix
	if f.statics[key] == "" {
		field := f.compiledNames.claim("compiled" + f.paramFields[e.Name])
		f.statics[key] = field
		f.compiledFields.Add(commented([]string{commentLine("%s is made from $%s.", field, e.Name)},
			jen.Id(field).Add(compiledTypes[e.Func.Name]))).Line()
		text := jen.Id("text")
		if prefix != "" {
			text = jen.Lit(prefix).Op("+").Id("text")
		}
		f.compileCalls[e.Name].Dot("Compiled").
			Call(jen.Func().Params(jen.Id("text").String()).Params(jen.Err().Error()).Block(
				jen.List(jen.Id(paramsVariable).Dot(field), jen.Err()).Op("=").Qual(e.Func.Package,
					e.Func.Name).Call(text),
				jen.Return(jen.Err()),
			))
	}
	return f.paramValues().Dot(f.statics[key])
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

// withBoundFilters returns a table's description with the filters whose values come from the run.
func (g *generator) withBoundFilters(table *ir.Table, description jen.Code) jen.Code {
	if table.Bound == nil {
		return description
	}
	return g.runtime("param", "Filtered").CallFunc(func(args *jen.Group) {
		args.Add(description)
		for i, filter := range table.Bound {
			f := g.newFrame("params", "boundTo"+upperName(filter.Column), frame{table: g.tables[table]})
			f.define(f.name, table.BoundValues[i].Text)
			args.Line().Add(g.runtime("param", "Filter")).
				Call(jen.Lit(filter.Column), jen.Lit(filter.Operator), f.table.method(f.name))
		}
	})
}
