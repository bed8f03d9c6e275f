package lookupgen

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The project's owner has fixed the top level and these libraries. Each must stay in real use.

func TestTheTopLevelStays(t *testing.T) {
	for _, name := range []string{
		"gen/", "templates/", "runtime/", "specs/", "cmd/lookupgen/", "generated/", "golden/", "go.mod", "Makefile",
	} {
		if _, err := os.Stat(name); err != nil {
			t.Error(err)
		}
	}
}

func TestTheFixedPackagesAreImported(t *testing.T) {
	const module = "github.com/lookupgen/lookupgen"
	for imported, by := range map[string]string{
		module + "/gen":                    "./cmd/lookupgen",
		module + "/templates":              "./gen/internal/emit",
		module + "/runtime/job":            "./generated/orders",
		"github.com/dave/jennifer/":        "./gen/internal/emit",
		"golang.org/x/tools/":              "./gen/internal/emit",
		"gopkg.in/yaml.v3":                 "./gen/internal/spec",
		"github.com/apache/arrow-go/":      "./runtime/format/ipc",
		"github.com/cockroachdb/pebble/v2": "./runtime/store/pebble",
	} {
		imports, err := exec.Command("go", "list", "-f", `{{join .Imports "\n"}}`, by).Output()
		if err != nil {
			t.Fatalf("listing %s: %v", by, err)
		}
		if !strings.Contains("\n"+string(imports), "\n"+imported) {
			t.Errorf("%s no longer imports %s", by, imported)
		}
	}
}
