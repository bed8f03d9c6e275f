package bucket

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// stampKey is in the metadata of each object that is written here. It tells one writing from another, and stays the same when the object is moved.
const stampKey = "lookupgen-written"

// info implements fs.FileInfo. That of a folder has no etag.
type info struct {
	location
	size     int64
	etag     *string
	stamp    string
	modified time.Time
}

func (i *info) Name() string { return path.Base(i.path) }
func (i *info) Size() int64  { return i.size }
func (i *info) IsDir() bool  { return i.etag == nil }
func (*info) Sys() any       { return nil }

func (i *info) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir
	}
	return 0
}

// ModTime differs whenever the content does, though S3 counts only seconds.
func (i *info) ModTime() time.Time {
	spelled, _, _ := strings.Cut(i.stamp, "-")
	if nanoseconds, err := strconv.ParseInt(spelled, 10, 64); err == nil {
		return time.Unix(0, nanoseconds)
	}
	return i.modified.Add(time.Duration(xxh3.HashString(aws.ToString(i.etag)) % uint64(time.Second)))
}

func (f *FS) head(at location) (found *info, err error) {
	err = f.ask("open", at, func(ctx context.Context, client *s3.Client) error {
		object, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: at.bucket, Key: at.key})
		if err == nil {
			found = &info{at, aws.ToInt64(object.ContentLength), new(aws.ToString(object.ETag)), object.Metadata[stampKey], aws.ToTime(object.LastModified)}
		}
		return err
	})
	return found, err
}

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

// list gives take what follows prefix in each path, for as long as it wants more. A page may be short, or empty, and not be the last.
func (f *FS) list(prefix string, delimiter *string, pageKeys int32, take func(string) bool) error {
	at := locate(prefix)
	request := &s3.ListObjectsV2Input{Bucket: at.bucket, Prefix: at.key, Delimiter: delimiter, MaxKeys: &pageKeys, EncodingType: types.EncodingTypeUrl}
	for {
		var page *s3.ListObjectsV2Output
		if err := f.ask("list", at, func(ctx context.Context, client *s3.Client) (err error) {
			page, err = client.ListObjectsV2(ctx, request)
			return err
		}); err != nil {
			return err
		}
		for _, name := range namesIn(page) {
			if !take(strings.TrimPrefix(name, *at.key)) {
				return nil
			}
		}
		if request.ContinuationToken = page.NextContinuationToken; !aws.ToBool(page.IsTruncated) {
			return nil
		} else if request.ContinuationToken == nil {
			return errors.New("the server cut a listing short, and gave no way to go on")
		}
	}
}

func namesIn(page *s3.ListObjectsV2Output) (names []string) {
	for _, object := range page.Contents {
		names = append(names, aws.ToString(object.Key))
	}
	for _, folder := range page.CommonPrefixes {
		names = append(names, aws.ToString(folder.Prefix))
	}
	for i := 0; i < len(names) && page.EncodingType == types.EncodingTypeUrl; i++ {
		if plain, err := url.QueryUnescape(names[i]); err == nil {
			names[i] = plain
		}
	}
	return names
}

const pageKeys = 1000

// List implements disk.FS.
func (f *FS) List(folder string) (names []string, err error) {
	err = f.list(disk.Join(folder)+"/", new("/"), pageKeys, func(name string) bool {
		if name = strings.TrimSuffix(name, "/"); name != "" {
			names = append(names, name)
		}
		return true
	})
	if slices.Sort(names); err == nil && names == nil {
		err = &fs.PathError{Op: "list", Path: folder, Err: fs.ErrNotExist}
	}
	return slices.Compact(names), err
}

// Walk implements disk.Remote. It leaves out the empty objects by which consoles and Hadoop mark folders.
func (f *FS) Walk(prefix string) (names []string, err error) {
	err = f.list(prefix, nil, pageKeys, func(name string) bool {
		if !strings.HasSuffix(prefix+name, "/") && !strings.HasSuffix(name, "_$folder$") {
			names = append(names, name)
		}
		return true
	})
	slices.Sort(names)
	return names, err
}

// OpenFile implements disk.FS. A file is either read, or written from its start.
func (f *FS) OpenFile(name string, flags int) (disk.File, error) {
	if flags&os.O_TRUNC != 0 {
		return written{upload: f.begin(locate(name))}, nil
	}
	found, err := f.head(locate(name))
	if err != nil {
		return nil, err
	}
	return &object{fs: f, info: found}, nil
}

// Begin implements disk.Remote.
func (f *FS) Begin(name string) disk.Upload { return f.begin(locate(name)) }

// MkdirAll implements disk.FS.
func (*FS) MkdirAll(string) error { return nil }

// SyncFolder implements disk.FS.
func (*FS) SyncFolder(string) error { return nil }

// Remove implements disk.FS.
func (f *FS) Remove(name string) error {
	at := locate(name)
	return f.ask("remove", at, func(ctx context.Context, client *s3.Client) error {
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: at.bucket, Key: at.key})
		return err
	})
}

// copy goes by way of an upload, as not every server heeds the conditions of a plain copy. seen is nil if there must be nothing at to.
func (f *FS) copy(from, to string, seen *info) error {
	source, err := f.head(locate(from))
	if err != nil {
		return err
	}
	u := f.begin(locate(to))
	defer u.Discard()
	u.stamp, u.spliced = source.stamp, span{&object{fs: f, info: source}, 0, source.size}
	return u.publish(unchanged(seen))
}

// Link implements disk.FS. It is what commits, so it is one request, of a kind that the server has been seen to refuse.
func (f *FS) Link(from, to string) error {
	content, err := disk.ReadFile(f, from)
	put := func(name string) error {
		u := f.begin(locate(name))
		u.buffer = content
		return u.Publish(false)
	}
	if err == nil && !f.heedsConditions.Load() {
		if err = put(from); err == nil {
			return errors.New("the server ignores If-None-Match, without which two commits could overwrite each other")
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
			f.heedsConditions.Store(true)
		}
	}
	if err != nil {
		return err
	}
	return put(to)
}

// Replace implements disk.Remote.
func (f *FS) Replace(from, to string, seen fs.FileInfo) error {
	known, _ := seen.(*info)
	if err := f.copy(from, to, known); err != nil {
		return err
	}
	return f.Remove(from)
}

// Rename implements disk.FS. It looks at to before from, so that of two who move one file, the slower cannot undo what has come after.
func (f *FS) Rename(from, to string) error {
	for tries := 1; ; tries++ {
		seen, err := f.head(locate(to))
		if disk.UnlessMissing(err) != nil {
			return err
		} else if err = f.Replace(from, to, seen); !errors.Is(err, fs.ErrExist) || tries == 10 {
			return err
		}
	}
}
