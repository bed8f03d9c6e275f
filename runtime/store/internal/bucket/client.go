// Package bucket is S3, and the servers that speak its protocol, as a disk.Remote.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// FS is every bucket that a table's settings reach. It connects when it is first used.
type FS struct {
	table  *schema.Table
	client func() (*s3.Client, error)
	warn   atomic.Pointer[func(string, ...any)]
	// hasAnswered is set by the first answer, before which a server is not waited for.
	hasAnswered       atomic.Bool
	honoursConditions atomic.Bool
	slots             chan struct{}
}

const maxRequests = 16

// New takes a table that has the settings of a bucket.
func New(table *schema.Table) *FS {
	f := &FS{table: table, slots: make(chan struct{}, maxRequests)}
	f.client = sync.OnceValues(f.connect)
	f.WarnBy(func(string, ...any) {})
	return f
}

// WarnBy says how to tell the user of a wait.
func (f *FS) WarnBy(warn func(string, ...any)) { f.warn.Store(&warn) }

func (f *FS) connect() (*s3.Client, error) {
	loaded, err := config.LoadDefaultConfig(context.Background(),
		config.WithRegion(connector.Region.In(f.table.Settings)))
	if err != nil {
		return nil, err
	}
	return s3.NewFromConfig(loaded, func(o *s3.Options) {
		if given := connector.Endpoint.In(f.table.Settings); given != "" {
			o.BaseEndpoint = &given
		}
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Retryer = aws.NopRetryer{}
		// Many servers refuse the SDK's own checksums, so uploads carry Content-MD5 instead.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	}), nil
}

// location is a path in its parts.
type location struct {
	path        string
	bucket, key *string
}

func locate(path string) location {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(path, disk.Scheme), "/")
	return location{path, &bucket, &key}
}

// call makes a request, again and again while that may help. Its error is fs.ErrNotExist for a missing file, and
// fs.ErrExist for a condition that failed.
func (f *FS) call(doing string, at location, request func(context.Context, *s3.Client) error) error {
	client, err := f.client()
	if err == nil {
		err = retry.Do(context.Background(), f.table, *f.warn.Load(), func(bool) error {
			f.slots <- struct{}{}
			defer func() { <-f.slots }()
			err := endpoint.Timed(context.Background(), f.table, func(ctx context.Context) error {
				return f.failure(request(ctx, client), client.Options().Region)
			})
			if errors.As(err, new(lookup.Transient)) && !f.hasAnswered.Load() {
				return fmt.Errorf("cannot reach S3: %s", err.Error())
			}
			return err
		})
	}
	if err != nil {
		return &fs.PathError{Op: doing, Path: at.path, Err: err}
	}
	return nil
}
