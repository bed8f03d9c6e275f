package bucket

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// S3 takes 10,000 parts, of which all but the last have leastPart.
const leastPart, usualPart, copiedPart, partsAtOnce = 5 << 20, 8 << 20, 128 << 20, 4

// upload implements disk.Upload and disk.Splicer. What is under a part goes in one request.
type upload struct {
	fs *FS
	location
	stamp string
	// buffer and then spliced are what has been taken and not sent.
	buffer  []byte
	spliced span

	id      *string // nil until it has a part
	parts   []*types.CompletedPart
	sending errgroup.Group
	failed  atomic.Pointer[error]
	isOver  bool
}

type span struct {
	of           *object
	from, length int64
}

func (f *FS) begin(at location) *upload {
	u := &upload{fs: f, location: at, stamp: fmt.Sprint(time.Now().UnixNano(), "-", rand.Text()[:8])}
	u.sending.SetLimit(partsAtOnce)
	return u
}

// fail notes an error, if any, and returns the first.
func (u *upload) fail(err error) error {
	if err != nil {
		u.failed.CompareAndSwap(nil, &err)
	}
	if first := u.failed.Load(); first != nil {
		return *first
	}
	return nil
}

// grown returns the size of a part, which doubles with each thousand so that there are enough of them.
func (u *upload) grown(size int) int { return size << min(len(u.parts)/1000, 5) }

func (u *upload) Write(p []byte) (int, error) {
	u.settleSplice()
	for rest := p; len(rest) > 0 && u.fail(nil) == nil; {
		n := min(len(rest), max(u.grown(usualPart)-len(u.buffer), 0))
		if u.buffer, rest = append(u.buffer, rest[:n]...), rest[n:]; len(u.buffer) >= u.grown(usualPart) {
			u.sendBuffer()
		}
	}
	return len(p), u.fail(nil)
}

func (u *upload) Splice(file io.ReaderAt, from, length int64) (bool, error) {
	source, isObject := file.(*object)
	if !isObject || source.fs != u.fs {
		return false, nil
	}
	if u.spliced.of != source || u.spliced.from+u.spliced.length != from {
		u.settleSplice()
		u.spliced = span{source, from, 0}
	}
	u.spliced.length += length
	return true, u.fail(nil)
}

// settleSplice has the server copy the span, as far as that leaves no part too small. The rest comes by way of the buffer.
func (u *upload) settleSplice() {
	s := u.spliced
	if u.spliced = (span{}); s.length == 0 {
		return
	}
	fetched := s.length
	if lacking := int64(max(leastPart-len(u.buffer), 0)); len(u.buffer) == 0 && s.length >= leastPart {
		fetched = 0
	} else if s.length-lacking >= leastPart {
		fetched = lacking
	}
	held := len(u.buffer)
	u.buffer = slices.Grow(u.buffer, int(fetched))[:held+int(fetched)]
	if _, err := s.of.ReadAt(u.buffer[held:], s.from); u.fail(err) != nil {
		return
	}
	if s.from, s.length = s.from+fetched, s.length-fetched; len(u.buffer) > 0 && s.length > 0 || len(u.buffer) >= u.grown(usualPart) {
		u.sendBuffer()
	}
	for s.length > 0 {
		part := s
		if most := int64(u.grown(copiedPart)); s.length >= most+leastPart {
			part.length = most
		}
		u.sendCopy(part)
		s.from, s.length = s.from+part.length, s.length-part.length
	}
}

// sendPart starts a request that returns the etag of a part.
func (u *upload) sendPart(send func(ctx context.Context, client *s3.Client, number *int32) (*string, error)) {
	if u.id == nil && u.fail(nil) == nil {
		_ = u.fail(u.fs.ask("write", u.location, func(ctx context.Context, client *s3.Client) error {
			made, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: u.bucket, Key: u.key, Metadata: map[string]string{stampKey: u.stamp}})
			if err == nil {
				u.id = made.UploadId
			}
			return err
		}))
	}
	if u.fail(nil) != nil {
		return
	}
	part := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	u.sending.Go(func() error {
		return u.fail(u.fs.ask("write", u.location, func(ctx context.Context, client *s3.Client) (err error) {
			part.ETag, err = send(ctx, client, part.PartNumber)
			return err
		}))
	})
}

