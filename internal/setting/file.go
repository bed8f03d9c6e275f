package setting

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The settings of files.
var (
	Path = define(Setting{
		Name: "path", Required: true,
		Help: "a file, a dataset's folder ending in /, - for a standard stream, or if it is read, a glob",
	}, filePath)
	Write = define(Setting{
		Name: "write",
		Help: "overwrite (a file's default), create (a dataset's), or for a dataset append or overwrite_partitions",
	},
		oneOf("create", "append", "overwrite", "overwrite_partitions"))
	// Frame makes the other settings of its table of no account.
	Frame = define(Setting{Name: "frame", Help: "a file of Arrow that takes the table's place"}, someText)
	// Follow shapes the code, so it is no flag.
	Follow = define(Setting{Name: "follow"}, boolean)
	// ArrivesWhole is for text that is followed.
	ArrivesWhole = define(Setting{Name: "arrives_whole", Default: "false",
		Help: "true if each file is renamed into place once it is whole, so that its last line needs no line break"},
		boolean)

	MaxBatchRows = define(Setting{
		Name: "layout.max_batch_rows", Default: "131072", Help: "the most rows in a row group or record batch",
	}, ParseCount)
	MaxBatchBytes = define(Setting{
		Name: "layout.max_batch_bytes", Default: "16MiB", Help: "the most bytes in one, before encoding",
	}, ParseSize)
	MaxFileBytes = define(Setting{
		Name: "layout.max_file_bytes", Default: "512MiB", Help: "the most bytes in a file of a dataset",
	}, ParseSize)
	Compression = define(Setting{
		Name: "layout.compression", Help: "snappy (Parquet's default), zstd, gzip, lz4 or none (that of other formats)",
	},
		oneOf("snappy", "zstd", "gzip", "lz4", "none"))
)

// The settings of rejects.
var (
	RejectsPath = define(Setting{Name: "path", Help: "append rows that cannot be processed to this `file`, and go on"},
		localPath)
	RejectsMax = define(Setting{
		Name: "max", Default: "1000", Help: "fail past this `count` of rejected rows, or unlimited",
	}, rejectLimit)
)

// FormatName is the setting that names a file's format. It shapes the code, so it is no flag.
const FormatName = "format"

// Settings of files that are written.
var (
	// ColumnarOutput is for Parquet and Arrow.
	ColumnarOutput = []*Setting{MaxBatchRows.Setting, MaxBatchBytes.Setting}
	// FileOutput is for every format.
	FileOutput = []*Setting{Write.Setting, MaxFileBytes.Setting, Compression.Setting}
)

var formatsByExtension = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv",
	".json": "json", ".jsonl": "json", ".ndjson": "json",
	".avro": "avro", ".parquet": "parquet", ".arrow": "arrow", ".arrows": "arrow", ".feather": "arrow", ".ipc": "arrow",
}

// Extensions returns the format and the compression (gz or zst) that a file's name implies, if any.
func Extensions(name string) (format, compression string) {
	name = strings.ToLower(name)
	if last := path.Ext(name); last == ".gz" || last == ".zst" {
		name, compression = strings.TrimSuffix(name, last), last[1:]
	}
	return formatsByExtension[path.Ext(name)], compression
}

// IsDataset reports whether a path is that of a folder of files.
func IsDataset(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

func filePath(text string) (string, error) {
	if err := checkArchive(text); err != nil {
		return "", err
	} else if objectURL.MatchString(text) {
		return "", errors.New(
			"it is a URL (s3:), and this takes a path on this machine; for a bucket, the store is s3 in place of file")
	}
	return localPath(text)
}

func checkArchive(name string) error {
	if slices.Contains([]string{".zip", ".bz2", ".xz", ".7z", ".xlsx", ".xls"}, strings.ToLower(path.Ext(name))) {
		return fmt.Errorf("%s files are not supported; of archives, only .gz and .zst are", path.Ext(name))
	}
	return nil
}

// CheckLocalPath returns what is wrong with the path of a flag that is no setting. It may be empty.
func CheckLocalPath(text string) error {
	if text == "" {
		return nil
	}
	_, err := localPath(text)
	return err
}

// urlScheme matches file:/data and dbfs:/data too. One letter is a drive of Windows.
var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.:-]+:/`)

// localPath refuses what would make a folder that nobody looks in. Its errors show no more of a URL than its scheme.
func localPath(text string) (string, error) {
	switch scheme, _, _ := strings.Cut(text, ":"); {
	case urlScheme.MatchString(text):
		return "", fmt.Errorf("it is a URL (%s:), and this takes a path on this machine", scheme)
	case strings.Contains(text, "://"):
		return "", errors.New("it is a URL, and this takes a path on this machine")
	case strings.HasPrefix(text, "~/"):
		return "", errors.New("only a shell knows ~; write ${HOME}")
	}
	return someText(text)
}

// CheckFileOutput returns what is wrong with writing a format to a path, in a mode and with a compression that may be
// empty. It names the setting at fault.
func CheckFileOutput(path, format, mode, compression string, partitioned bool) (*Setting, error) {
	isText := IsText(format)
	_, archive := Extensions(path)
	switch {
	case partitioned && !IsDataset(path):
		return Path.Setting, errors.New("partition_by writes a dataset, whose path is a folder and ends in /")
	case !IsDataset(path) && (mode == "append" || mode == "overwrite_partitions"):
		return Write.Setting, fmt.Errorf(
			"one file is written by overwrite or create; %s is for a dataset, whose path ends in /", mode)
	case format == "arrow" && (compression == "snappy" || compression == "gzip"):
		return Compression.Setting, fmt.Errorf("the Arrow format has no %s compression, only zstd, lz4 and none",
			compression)
	case format == "avro" && compression == "lz4":
		return Compression.Setting, errors.New(
			"the Avro format has no lz4 compression, only snappy, gzip (its deflate), zstd and none")
	case isText && (compression == "snappy" || compression == "lz4"):
		return Compression.Setting, fmt.Errorf("text has no %s compression, only gzip, zstd and none", compression)
	case isText && compression != "" && !IsDataset(path) && Archives[compression] != archive:
		return Compression.Setting, errors.New(
			"one file of text is compressed as its name says: end that in .gz or .zst")
	}
	return nil, nil
}

// IsText reports whether a format leaves compression to an archive.
func IsText(format string) bool { return format != "parquet" && format != "arrow" && format != "avro" }

// Archives maps the compressions of text to their extensions.
var Archives = map[string]string{"gzip": "gz", "zstd": "zst"}
