package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// anyName ends the Name of every file, as only the folders in it mean anything.
const anyName = "file"

// dataFile implements format.Catalog.
type dataFile struct {
	iceberg.DataFile
	fields  []catalog.Field
	deleted func() ([]int64, error)
	// version changes with the files that may delete rows of it.
	version string
}

func (f *dataFile) Fields() []catalog.Field { return f.fields }

func (f *dataFile) Deleted() ([]int64, error) {
	if f.deleted == nil {
		return nil, nil
	}
	return f.deleted()
}

// dataFileOf returns Iceberg's entry for a file that a store has listed.
func dataFileOf(f *tablelog.File) *dataFile { return f.Metadata.(*dataFile) }

// Files implements tablelog.Log. The oldest come first.
func (s *store) Files() ([]*tablelog.File, error) {
	t, err := s.loadExisting()
	if err != nil {
		return nil, err
	}
	return s.list(t, t.Schema())
}

func (s *store) list(t *table.Table, columns *iceberg.Schema) (listed []*tablelog.File, err error) {
	tasks, err := t.Scan().PlanFiles(context.Background())
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(tasks, func(a, b table.FileScanTask) int {
		return cmp.Or(cmp.Compare(*cmp.Or(a.DataSequenceNumber, new(int64)), *cmp.Or(b.DataSequenceNumber, new(int64))),
			strings.Compare(a.File.FilePath(), b.File.FilePath()))
	})
	// A large file is planned in parts.
	tasks = slices.CompactFunc(tasks, func(a, b table.FileScanTask) bool {
		return a.File.FilePath() == b.File.FilePath() && a.Start != b.Start
	})
	deletes := &deletes{store: s, table: t, files: map[string]*deleteFile{}}
	fieldsBySpec := map[int32][]catalog.Field{}
	for _, task := range tasks {
		spec := t.Metadata().PartitionSpecByID(int(task.File.SpecID()))
		if spec == nil {
			return nil, fmt.Errorf("%s has a partition spec that the table lacks", task.File.FilePath())
		} else if fieldsBySpec[task.File.SpecID()] == nil {
			fieldsBySpec[task.File.SpecID()] = fieldsUnder(spec, fieldsOf(columns.Fields(), t.NameMapping()))
		}
		f := &dataFile{DataFile: task.File, fields: fieldsBySpec[task.File.SpecID()]}
		one, err := s.fileOf(f)
		if err != nil {
			return nil, err
		}
		one.Name = foldersOf(spec, f) + anyName
		deletes.attach(one, task)
		listed = append(listed, one)
	}
	deletes.files = nil // so that each is held only until the files that need it have been read
	return listed, nil
}

func (s *store) fileOf(f *dataFile) (*tablelog.File, error) {
	if f.FileFormat() != iceberg.ParquetFile {
		return nil, fmt.Errorf("%s is %s, and only a table's Parquet files can be read", f.FilePath(), f.FileFormat())
	}
	on, name, err := s.locate(f.FilePath())
	return &tablelog.File{FS: on, Path: name, Bytes: f.FileSizeBytes(), Metadata: f}, err
}
