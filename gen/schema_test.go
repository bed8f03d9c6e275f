package gen

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

var specInDocs = regexp.MustCompile("(?s)```yaml\n(version: 1\n.*?)```")

// examples returns the whole specs of specs/, golden/ and the docs, by a name in the folder that they are read from.
func examples(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, pattern := range []string{
		"../specs/*/*.yaml", "../golden/testdata/*/*/spec.yaml", "../docs/*.md", "../README.md",
	} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			} else if strings.HasSuffix(path, ".yaml") && !strings.Contains(path, "mistakes") {
				found[path] = string(content)
			}
			for i, match := range specInDocs.FindAllSubmatch(content, -1) {
				found[path+strings.Repeat("+", i)] = string(match[1])
			}
		}
	}
	return found
}

// datesAsText makes a document read as editors read it, by YAML 1.2, which has no type for dates.
func datesAsText(n *yaml.Node) {
	if n.Tag == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		datesAsText(child)
	}
}

func TestEveryExamplePassesCheckAndTheSchema(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("spec.json", document) != nil {
		t.Fatal(err)
	}
	validate := func(spec string) error {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(spec), &root); err != nil {
			return err
		}
		datesAsText(&root)
		var parsed any
		if err := root.Decode(&parsed); err != nil {
			return err
		}
		return compiler.MustCompile("spec.json").Validate(parsed)
	}
	all := examples(t)
	for name, spec := range all {
		if _, err := Read(name, strings.NewReader(spec)); err != nil || validate(spec) != nil {
			t.Errorf("%s: %v, %v", name, err, validate(spec))
		}
	}
	for _, part := range []string{
		"{x-a: [1], include: a.yaml, params: {a: date}, functions: {f: a.B}}",
		"{tables: {t: {description: a, replace_where: a, columns: {a: {type: bool, description: a}}}}}",
		"{version: 1, name: a, description: a, include: [a], from: t, into: u, " +
			"profiles: {p: {tables: {t: {file: {path: a}, kafka: null, columns: null, where: null}}}}}",
	} {
		if err := validate(part); err != nil {
			t.Errorf("%s: %v", part, err)
		}
	}
	for _, wrong := range []string{"{from: t, into: u}", "{profiles: {p: {tables: {t: {file: {pth: a}}}}}}"} {
		if validate(wrong) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
	if len(all) < 20 || validate(strings.Replace(plainSpec, "path:", "pth:", 1)) == nil {
		t.Errorf("there are %d examples, or a misspelt setting passes", len(all))
	}
}
