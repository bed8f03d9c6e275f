package bucket

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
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
