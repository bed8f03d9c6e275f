// Package fuzzing holds what the fuzz targets share. Only tests import it.
package fuzzing

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

// timeout is far more than any input needs on a busy machine, and less than the ten seconds after which Go's fuzzer
// kills a worker.
const timeout = 8 * time.Second

// Budget is how many bytes a parser may allocate in all: Fixed, and PerByte for each byte of its input.
type Budget struct{ Fixed, PerByte uint64 }

// Run calls parse on an input of size bytes, and fails if it overspends or hangs. Nothing else may run meanwhile.
func (b Budget) Run(t *testing.T, size int, parse func()) {
	t.Helper()
	watchdog := time.AfterFunc(timeout, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs")
	})
	defer watchdog.Stop()
	before := allocated()
	parse()
	if spent, most := allocated()-before, b.Fixed+b.PerByte*uint64(size); spent > most {
		t.Fatalf("%d bytes of input allocated %d, and may allocate %d", size, spent, most)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Files returns the contents of the files that match a pattern. It fails if there are none.
func Files(t testing.TB, pattern string) (contents [][]byte) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		Must(t, err)
		contents = append(contents, content)
	}
	return contents
}

// Must fails on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
