package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// object is a file that is read. Every request names the version that was opened.
type object struct {
	disk.File // what is not here is for files that are written, or of this machine
	fs        *FS
	info      *info
	through   io.Reader
	// nextPath is empty unless it may be moved. moved is set once it has been found there.
	nextPath string
	moved    atomic.Pointer[object]
}

func (o *object) Stat() (fs.FileInfo, error) { return o.info, nil }

func (*object) Close() error { return nil }

func (o *object) ReadAt(p []byte, from int64) (int, error) {
	if o.moved.Load() == nil {
		n, err := o.readAt(p, from)
		if !disk.IsMissing(err) || o.nextPath == "" {
			return n, err
		}
		found, _ := o.fs.head(locate(o.nextPath))
		if found == nil || found.stamp != o.info.stamp {
			return n, err
		}
		o.moved.Store(&object{fs: o.fs, info: found})
	}
	return o.moved.Load().readAt(p, from)
}

func (o *object) readAt(p []byte, from int64) (int, error) {
	wanted := p[:max(min(int64(len(p)), o.info.size-from), 0)]
	if len(wanted) > 0 {
		request := &s3.GetObjectInput{
			Bucket: o.info.bucket, Key: o.info.key, IfMatch: o.info.etag,
			Range: new(byteRange(from, int64(len(wanted)))),
		}
		err := o.fs.call("read", o.info.location, func(ctx context.Context, client *s3.Client) error {
			found, err := client.GetObject(ctx, request)
			if err != nil {
				return err
			}
			defer func() { _ = found.Body.Close() }()
			// HTTP lets a server, or a proxy before it, ignore either header.
			if found.ETag != nil && *found.ETag != *o.info.etag {
				return fs.ErrExist
			} else if from > 0 && !strings.HasPrefix(aws.ToString(found.ContentRange), fmt.Sprintf("bytes %d-", from)) {
				return errors.New("the server ignores Range, without which a file cannot be read in parts")
			}
			if _, err = io.ReadFull(found.Body, wanted); err != nil {
				return fmt.Errorf("%w: %w", io.ErrUnexpectedEOF, err)
			}
			return nil
		})
		if errors.Is(err, fs.ErrExist) {
			return 0, fmt.Errorf("%s changed while it was read; run the job again", o.info.path)
		} else if err != nil {
			return 0, err
		}
	}
	if len(wanted) < len(p) {
		return len(wanted), io.EOF
	}
	return len(p), nil
}

func byteRange(from, length int64) string { return fmt.Sprintf("bytes=%d-%d", from, from+length-1) }

func (o *object) Read(p []byte) (int, error) {
	if o.through == nil {
		const firstBytes = 64 << 10 // for a reader that only wants to see what it is
		o.through = o.fetch(0, o.info.size, firstBytes)
	}
	return o.through.Read(p)
}

// Range implements disk.Ranger.
func (o *object) Range(from, length int64) io.Reader { return o.fetch(from, length, blockBytes) }
