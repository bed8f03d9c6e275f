package connector

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Iceberg has a descriptor for each kind of catalog, since the kinds take different settings. IcebergCatalog chooses.
var (
	Iceberg     = iceberg(WarehousePath.Setting, Namespace.Setting, IcebergTable.Setting)
	IcebergREST = iceberg(CatalogURL.Setting, Namespace.Setting, IcebergTable.Setting, Warehouse.Setting,
		Token.Setting, Credential.Setting, TokenURL.Setting, Scope.Setting)
)

func iceberg(catalog ...*setting.Setting) *Store {
	history := settings{KeepSnapshots.Setting, KeepFilesFor.Setting}
	return &Store{
		Name:   "iceberg",
		Common: slices.Concat(catalog, bucketAccess, settings{IcebergCatalog.Setting}),
		Roles:  Roles{Source: nil, Sink: slices.Concat(fileOutput, history), Target: history},

		Formats:      []*Format{Parquet},
		Partitions:   HiddenPartitions,
		ReplacesRows: true,
		CheckColumn:  checkIcebergColumn,
	}
}

// The settings of Iceberg.
var (
	IcebergCatalog = setting.Define(setting.Setting{
		Name: "catalog", Compiled: true, Choices: []string{"filesystem", "rest"}, Default: "filesystem",
		Help: "filesystem (the default) or rest",
	}, setting.AnyText)
	WarehousePath = setting.Define(setting.Setting{
		Name: "url", Required: true, Secret: true, Form: setting.Path, Help: "the catalog's folder, here or in s3://",
	}, warehousePath)
	CatalogURL = setting.Define(setting.Setting{
		Name: "url", Required: true, Secret: true, Form: setting.URL,
		Help: "the catalog's server, like https://host/api",
	}, catalogURL)
	Namespace = setting.Define(setting.Setting{
		Name: "schema", Default: "default", Help: "the table's namespace, with dots between its levels",
	}, namespace)
	IcebergTable = setting.Define(setting.Setting{Name: "table", Required: true, Help: "the table's name, as it is"},
		identifier)
	Warehouse = setting.Define(setting.Setting{
		Name: "warehouse", Help: "the warehouse that a REST catalog is asked for",
	}, setting.AnyText)
	Token = setting.Define(setting.Setting{Name: "token", Secret: true, Help: "its bearer token, as ${NAME}"},
		setting.AnyText)
	Credential = setting.Define(setting.Setting{
		Name: "credential", Secret: true, Help: "its OAuth client's id:secret, as ${NAME}",
	}, setting.AnyText)
	TokenURL = setting.Define(setting.Setting{
		Name: "token_url", Secret: true, Form: setting.URL,
		Help: "where the credential gets a token; by default v1/oauth/tokens under url",
	}, catalogURL)
	Scope = setting.Define(setting.Setting{
		Name: "scope", Help: "the OAuth scope that it asks for; by default catalog",
	}, setting.AnyText)
	KeepSnapshots = setting.Define(setting.Setting{
		Name: "keep_snapshots",
		Help: "how many of its own snapshots a job keeps, or all; by default 100 for an upsert or a merge, else all",
	}, countOrAll)
	KeepFilesFor = setting.Define(setting.Setting{
		Name: "keep_files_for", Default: "6h", Help: "how long the files of an expired snapshot stay for its readers",
	}, setting.ParseDuration)
)

func countOrAll(text string) (int, error) {
	if text == "all" {
		return math.MaxInt, nil
	}
	n, err := setting.ParseCount(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or all", err)
	}
	return n, nil
}

func warehousePath(text string) (string, error) {
	if strings.HasPrefix(text, "s3") && strings.Contains(text, "://") {
		return objectPath(text)
	} else if strings.HasPrefix(text, "http") && strings.Contains(text, "://") {
		return "", errors.New("it is a server's, so set catalog: rest")
	}
	return setting.LocalPath(strings.TrimPrefix(text, "file://"))
}

func catalogURL(text string) (*url.URL, error) {
	parsed, err := urlWithScheme("https", "http")(text)
	if err == nil && parsed.User != nil {
		return nil, errors.New("it takes no user or password; set token or credential, or for S3, " +
			"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return parsed, err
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

// icebergSubstitutes says what to use in place of each kind that Iceberg lacks.
var icebergSubstitutes = map[schema.Kind]string{
	schema.Uint32: "int64", schema.Uint64: "decimal(20,0)", schema.Duration: "a string or a number",
	schema.JSON: "a string",
}

func checkIcebergColumn(column string, t schema.Type) error {
	substitute := icebergSubstitutes[t.Kind]
	if t.IsTimestamp() && t.Precision != 6 {
		substitute = t.Kind.String() + "(6)"
	}
	if substitute != "" {
		return fmt.Errorf("column %q holds %s, which Iceberg lacks; cast it to %s", column, t, substitute)
	}
	for _, field := range t.Fields {
		if err := checkIcebergColumn(column, field.Type); err != nil {
			return err
		}
	}
	return nil
}

// IcebergKind returns the kind that Iceberg stores a kind as.
func IcebergKind(kind schema.Kind) schema.Kind {
	switch kind {
	case schema.Int8, schema.Int16, schema.Uint8, schema.Uint16:
		return schema.Int32
	case schema.IP, schema.CIDR:
		return schema.String
	}
	return kind
}
