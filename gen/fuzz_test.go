package gen

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/fuzzing"
)

func FuzzSpec(f *testing.F) {
	f.Add([]byte(plainSpec))
	f.Add([]byte(plainSpec + "select: [" + strings.Repeat("(,", 1000) + "]"))
	for _, example := range fuzzing.Files(f, "../specs/*/*.yaml") {
		f.Add(example)
	}
	for _, example := range fuzzing.Files(f, "../golden/testdata/*/*/spec.yaml") {
		f.Add(example)
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		fuzzing.Budget{Fixed: 128 << 20, PerByte: 64 << 10}.Run(t, len(source), func() {
			if namesFunctions(source) {
				t.Skip("loading functions runs the go command")
			}
			job, err := Read("spec.yaml", bytes.NewReader(source))
			if err != nil {
				if !errors.As(err, new(Mistakes)) || !strings.HasPrefix(err.Error(), "spec.yaml:") ||
					strings.Contains(err.Error(), "%!") && !bytes.Contains(source, []byte("%")) {
					t.Fatalf("this is no report of mistakes: %v", err)
				}
				return
			}
			if job.Explain() == "" {
				t.Error("the plan is empty")
			}
			_, err = job.Generate(job.PackageName())
			fuzzing.Must(t, err)
		})
	})
}

// namesFunctions parses only a spec that could spell the key: plainly, with escapes, or in UTF-16.
func namesFunctions(source []byte) bool {
	if !bytes.Contains(source, []byte("functions")) && !bytes.ContainsAny(source, "\\\x00") {
		return false
	}
	written, _, _ := spec.Read("spec.yaml", bytes.NewReader(source), "", store.Names())
	return written != nil && len(written.Functions) > 0
}
