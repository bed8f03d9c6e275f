package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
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
	return strings.TrimSuffix(cmp.Or(s.base.Properties()[table.WriteDataPathKey],
		strings.TrimSuffix(s.base.Location(), "/")+"/data"), "/")
}

func (s *store) Stage(as files.Added) (disk.File, disk.FS, string, error) {
	creator, err := s.creatorOf(as)
	if err != nil {
		return nil, nil, "", err
	}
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
	created, err := disk.Create(creator, name)
	return created, on, name, err
}

func (s *store) Prepare(change files.Change) error {
	s.added, s.removed, s.deletes = nil, nil, nil
	fields, needed := fieldsOf(s.columns.Fields(), s.base.NameMapping()), map[string]bool{}
	overwrites := map[string]iceberg.DataFile{}
	for _, add := range change.Add {
		spec, partition := s.spec, s.values[add.Partition]
		if add.Like != nil {
			spec, partition = s.partitionOf(add.Like)
		}
		built, err := s.describe(add.Path, iceberg.EntryContentData, fields, spec, partition)
		if err != nil {
			return err
		}
		added := built.Build()
		s.added, needed[add.Path] = append(s.added, added), true
		if add.Like == nil {
			overwrites[add.Path] = added
		} else if err := s.publishLike(add.Path, add.Like.Path); err != nil {
			return err
		}
	}
	if err := s.publishOverwrites(overwrites); err != nil {
		return err
	}
	for of, positions := range change.Delete {
		name, err := s.stageDeletes(of, positions)
		needed[name] = true
		if err != nil {
			return err
		}
	}
	for _, listed := range change.Remove {
		s.removed = append(s.removed, listed.Object.(*dataFile).DataFile)
	}
	clear(s.names)
	clear(s.values)
	on, folder, err := s.locate(s.dataFolder())
	s.unstage(needed)
	if err != nil || len(needed) == 0 {
		return err
	}
	return on.SyncFolder(folder)
}

func (s *store) HoldsRows() bool { return len(s.originals) > 0 }

func (s *store) Replaces() bool {
	if s.mode != dataset.OverwritePartitions {
		return s.mode == dataset.Overwrite && !s.hasCommitted && s.HoldsRows()
	}
	written := map[string]bool{}
	for _, f := range s.added {
		written[partitionKey(f)] = true
	}
	return slices.ContainsFunc(s.originals, func(f iceberg.DataFile) bool { return written[partitionKey(f)] })
}

func (s *store) partitionOf(listed *files.Listed) (iceberg.PartitionSpec, map[int]any) {
	f := listed.Object.(*dataFile)
	return *s.base.Metadata().PartitionSpecByID(int(f.SpecID())), f.Partition()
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
