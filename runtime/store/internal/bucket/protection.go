package bucket

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// protection is what may keep a bucket's readers from one of its objects: a KMS key, and tags, which a policy can test.
// An ACL only adds readers, and S3's own keys stop nobody, so neither is part of it. The zero value is the bucket's
// default.
type protection struct {
	kms kmsKey
	// tags are encoded as a query, in the order of their keys.
	tags string
}

// kmsKey is zero for an object that has none.
type kmsKey struct {
	algorithm    types.ServerSideEncryption
	id           string
	hasBucketKey bool
}

func kmsKeyOf(object *s3.HeadObjectOutput) kmsKey {
	if aws.ToString(object.SSEKMSKeyId) == "" {
		return kmsKey{}
	}
	return kmsKey{object.ServerSideEncryption, *object.SSEKMSKeyId, aws.ToBool(object.BucketKeyEnabled)}
}

// header returns nil for a value that a request should leave out.
func header[T comparable](value T) *T {
	var unset T
	if value == unset {
		return nil
	}
	return &value
}

// protectionOf takes a request only for an object that has tags.
func (f *FS) protectionOf(object *info) (protection, error) {
	if !object.hasTags {
		return protection{kms: object.kms}, nil
	}
	tags := url.Values{}
	err := f.call("read the tags of", object.location, func(ctx context.Context, client *s3.Client) error {
		found, err := client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: object.bucket, Key: object.key})
		if err != nil {
			return err
		}
		if found.TagSet == nil {
			return errEmptyReply
		}
		for _, tag := range found.TagSet {
			tags.Set(aws.ToString(tag.Key), aws.ToString(tag.Value))
		}
		return nil
	})
	return protection{object.kms, strings.ReplaceAll(tags.Encode(), "+", "%20")}, err
}

// protectionsOf has nil for a file that is missing.
func (f *FS) protectionsOf(paths []string) ([]*protection, error) {
	protections := make([]*protection, len(paths))
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(maxRequests)
	for i := 0; i < len(paths) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			object, err := f.head(locate(paths[i]))
			if err != nil {
				return disk.UnlessMissing(err)
			}
			found, err := f.protectionOf(object)
			if err == nil {
				protections[i] = &found
			}
			return disk.UnlessMissing(err)
		})
	}
	return protections, group.Wait()
}

// Like implements disk.Remote. Any key is stricter than none. Of two keys, or two sets of tags, only the policies
// say which is the stricter, as a tag may grant access as well as deny it.
func (f *FS) Like(originals ...string) (disk.Remote, error) {
	protections, err := f.protectionsOf(originals)
	if err != nil {
		return nil, err
	}
	var shared protection
	var tagsFrom, keyFrom string
	for i, each := range protections {
		if each == nil {
			continue
		}
		if tagsFrom == "" {
			tagsFrom, shared.tags = originals[i], each.tags
		}
		if shared.kms.id == "" {
			keyFrom, shared.kms = originals[i], each.kms
		}
		if each.tags != shared.tags {
			return nil, errUnlike(tagsFrom, originals[i], "tags")
		}
		if each.kms.id != "" && each.kms.id != shared.kms.id {
			return nil, errUnlike(keyFrom, originals[i], "KMS keys")
		}
	}
	return protected{f, shared}, nil
}

func errUnlike(one, other, what string) error {
	return fmt.Errorf("%s and %s have different %s, so a file that replaces both cannot be protected as each is; "+
		"give them the same %[3]s, or write elsewhere", one, other, what)
}

// protected is an FS whose new files get a protection.
type protected struct {
	*FS
	protection protection
}

func (p protected) Remote() disk.Remote { return p }

func (p protected) Begin(name string) disk.Upload { return p.begin(locate(name), p.protection) }

func (p protected) OpenFile(name string, flags int) (disk.File, error) {
	if flags&os.O_TRUNC != 0 {
		return written{upload: p.begin(locate(name), p.protection)}, nil
	}
	return p.FS.OpenFile(name, flags)
}

func (p protected) Link(from, to string) error { return p.link(from, to, p.protection) }
