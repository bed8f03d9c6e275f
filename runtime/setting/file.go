package setting

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// The settings of files.
var (
	Path  = define(Setting{Name: "path", Required: true, Help: "a file, - for a standard stream, or if it is read, a glob"}, filePath)
	Write = define(Setting{Name: "write", Default: "overwrite", Help: "overwrite, or create to refuse an existing file"},
		oneOf("create", "overwrite"))

	Nulls     = define(Setting{Name: "nulls", List: true, Help: "a spelling of NULL; repeat the flag for more"}, anyText)
	Separator = define(Setting{Name: "separator", Help: "the character between fields; when reading, found from the header"}, separator)
	Header    = define(Setting{Name: "header", Default: "true", Help: "false if there is no line of column names"}, boolean)
	EmptyRows = define(Setting{Name: "empty_rows", Default: "skip", Help: "skip rows without a value, or keep them as NULLs"},
		oneOf("skip", "keep"))
	DecimalMark = define(Setting{Name: "decimal_mark", Default: ".", Help: "a point or a comma"}, oneOf(".", ","))
	Encoding    = define(Setting{Name: "encoding", Default: "utf-8", Help: "a WHATWG label, such as windows-1252"}, textEncoding)

	MaxBatchRows  = define(Setting{Name: "layout.max_batch_rows", Default: "131072", Help: "the most rows in a row group or record batch"}, ParseCount)
	MaxBatchBytes = define(Setting{Name: "layout.max_batch_bytes", Default: "16MiB", Help: "the most bytes in one, before encoding"}, ParseSize)
	Compression   = define(Setting{Name: "layout.compression", Help: "snappy (Parquet's default), zstd, gzip, lz4 or none (Arrow's)"},
		oneOf("snappy", "zstd", "gzip", "lz4", "none"))
)

// The settings of rejects.
var (
	RejectsPath = define(Setting{Name: "path", Help: "append rows that cannot be processed to this `file`, and go on"}, someText)
	RejectsMax  = define(Setting{Name: "max", Default: "1000", Help: "fail past this `count` of rejected rows, or unlimited"}, rejectLimit)
)

// FormatName is the setting that names a file's format. It shapes the code, so it is no flag.
const FormatName = "format"

// Settings by format, for reading and writing.
var (
	CSVInput  = []*Setting{Nulls.Setting, Separator.Setting, Header.Setting, EmptyRows.Setting, DecimalMark.Setting, Encoding.Setting}
	CSVOutput = []*Setting{Nulls.Setting, Separator.Setting, Header.Setting, DecimalMark.Setting, Encoding.Setting}
	JSONInput = []*Setting{Nulls.Setting, DecimalMark.Setting, Encoding.Setting}
	// ColumnarOutput is for Parquet and Arrow.
	ColumnarOutput = []*Setting{MaxBatchRows.Setting, MaxBatchBytes.Setting, Compression.Setting}
)

var formatsByExtension = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv",
	".json": "json", ".jsonl": "json", ".ndjson": "json",
	".parquet": "parquet", ".arrow": "arrow", ".arrows": "arrow", ".feather": "arrow", ".ipc": "arrow",
}

// Extensions returns the format and the compression (gz or zst) that a file's name implies, if any.
func Extensions(name string) (format, compression string) {
	name = strings.ToLower(name)
	if last := path.Ext(name); last == ".gz" || last == ".zst" {
		name, compression = strings.TrimSuffix(name, last), last[1:]
	}
	return formatsByExtension[path.Ext(name)], compression
}

func filePath(text string) (string, error) {
	switch {
	case strings.HasSuffix(text, "/"):
		return "", errors.New("it names a folder; name a file, or files to read with a glob such as data/**/*.parquet")
	case slices.Contains([]string{".zip", ".bz2", ".xz", ".7z", ".xlsx", ".xls"}, strings.ToLower(path.Ext(text))):
		return "", fmt.Errorf("%s files are not supported; of archives, only .gz and .zst are", path.Ext(text))
	}
	return localPath(text)
}

func localPath(text string) (string, error) {
	switch {
	case strings.Contains(text, "://"):
		return "", errors.New("it is a URL, and a path is on this machine")
	case strings.HasPrefix(text, "~/"):
		return "", errors.New("only a shell knows ~; write ${HOME}")
	}
	return someText(text)
}

func separator(text string) (byte, error) {
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	if len(text) != 1 || strings.ContainsAny(text, "\"\r\n") || text[0] >= 0x80 {
		return 0, fmt.Errorf("%q is not tab, or one ASCII character other than a quote or a line break", text)
	}
	return text[0], nil
}

func textEncoding(label string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(label)
	if err != nil || found == encoding.Replacement {
		return nil, fmt.Errorf("%q is not a WHATWG encoding, such as utf-8, windows-1252 or utf-16le", label)
	}
	return found, nil
}
