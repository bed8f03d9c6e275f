package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	catalogs "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Filesystem returns the catalog that is only a folder. It is laid out as Hadoop's, and a commit makes the next
// vN.metadata.json if nobody else has.
func Filesystem() Catalog {
	return Catalog{connector.Iceberg, func(s *store) service { return filesystem{s} }}
}

type filesystem struct{ *store }

var versionName = regexp.MustCompile(`^v(\d+)(\.gz\.metadata\.json|\.metadata\.json(\.gz)?)$`)

func (f filesystem) folder() (on disk.FS, folder string, err error) {
	if folder, err = disk.Abs(f.Path()); err != nil {
		return nil, "", err
	}
	return f.locate(disk.Join(folder, "metadata"))
}

// latest does not trust version-hint.text, which a crash may have left behind.
func (f filesystem) latest() (version int, location string, err error) {
	on, folder, err := f.folder()
	if err != nil {
		return 0, "", err
	}
	names, err := on.List(folder)
	for _, name := range names {
		if parts := versionName.FindStringSubmatch(name); parts != nil {
			if number, _ := strconv.Atoi(parts[1]); number > version {
				version, location = number, disk.Join(folder, name)
			}
		}
	}
	if err = disk.UnlessMissing(err); err != nil || version > 0 {
		return version, location, err
	} else if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".metadata.json") }) {
		return 0, "", fmt.Errorf(
			"%s belongs to another catalog, which alone knows its current state; use that, with catalog: rest",
			f.Path())
	}
	return 0, "", catalogs.ErrNoSuchTable
}

func (f filesystem) read(ctx context.Context) (version int, loaded *table.Table, err error) {
	version, location, err := f.latest()
	if err == nil {
		loaded, err = table.NewFromLocation(ctx, f.name(), location, f.openIO, f)
	}
	return version, loaded, err
}

func (f filesystem) LoadTable(ctx context.Context, _ table.Identifier) (*table.Table, error) {
	_, loaded, err := f.read(ctx)
	return loaded, err
}

func (f filesystem) create(
	_ context.Context, _ table.Identifier, columns *iceberg.Schema, spec *iceberg.PartitionSpec, order table.SortOrder,
) error {
	on, folder, err := f.folder()
	if err != nil {
		return err
	}
	if names, _ := on.List(disk.Dir(folder)); slices.ContainsFunc(names, func(name string) bool {
		return name != "metadata" && name != "data" && name[0] != '.'
	}) {
		return errors.New("it holds files, and no table; write elsewhere")
	}
	metadata, err := table.NewMetadata(columns, spec, order, disk.Dir(folder), newProperties())
	if err == nil {
		_, err = f.write(1, metadata, "")
	}
	return err
}

func (f filesystem) CommitTable(
	ctx context.Context, _ table.Identifier, requirements []table.Requirement, updates []table.Update,
) (table.Metadata, string, error) {
	version, current, err := f.read(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, requirement := range requirements {
		if err := requirement.Validate(current.Metadata()); err != nil {
			return nil, "", fmt.Errorf("%w: %w", table.ErrCommitFailed, err)
		}
	}
	metadata, err := table.UpdateTableMetadata(current.Metadata(), updates, current.MetadataLocation())
	if err != nil {
		return nil, "", fmt.Errorf("%w: %w", table.ErrCommitFailed, err)
	}
	location, err := f.write(version+1, metadata, current.MetadataLocation())
	return metadata, location, err
}

// write makes a version. previous is the location of the one before, or empty.
func (f filesystem) write(version int, metadata table.Metadata, previous string) (location string, err error) {
	on, folder, err := f.folder()
	name, encoded, encodeErr := encodeVersion(version, metadata)
	if err = cmp.Or(err, encodeErr); err == nil {
		err = disk.MakeFolder(on, folder)
	}
	var like *disk.Access
	if err == nil {
		like, err = f.accessOf(folder, previous)
	}
	if err == nil {
		on, err = f.protectedLike(on, previous)
	}
	if err != nil {
		return "", err
	}
	location, temporary := disk.Join(folder, name), disk.Join(folder, "."+rand.Text())
	if err = writeLike(on, temporary, encoded, like); err == nil {
		err = on.Link(temporary, location)
	}
	_ = on.Remove(temporary)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%w: another writer has made version %d", table.ErrCommitFailed, version)
	} else if err = cmp.Or(err, on.SyncFolder(folder)); err == nil {
		f.writeHint(on, folder, version)
	}
	return location, err
}

// encodeVersion heeds the table's compression, as writers exclude each other only by making the same name.
func encodeVersion(version int, metadata table.Metadata) (name string, encoded []byte, err error) {
	if encoded, err = json.Marshal(metadata); err != nil ||
		!strings.EqualFold(metadata.Properties()[table.MetadataCompressionKey], table.MetadataCompressionCodecGzip) {
		return fmt.Sprintf("v%d.metadata.json", version), encoded, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(encoded)
	err = errors.Join(err, packer.Close())
	return fmt.Sprintf("v%d.gz.metadata.json", version), packed.Bytes(), err
}

// writeHint goes on until the hint is the latest version, as a slower writer may put an older one over it.
func (f filesystem) writeHint(on disk.FS, folder string, version int) {
	var err error
	for written := 0; written < version && err == nil; {
		written = version
		err = f.replaceHint(on, folder, version)
		if err == nil {
			version, _, err = f.latest()
		}
	}
	if err != nil {
		f.warn("table %s: readers that trust its version-hint.text may see this commit only after the next: %v",
			f.table.Name, err)
	}
}

func (f filesystem) replaceHint(on disk.FS, folder string, version int) error {
	hint, temporary := disk.Join(folder, "version-hint.text"), disk.Join(folder, "."+rand.Text())
	like, err := f.accessOf(folder, hint)
	if err == nil {
		err = writeLike(on, temporary, []byte(strconv.Itoa(version)), like)
	}
	if err == nil {
		err = on.Rename(temporary, hint)
	}
	if err != nil {
		return err
	}
	return on.SyncFolder(folder)
}
