package lines

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/linebreak"
)

// originals finds the text of a block's records by their positions, from any goroutine.
type originals struct {
	block *Block
	// record returns the record that some text starts with.
	record func(string) string

	mutex sync.Mutex
	// starts has the offset of each line. The first call fills it.
	starts []int
	// records lists the block's records, starting with the first record that is not exactly one line.
	records []Record
}

func (o *originals) setRecords(records []Record) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.records = records
}

func (o *originals) text(position int64, _ int) string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	at, found := slices.BinarySearchFunc(o.records, position, func(r Record, position int64) int {
		return cmp.Compare(r.Position, position)
	})
	if found {
		return strings.Clone(o.block.Text[o.records[at].From:o.records[at].To])
	}
	if o.starts == nil {
		o.starts = lineStarts(o.block.Text)
	}
	line, _ := linepos.Split(position)
	return strings.Clone(o.record(o.block.Text[o.starts[line-o.block.Line]:]))
}

func lineStarts(text string) (starts []int) {
	breaks := "\n" // one byte is found several times faster than either of two
	if strings.Contains(text, "\r") {
		breaks = "\r\n"
	}
	for at := 0; ; {
		starts = append(starts, at)
		length := strings.IndexAny(text[at:], breaks)
		if length < 0 {
			return starts
		}
		at = linebreak.After(text, at+length)
	}
}
