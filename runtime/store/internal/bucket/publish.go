package bucket

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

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
	if err := u.Flush(); err != nil || u.isDone {
		return err
	}
	err := u.fs.call("write", u.location, func(ctx context.Context, client *s3.Client) error {
		if u.id != nil {
			return u.complete(ctx, client, c)
		}
		_, err := client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: u.bucket, Key: u.key, IfMatch: c.match, IfNoneMatch: c.noneMatch, Metadata: u.metadata(),
			Body: bytes.NewReader(u.buffer), ContentMD5: contentMD5(u.buffer), Tagging: header(u.tags),
			ServerSideEncryption: u.kms.algorithm, SSEKMSKeyId: header(u.kms.id),
			BucketKeyEnabled: header(u.kms.hasBucketKey),
		})
		return err
	})
	if err != nil { // it may be the refusal to do again what a request did whose reply was lost
		switch found, headErr := u.fs.head(u.location); {
		case found != nil && found.stamp == u.stamp:
			u.Discard()
			err = nil
		case errors.Is(err, fs.ErrExist) && disk.UnlessMissing(headErr) != nil:
			err = headErr
		case c.match != nil && errors.Is(err, fs.ErrNotExist):
			err = &fs.PathError{Op: "write", Path: u.path, Err: fs.ErrExist}
		}
	}
	u.isDone = err == nil
	if u.isDone {
		u.buffer = nil
	}
	return u.fail(err)
}

// complete takes a conflict for a condition that failed, as the upload cannot be completed after one.
func (u *upload) complete(ctx context.Context, client *s3.Client, c condition) error {
	var parts types.CompletedMultipartUpload
	for _, part := range u.parts {
		parts.Parts = append(parts.Parts, *part)
	}
	completed, err := client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: u.bucket, Key: u.key, IfMatch: c.match, IfNoneMatch: c.noneMatch, UploadId: u.id,
		MultipartUpload: &parts,
	})
	if codeOf(err) == conflicted {
		return fs.ErrExist
	} else if err == nil && completed.ETag == nil && completed.Key == nil {
		return errEmptyReply
	}
	return err
}
