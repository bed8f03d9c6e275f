package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
)

// staging is the files of the commit under way.
type staging struct {
	// run starts the name of each file, so that they sort in the order of their rows.
	run   string
	mutex sync.Mutex
	count int
	// staged has the location of each by its path, until a commit may name it.
	staged map[string]string

	added, removed, deletes []iceberg.DataFile
}

func (s *store) dataFolder() string {
	return strings.TrimSuffix(cmp.Or(s.base.Properties()[table.WriteDataPathKey], strings.TrimSuffix(s.base.Location(), "/")+"/data"), "/")
}

func (s *store) Stage() (disk.File, disk.FS, string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.count++
	location := fmt.Sprintf("%s/%s-%09d.parquet", s.dataFolder(), s.run, s.count)
	on, name, err := s.locate(location)
	if err == nil && s.staged == nil {
		s.staged, err = map[string]string{}, disk.MakeFolder(on, disk.Dir(name))
	}
	if err != nil {
		return nil, nil, "", err
	}
	s.staged[name] = location
	created, err := disk.Create(on, name)
	return created, on, name, err
}

func (s *store) Prepare(change files.Change) error {
	s.added, s.removed, s.deletes = nil, nil, nil
	fields, needed := fieldsOf(s.columns.Fields(), s.base.NameMapping()), map[string]bool{}
	for _, add := range change.Add {
		spec, partition := s.spec, s.values[add.Partition]
		if add.Like != nil {
			spec, partition = s.partitionOf(add.Like)
		}
		built, err := s.describe(add.Path, iceberg.EntryContentData, fields, spec, partition)
		if err != nil {
			return err
		}
		s.added, needed[add.Path] = append(s.added, built.Build()), true
	}
	for of, positions := range change.Delete {
		name, err := s.stageDeletes(of, positions)
		if needed[name] = true; err != nil {
			return err
		}
	}
	for _, listed := range change.Remove {
		s.removed = append(s.removed, listed.Object.(*dataFile).DataFile)
	}
	clear(s.names)
	clear(s.values)
	on, folder, err := s.locate(s.dataFolder())
	if s.unstage(needed); err != nil || len(needed) == 0 {
		return err
	}
	return on.SyncFolder(folder)
}

func (s *store) partitionOf(listed *files.Listed) (iceberg.PartitionSpec, map[int]any) {
	f := listed.Object.(*dataFile)
	return *s.base.Metadata().PartitionSpecByID(int(f.SpecID())), f.Partition()
}

// describe reads the metrics of a staged file from its footer.
func (s *store) describe(name string, content iceberg.ManifestEntryContent, fields []catalog.Field, spec iceberg.PartitionSpec, values map[int]any) (*iceberg.DataFileBuilder, error) {
	on, _, _ := s.locate(s.staged[name]) // as it was when it was staged
	opened, err := on.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	info, err := opened.Stat()
	if err != nil {
		return nil, err
	}
	m, err := parquet.Input(nil).(catalog.Measurer).Measure(io.NewSectionReader(opened, 0, info.Size()), fields)
	if err != nil {
		return nil, err
	}
	for id := range m.Least {
		if s.hidesBounds(id) && content == iceberg.EntryContentData {
			delete(m.Least, id)
			delete(m.Greatest, id)
		}
	}
	partition := map[int]any{}
	for _, part := range spec.Fields() {
		partition[part.FieldID] = values[part.FieldID]
	}
	built, err := iceberg.NewDataFileBuilder(spec, content, s.staged[name], iceberg.ParquetFile, partition, logicalTypes(spec, s.columns), nil, m.Rows, info.Size())
	if err != nil {
		return nil, err
	}
	return built.ColumnSizes(m.Sizes).ValueCounts(m.Values).NullValueCounts(m.Nulls).LowerBoundValues(m.Least).UpperBoundValues(m.Greatest).SplitOffsets(m.Offsets), nil
}

// hidesBounds reports whether the table asks that a column's values be kept out of its manifests.
func (s *store) hidesBounds(id int) bool {
	name, _ := s.columns.FindColumnName(id)
	mode := strings.ToLower(cmp.Or(s.base.Properties()[table.MetricsModeColumnConfPrefix+"."+name], s.base.Properties()[table.DefaultWriteMetricsModeKey]))
	return mode == "none" || mode == "counts"
}

func (s *store) stageDeletes(of *files.Listed, positions []int64) (string, error) {
	created, _, name, err := s.Stage()
	if err != nil {
		return name, err
	}
	target := of.Object.(*dataFile).FilePath()
	if err := errors.Join(writeDeletes(created, target, slices.Sorted(slices.Values(positions))), created.Sync(), created.Close()); err != nil {
		return name, err
	}
	spec, partition := s.partitionOf(of)
	built, err := s.describe(name, iceberg.EntryContentPosDeletes, positionFields, spec, partition)
	if err == nil {
		s.deletes = append(s.deletes, built.ReferencedDataFile(target).Build())
	}
	return name, err
}

func writeDeletes(to io.Writer, target string, positions []int64) error {
	writer, err := parquet.Output(nil).(catalog.Output).Numbered(positionFields).Open(&schema.Table{Columns: positionColumns}, false)
	if err == nil {
		err = writer.Begin(to)
	}
	const groupRows = 1 << 17
	for some := range slices.Chunk(positions, groupRows) {
		paths, numbers := new(column.Bytes), new(column.Fixed[int64])
		for _, position := range some {
			paths.Append(target)
			numbers.Append(position - 1)
		}
		var chunk format.Chunk
		if err == nil {
			chunk, err = writer.Encode([]*flow.Rows{{Vectors: []column.Vector{paths, numbers}, Len: len(some)}})
		}
		if err == nil {
			err = chunk.Write()
		}
	}
	if err == nil {
		_, err = writer.End()
	}
	return err
}

// unstage drops errors, as a file that no snapshot names is only litter.
func (s *store) unstage(except map[string]bool) {
	for name, location := range s.staged {
		if on, _, _ := s.locate(location); !except[name] {
			_ = on.Remove(name)
			delete(s.staged, name)
		}
	}
}

func (s *store) Close() {
	if s.writing != nil {
		s.unstage(nil)
	}
}
