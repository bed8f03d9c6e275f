package bucket

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/zeebo/xxh3"
)

// stampKey is in the metadata of each object that is written here. It tells one writing from another, and stays the
// same when the object is moved.
const stampKey = "lookupgen-written"

// protectedKey is in the metadata of an object that was given a protection here, and keeps it when it is moved.
// Any other object's tags were added by something else, such as a scanner.
const protectedKey = "lookupgen-protected"

// info implements fs.FileInfo. A folder has no etag.
type info struct {
	location
	size     int64
	etag     *string
	stamp    string
	modified time.Time
	kms      kmsKey
	// hasTags is false too if the credentials may not read them.
	hasTags bool
	// isProtected is set if it has protectedKey.
	isProtected bool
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

// maxKeyBytes is S3's limit. Its reply to a HEAD has no body in which to name it.
const maxKeyBytes = 1024

func (f *FS) head(at location) (found *info, err error) {
	if len(*at.key) > maxKeyBytes {
		tooLong := fmt.Errorf("its key has %d bytes, and the limit is 1,024", len(*at.key))
		return nil, &fs.PathError{Op: "open", Path: at.path, Err: tooLong}
	}
	err = f.call("open", at, func(ctx context.Context, client *s3.Client) error {
		object, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: at.bucket, Key: at.key})
		if err != nil {
			return err
		}
		found = &info{
			location:    at,
			size:        aws.ToInt64(object.ContentLength),
			etag:        new(aws.ToString(object.ETag)),
			stamp:       object.Metadata[stampKey],
			modified:    aws.ToTime(object.LastModified),
			kms:         kmsKeyOf(object),
			hasTags:     aws.ToInt32(object.TagCount) > 0,
			isProtected: object.Metadata[protectedKey] != "",
		}
		return nil
	})
	return found, err
}
