package bucket

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

type span struct {
	of           *object
	from, length int64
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

// settleSplice has the server copy the span, as far as that leaves no part too small. The rest comes by way of the
// buffer.
func (u *upload) settleSplice() {
	s := u.spliced
	u.spliced = (span{})
	if s.length == 0 {
		return
	}
	fetched := s.length
	if lacking := int64(max(minPartBytes-len(u.buffer), 0)); len(u.buffer) == 0 && s.length >= minPartBytes {
		fetched = 0
	} else if s.length-lacking >= minPartBytes {
		fetched = lacking
	}
	held := len(u.buffer)
	u.buffer = slices.Grow(u.buffer, int(fetched))[:held+int(fetched)]
	if _, err := s.of.ReadAt(u.buffer[held:], s.from); u.fail(err) != nil {
		return
	}
	s.from, s.length = s.from+fetched, s.length-fetched
	if len(u.buffer) > 0 && s.length > 0 || len(u.buffer) >= u.grown(partBytes) {
		u.sendBuffer()
	}
	for s.length > 0 {
		part := s
		if most := int64(u.grown(copiedPartBytes)); s.length >= most+minPartBytes {
			part.length = most
		}
		u.sendCopy(part)
		s.from, s.length = s.from+part.length, s.length-part.length
	}
}

func (u *upload) sendCopy(s span) {
	source := strings.NewReplacer("%2F", "/", "+", "%20").
		Replace(url.QueryEscape(*s.of.info.bucket + "/" + *s.of.info.key))
	var within *string // AWS takes none of an object that is no larger than minPartBytes
	if s.length < s.of.info.size {
		within = new(byteRange(s.from, s.length))
	}
	u.sendPart(func(ctx context.Context, client *s3.Client, number *int32) (*string, error) {
		copied, err := client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: number,
			CopySource: &source, CopySourceIfMatch: s.of.info.etag, CopySourceRange: within,
		})
		if err != nil {
			return nil, err
		} else if copied.CopyPartResult == nil {
			return nil, errEmptyReply
		}
		return copied.CopyPartResult.ETag, nil
	})
}
