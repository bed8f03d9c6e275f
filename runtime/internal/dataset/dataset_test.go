package dataset

import (
	"errors"
	"os"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// staging returns a writer that has staged a file for a folder, and the function that commits it.
func staging(t *testing.T, root, mode, folder string) (commit func() error) {
	t.Helper()
	w, err := OpenWriter(disk.Local, root, Write{Mode: mode, Extension: ".csv"})
	if err != nil {
		t.Fatal(err)
	}
	file, staged, err := w.Stage(folder)
	must(t, errors.Join(err, file.Close()))
	return func() error {
		defer w.Close()
		return w.Commit(1, []File{{Path: folder, Staged: staged}})
	}
}

func folders(t *testing.T, root string) (names string) {
	t.Helper()
	files, err := List(disk.Local, root)
	must(t, err)
	for _, f := range files {
		_, err := os.Stat(path.Join(root, f.Path))
		must(t, err)
		names += path.Dir(f.Path)
	}
	return names
}

func TestWritersSideBySide(t *testing.T) {
	for _, c := range []struct{ first, second, folder, want string }{
		{Append, Append, "a", "aa"}, {Overwrite, Append, "b", "ab"}, {Append, OverwritePartitions, "b", "ab"},
		{Append, OverwritePartitions, "a", "a"}, {Append, Overwrite, "b", "a"}, {Create, Create, "b", "a"},
	} {
		root := t.TempDir()
		first, second := staging(t, root, c.first, "a"), staging(t, root, c.second, c.folder)
		must(t, first())
		if err := second(); folders(t, root) != c.want ||
			(c.want == "a") != (err != nil && strings.Contains(err.Error(), "conflicts")) {
			t.Errorf("%+v: %q, %v", c, folders(t, root), err)
		}
	}
}

func TestManyAppendsAtOnceAndTheirSummary(t *testing.T) {
	const writers, each = 4, summaryEvery/4 + 2
	root := t.TempDir()
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range each {
				must(t, staging(t, root, Append, "a")())
			}
		})
	}
	all.Wait()
	withSummary := folders(t, root)
	must(t, os.Remove(path.Join(root, summaryPath)))
	if len(withSummary) != writers*each || folders(t, root) != withSummary {
		t.Errorf("%d files, and %d without the summary", len(withSummary), len(folders(t, root)))
	}
	must(t, os.Remove(path.Join(root, commitsFolder, "0000000007.json")))
	if _, err := List(disk.Local, root); err == nil || !strings.Contains(err.Error(), "0000000007.json is missing") {
		t.Errorf("without a record: %v", err)
	}
}
