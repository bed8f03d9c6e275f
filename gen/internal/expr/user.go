package expr

import (
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// UserFunction is a Go function that a spec names. It is NULL, and is not called, when any argument is.
type UserFunction struct {
	// Name is what expressions call it. Wrapper names the generated function that converts its values.
	Name, Wrapper string
	Package, Func string
	// Folder is where Package was found from.
	Folder string
	Params []UserType
	Result UserType
	// Fails is set if its second result is an error, and Nullable if that is a bool, which is false for NULL.
	Fails, Nullable bool
	// IsStandard is set if the function is in Go's standard library.
	IsStandard bool
	// Broken is set if a mistake left its signature unknown.
	Broken bool
}

// UserType is a type of a parameter or a result. IsInt is set for Go's int.
type UserType struct {
	schema.Type
	IsInt bool
}

// IsBuiltIn reports whether a name belongs to a function that a spec cannot replace with its own.
func IsBuiltIn(name string) bool {
	_, known := functions[name]
	return known
}

// builtIn returns the built-in function of a name, unless the spec has replaced it.
func (s Scope) builtIn(name string) (f function, known bool) {
	if f, known = functions[name]; !known && !s.hasUserFunction(name) {
		f, known = replaceable[name]
	}
	return f, known
}

func (s Scope) hasUserFunction(name string) bool {
	return slices.ContainsFunc(s, func(r *Relation) bool {
		return slices.ContainsFunc(r.Functions, func(f *UserFunction) bool { return f.Name == name })
	})
}

// callable returns the functions that a scope's expressions may call.
func (s Scope) callable() map[string]function {
	all := maps.Clone(functions)
	maps.Copy(all, replaceable)
	for _, r := range s {
		for _, f := range r.Functions {
			all[f.Name] = (function{len(f.Params), len(f.Params), f.bind})
			if f.Broken {
				all[f.Name] = function{0, many, func(*call) *Expr { panic(reported) }}
			}
		}
	}
	return all
}

func (f *UserFunction) bind(c *call) *Expr {
	args := make([]*Expr, len(f.Params))
	for i, param := range f.Params {
		args[i] = castLossless(c.accept(i, param.String(), param.Type, func(t schema.Type) bool {
			return t.Kind == param.Kind || t.IsNumber() && param.IsNumber() || t.IsMoment() && param.IsMoment() ||
				t.Kind == schema.IP && param.Kind == schema.CIDR
		}), param.Type)
	}
	if !f.Nullable {
		return Func{Name: f.Wrapper, Fails: true}.of(f.Result.Type, args...)
	}
	return build(Try, f.Result.Type, true,
		Func{Name: f.Wrapper, Fails: true, Trial: true, Optional: true}.of(f.Result.Type, args...))
}
