package bucket

import (
	"context"
	"io/fs"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Stat implements disk.FS.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	at := locate(name)
	if *at.key != "" && !strings.HasSuffix(name, "/") {
		if found, err := f.head(at); err == nil {
			return found, nil
		} else if !disk.IsMissing(err) {
			return nil, err
		}
	}
	isEmpty := true
	err := f.list(disk.Join(name)+"/", nil, 1, func(string) bool {
		isEmpty = false
		return false
	})
	if err == nil && isEmpty && *at.key != "" {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if err != nil {
		return nil, err
	}
	return &info{location: at}, nil
}

// OpenFile implements disk.FS. A file is either read, or written from its start.
func (f *FS) OpenFile(name string, flags int) (disk.File, error) {
	if flags&os.O_TRUNC != 0 {
		return written{upload: f.begin(locate(name), protection{})}, nil
	}
	return f.OpenMoving(name, "")
}

// OpenMoving implements disk.Remote.
func (f *FS) OpenMoving(name, nextPath string) (disk.File, error) {
	found, err := f.head(locate(name))
	if err != nil {
		return nil, err
	}
	return &object{fs: f, info: found, nextPath: nextPath}, nil
}

// Remote implements disk.FS.
func (f *FS) Remote() disk.Remote { return f }

// Begin implements disk.Remote.
func (f *FS) Begin(name string) disk.Upload { return f.begin(locate(name), protection{}) }

// MkdirAll implements disk.FS.
func (*FS) MkdirAll(string) error { return nil }

// SyncFolder implements disk.FS.
func (*FS) SyncFolder(string) error { return nil }

// Remove implements disk.FS.
func (f *FS) Remove(name string) error {
	at := locate(name)
	return f.call("remove", at, func(ctx context.Context, client *s3.Client) error {
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: at.bucket, Key: at.key})
		return err
	})
}
