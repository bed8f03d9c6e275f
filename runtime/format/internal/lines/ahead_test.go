package lines

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// local is a file on this machine, which claims more bytes than it has if it has shrunk.
type local struct {
	format.Object
	text   string
	shrunk int
}

func (l local) Local() *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(l.text), 0, int64(len(l.text)+l.shrunk))
}

// cutAll returns the text of a file's blocks, each of which must know its line.
func cutAll(t *testing.T, file local) (string, error) {
	file.Object = fuzzing.Object([]byte(file.text))
	c, err := NewCutter(file, nil)
	if err != nil || c.ahead == nil {
		t.Fatalf("the file is not read ahead: %v", err)
	}
	var read strings.Builder
	for line := int64(1); ; {
		block, err := c.Next(linebreak.AfterLast)
		if err != nil {
			return read.String(), err
		}
		if block.Line != line || strings.HasSuffix(read.String(), "\r") && block.Text[0] == '\n' {
			t.Fatalf("the block at byte %d is on line %d, not %d, or splits a line break", read.Len(), block.Line, line)
		}
		line += linebreak.Count(block.Text)
		read.WriteString(block.Text)
		block.Release()
	}
}

func TestReadingAheadChangesNoByteAndNoLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial, longest := range []int{3, 200, 200, 4 * headroom, 2 * BlockSize} {
		var text strings.Builder
		for text.Len() < leastAhead+BlockSize/2 {
			text.WriteString(strings.Repeat("x", random.IntN(longest)))
			// Some windows have carriage returns, and their neighbours have none.
			if trial != 1 && text.Len()/BlockSize%3 == 2 {
				text.WriteString([]string{"\r\n", "\r"}[random.IntN(2)])
			} else {
				text.WriteString("\n")
			}
		}
		file := []string{"", "\ufeff"}[trial%2] + text.String() + "unended"
		if read, err := cutAll(t, local{text: file}); err != io.EOF || read != text.String()+"unended" {
			t.Errorf("trial %d: %d bytes of %d were read, up to %v", trial, len(read), len(file), err)
		}
	}
}

func TestAFileThatShrinksWhileItIsReadAheadIsCutShort(t *testing.T) {
	_, err := cutAll(t, local{text: strings.Repeat("line\n", leastAhead/4), shrunk: 5})
	if err == nil || !strings.Contains(err.Error(), "is cut short") {
		t.Errorf("the error is %v", err)
	}
}
