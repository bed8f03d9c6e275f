package connector

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// S3 is the store of files and datasets in a bucket.
var S3 = &Store{
	Name:   "s3",
	Common: slices.Concat(settings{ObjectPath.Setting}, bucketAccess, settings{FileFormat.Setting}),
	Roles:  fileRoles,

	Formats:      Formats,
	Partitions:   FolderPartitions,
	ReplacesRows: true,
}

// bucketAccess has the settings of every table that may be in a bucket.
var bucketAccess = settings{Endpoint.Setting, Region.Setting, setting.Timeout.Setting, setting.RetryFor.Setting}

// The settings of S3.
var (
	ObjectPath = setting.Define(setting.Setting{
		Name: "path", Required: true, Form: setting.Path,
		Help: "s3://bucket/ and a file, a dataset's folder ending in /, or if it is read, a glob",
	}, objectPath)
	Endpoint = setting.Define(setting.Setting{
		Name: "endpoint", Secret: true, Form: setting.URL,
		Help: "a server of S3's protocol, like http://127.0.0.1:9000; by default AWS",
	}, endpointURL)
	Region = setting.Define(setting.Setting{
		Name: "region", Help: "the bucket's region; by default that of the AWS configuration, or us-east-1",
	}, setting.AnyText)
)

var objectURL = regexp.MustCompile(`^s3[an]?://([\w.-]+)(/.*)?$`)

// objectPath also takes Hadoop's names for the scheme.
func objectPath(text string) (string, error) {
	parts := objectURL.FindStringSubmatch(text)
	if parts == nil {
		return "", errors.New("it must start with s3:// and the name of a bucket")
	}
	inside := strings.TrimPrefix(parts[2], "/")
	if plain := strings.TrimSuffix("/"+inside, "/"); plain != "" && path.Clean(plain) != plain {
		return "", errors.New("it has a part that is empty, . or .., which in a bucket leads nowhere")
	}
	return "s3://" + parts[1] + "/" + inside, checkArchive(text)
}

func endpointURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	_, err := catalogURL(text)
	return text, err
}
