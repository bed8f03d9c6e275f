package arena

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASliceKeepsItsValuesAsItGrowsAndLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	a := New()
	var numbers []int64
	for n := range int64(1_000_000) {
		numbers = Append(a, numbers, n)
	}
	for n, number := range numbers {
		if number != int64(n) {
			t.Fatalf("number %d is %d", n, number)
		}
	}
	if len(a.regions) != 1 {
		t.Errorf("it has %d files for one slice", len(a.regions))
	}
	a.Close()
	if left, _ := os.ReadDir(folder); len(left)+len(a.regions) > 0 {
		t.Errorf("it leaves %v", left)
	}
}

func TestAFolderThatCannotBeWrittenIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", file)
	err := func() (err error) {
		defer Catch(&err)
		Make[byte](New(), leastMapped)
		return nil
	}()
	if err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("the error is %v", err)
	}
}
