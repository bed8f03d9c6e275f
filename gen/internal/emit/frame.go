package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// frame is a generated function that evaluates expressions, and the rows that it
// sees: row i of the worker's batch, row j of the table t, or a pair of the two.
type frame struct {
	*generator
	// file is the file that the function is in. name is its name, and starts the names of its helpers.
	file, name string
	// onWorker makes the function a method of the worker. Otherwise it is a method of table, and takes the batch b.
	onWorker bool
	table    *tableNames
	// alias is the relation that table stands for in a method of the worker.
	alias string

	i, j    jen.Code
	usedRow bool
	locals  namespace
	helpers map[*expr.Expr]string
	// probes is set if the function encodes the keys that a join looks up.
	probes bool
	// onBounds is set if the function's rows are the least and greatest values of row groups.
	onBounds bool
}

func (g *generator) newFrame(file, name string, f frame) *frame {
	f.generator, f.file, f.helpers = g, file, map[*expr.Expr]string{}
	f.name = f.methods().claim(name)
	return f.inner()
}

func (g *generator) streamFrame(file, name string) *frame {
	return g.newFrame(file, name, frame{onWorker: true})
}

// reservedFrame returns the frame for a method of the worker whose name newModel has reserved.
func (g *generator) reservedFrame(file string) *frame {
	return (&frame{generator: g, file: file, onWorker: true}).inner()
}

func (g *generator) tableFrame(table *ir.Table, name string) *frame {
	return g.newFrame("joins", name, frame{table: g.tables[table]})
}

func (g *generator) pairFrame(join *ir.Join, name string) *frame {
	return g.newFrame("joins", name, frame{onWorker: true, table: g.tables[join.Table], alias: join.Alias})
}

// inner returns the frame of a helper of f.
func (f *frame) inner() *frame {
	inner := *f
	inner.i = jen.Id("i")
	inner.j = jen.Id("j")
	inner.usedRow = false
	inner.locals = namespace{}
	return &inner
}

func (f *frame) methods() namespace {
	if f.onWorker {
		return f.members
	}
	return f.table.methods
}

// method starts the declaration of a method.
func (f *frame) method(name string, comment ...string) *jen.Statement {
	receiver := jen.Id("w").Op("*").Id("worker")
	if f.takesTable() {
		receiver = f.evaluator(name)
	} else if !f.onWorker {
		receiver = f.tableParam()
	}
	return f.declare(f.file, comment...).Func().Params(receiver).Id(name)
}

func (f *frame) tableParam() *jen.Statement { return jen.Id("t").Op("*").Id(f.table.columns) }

func batchParam() jen.Code { return jen.Id("b").Op("*").Qual(flowPkg, "Batch") }

// params returns what a helper takes in order to see the rows.
func (f *frame) params() []jen.Code {
	switch {
	case !f.onWorker:
		return f.signature(batchParam(), jen.Id("j").Int())
	case f.table != nil:
		return []jen.Code{jen.Id("i").Int(), f.tableParam(), jen.Id("j").Int()}
	}
	return []jen.Code{jen.Id("i").Int()}
}

// call calls a helper for the current rows.
func (f *frame) call(helper string, more ...jen.Code) *jen.Statement {
	f.usedRow = true
	receiver, args := "w", []jen.Code{f.i}
	switch {
	case f.takesTable():
		receiver, args = paramsVariable, []jen.Code{jen.Id("t"), jen.Id("b"), f.j}
	case !f.onWorker:
		receiver, args = "t", []jen.Code{jen.Id("b"), f.j}
	case f.table != nil:
		args = append(args, jen.Id("t"), f.j)
	}
	return jen.Id(receiver).Dot(helper).Call(append(args, more...)...)
}

func (f *frame) batch() *jen.Statement {
	if f.onWorker {
		return jen.Id("w")
	}
	return jen.Id("b")
}

func (f *frame) row() jen.Code {
	f.usedRow = true
	if f.onWorker {
		return f.i
	}
	return f.j
}

// vector returns the vector that a column is read from, and the row.
func (f *frame) vector(ref expr.Ref) (vector, row jen.Code) {
	name := vectorName(ref.Column, ref.Absence)
	f.usedRow = true
	if !f.onWorker || f.table != nil && ref.Relation == f.alias {
		row = f.j
		if ref.Greatest {
			row = jen.Add(f.j).Op("+").Lit(1)
		}
		return jen.Id("t").Dot(f.table.fields[name]), row
	}
	relation := f.relations[ref.Relation]
	return jen.Id("w").Dot(relation.member).Dot(relation.fields[name]), f.i
}

// eachRow returns the loop over the batch, or the table.
func (f *frame) eachRow(body func(loop *jen.Group)) jen.Code {
	f.usedRow = false
	block := jen.BlockFunc(body)
	if !f.usedRow {
		return jen.For(jen.Range().Add(f.batch()).Dot("Len")).Add(block)
	}
	return jen.For(jen.Add(f.row()).Op(":=").Range().Add(f.batch()).Dot("Len")).Add(block)
}

// check adds the call that finishes a row's evaluation, if any of the expressions needs it.
func (f *frame) check(to *jen.Group, sql string, evaluated ...*expr.Expr) {
	if expr.UsesEval(evaluated...) {
		to.Add(f.batch()).Dot("Check").Call(f.row(), jen.Lit(oneLine(sql)))
	}
}
