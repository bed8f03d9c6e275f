package file

import (
	"bufio"
	"errors"
	"io"

	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// draft is a file that an update has staged. It is synced only if the commit turns out to need it.
type draft struct {
	dataset.File
	at     string
	file   disk.File
	buffer *bufio.Writer
	stored counter
}

func (u *updated) newDraft(work *update.Work) (*draft, error) {
	d := &draft{File: dataset.File{Rows: dataset.Unrecorded}}
	var err error
	if d.file, d.at, d.Staged, err = u.home.stage(); err != nil {
		return nil, err
	}
	d.stored.to = work.Counting(disk.WritingBack(d.file))
	d.buffer = bufio.NewWriterSize(&d.stored, 256<<10)
	return d, nil
}

func (d *draft) end(isWhole bool) (err error) {
	if isWhole {
		err = d.buffer.Flush()
	}
	d.Bytes, d.buffer = d.stored.bytes, nil
	return errors.Join(err, d.file.Close())
}

// entry returns the draft under the name of another entry.
func (d *draft) entry(as entry) entry {
	return entry{path: as.path, inside: as.inside, at: d.at, recorded: d.Bytes}
}

// write returns a draft of what fill writes, in an archive if that is gz or zst.
func (u *updated) write(work *update.Work, archive string, fill func(io.Writer) error) (*draft, error) {
	d, err := u.newDraft(work)
	if err != nil {
		return nil, err
	}
	compressor, err := newCompressor(d.buffer, archive)
	switch {
	case err != nil:
	case compressor == nil:
		err = fill(d.buffer)
	default:
		err = errors.Join(fill(compressor), compressor.Close())
	}
	if err = errors.Join(err, d.end(err == nil)); err != nil {
		return nil, err
	}
	return d, nil
}
