package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// S3 takes 10,000 parts, of which all but the last have minPartBytes.
const minPartBytes, partBytes, copiedPartBytes, partsAtOnce = 5 << 20, 8 << 20, 128 << 20, 4

// upload implements disk.Upload and disk.Splicer. What is under a part goes in one request.
type upload struct {
	fs *FS
	location
	protection
	stamp string
	// buffer and then spliced are what has been taken and not sent.
	buffer  []byte
	spliced span

	id      *string // nil until it has a part
	parts   []*types.CompletedPart
	sending errgroup.Group
	failed  atomic.Pointer[error]
	isDone  bool
}

func (f *FS) begin(at location, with protection) *upload {
	u := &upload{fs: f, location: at, protection: with, stamp: fmt.Sprint(time.Now().UnixNano(), "-", rand.Text()[:8])}
	u.sending.SetLimit(partsAtOnce)
	return u
}

func (u *upload) metadata() map[string]string {
	metadata := map[string]string{stampKey: u.stamp}
	if u.protection != (protection{}) {
		metadata[protectedKey] = "true"
	}
	return metadata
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
		n := min(len(rest), max(u.grown(partBytes)-len(u.buffer), 0))
		u.buffer, rest = append(u.buffer, rest[:n]...), rest[n:]
		if len(u.buffer) >= u.grown(partBytes) {
			u.sendBuffer()
		}
	}
	return len(p), u.fail(nil)
}

// sendPart starts a request that returns the etag of a part.
func (u *upload) sendPart(send func(ctx context.Context, client *s3.Client, number *int32) (*string, error)) {
	if u.id == nil && u.fail(nil) == nil {
		_ = u.fail(u.fs.call("write", u.location, func(ctx context.Context, client *s3.Client) error {
			made, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
				Bucket: u.bucket, Key: u.key, Metadata: u.metadata(), Tagging: header(u.tags),
				ServerSideEncryption: u.kms.algorithm, SSEKMSKeyId: header(u.kms.id),
				BucketKeyEnabled: header(u.kms.hasBucketKey),
			})
			if err != nil {
				return err
			}
			u.id = made.UploadId
			if u.id == nil {
				return errEmptyReply
			}
			return nil
		}))
	}
	if u.fail(nil) != nil {
		return
	}
	part := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	u.sending.Go(func() error {
		return u.fail(u.fs.call("write", u.location, func(ctx context.Context, client *s3.Client) (err error) {
			part.ETag, err = send(ctx, client, part.PartNumber)
			return err
		}))
	})
}

func (u *upload) sendBuffer() {
	data := u.buffer
	u.buffer = nil
	u.sendPart(func(ctx context.Context, client *s3.Client, number *int32) (*string, error) {
		sent, err := client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: number,
			Body: bytes.NewReader(data), ContentMD5: contentMD5(data),
		})
		if err != nil {
			return nil, err
		}
		return sent.ETag, nil
	})
}

// contentMD5 returns the checksum of a request's body. A bucket with Object Lock refuses an object or
// a part without one, and this is the only kind that every server of S3's protocol takes.
func contentMD5(body []byte) *string {
	sum := md5.Sum(body)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func (u *upload) Flush() error {
	u.settleSplice()
	if u.id != nil && len(u.buffer) > 0 {
		u.sendBuffer()
	}
	return u.fail(u.sending.Wait())
}

// Discard drops errors: what stays is invisible, and a bucket's lifecycle rule can remove it.
func (u *upload) Discard() {
	_ = u.sending.Wait()
	if u.id != nil && !u.isDone {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		client, _ := u.fs.client()
		_, _ = client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{
			Bucket: u.bucket, Key: u.key, UploadId: u.id,
		})
	}
	u.isDone = true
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
