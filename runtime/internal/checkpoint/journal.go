package checkpoint

import (
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Journal is a file of the checkpoint that only grows, so that a commit costs what is new.
// A token holds it: what the file has past Size was never committed.
type Journal struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc32"`
}

// Append writes to the end of a journal, and syncs it.
func (c *Checkpoint) Append(j *Journal, write func(io.Writer) error) error {
	file, err := c.Disk.OpenFile(c.Path(j.Name), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	return errors.Join(write(journalWriter{file, j}), file.Sync(), file.Close())
}

type journalWriter struct {
	file    disk.File
	journal *Journal
}

func (w journalWriter) Write(p []byte) (int, error) {
	n, err := w.file.WriteAt(p, w.journal.Size)
	w.journal.Size, w.journal.Checksum = w.journal.Size+int64(n), crc32.Update(w.journal.Checksum,
		crc32.IEEETable, p[:n])
	return n, err
}

// Replay gives read the content of a journal, once it has found that whole.
func (c *Checkpoint) Replay(j Journal, read func(*io.SectionReader) error) error {
	if filepath.Base(j.Name) != j.Name { // it would be written outside the folder
		return disk.Damaged(c.Path(recordName))
	} else if j.Size == 0 {
		return nil
	}
	file, err := c.Disk.OpenFile(c.Path(j.Name), os.O_RDONLY)
	if disk.IsMissing(err) {
		return disk.Damaged(c.Path(j.Name))
	} else if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, io.NewSectionReader(file, 0, j.Size))
	if err == nil && (size != j.Size || sum.Sum32() != j.Checksum) {
		err = disk.Damaged(c.Path(j.Name))
	}
	if err == nil {
		err = read(io.NewSectionReader(file, 0, j.Size))
	}
	return errors.Join(err, file.Close())
}
