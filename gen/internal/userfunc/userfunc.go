// Package userfunc finds the Go functions that a spec names, and their signatures.
package userfunc

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// Load returns each declared function with its signature. Import paths are resolved in the Go module that contains dir.
// Those of an included file are first tried in that file's own module.
func Load(declared []spec.Function, dir string, mistakes *diag.List) (functions []*expr.UserFunction) {
	for _, d := range declared {
		f := &expr.UserFunction{
			Name: strings.ToLower(d.Name.Value), Wrapper: "call_" + strings.ToLower(d.Name.Value), Broken: true,
		}
		dot := max(strings.LastIndexByte(d.Path.Value, '.'), 0)
		path := d.Path.Value[:dot]
		name := strings.TrimPrefix(d.Path.Value[dot:], ".")
		isTaken := slices.ContainsFunc(functions, func(other *expr.UserFunction) bool { return other.Name == f.Name })
		switch {
		case !d.Path.Given():
		case !plainName.MatchString(f.Name) || expr.IsBuiltIn(f.Name) || isTaken:
			mistakes.Add(d.Name.Pos, "a function's name is a plain word that no other function has, in any letter case")
		case module.CheckImportPath(path) != nil || !token.IsIdentifier(name) || !token.IsExported(name) ||
			slices.Contains([]string{"all", "std", "cmd", "tool", "work"}, path):
			mistakes.Add(d.Path.Pos,
				"a function is an import path and an exported name, like example.com/shop/text.Slug")
		default:
			f.Package = path
			f.Func = name
			f.Folder = cmp.Or(d.Folder, dir)
		}
		functions = append(functions, f)
	}
	failures := find(functions)
	var unfound []*expr.UserFunction
	for _, f := range functions {
		if failures[f] != nil && f.Folder != dir {
			f.Folder = dir
			unfound = append(unfound, f)
		}
	}
	find(unfound)
	for i, f := range functions {
		if f.Broken && failures[f] != nil {
			mistakes.Add(declared[i].Path.Pos, "%s: %s", declared[i].Path.Value,
				strings.Join(strings.Fields(failures[f].Error()), " "))
		}
	}
	return functions
}

// find looks for each function that has a package from its folder, with one go command for each folder.
func find(functions []*expr.UserFunction) (failures map[*expr.UserFunction]error) {
	paths := map[string][]string{}
	for _, f := range functions {
		if f.Package != "" {
			paths[f.Folder] = append(paths[f.Folder], f.Package)
		}
	}
	failures = map[*expr.UserFunction]error{}
	for folder := range paths {
		loaded, failure := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule, Dir: folder,
		}, paths[folder]...)
		for _, f := range functions {
			if f.Package == "" || f.Folder != folder {
				continue
			}
			failures[f] = cmp.Or(failure, errors.New("its package is not found from the spec's folder"))
			if at := slices.IndexFunc(loaded, func(p *packages.Package) bool { return p.ID == f.Package }); at >= 0 {
				failures[f] = describe(f, loaded[at])
			}
			f.Broken = failures[f] != nil
		}
	}
	return failures
}

// Folders returns the folders from which the functions outside the standard library were found, each once. The folder
// of a function in an internal package comes first.
func Folders(functions []*expr.UserFunction) (folders []string) {
	for _, onlyInternal := range []bool{true, false} {
		for _, f := range functions {
			if !f.IsStandard && !slices.Contains(folders, f.Folder) && (isInternal(f.Package) || !onlyInternal) {
				folders = append(folders, f.Folder)
			}
		}
	}
	return folders
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

func describe(f *expr.UserFunction, pkg *packages.Package) (err error) {
	if len(pkg.Errors) > 0 {
		return fmt.Errorf("its package cannot be loaded from the spec's folder: %s", pkg.Errors[0].Msg)
	} else if pkg.Name == "main" {
		return errors.New("generated code cannot import a package main; move the function to another")
	}
	if pkg.Module == nil && (pkg.ID == "unsafe" || isInternal(pkg.ID)) {
		return errors.New("generated code cannot call into this package")
	}
	found, isFunc := pkg.Types.Scope().Lookup(f.Func).(*types.Func)
	if !isFunc {
		exported := slices.DeleteFunc(pkg.Types.Scope().Names(), func(name string) bool {
			return !token.IsExported(name) || name == f.Func
		})
		return fmt.Errorf("package %s has no such function%s", pkg.Name, diag.Suggest(f.Func, exported))
	}
	signature := found.Signature()
	results := signature.Results()
	f.IsStandard = pkg.Module == nil
	if results.Len() == 2 {
		second := types.Unalias(results.At(1).Type()).String()
		f.Fails, f.Nullable = second == "error", second == "bool"
	}
	if signature.Variadic() || signature.TypeParams() != nil || results.Len() != 1 && !f.Fails && !f.Nullable {
		return fmt.Errorf("it is %s, and a function here has fixed parameters and no type parameters, "+
			"and returns a value, a value and an error, or a value and a bool", signature)
	}
	f.Result, err = typeOf(results.At(0).Type())
	f.Params = nil
	for param := range signature.Params().Variables() {
		t, unknown := typeOf(param.Type())
		f.Params = append(f.Params, t)
		err = cmp.Or(err, unknown)
	}
	return err
}

var kinds = map[string]schema.Kind{
	"bool": schema.Bool, "int": schema.Int64, "int8": schema.Int8, "int16": schema.Int16, "int32": schema.Int32,
	"rune": schema.Int32, "int64": schema.Int64,
	"uint8": schema.Uint8, "byte": schema.Uint8, "uint16": schema.Uint16, "uint32": schema.Uint32,
	"uint64":  schema.Uint64,
	"float32": schema.Float32, "float64": schema.Float64, "string": schema.String, "[]byte": schema.Bytes,
	"[]uint8":   schema.Bytes,
	"time.Time": schema.Timestamptz, "time.Duration": schema.Duration, "net/netip.Addr": schema.IP,
	"net/netip.Prefix":         schema.CIDR,
	"encoding/json.RawMessage": schema.JSON, "github.com/google/uuid.UUID": schema.UUID,
}

func typeOf(t types.Type) (expr.UserType, error) {
	name := types.Unalias(t).String()
	switch kind, known := kinds[name]; {
	case !known:
		return expr.UserType{}, fmt.Errorf("it uses %s, and the types here are bool, numbers, string, []byte, "+
			"time.Time, time.Duration, netip.Addr, netip.Prefix, uuid.UUID and json.RawMessage", name)
	case kind == schema.Timestamptz:
		return expr.UserType{Type: schema.TimestamptzOf(6)}, nil
	default:
		return expr.UserType{Type: schema.Of(kind), IsInt: name == "int"}, nil
	}
}
