package gen

import (
	"reflect"
	"strings"
	"testing"
)

const plainSpec = `version: 1
name: plain
tables:
  s:
    file: {path: s.csv}
    columns:
      a: int32
  out:
    file: {path: out.csv}
from: s
into: out
`

func generate(t *testing.T, spec string) Files {
	t.Helper()
	job, err := Read("spec.yaml", strings.NewReader(spec))
	if err != nil {
		t.Fatal(err)
	}
	files, err := job.Generate("job")
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestASpecSavedAnotherWayGivesTheSameCode(t *testing.T) {
	saved := "\ufeff---\r\n" + strings.ReplaceAll(plainSpec, "\n", "  # note\r\n\r\n")
	if !reflect.DeepEqual(generate(t, saved), generate(t, plainSpec)) {
		t.Error("the code differs")
	}
}

func TestANewColumnOnlyAddsLines(t *testing.T) {
	wider := generate(t, strings.Replace(plainSpec, "a: int32", "a: int32\n      a_much_longer_name: string", 1))
	for name, before := range generate(t, plainSpec) {
		for line := range strings.Lines(string(before)) {
			if !strings.Contains(string(wider[name]), line) {
				t.Errorf("%s lost the line %q", name, line)
			}
		}
		for line := range strings.Lines(string(wider[name])) {
			if !strings.Contains(string(before), line) && !strings.Contains(line, "AMuchLongerName") &&
				!strings.Contains(line, "a_much_longer_name") {
				t.Errorf("%s gained the line %q, which is not of the new column", name, line)
			}
		}
	}
}

func TestASecondSpecInAFileIsRefused(t *testing.T) {
	if _, err := Read("spec.yaml", strings.NewReader(plainSpec+"---\n"+plainSpec)); err == nil ||
		!strings.Contains(err.Error(), "here another starts") {
		t.Errorf("the error is %v", err)
	}
}
