package files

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
	on     disk.FS
	at     string
	work   *update.Work
	file   disk.File
	buffer *bufio.Writer
	stored counter
}

func (u *updated) newDraft(of *member, work *update.Work) (*draft, error) {
	d := &draft{File: dataset.File{Rows: dataset.Unrecorded}, work: work}
	if err := u.home.stage(d, of); err != nil {
		return nil, err
	}
	d.stored.to = disk.WritingBack(d.file)
	d.buffer = bufio.NewWriterSize(&d.stored, 256<<10)
	return d, nil
}

func (d *draft) Write(p []byte) (int, error) { return d.buffer.Write(p) }

// Splice implements disk.Splicer.
func (d *draft) Splice(file io.ReaderAt, from, length int64) (can bool, err error) {
	splicer, may := d.file.(disk.Splicer)
	if !may {
		return false, nil
	} else if err := d.buffer.Flush(); err != nil {
		return false, err
	}
	can, err = splicer.Splice(file, from, length)
	if can {
		d.stored.bytes += length
	}
	return can, err
}

func (d *draft) end(isWhole bool) (err error) {
	if isWhole {
		err = d.buffer.Flush()
	}
	d.Bytes, d.buffer = d.stored.bytes, nil
	d.work.Wrote(int(d.Bytes))
	return errors.Join(err, d.file.Close())
}

// entry returns the draft under the name of another entry.
func (d *draft) entry(as entry) entry {
	e := entry{on: d.on, path: as.path, inside: as.inside, at: d.at, recorded: d.Bytes}
	if as.numbered != nil {
		e.numbered = rewritten{as.numbered}
	}
	return e
}

// write returns a draft of what fill writes, in an archive if that is gz or zst.
func (u *updated) write(of *member, work *update.Work, archive string, fill func(io.Writer) error) (*draft, error) {
	d, err := u.newDraft(of, work)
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
