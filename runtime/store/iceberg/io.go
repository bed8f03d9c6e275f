package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	iceio "github.com/apache/iceberg-go/io"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

var bucketScheme = regexp.MustCompile(`^s3[an]?://`)

// locate returns the file system of a location in a table's metadata, and the path there.
func (s *store) locate(location string) (disk.FS, string, error) {
	if scheme := bucketScheme.FindString(location); scheme != "" {
		return s.bucket, disk.Scheme + location[len(scheme):], nil
	} else if local := strings.TrimPrefix(strings.TrimPrefix(location, "file://"),
		"file:"); !strings.Contains(local, "://") {
		return disk.Local, local, nil
	}
	return nil, "", fmt.Errorf("%s is neither on this machine nor in S3", location)
}

// fileIO is how iceberg-go reaches manifests and deletion vectors. It holds each whole, so that one takes few requests.
type fileIO struct{ store *store }

func (s *store) openIO(context.Context) (iceio.IO, error) { return fileIO{s}, nil }

func (f fileIO) Open(location string) (iceio.File, error) {
	on, name, err := f.store.locate(location)
	if err != nil {
		return nil, err
	}
	opened, err := on.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(opened)
	info, statErr := opened.Stat()
	return readFile{bytes.NewReader(content), info}, errors.Join(err, statErr, opened.Close())
}

type readFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (r readFile) Stat() (fs.FileInfo, error) { return r.info, nil }

func (readFile) Close() error { return nil }

func (f fileIO) WriteFile(location string, content []byte) error {
	on, name, err := f.store.locate(location)
	if err == nil && strings.HasPrefix(path.Base(location), "snap-") {
		content, err = withEmptyBounds(content, f.store.committingOn)
	}
	if err == nil {
		err = on.MkdirAll(disk.Dir(name))
	}
	if head := f.store.committingOn.CurrentSnapshot(); err == nil && head != nil {
		on, err = f.store.protectedLike(on, head.ManifestList)
	}
	var like *disk.Access
	if err == nil {
		like, err = f.store.manifestAccess(disk.Dir(name), f.store.committingOn)
	}
	if err == nil {
		err = writeLike(on, name, content, like)
	}
	if err != nil {
		return err
	}
	return on.SyncFolder(disk.Dir(name))
}

func (f fileIO) Create(location string) (iceio.FileWriter, error) {
	return &writtenFile{save: func(content []byte) error { return f.WriteFile(location, content) }}, nil
}

type writtenFile struct {
	bytes.Buffer
	save func([]byte) error
}

func (w *writtenFile) Close() error { return w.save(w.Bytes()) }

// Remove leaves the file, as a commit that seemed to fail may name it.
func (fileIO) Remove(string) error { return nil }
