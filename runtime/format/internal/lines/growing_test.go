package lines

import (
	"fmt"
	"io"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/format"
)

type followed struct {
	format.Object
	tail *format.Tail
}

func (f followed) Tail() *format.Tail { return f.tail }

// poll returns the records that a file has gained, as a store would keep them.
func poll(t *testing.T, file string, tail *format.Tail) (records []string) {
	next := linepos.Of(linepos.Split(max(tail.Line, 1)))
	cutter, err := NewObjectCutter(followed{fuzzing.Object([]byte(file)), tail}, nil)
	for err == nil {
		var block *Block
		if block, err = cutter.Next(); err != nil {
			break
		}
		for _, r := range block.Records() {
			if r.Position >= next {
				records = append(records, block.Text[r.From:r.To])
			}
		}
	}
	if err != io.EOF {
		t.Fatalf("%q: %v", file, err)
	}
	return records
}

func TestAFollowedFileHasTheSameRecordsWheneverItIsPolled(t *testing.T) {
	for file, count := range map[string]int{
		"{\"id\":1,\n \"in\":[\n  {\"id\":9}\n ]}\n{\"id\":2}\n": 2,
		"{\"id\":1}\n{\n \"id\":2\n}\r\n{\"id\":3}\n":            3,
		"[\n {\"id\":1},\n [{\"id\":9}],\n {\"id\":2}\n]\n":      3,
		`{"id":1}{"id":2}{"id":3}`:                               3,
	} {
		want := poll(t, file, &format.Tail{Waits: true})
		for cut := range len(file) {
			tail := &format.Tail{Waits: true}
			got := poll(t, file[:cut], tail)
			got = append(got, poll(t, file, tail)...)
			if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || len(want) != count {
				t.Errorf("%q, polled at %d, has the records %q, not %q", file, cut, got, want)
			}
		}
	}
}
