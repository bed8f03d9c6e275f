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

// errEmptyReply is transient. S3 sends its 200 before a slow request has ended, and the SDK takes a body that then
// stays empty for success.
var errEmptyReply = fmt.Errorf("the reply is empty: %w", io.ErrUnexpectedEOF)

// conflicted is the code of a conditional write that another request came in the way of.
const conflicted = "ConditionalRequestConflict"

func codeOf(err error) string {
	if refusal, is := errors.AsType[smithy.APIError](err); is {
		return refusal.ErrorCode()
	}
	return ""
}

// failure puts the error of a request to a region in the job's terms, and marks it if it is transient.
func (f *FS) failure(err error, region string) error {
	code := codeOf(err)
	var status int
	var bucketRegion string
	if response, is := errors.AsType[*smithyhttp.ResponseError](err); is {
		status = response.HTTPStatusCode()
		bucketRegion = response.Response.Header.Get("X-Amz-Bucket-Region")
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
	case status == http.StatusPreconditionFailed || code == "PreconditionFailed": // which may follow a 200
		return fs.ErrExist
	case (status == http.StatusMovedPermanently || status == http.StatusBadRequest) && bucketRegion != "" &&
		bucketRegion != region:
		return fmt.Errorf("the bucket is in another region; set region to %s", bucketRegion)
	case status == http.StatusForbidden && code != "InvalidObjectState" && code != "RequestTimeTooSkewed":
		return fmt.Errorf("access is refused (%s); check the credentials, and that they may list, read and write here",
			code)
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, code == conflicted,
		code == "OperationAborted", code == "InternalError",
		errors.Is(err, io.ErrUnexpectedEOF), retry.IsErrorRetryables(retry.DefaultRetryables).
			IsErrorRetryable(err).Bool():
		return lookup.Transient{Err: err}
	}
	return err
}
