package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASpliceAppendsAPartOfAFileOrSaysThatItCannot(t *testing.T) {
	open := func(name, content string) *os.File {
		file, err := os.Create(filepath.Join(t.TempDir(), name))
		if err == nil {
			_, err = file.WriteString(content)
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	from, to := open("from", "abcdef"), open("to", "<")
	splicer := WritingBack(to).(Splicer)
	if can, err := splicer.Splice(strings.NewReader("abcdef"), 1, 3); can || err != nil {
		t.Errorf("from memory: %t, %v", can, err)
	}
	if can, err := splicer.Splice(from, 1, 3); !can || err != nil {
		t.Errorf("from a file: %t, %v", can, err)
	}
	if _, err := splicer.Splice(from, 5, 3); err == nil {
		t.Error("a part that ends past the file is no error")
	}
	if got, _ := os.ReadFile(to.Name()); string(got) != "<bcdf" {
		t.Errorf("the file has %q", got)
	}
}