func (u *upload) sendBuffer() {
	data := u.buffer
	u.buffer = nil
	u.sendPart(func(ctx context.Context, client *s3.Client, number *int32) (*string, error) {
		sent, err := client.UploadPart(ctx, &s3.UploadPartInput{Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: number, Body: bytes.NewReader(data)})
		if err != nil {
			return nil, err
		}
		return sent.ETag, nil
	})
}

func (u *upload) sendCopy(s span) {
	source := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(*s.of.info.bucket + "/" + *s.of.info.key))
	u.sendPart(func(ctx context.Context, client *s3.Client, number *int32) (*string, error) {
		copied, err := client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: number,
			CopySource: &source, CopySourceIfMatch: s.of.info.etag, CopySourceRange: new(byteRange(s.from, s.length)),
		})
		if err != nil {
			return nil, err
		}
		return copied.CopyPartResult.ETag, nil
	})
}

func (u *upload) Flush() error {
	if u.settleSplice(); u.id != nil && len(u.buffer) > 0 {
		u.sendBuffer()
	}
	return u.fail(u.sending.Wait())
}

// condition is what must be at a path for it to be written.
type condition struct{ match, noneMatch *string }

// unchanged takes nil for no file.
func unchanged(seen *info) condition {
	if seen == nil {
		return condition{noneMatch: new("*")}
	}
	return condition{match: seen.etag}
}

func (u *upload) Publish(replace bool) error {
	if replace {
		return u.publish(condition{})
	}
	return u.publish(unchanged(nil))
}

func (u *upload) publish(c condition) error {
	if err := u.Flush(); err != nil || u.isOver {
		return err
	}
	var parts types.CompletedMultipartUpload
	for _, part := range u.parts {
		parts.Parts = append(parts.Parts, *part)
	}
	err := u.fs.ask("write", u.location, func(ctx context.Context, client *s3.Client) (err error) {
		if u.id == nil {
			_, err = client.PutObject(ctx, &s3.PutObjectInput{
				Bucket: u.bucket, Key: u.key, IfMatch: c.match, IfNoneMatch: c.noneMatch, Metadata: map[string]string{stampKey: u.stamp}, Body: bytes.NewReader(u.buffer),
			})
			return err
		}
		_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: u.bucket, Key: u.key, IfMatch: c.match, IfNoneMatch: c.noneMatch, UploadId: u.id, MultipartUpload: &parts,
		})
		return err
	})
	if err != nil { // it may be the refusal to do again what a request did whose reply was lost
		if found, _ := u.fs.head(u.location); found != nil && found.stamp == u.stamp {
			u.Discard()
			err = nil
		} else if c.match != nil && errors.Is(err, fs.ErrNotExist) {
			err = &fs.PathError{Op: "write", Path: u.path, Err: fs.ErrExist}
		}
	}
	if u.isOver = err == nil; u.isOver {
		u.buffer = nil
	}
	return u.fail(err)
}

// Discard drops errors: what stays is invisible, and a bucket's lifecycle rule can remove it.
func (u *upload) Discard() {
	if _ = u.sending.Wait(); u.id != nil && !u.isOver {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		client, _ := u.fs.client()
		_, _ = client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: u.bucket, Key: u.key, UploadId: u.id})
	}
	u.isOver = true
}

// written is an upload as a file.
type written struct {
	*upload
	unsupported
}

// unsupported stands for what only a file that is read, or one of this machine, can do.
type unsupported struct{ disk.File }

func (w written) Sync() error { return w.Publish(true) }

func (w written) Close() error {
	defer w.Discard()
	return w.Sync()
}
