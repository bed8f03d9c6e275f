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
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
)

// dataFile implements catalog.Object.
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

func (s *store) List() ([]*files.Listed, error) {
	t, err := s.loadExisting()
	if err != nil {
		return nil, err
	} else if s.writing == nil {
		return s.list(t, t.Schema())
	}
	s.base, s.columns, err = t, nil, nil
	if len(s.adds) > 0 {
		s.columns, err = s.addColumns(t.NewTransaction())
	}
	s.columns = cmp.Or(s.columns, t.Schema())
	if err != nil {
		return nil, err
	}
	listed, err := s.list(t, s.columns)
	s.remember(listed)
	return listed, err
}

func (s *store) list(t *table.Table, columns *iceberg.Schema) (listed []*files.Listed, err error) {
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
	deletes, fieldsBySpec := &deletes{store: s, table: t, files: map[string]*deleteFile{}}, map[int32][]catalog.Field{}
	for _, task := range tasks {
		spec := t.Metadata().PartitionSpecByID(int(task.File.SpecID()))
		if spec == nil {
			return nil, fmt.Errorf("%s has a partition spec that the table lacks", task.File.FilePath())
		} else if fieldsBySpec[task.File.SpecID()] == nil {
			fieldsBySpec[task.File.SpecID()] = fieldsUnder(spec, fieldsOf(columns.Fields(), t.NameMapping()))
		}
		f := &dataFile{DataFile: task.File, fields: fieldsBySpec[task.File.SpecID()]}
		one, err := s.listed(f)
		if err != nil {
			return nil, err
		}
		one.Folders = foldersOf(spec, f)
		deletes.attach(one, task)
		listed = append(listed, one)
	}
	deletes.files = nil // so that each is held only until the files that need it have been read
	return listed, nil
}

func (s *store) listed(f *dataFile) (*files.Listed, error) {
	if f.FileFormat() != iceberg.ParquetFile {
		return nil, fmt.Errorf("%s is %s, and only a table's Parquet files can be read", f.FilePath(), f.FileFormat())
	}
	on, name, err := s.locate(f.FilePath())
	return &files.Listed{On: on, Path: name, Bytes: f.FileSizeBytes(), Object: f}, err
}
