package setting

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// The settings of S3.
var (
	ObjectPath = define(Setting{
		Name: "path", Required: true,
		Help: "s3://bucket/ and a file, a dataset's folder ending in /, or if it is read, a glob",
	}, objectPath)
	Endpoint = define(Setting{
		Name: "endpoint", Secret: true, Help: "a server of S3's protocol, like http://127.0.0.1:9000; by default AWS",
	}, endpointURL)
	Region = define(Setting{
		Name: "region", Help: "the bucket's region; by default that of the AWS configuration, or us-east-1",
	}, anyText)

	// Bucket is for every table that may be in one.
	Bucket = []*Setting{Endpoint.Setting, Region.Setting, Timeout.Setting, RetryFor.Setting}
)

// The settings of Iceberg.
var (
	WarehousePath = define(Setting{
		Name: "url", Required: true, Secret: true, Help: "the catalog's folder, here or in s3://",
	}, warehousePath)
	CatalogURL = define(Setting{
		Name: "url", Required: true, Secret: true, Help: "the catalog's server, like https://host/api",
	}, catalogURL)
	Namespace = define(Setting{
		Name: "schema", Default: "default", Help: "the table's namespace, with dots between its levels",
	}, namespace)
	IcebergTable = define(Setting{Name: "table", Required: true, Help: "the table's name, as it is"}, identifier)
	Warehouse    = define(Setting{Name: "warehouse", Help: "the warehouse that a REST catalog is asked for"}, anyText)
	Token        = define(Setting{Name: "token", Secret: true, Help: "its bearer token, as ${NAME}"}, anyText)
	Credential   = define(Setting{Name: "credential", Secret: true, Help: "its OAuth client's id:secret, as ${NAME}"},
		anyText)
	TokenURL = define(Setting{
		Name: "token_url", Secret: true,
		Help: "where the credential gets a token; by default v1/oauth/tokens under url",
	}, catalogURL)
	Scope = define(Setting{Name: "scope", Help: "the OAuth scope that it asks for; by default catalog"},
		anyText)

	FilesystemCatalog = append([]*Setting{WarehousePath.Setting, Namespace.Setting, IcebergTable.Setting}, Bucket...)
	RESTCatalog       = append([]*Setting{
		CatalogURL.Setting, Namespace.Setting, IcebergTable.Setting, Warehouse.Setting, Token.Setting,
		Credential.Setting, TokenURL.Setting, Scope.Setting,
	}, Bucket...)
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

func warehousePath(text string) (string, error) {
	if strings.HasPrefix(text, "s3") && strings.Contains(text, "://") {
		return objectPath(text)
	} else if strings.HasPrefix(text, "http") && strings.Contains(text, "://") {
		return "", errors.New("it is a server's, so set catalog: rest")
	}
	return localPath(strings.TrimPrefix(text, "file://"))
}

func catalogURL(text string) (*url.URL, error) {
	parsed, err := serverURL("https", "http").parse(text)
	if err == nil && parsed.User != nil {
		return nil, errors.New("it takes no user or password; set token or credential, or for S3, " +
			"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return parsed, err
}

func endpointURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	_, err := catalogURL(text)
	return text, err
}

func identifier(text string) (string, error) {
	if text == "" || text == "." || text == ".." || strings.ContainsAny(text, `/\`) {
		return "", errors.New("a name is not empty, . or .., and has no slash")
	}
	return text, nil
}

func namespace(text string) (levels []string, err error) {
	for level := range strings.SplitSeq(text, ".") {
		if _, err := identifier(level); err != nil {
			return nil, err
		}
		levels = append(levels, level)
	}
	return levels, nil
}
