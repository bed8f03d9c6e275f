package temporal

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// journal is the state in a checkpoint: entries as Pebble would hold them, each its key and its value after their
// lengths. A commit appends the new ones. None is ever removed, as the watermark says which are dead; when most are, a
// new file starts.
type journal struct {
	checkpoint *checkpoint.Checkpoint // nil if there is none
	prefix     string
	File       checkpoint.Journal `json:"file"`
	Generation int                `json:"generation"`
	Entries    int64              `json:"entries"`
	buffer     []byte
}

func (l *journal) start(generation int) {
	l.File = checkpoint.Journal{Name: fmt.Sprintf("%s-%d.entries", l.prefix, generation)}
	l.Generation = generation
	l.Entries = 0
	l.buffer = l.buffer[:0]
}

func (l *journal) add(k, v []byte) error {
	const bufferBytes = 2 << 20
	l.buffer = append(append(binary.AppendUvarint(binary.AppendUvarint(l.buffer, uint64(len(k))), uint64(len(v))),
		k...), v...)
	l.Entries++
	if len(l.buffer) < bufferBytes {
		return nil
	}
	return l.flush()
}

func (l *journal) flush() error {
	if len(l.buffer) == 0 {
		return nil
	}
	return l.checkpoint.Append(&l.File, func(to io.Writer) error {
		_, err := to.Write(l.buffer)
		l.buffer = l.buffer[:0]
		return err
	})
}

func (l *journal) replay(yield entryFunc) error {
	return l.checkpoint.Replay(l.File, func(file *io.SectionReader) error {
		var entry []byte
		for reader := bufio.NewReaderSize(file, 256<<10); ; {
			keyBytes, err := binary.ReadUvarint(reader)
			if err == io.EOF {
				return nil
			}
			valueBytes, unread := binary.ReadUvarint(reader)
			if err = cmp.Or(err, unread); err == nil && max(keyBytes, valueBytes) > uint64(file.Size()) {
				err = l.damaged()
			}
			if err == nil {
				entry = slices.Grow(entry[:0], int(keyBytes+valueBytes))[:keyBytes+valueBytes]
				_, err = io.ReadFull(reader, entry)
			}
			if err == nil {
				err = yield(entry[:keyBytes], entry[keyBytes:])
			}
			if err == io.EOF || err == io.ErrUnexpectedEOF {
				return l.damaged()
			} else if err != nil {
				return err
			}
		}
	})
}

func (l *journal) damaged() error { return disk.Damaged(l.checkpoint.Path(l.File.Name)) }

// removeOthers removes, as far as it can, the files of other generations.
func (l *journal) removeOthers() {
	names, _ := l.checkpoint.Disk.List(l.checkpoint.Folder)
	for _, name := range names {
		if strings.HasPrefix(name, l.prefix+"-") && strings.HasSuffix(name, ".entries") && name != l.File.Name {
			_ = l.checkpoint.Disk.Remove(l.checkpoint.Path(name))
		}
	}
}

// recordNew adds to the journal the rows that still wait and are not in it. Versions are added as they come.
func (j *Join) recordNew() error {
	for _, c := range slices.SortedFunc(maps.Keys(j.queue.unrecorded), func(a, b *chunk) int {
		return cmp.Compare(a.start, b.start)
	}) {
		if err := c.entries(j.journal.add); err != nil {
			return err
		}
	}
	clear(j.queue.unrecorded)
	return nil
}

// rewrite starts a new file with only what is alive.
func (j *Join) rewrite() error {
	j.journal.start(j.journal.Generation + 1)
	clear(j.queue.unrecorded)
	err := j.queue.entries(j.journal.add)
	for _, t := range j.tables {
		if err == nil {
			err = t.cleanUp(j.watermark, j.stream.clock.Digits(), true)
		}
		if err == nil {
			err = t.entries(j.journal.add)
		}
	}
	return err
}
