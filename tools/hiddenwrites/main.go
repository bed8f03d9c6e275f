// Command hiddenwrites reports if and switch statements whose header hides a write that always happens.
//
// An init statement may declare variables with :=. It may also assign the results of one expression if the condition
// tests the last target, as in "if n, err = read(); err != nil". If there is only one target, it must be err.
package main

import (
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/singlechecker"
)

var analyzer = &analysis.Analyzer{
	Name: "hiddenwrites",
	Doc:  "report if and switch statements whose header hides a write",
	Run:  run,
}

func main() { singlechecker.Main(analyzer) }

func run(pass *analysis.Pass) (any, error) {
	for _, file := range pass.Files {
		for node := range ast.Preorder(file) {
			var init ast.Stmt
			var condition ast.Node
			switch statement := node.(type) {
			case *ast.IfStmt:
				init, condition = statement.Init, statement.Cond
			case *ast.SwitchStmt:
				init, condition = statement.Init, statement.Tag
			case *ast.TypeSwitchStmt:
				init, condition = statement.Init, statement.Assign
			}
			if init != nil && !isAllowed(init, condition) {
				pass.Reportf(init.Pos(), "this header hides a write: make it a statement of its own")
			}
		}
	}
	return nil, nil
}

// isAllowed judges an init statement. The condition is nil for a switch without a tag.
func isAllowed(init ast.Stmt, condition ast.Node) bool {
	assignment, isAssignment := init.(*ast.AssignStmt)
	if !isAssignment {
		return false
	}
	if assignment.Tok == token.DEFINE {
		return true
	}
	if assignment.Tok != token.ASSIGN || len(assignment.Rhs) != 1 || condition == nil {
		return false
	}
	last, isIdentifier := assignment.Lhs[len(assignment.Lhs)-1].(*ast.Ident)
	if !isIdentifier || !mentions(condition, last.Name) {
		return false
	}
	return len(assignment.Lhs) > 1 || last.Name == "err"
}

func mentions(condition ast.Node, name string) bool {
	for node := range ast.Preorder(condition) {
		if identifier, isIdentifier := node.(*ast.Ident); isIdentifier && identifier.Name == name {
			return true
		}
	}
	return false
}
