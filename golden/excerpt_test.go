package golden

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/lookupgen/lookupgen/gen"
)

// selection is the patterns of a case's Shows.
type selection struct {
	patterns []string
	matched  map[string]bool
}

// matches reports whether a pattern matches one of the names. Only a pattern with a dot matches a name with one.
func (s selection) matches(names ...string) (found bool) {
	for _, pattern := range s.patterns {
		for _, name := range names {
			matches, _ := path.Match(pattern, name) // a malformed pattern is reported as unmatched
			if matches && strings.Contains(pattern, ".") == strings.Contains(name, ".") {
				s.matched[pattern] = true
				found = true
			}
		}
	}
	return found
}

// excerpts returns the files that patterns name, and of the other files, the declarations that patterns name.
func excerpts(t *testing.T, generated gen.Files, patterns []string) map[string][]byte {
	t.Helper()
	matched := map[string]bool{}
	files, declarations := selection{matched: matched}, selection{matched: matched}
	for _, pattern := range patterns {
		if path.Ext(pattern) == ".go" {
			files.patterns = append(files.patterns, pattern)
		} else {
			declarations.patterns = append(declarations.patterns, pattern)
		}
	}
	shown := map[string][]byte{}
	for name, source := range generated {
		if files.matches(name) {
			shown[name] = source
		} else if part := excerpt(t, source, declarations); part != nil {
			shown[name] = part
		}
	}
	for _, pattern := range patterns {
		if !matched[pattern] {
			t.Errorf("Shows has %q, which matches nothing in the generated code", pattern)
		}
	}
	return shown
}

// excerpt returns a Go file with only the selected declarations and their imports, or nil if none is selected.
func excerpt(t *testing.T, source []byte, selected selection) []byte {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", source, parser.ParseComments)
	must(t, err)
	text := func(from, to token.Pos) []byte {
		return slices.Concat(source[positions.Position(from).Offset:positions.Position(to).Offset], []byte("\n\n"))
	}
	// The first comment marks the file as generated. The package's own comment is left out.
	head := slices.Concat(text(file.Comments[0].Pos(), file.Comments[0].End()), text(file.Package, file.Name.End()))
	var body []byte
	previousEnd := file.Name.End()
	for _, declaration := range file.Decls {
		withComment := text(previousEnd, declaration.End())
		previousEnd = declaration.End()
		if general, is := declaration.(*ast.GenDecl); is && general.Tok == token.IMPORT {
			head = append(head, withComment...)
		} else if selected.matches(namesOf(declaration)...) {
			body = append(body, withComment...)
		}
	}
	if body == nil {
		return nil
	}
	return withoutUnusedImports(t, append(head, body...))
}

// namesOf returns the names that a declaration declares. A method is also known as Type.method.
func namesOf(declaration ast.Decl) (names []string) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		names = append(names, d.Name.Name)
		if d.Recv != nil {
			receiver := strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*")
			names = append(names, receiver+"."+d.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names[0].Name)
			}
		}
	}
	return names
}

func withoutUnusedImports(t *testing.T, source []byte) []byte {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", source, parser.ParseComments)
	must(t, err)
	for _, imported := range slices.Clone(file.Imports) {
		importPath, err := strconv.Unquote(imported.Path.Value)
		must(t, err)
		if !astutil.UsesImport(file, importPath) {
			astutil.DeleteImport(positions, file, importPath)
		}
	}
	var formatted bytes.Buffer
	must(t, format.Node(&formatted, positions, file))
	return formatted.Bytes()
}
