package iceberg

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
)

// replaced returns the files that the commit removes from the table as it is now, unless that conflicts.
func (s *store) replaced(t *table.Table) (removed []iceberg.DataFile, err error) {
	isUpdate := s.mode == "" && len(s.added)+len(s.removed)+len(s.deletes) > 0
	replacesAll := s.isCreating(t) || s.mode == dataset.Overwrite && !s.hasCommitted
	if !isUpdate && !replacesAll && s.mode != dataset.OverwritePartitions {
		return nil, nil
	}
	listed, err := s.list(t, t.Schema())
	written, unchanged := map[string]bool{}, 0
	for _, f := range s.added {
		written[partitionKey(f)] = true
	}
	for _, l := range listed {
		f := l.Object.(*dataFile)
		version, wasThere := s.before[f.FilePath()]
		switch {
		case isUpdate && wasThere && version == f.version:
			unchanged++
		case isUpdate || s.own[f.FilePath()]: // rows that were appended meanwhile are as if they had come after
		case !replacesAll && int(f.SpecID()) != s.spec.ID():
			return nil, errors.New("it has files that are partitioned in an earlier way, " +
				"so overwrite_partitions cannot tell which to replace")
		case !replacesAll && !written[partitionKey(f)]:
		case !wasThere:
			return nil, s.conflict()
		default:
			removed = append(removed, f.DataFile)
		}
	}
	if isUpdate && err == nil && unchanged < len(s.before) {
		return nil, s.conflict()
	}
	return append(removed, s.removed...), err
}

func (s *store) conflict() error {
	err := errors.New(
		"another writer has changed it meanwhile, which conflicts with this job; nothing of this commit was written")
	if s.options.Assignment != nil { // it can be made again, on top of the other
		return flow.Lost{Err: err}
	}
	return err
}

// partitionKey is the same for files of one partition.
func partitionKey(f iceberg.DataFile) string { return keyOfValues(int(f.SpecID()), f.Partition()) }

func keyOfValues(specID int, partition map[int]any) string {
	key := fmt.Sprint(specID)
	for _, id := range slices.Sorted(maps.Keys(partition)) {
		if held := plain(partition[id]); held != nil {
			key += fmt.Sprintf(" %d=%q", id, fmt.Sprint(held))
		}
	}
	return key
}
