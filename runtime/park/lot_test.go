package park

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

func numbered(sequence int64) *entry {
	return &entry{sequence: sequence, due: 7, Parked: flow.Parked{
		Lot: 1, Tries: 2, Place: flow.Place{Prefix: "orders/0@", Position: sequence},
		Text: strings.Repeat("x", int(sequence%2000)), Values: []byte{1, byte(sequence)},
	}}
}

// The entries take several times the memory that a queue keeps.
func TestAQueueGivesItsEntriesBackInOrder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	q, random := newQueue(), rand.New(rand.NewPCG(1, 2))
	defer q.close()
	var pushed, popped int64
	for range 20 {
		for range 1 << random.IntN(16) {
			if err := q.push(numbered(pushed).append(nil)); err != nil {
				t.Fatal(err)
			}
			pushed++
		}
		for range random.Int64N(pushed-popped) + 1 {
			if got, err := q.peek(); err != nil || !reflect.DeepEqual(got, numbered(popped)) {
				t.Fatalf("entry %d is %+v: %v", popped, got, err)
			}
			q.pop()
			popped++
		}
	}
	if pushed < 30_000 {
		t.Errorf("%d entries never leave memory", pushed)
	}
}

func FuzzEntries(f *testing.F) {
	f.Add(numbered(3).append(numbered(4).append(nil)))
	f.Fuzz(func(t *testing.T, stored []byte) {
		e, err := readEntry(bufio.NewReader(bytes.NewReader(stored)), int64(len(stored)))
		if err != nil {
			if err == io.EOF && len(stored) > 0 {
				t.Error("a damaged entry is taken for the end")
			}
			return
		}
		again := e.append(nil)
		got, err := readEntry(bufio.NewReader(bytes.NewReader(again)), int64(len(again)))
		if !reflect.DeepEqual(got, e) {
			t.Errorf("%+v is read back as %+v: %v", e, got, err)
		}
	})
}
