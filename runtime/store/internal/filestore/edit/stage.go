package edit

import (
	"bufio"
	"errors"
	"io"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore/read"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// stagedFile is a file that an update is writing. It is synced only if the commit turns out to need it.
type stagedFile struct {
	*tablelog.NewFile
	work   *update.Work
	file   disk.File
	buffer *bufio.Writer
	stored filestore.Counter
}

// stage starts a file that is made from the rows of another.
func (u *updater) stage(from *workingFile, work *update.Work) (_ *stagedFile, err error) {
	s := &stagedFile{NewFile: &tablelog.NewFile{Source: from.source, Rows: tablelog.UnknownRows}, work: work}
	s.file, err = u.writer.Stage(s.NewFile)
	if err != nil {
		return nil, err
	}
	s.stored.To = disk.WritingBack(s.file)
	s.buffer = bufio.NewWriterSize(&s.stored, 256<<10)
	return s, nil
}

func (s *stagedFile) Write(p []byte) (int, error) { return s.buffer.Write(p) }

// Splice implements disk.Splicer.
func (s *stagedFile) Splice(file io.ReaderAt, from, length int64) (can bool, err error) {
	splicer, may := s.file.(disk.Splicer)
	if !may {
		return false, nil
	} else if err := s.buffer.Flush(); err != nil {
		return false, err
	}
	can, err = splicer.Splice(file, from, length)
	if can {
		s.stored.Bytes += length
	}
	return can, err
}

// close ends the file. It takes the error of writing it, and returns that with any of its own.
func (s *stagedFile) close(err error) error {
	if err == nil {
		err = s.buffer.Flush()
	}
	s.Bytes = s.stored.Bytes
	s.work.Wrote(int(s.Bytes))
	return errors.Join(err, s.file.Close())
}

// write stages what fill writes, in an archive if that is gz or zst.
func (u *updater) write(
	from *workingFile, work *update.Work, archive string, fill func(io.Writer) error,
) (*tablelog.NewFile, error) {
	s, err := u.stage(from, work)
	if err != nil {
		return nil, err
	}
	compressor, err := filestore.NewCompressor(s.buffer, archive)
	switch {
	case err != nil:
	case compressor == nil:
		err = fill(s.buffer)
	default:
		err = errors.Join(fill(compressor), compressor.Close())
	}
	if err := s.close(err); err != nil {
		return nil, err
	}
	return s.NewFile, nil
}

// copyRows stages a file for each of some copies of a file's rows, with its patches applied.
func (u *updater) copyRows(
	patcher format.Patcher, from *workingFile, copies []*format.Copy, work *update.Work,
) (files []*tablelog.NewFile, err error) {
	var staged []*stagedFile
	defer func() {
		for i, s := range staged {
			s.Rows = copies[i].Rows
			err = s.close(err)
		}
	}()
	for _, c := range copies {
		s, err := u.stage(from, work)
		if err != nil {
			return nil, err
		}
		c.To = s
		staged = append(staged, s)
		files = append(files, s.NewFile)
	}
	return files, read.With(&from.File, func(o *read.Object) error {
		encoded, err := patcher.Copy(o, copies)
		work.Decoded(encoded...)
		work.Encoded(encoded...)
		return err
	})
}
