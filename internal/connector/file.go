package connector

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// File is the store of files and datasets on this machine, and of the standard streams.
var File = &Store{
	Name:   "file",
	Common: settings{Path.Setting, FileFormat.Setting},
	Roles:  fileRoles,

	Formats:      Formats,
	TextSource:   settings{ArrivesWhole.Setting},
	Partitions:   FolderPartitions,
	ReplacesRows: true,
}

var fileRoles = Roles{Source: {Follow.Setting}, Sink: fileOutput, Target: {Follow.Setting, OneRun.Setting}}

var fileOutput = settings{Write.Setting, NewColumns.Setting, MaxFileBytes.Setting, Compression.Setting}

// The settings of files.
var (
	Path = setting.Define(setting.Setting{
		Name: "path", Required: true, Form: setting.Path,
		Help: "a file, a dataset's folder ending in /, - for a standard stream, or if it is read, a glob",
	}, filePath)
	FileFormat = formatSetting(Formats, "as the path's extension says")
	Follow     = setting.Define(setting.Setting{
		Name: "follow", Compiled: true, Choices: []string{"true", "false"}, Help: "true to keep taking what arrives",
	}, setting.Boolean)
	ArrivesWhole = setting.Define(setting.Setting{
		Name: "arrives_whole", Default: "false", Requires: Follow.Setting,
		Help: "true if each file is renamed into place once it is whole, so that its last line needs no line break",
	}, setting.Boolean)

	Write = setting.Define(setting.Setting{
		Name: "write",
		Help: "overwrite (one file's default), create (otherwise the default), or, except for one file, append, " +
			"overwrite_partitions or upsert",
	}, setting.OneOf("create", "append", "overwrite", "overwrite_partitions", Upsert))
	MaxFileBytes = setting.Define(setting.Setting{
		Name: "layout.max_file_bytes", Default: "512MiB", Help: "the most bytes in a file of a dataset",
	}, setting.ParseSize)
	Compression = setting.Define(setting.Setting{
		Name: "layout.compression", Help: "snappy (Parquet's default), zstd, gzip, lz4 or none (that of other formats)",
	}, setting.OneOf("snappy", "zstd", "gzip", "lz4", "none"))

	OneRun = setting.Define(setting.Setting{
		Name: "one_run", Default: "false", Help: "true to refuse a dataset that a checkpoint or a group has added to",
	}, setting.Boolean)

	// Frame is how Spark passes a part of a DataFrame. When it is set, the table's other settings are ignored.
	Frame = setting.Define(setting.Setting{Name: "frame", Help: "a file of Arrow that takes the table's place"},
		setting.SomeText)
)

// IsDataset reports whether a path names a folder of files.
func IsDataset(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

func filePath(text string) (string, error) {
	if err := checkArchive(text); err != nil {
		return "", err
	} else if objectURL.MatchString(text) {
		return "", errors.New(
			"it is a URL (s3:), and this takes a path on this machine; for a bucket, the store is s3 in place of file")
	}
	return setting.LocalPath(text)
}

func checkArchive(name string) error {
	if slices.Contains([]string{".zip", ".bz2", ".xz", ".7z", ".xlsx", ".xls"}, strings.ToLower(path.Ext(name))) {
		return fmt.Errorf("%s files are not supported; of archives, only .gz and .zst are", path.Ext(name))
	}
	return nil
}

// Archives maps the compressions of text to their extensions.
var Archives = map[string]string{"gzip": "gz", "zstd": "zst"}

// CheckFileOutput returns what is wrong with writing a format to a path, and the setting at fault. The mode and the
// compression may be empty.
func CheckFileOutput(
	path string, format *Format, mode, compression string, partitioned bool,
) (*setting.Setting, error) {
	_, archive := Extensions(path)
	switch {
	case partitioned && !IsDataset(path):
		return Path.Setting, errors.New("partition_by writes a dataset, whose path is a folder and ends in /")
	case !IsDataset(path) && (mode == "append" || mode == "overwrite_partitions" || mode == Upsert):
		return Write.Setting, fmt.Errorf(
			"one file is written by overwrite or create; %s is for a dataset, whose path ends in /", mode)
	case slices.Contains(format.compressions.lacks, compression):
		return Compression.Setting, fmt.Errorf(format.compressions.refusal, compression)
	case format.IsText && compression != "" && !IsDataset(path) && Archives[compression] != archive:
		return Compression.Setting, errors.New(
			"one file of text is compressed as its name says: end that in .gz or .zst")
	}
	return nil, nil
}

// CheckPendingChanges refuses to leave changes pending in a single file. cause is what would leave them.
func CheckPendingChanges(cause string, isDataset bool) error {
	if isDataset {
		return nil
	}
	return fmt.Errorf("%s leaves changes pending, which only a dataset can; its path is a folder and ends in /", cause)
}
