// Package expr parses SQL expressions and types them. The result says exactly
// which runtime helpers to call, with every conversion spelled out.
package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Op is what an Expr does.
type Op uint8

// A strict Op is NULL when any argument is.
const (
	Column   Op = iota // Ref
	Const              // Value; nil is NULL
	Text               // the Go string Value
	Labelled           // the int Value, converted to the type Func
	Record             // the struct Func, with the []Member in Value
	Symbol             // the constant Func
	Static             // Func of the string Value, computed once; with a Name, of Value and then that parameter
	Local              // the variable Name of the Op above

	ParamValue // the value of the parameter Name
	Now        // the time of the run, or of the batch

	Call    // strict: Func of Args
	Convert // strict: Go's conversion of Args[0]
	Compare // strict: Args[0] Name Args[1], which have one Go type
	Field   // strict: the field Name of Args[0]
	In      // strict: whether Args[0] is one of the other Args, which are distinct constants

	Same     // is not distinct from, of Args that have one Go type
	And      // of any number of Args
	Or       // of any number of Args
	Not      // of Args[0]
	IsNull   // of Args[0]
	Case     // conditions and results in turn, and then the else
	Coalesce // the first of Args that is not NULL
	Try      // Args[0], or NULL if one of its Trial calls fails
	Element  // of the list Args[0], at Args[1]
	Entry    // of the map Args[0], whose Local key passes Test against the Local wanted, Args[1]
	Extreme  // of the Args that are not NULL, the one that as the Local candidate passes Test against the Local best
	Outlined // Args[0], in a function of its own
	Shared   // Args[0], which is the earlier column Name of select, evaluated once for a row

	Maybe  // strict: Func of Args, whose second result says whether the first is known
	Decode // strict: the JSON Args[0] as a file's decoder reads it; if Func is a Trial, what cannot be read is NULL

	MakeList   // of the elements Args
	MakeStruct // of the fields Args
	Fill       // strict: what Func appends to a vector, given Args
	JoinLists  // strict: the elements of the list Args[0], and then those of Args[1]
	Contains   // strict: whether the list Args[0] has a Local entry that passes Test against the Local wanted, Args[1]
	// of each element of the list or map Args[0] that passes Test: the element Args[1], or the entry Args[1:]
	Transform
	Let      // Args[1], whose Variable is the nested Args[0]; NULL if that is
	Variable // Name, which is a value of the Transform or the Let above
	Position // Name, which counts the elements of the Transform above from 1
	Indirect // the Column Args[0], at the row that the Column Args[1] gives
)

// Ref names a vector.
type Ref struct {
	Relation, Column string
	// Absence is the vector that tells where the store lacks the column.
	Absence bool
	// Greatest reads the row after the current one. In a vector of bounds, that row has the greatest value.
	Greatest bool
}

// Func names a function, a type or a constant that generated code refers to.
type Func struct {
	Package, Name string
	// Typed functions take their result as a type argument.
	Typed bool
	// Builds and Fails say why the function takes the row's Eval: for the memory of a string, or to report an error.
	Builds, Fails bool
	// A Trial call reports its error to the enclosing Try.
	Trial bool
	// An Optional call is a trial that takes the row's own Eval, because it may also fail the row.
	Optional bool
}

// Expr is a typed expression. It is not changed once built, and may be shared.
type Expr struct {
	Op       Op
	Type     schema.Type
	Nullable bool
	Args     []*Expr
	Ref      Ref
	Value    any
	Func     Func
	Name     string
	Test     *Expr

	// SQL is the text that it was compiled from, if any.
	SQL string
	// Syntax is set on what the functions of this package return for a text, and on its Parts. On any other expression
	// it means nothing.
	Syntax *Syntax
	// Predicate is set on a comparison.
	Predicate *Predicate

	// literal is set on a number or a string that takes its type from its neighbours.
	literal bool
	// hugeInteger is set on a decimal that stands for an integer of more than 64 bits. It divides as an integer does.
	hugeInteger bool
	// months is the calendar part of an interval. An interval with months can only be added to a date or a timestamp.
	months int64
	// monthsTimes, unless it is nil, is a number made of parameters by which months is multiplied.
	monthsTimes *Expr
	// written is set on a sum, a difference, a product or a negation of decimals, so that an enclosing quotient can
	// compute it again exactly.
	written *operation
	// unrounded is set on a quotient that was rounded by default. It is the fraction before rounding.
	unrounded *Expr
	// items are the Args of a MakeList or a MakeStruct as they were written.
	items []*Expr
	// owner is the Name of the Transform or the Let to which a Variable or a Position belongs.
	owner string
	// digest stands for the Shape of a Shared expression, which could be exponentially long.
	digest string
	size   int
}

// inMessage returns the expression's SQL for a message. A lone word is quoted, so that it does not read as a part of
// the sentence.
func (e *Expr) inMessage() string {
	if loneWord.MatchString(e.SQL) {
		return strconv.Quote(e.SQL)
	}
	return e.SQL
}

var loneWord = regexp.MustCompile(`^[\pL_][\pL\pN\pM_$]*$`)

// Predicate is a comparison as it was written, before its sides were given one type.
type Predicate struct {
	// Operator is =, <>, <, <=, >, >=, <<= or is not distinct from.
	Operator    string
	Left, Right *Expr
}

// ColumnOf returns the expression that reads a vector.
func ColumnOf(ref Ref, t schema.Type, nullable bool) *Expr {
	return &Expr{
		Op: Column, Type: t, Nullable: nullable, Ref: ref,
		SQL: schema.Quote(ref.Relation) + "." + schema.Quote(ref.Column),
	}
}

