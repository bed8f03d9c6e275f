package park

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// entry is a parked row.
type entry struct {
	flow.Parked
	// sequence rises with each entry of a scope. due is in milliseconds since 1970.
	sequence, due int64
}

// append appends the entry's stored form, which starts with its size. Any change to it raises formatVersion.
func (e *entry) append(dst []byte) []byte {
	var head []byte
	for _, number := range []int64{
		int64(e.Lot), e.sequence, int64(e.Tries), e.due, e.Place.Position,
		int64(len(e.Place.Prefix)), int64(len(e.Text)),
	} {
		head = binary.AppendVarint(head, number)
	}
	dst = binary.AppendUvarint(dst, uint64(len(head)+len(e.Place.Prefix)+len(e.Text)+len(e.Values)))
	dst = append(append(dst, head...), e.Place.Prefix...)
	return append(append(dst, e.Text...), e.Values...)
}

var errDamaged = errors.New("its parked rows are damaged")

// readEntry returns io.EOF between two entries. No entry is larger than most.
func readEntry(from *bufio.Reader, most int64) (*entry, error) {
	size, err := binary.ReadUvarint(from)
	if err != nil {
		return nil, err
	} else if size > uint64(most) {
		return nil, errDamaged
	}
	stored := make([]byte, size)
	if _, err := io.ReadFull(from, stored); err != nil {
		return nil, errors.Join(errDamaged, err)
	}
	var numbers [7]int64
	for i := range numbers {
		number, length := binary.Varint(stored)
		if length <= 0 || number < 0 {
			return nil, errDamaged
		}
		numbers[i], stored = number, stored[length:]
	}
	prefix, text := numbers[5], numbers[6]
	if prefix > int64(len(stored)) || text > int64(len(stored))-prefix {
		return nil, errDamaged
	}
	return &entry{sequence: numbers[1], due: numbers[3], Parked: flow.Parked{
		Lot: int(numbers[0]), Tries: int(numbers[2]),
		Place: flow.Place{Prefix: string(stored[:prefix]), Position: numbers[4]},
		Text:  string(stored[prefix : prefix+text]), Values: stored[prefix+text:],
	}}, nil
}

// queue is the entries of a lot that no worker has, oldest first. They all wait as long, so that is the order in which
// they come due. It keeps a few mebibytes in memory, and the rest in scratch files.
type queue struct {
	// New entries go to writing, which takes the place of reading once that has been read.
	writing, reading *disk.Buffer
	writer           *bufio.Writer
	reader           *bufio.Reader
	written, read    int64
	// first is nil unless it has been read already.
	first *entry
}

func newQueue() *queue {
	q := &queue{writing: new(disk.Buffer), reading: new(disk.Buffer)}
	q.writer, q.reader = bufio.NewWriterSize(q.writing, 64<<10), bufio.NewReaderSize(io.MultiReader(), 64<<10)
	return q
}

func (q *queue) push(stored []byte) error {
	q.written += int64(len(stored))
	_, err := q.writer.Write(stored)
	return err
}

// peek returns the oldest entry, or nil.
func (q *queue) peek() (_ *entry, err error) {
	for q.first == nil {
		if q.first, err = readEntry(q.reader, q.read); err != io.EOF {
			return q.first, err
		}
		if err := errors.Join(q.reading.Close(), q.writer.Flush()); err != nil || q.written == 0 {
			return nil, err
		}
		q.reading, q.writing = q.writing, q.reading
		q.read, q.written = q.written, 0
		q.reader.Reset(io.NewSectionReader(q.reading, 0, q.read))
		q.writer.Reset(q.writing)
	}
	return q.first, nil
}

func (q *queue) pop() { q.first = nil }

// close drops errors, as the entries are stored elsewhere or are of no use.
func (q *queue) close() {
	_ = q.reading.Close()
	_ = q.writing.Close()
}
