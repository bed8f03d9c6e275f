package read

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// entry is a file to read, and how to read it.
type entry struct {
	*tablelog.File
	// isGrowing is set if it is read only as far as it goes when it is opened, and read on later.
	isGrowing bool
	// mayBeEmpty is set if it has no rows should it hold no bytes.
	mayBeEmpty bool
	// isWatched is set if its state keeps its identity, so that a renaming is found.
	isWatched bool
	// now is the file as it is, if it was read before and is still there.
	now fs.FileInfo
}

// Object is an open file. It implements format.Object.
type Object struct {
	*bufio.Reader
	name               string
	folders, partition map[string]*string
	foldersPath        string // the path that folders was parsed from
	file               disk.File
	info               fs.FileInfo // nil unless it is a regular file
	size               int64
	isSeekable         bool // its bytes can be read at any offset
	done               *atomic.Int64
	counted            int64
	closers            []func() error
	patches            []*tablelog.File
	metadata           format.Catalog
	// opened has the patches, once they have been asked for.
	opened []*io.SectionReader
	// nullFolders has the columns whose folder is spelled as one of their nulls.
	nullFolders []string
	// tail is nil unless the file is read on when it grows.
	tail *format.Tail
	// isOwn is set if a job wrote it to its dataset.
	isOwn  bool
	sparse []schema.Field
}

// openObject adds what is read of the file to done.
func openObject(listed entry, done *atomic.Int64) (_ *Object, err error) {
	path := listed.Path
	o := &Object{
		name: path, folders: hive.Folders(path), foldersPath: path, partition: hive.Folders(listed.Name),
		file: os.Stdin, done: done, patches: listed.Patches, metadata: listed.Metadata, isOwn: listed.IsOwn,
		sparse: listed.Sparse,
	}
	if o.metadata != nil { // the path of a catalog's file means nothing
		o.folders, o.foldersPath = o.partition, listed.Name
	}
	if path == filestore.StandardStream {
		o.name = "standard input"
	} else if o.file, err = listed.Open(); err != nil {
		return nil, err
	} else {
		o.closers = append(o.closers, o.file.Close)
	}
	if info, err := o.file.Stat(); err == nil && info.Mode().IsRegular() {
		o.info = info
		o.size = info.Size()
		o.isSeekable = true
	}
	if listed.Seen != nil && o.info != nil && !listed.isGrowing && !listed.IsAsSeen(o.info) {
		return nil, errors.Join(listed.Overtaken("written again"), o.close())
	}
	if listed.IsCommitted() && listed.Bytes != o.size {
		return nil, errors.Join(tablelog.Changedf("%s has %d bytes, and was committed with %d; %s", path, o.size,
			listed.Bytes, tablelog.AdoptAdvice), o.close())
	}
	var stored io.Reader = countingReader{o}
	if listed.isGrowing && o.info != nil {
		stored = io.LimitReader(stored, o.size)
	}
	if listed.mayBeEmpty && o.isSeekable && o.size == 0 { // it is not a valid archive either
		o.Reader = bufio.NewReader(stored)
		return o, nil
	}
	reader, err := o.decompressed(stored)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), o.close())
	}
	// Larger reads pass this small buffer by.
	o.Reader = bufio.NewReaderSize(reader, 16)
	return o, nil
}

func (o *Object) decompressed(stored io.Reader) (io.Reader, error) {
	_, compression := connector.Extensions(o.name)
	o.isSeekable = o.isSeekable && compression == ""
	switch compression {
	case "gz":
		reader, err := gzip.NewReader(bufio.NewReaderSize(stored, 64<<10))
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		return reader, err
	case "zst":
		return zstd.NewReader(stored, zstd.WithDecoderConcurrency(1))
	}
	return stored, nil
}

type countingReader struct{ of *Object }

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.of.file.Read(p)
	r.of.count(int64(n))
	return n, err
}

func (o *Object) count(n int64) {
	o.counted += n
	o.done.Add(n)
}

// Name implements format.Object.
func (o *Object) Name() string { return o.name }

// Folders implements format.Object.
func (o *Object) Folders() map[string]*string { return o.folders }

// Partition implements format.Object.
func (o *Object) Partition() map[string]*string { return o.partition }

// Catalog implements format.Object.
func (o *Object) Catalog() format.Catalog { return o.metadata }

// IsOwn implements format.Object.
func (o *Object) IsOwn() bool { return o.isOwn }

// Sparse implements format.Object.
func (o *Object) Sparse() []schema.Field { return o.sparse }

// IsPipe implements format.Object.
func (o *Object) IsPipe() bool { return o.info == nil }

// Advance implements format.Object.
func (o *Object) Advance(share float64) { o.count(int64(share * float64(max(o.size-o.counted, 0)))) }

// Peek implements format.Object.
func (o *Object) Peek(n int) ([]byte, error) {
	start, err := o.Reader.Peek(1)
	for len(start) < n && err == nil && (!o.IsPipe() || start[len(start)-1] != '\n') {
		start, err = o.Reader.Peek(len(start) + 1)
	}
	if err == io.EOF {
		err = nil
	}
	return start, err
}

// Random implements format.Object. It copies a pipe or an archive to a buffer first.
func (o *Object) Random() (*io.SectionReader, error) {
	if o.isSeekable {
		return io.NewSectionReader(o.file, 0, o.size), nil
	}
	spool := new(disk.Buffer)
	o.closers = append(o.closers, spool.Close)
	size, err := io.Copy(spool, o.Reader)
	return io.NewSectionReader(spool, 0, size), err
}

// Local implements format.Object.
func (o *Object) Local() *io.SectionReader {
	if _, isRemote := o.file.(disk.Ranger); isRemote || !o.isSeekable || o.file == os.Stdin {
		return nil
	}
	return io.NewSectionReader(o.file, 0, o.size)
}

// Patches implements format.Object. It reads small patches whole, so that however many have piled up, few files are
// open.
func (o *Object) Patches() (_ []*io.SectionReader, err error) {
	if o.opened == nil {
		o.opened, err = o.openPatches()
	}
	return o.opened, err
}

func (o *Object) openPatches() (all []*io.SectionReader, err error) {
	const maxHeldBytes = 1 << 20
	for _, listed := range o.patches {
		patch, err := openObject(entry{File: listed}, new(atomic.Int64))
		if err != nil {
			return nil, err
		}
		if patch.size > maxHeldBytes {
			all = append(all, io.NewSectionReader(patch.file, 0, patch.size))
			o.closers = append(o.closers, patch.close)
			continue
		}
		content := make([]byte, patch.size)
		_, err = io.ReadFull(patch.file, content)
		if err = errors.Join(err, patch.close()); err != nil {
			return nil, err
		}
		all = append(all, io.NewSectionReader(bytes.NewReader(content), 0, patch.size))
	}
	return all, nil
}

func (o *Object) close() (err error) {
	for _, closer := range o.closers {
		err = errors.Join(err, closer())
	}
	o.closers = nil
	return err
}

// With opens a file, gives it to use, and closes it.
func With(file *tablelog.File, use func(*Object) error) error {
	o, err := openObject(entry{File: file}, new(atomic.Int64))
	if err != nil {
		return err
	}
	return errors.Join(use(o), o.close())
}
