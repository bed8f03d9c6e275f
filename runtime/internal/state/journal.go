package state

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Journal is the state in a checkpoint: a file of entries, each its key and its value after their lengths. A commit
// appends the new entries. None is ever removed, so when most are dead, the owner starts a new generation with the live
// ones. The checkpoint's token has the Journal as JSON.
type Journal struct {
	File       checkpoint.Journal `json:"file"`
	Generation int                `json:"generation"`
	Entries    int64              `json:"entries"`

	checkpoint *checkpoint.Checkpoint
	prefix     string
	buffer     []byte
	// tidied is the generation whose older files are gone.
	tidied int
}

// NewJournal returns an empty journal, whose files start with a prefix.
func NewJournal(in *checkpoint.Checkpoint, prefix string) *Journal {
	j := &Journal{checkpoint: in, prefix: prefix}
	j.StartGeneration()
	return j
}

// StartGeneration empties the journal, and leaves its file for the last commit.
func (j *Journal) StartGeneration() {
	j.Generation++
	j.File = checkpoint.Journal{Name: fmt.Sprintf("%s-%d.entries", j.prefix, j.Generation)}
	j.Entries = 0
	j.buffer = j.buffer[:0]
}

// Add adds an entry, which is written by Flush at the latest.
func (j *Journal) Add(k, v []byte) error {
	const bufferBytes = 2 << 20
	j.buffer = binary.AppendUvarint(j.buffer, uint64(len(k)))
	j.buffer = binary.AppendUvarint(j.buffer, uint64(len(v)))
	j.buffer = append(j.buffer, k...)
	j.buffer = append(j.buffer, v...)
	j.Entries++
	if len(j.buffer) < bufferBytes {
		return nil
	}
	return j.Flush()
}

// Flush writes the entries that were added.
func (j *Journal) Flush() error {
	if len(j.buffer) == 0 {
		return nil
	}
	return j.checkpoint.Append(&j.File, func(to io.Writer) error {
		_, err := to.Write(j.buffer)
		j.buffer = j.buffer[:0]
		return err
	})
}

// Replay yields the entries in the order in which they were added.
func (j *Journal) Replay(yield EntryFunc) error {
	return j.checkpoint.Replay(j.File, func(file *io.SectionReader) error {
		reader := bufio.NewReaderSize(file, 256<<10)
		var entry []byte
		for {
			keyBytes, err := binary.ReadUvarint(reader)
			if err == io.EOF {
				return nil
			}
			valueBytes, unread := binary.ReadUvarint(reader)
			err = cmp.Or(err, unread)
			if err == nil && max(keyBytes, valueBytes) > uint64(file.Size()) {
				return j.Damaged()
			}
			if err == nil {
				entry = slices.Grow(entry[:0], int(keyBytes+valueBytes))[:keyBytes+valueBytes]
				_, err = io.ReadFull(reader, entry)
			}
			if err == io.EOF || err == io.ErrUnexpectedEOF {
				return j.Damaged()
			} else if err != nil {
				return err
			}
			if err := yield(entry[:keyBytes], entry[keyBytes:]); err != nil {
				return err
			}
		}
	})
}

// Damaged returns the error for an entry that makes no sense.
func (j *Journal) Damaged() error { return disk.Damaged(j.checkpoint.Path(j.File.Name)) }

// Committed removes, as far as it can, the files of other generations.
func (j *Journal) Committed() {
	if j.tidied == j.Generation {
		return
	}
	j.tidied = j.Generation
	names, _ := j.checkpoint.Disk.List(j.checkpoint.Folder)
	for _, name := range names {
		if strings.HasPrefix(name, j.prefix+"-") && strings.HasSuffix(name, ".entries") && name != j.File.Name {
			_ = j.checkpoint.Disk.Remove(j.checkpoint.Path(name))
		}
	}
}
