package bucket

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lookupgen/lookupgen/runtime/lookup"
)

func (f *FS) failure(err error) error {
	var response *smithyhttp.ResponseError
	var refusal smithy.APIError
	status, code := 0, ""
	if errors.As(err, &response) {
		status = response.HTTPStatusCode()
	}
	if errors.As(err, &refusal) {
		code = refusal.ErrorCode()
	}
	if err == nil || status != 0 {
		f.hasAnswered.Store(true)
	}
	switch {
	case err == nil:
		return nil
	case code == "NoSuchKey" || code == "NotFound":
		return fs.ErrNotExist
	case code == "NoSuchBucket":
		return errors.New("there is no such bucket")
	case status == http.StatusPreconditionFailed:
		return fs.ErrExist
	case status == http.StatusMovedPermanently:
		return fmt.Errorf("the bucket is in another region; set region to %s", response.Response.Header.Get("X-Amz-Bucket-Region"))
	case status == http.StatusForbidden:
		return fmt.Errorf("access is refused (%s); check the credentials, and that they may list, read and write here", code)
	case status == http.StatusTooManyRequests || code == "ConditionalRequestConflict" || code == "InternalError" || errors.Is(err, io.ErrUnexpectedEOF),
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool():
		return lookup.Transient{Err: err}
	}
	return err
}
