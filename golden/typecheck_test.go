package golden

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestGoldenCodeTypeChecks checks each case's whole package. It builds only the packages that they import.
func TestGoldenCodeTypeChecks(t *testing.T) {
	positions := token.NewFileSet()
	parsed := map[string][]*ast.File{}
	for _, e := range examples(t) {
		if !e.isIn("mistakes") {
			parsed[e.name] = e.parse(t, positions)
		}
	}
	config := types.Config{Importer: loadImports(t, slices.Concat(slices.Collect(maps.Values(parsed))...))}
	for name, files := range parsed {
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		if _, err := config.Check(name, positions, files, info); err != nil {
			t.Error(err)
			continue
		}
		for _, file := range files {
			for node := range ast.Preorder(file) {
				if call, is := node.(*ast.CallExpr); is {
					checkArgumentsAreNamed(t, positions, info, call)
				}
			}
		}
	}
}

func (e example) parse(t *testing.T, positions *token.FileSet) (files []*ast.File) {
	t.Helper()
	job, _ := e.compile(t)
	generated, err := job.Generate(job.PackageName())
	must(t, err)
	for name, source := range generated {
		file, err := parser.ParseFile(positions, e.name+"/"+name, source, 0)
		must(t, err)
		files = append(files, file)
	}
	return files
}

// importer has packages by their paths.
type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) { return i[path], nil }

func loadImports(t *testing.T, files []*ast.File) importer {
	t.Helper()
	paths := map[string]bool{}
	for _, file := range files {
		for _, imported := range file.Imports {
			path, err := strconv.Unquote(imported.Path.Value)
			must(t, err)
			paths[path] = true
		}
	}
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, slices.Sorted(maps.Keys(paths))...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load the imports: %v", err)
	}
	found := importer{}
	for _, pkg := range loaded {
		found[pkg.PkgPath] = pkg.Types
	}
	return found
}

// checkArgumentsAreNamed fails unless a parameter such as value.Scale is passed as value.Scale(2). Those types are
// aliases, so the compiler would take a bare number, or one with the wrong name.
func checkArgumentsAreNamed(t *testing.T, positions *token.FileSet, info *types.Info, call *ast.CallExpr) {
	t.Helper()
	signature, isFunction := info.TypeOf(call.Fun).(*types.Signature)
	if !isFunction {
		return
	}
	for i := range min(len(call.Args), signature.Params().Len()) {
		alias, isAlias := signature.Params().At(i).Type().(*types.Alias)
		if !isAlias || alias.Obj().Pkg() == nil || alias.Obj().Pkg().Name() != "value" {
			continue
		}
		want := "value." + alias.Obj().Name()
		if conversion, is := call.Args[i].(*ast.CallExpr); !is || types.ExprString(conversion.Fun) != want {
			t.Errorf("%s: the argument %s is not named %s", positions.Position(call.Args[i].Pos()),
				types.ExprString(call.Args[i]), want)
		}
	}
}