// Defaulted returns a column that is fallback where absence is true.
func Defaulted(column, absence, fallback *Expr, nullable bool) *Expr {
	e := build(Case, column.Type, nullable, absence, fallback, column)
	e.SQL = column.SQL
	return e
}

func build(op Op, t schema.Type, nullable bool, args ...*Expr) *Expr {
	e := &Expr{Op: op, Type: t, Nullable: nullable, Args: args}
	for _, arg := range args {
		e.size += arg.size + 1
	}
	return e
}

func strict(op Op, t schema.Type, args ...*Expr) *Expr {
	if slices.ContainsFunc(args, (*Expr).IsNullConst) {
		return null(t)
	}
	return build(op, t, slices.ContainsFunc(args, isNullable), args...)
}

func isNullable(e *Expr) bool { return e.Nullable }

func null(t schema.Type) *Expr { return &Expr{Op: Const, Type: t, Nullable: true} }

func constant(t schema.Type, value any) *Expr { return &Expr{Op: Const, Type: t, Value: value} }

func local(name string, t schema.Type) *Expr { return &Expr{Op: Local, Type: t, Name: name} }

// pure, building and failing name a helper of package value, by what it needs the row's Eval for.
func pure(name string) Func { return Func{Package: types.Runtime + "value", Name: name} }
func building(name string) Func {
	return Func{Package: types.Runtime + "value", Name: name, Builds: true}
}
func failing(name string) Func {
	return Func{Package: types.Runtime + "value", Name: name, Fails: true}
}

func (f Func) typed() Func {
	f.Typed = true
	return f
}

func (f Func) of(t schema.Type, args ...*Expr) *Expr {
	e := strict(Call, t, args...)
	e.Func = f
	return e
}

// maybe is of for a helper that may give NULL.
func (f Func) maybe(t schema.Type, args ...*Expr) *Expr {
	e := f.of(t, args...)
	if e.Op == Call {
		e.Op, e.Nullable = Maybe, true
	}
	return e
}

// as returns e under another type with the same Go values.
func (e *Expr) as(t schema.Type) *Expr {
	retyped := *e
	retyped.Type, retyped.literal = t, false
	return &retyped
}

// Unwidened returns e without the conversions that gave it a comparison's type and keep distinct values distinct.
func (e *Expr) Unwidened() *Expr {
	if e.Op == Convert && e.Type.IsInteger() ||
		e.Op == Call && (e.Func.Name == "Midnight" || e.Func.Name == "DecimalOf") {
		return e.Args[0].Unwidened()
	}
	return e
}

// IsNullConst reports whether e is always NULL.
func (e *Expr) IsNullConst() bool { return e.Op == Const && e.Value == nil }

// Any reports whether test holds for e or a part of it.
func (e *Expr) Any(test func(*Expr) bool) bool { return e.anyUnseen(test, map[*Expr]bool{}) }

// anyUnseen looks inside each Shared expression only once.
func (e *Expr) anyUnseen(test func(*Expr) bool, seen map[*Expr]bool) bool {
	if e.Op == Shared {
		if seen[e.Args[0]] {
			return false
		}
		seen[e.Args[0]] = true
	}
	return test(e) || e.Test != nil && e.Test.anyUnseen(test, seen) ||
		slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.anyUnseen(test, seen) })
}

// Refs calls visit for each vector that e reads.
func (e *Expr) Refs(visit func(Ref)) {
	e.Any(func(part *Expr) bool {
		if part.Op == Column {
			visit(part.Ref)
		}
		return false
	})
}

// CanFail reports whether e may be a row error.
func (e *Expr) CanFail() bool {
	return e.Any(func(part *Expr) bool {
		return part.Func.Fails && part.callsFunc() && (!part.Func.Trial || part.Func.Optional) || part.MayOutgrow()
	})
}

func (e *Expr) callsFunc() bool {
	return e.Op == Call || e.Op == Fill || e.Op == Maybe || e.Op == Decode
}

// UsesEval reports whether evaluating any of the expressions must end with the Eval's Finish. It ignores nil ones.
func UsesEval(expressions ...*Expr) bool {
	takesEval := func(part *Expr) bool {
		return part.callsFunc() && (part.Func.Fails || part.Func.Builds) || part.Op == Shared || part.MayOutgrow()
	}
	return slices.ContainsFunc(expressions, func(e *Expr) bool { return e != nil && e.Any(takesEval) })
}

// Conjuncts returns the parts of e that are joined by and.
func (e *Expr) Conjuncts() (parts []*Expr) {
	if e.Op != And {
		return []*Expr{e}
	}
	for _, arg := range e.Args {
		parts = append(parts, arg.Conjuncts()...)
	}
	return parts
}

// All returns the conjunction of conditions, or nil if there are none.
func All(conditions []*Expr) *Expr {
	if len(conditions) == 0 {
		return nil
	} else if len(conditions) == 1 {
		return conditions[0]
	}
	texts := make([]string, len(conditions))
	for i, condition := range conditions {
		texts[i] = condition.SQL
	}
	all := logical(And, conditions...)
	all.SQL = strings.Join(texts, " and ")
	return all
}

// Shape returns a string that is equal for two expressions of one table if they compute the same value, whatever the
// table's alias.
func (e *Expr) Shape() string {
	if e == nil {
		return ""
	} else if e.Op == Shared {
		return e.Type.String() + e.digest
	}
	var args []string
	for _, arg := range e.Args {
		args = append(args, arg.Shape())
	}
	return fmt.Sprintf("%d(%s %q %t %#v %v %q %s %s)", e.Op, e.Type, e.Ref.Column, e.Ref.Absence, e.Value, e.Func,
		e.Name, e.Test.Shape(), args)
}
