package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// A snapshot's summary has the commit's id. The table's properties have what a restart needs, as snapshots expire.
const (
	commitKey, checkpointKey = "lookupgen.commit", "lookupgen.checkpoint"
	groupKey, versionKey     = "lookupgen.group", "lookupgen.version"
	// propertiesVersion rises with any change to those.
	propertiesVersion = 1
)

func (w *writing) epochOf(t *table.Table) (uint64, error) {
	if version := t.Properties().GetInt(versionKey, 0); version > propertiesVersion {
		return 0, fmt.Errorf("its lookupgen properties have format version %d, and this job reads up to %d; build it with a newer lookupgen", version, propertiesVersion)
	}
	return strconv.ParseUint(t.Properties().Get(checkpointKey+"."+w.options.CheckpointID, "0"), 10, 64)
}

// groupPrefix is followed by the number of a partition. It is unambiguous, as a topic's name has no slash.
func groupPrefix(share *flow.Share) string {
	return groupKey + "." + share.Topic + "/" + share.Group + "/"
}

func (w *writing) positionsOf(t *table.Table) (positions map[int32]flow.Position, err error) {
	positions = map[int32]flow.Position{}
	if w.options.Share == nil {
		return positions, nil
	}
	for key, stored := range t.Properties() {
		number, isOurs := strings.CutPrefix(key, groupPrefix(w.options.Share))
		if partition, unread := strconv.ParseInt(number, 10, 32); isOurs && unread == nil {
			var position flow.Position
			err = cmp.Or(err, json.Unmarshal([]byte(stored), &position))
			positions[int32(partition)] = position
		}
	}
	return positions, err
}

// progress returns the properties that a commit sets.
func (w *writing) progress(id string) iceberg.Properties {
	set := iceberg.Properties{}
	if w.options.CheckpointID != "" {
		set[checkpointKey+"."+w.options.CheckpointID] = id
	} else if share := w.options.Share; share != nil {
		for partition, position := range share.Next {
			encoded, _ := json.Marshal(position) // it is a number and a string
			set[fmt.Sprint(groupPrefix(share), partition)] = string(encoded)
		}
	}
	if len(set) > 0 {
		set[versionKey] = strconv.Itoa(propertiesVersion)
	}
	return set
}

// Commit tries on top of whatever the table has become, for as long as that does not conflict. Each try holds only if
// the table is still as it was found, so of one whose reply is lost and the next, one at most takes effect.
func (s *store) Commit(epoch uint64) error {
	ctx, id, isInDoubt, tried := context.Background(), strconv.FormatUint(epoch, 10), false, ""
	err := endpoint.Retry(ctx, s.table, s.warn, func(bool) error {
		t, err := s.loadExisting()
		if err != nil || s.holds(t, id) {
			return err
		}
		txn, err := s.transaction(ctx, t, id)
		if isInDoubt = isInDoubt && t.MetadataLocation() == tried; err != nil {
			return err
		}
		s.staged, tried, isInDoubt = nil, t.MetadataLocation(), true
		if _, err = txn.Commit(ctx); errors.Is(err, table.ErrCommitFailed) {
			return lookup.Transient{Err: errors.New("other writers keep committing first")}
		}
		return err
	})
	if err != nil && isInDoubt {
		return fmt.Errorf("%w\nThe commit may have taken effect: then a snapshot has %s=%s, and with a checkpoint the next run finds out", err, commitKey, id)
	} else if err != nil {
		return err
	}
	if s.hasCommitted = true; s.options.CheckpointID != "" {
		s.epoch = epoch
	}
	for i := 0; i < len(s.added) && s.mode == dataset.OverwritePartitions; i++ {
		s.own[s.added[i].FilePath()] = true
	}
	return nil
}

func (s *store) holds(t *table.Table, id string) bool {
	return t.Properties()[checkpointKey+"."+s.options.CheckpointID] == id ||
		slices.ContainsFunc(t.Metadata().Snapshots(), func(snapshot table.Snapshot) bool {
			return snapshot.Summary != nil && snapshot.Summary.Properties[commitKey] == id
		})
}

func (s *store) transaction(ctx context.Context, t *table.Table, id string) (*table.Transaction, error) {
	s.latest = t
	removed, err := s.replaced(t)
	if err = cmp.Or(s.checkProgress(t), err); err != nil {
		return nil, err
	}
	txn, summary := t.NewTransaction(), iceberg.Properties{commitKey: id}
	if s.options.CheckpointID != "" {
		summary[checkpointKey] = s.options.CheckpointID
	}
	if len(s.adds) > 0 && !s.options.Compact {
		if columns, err := s.addColumns(txn); err != nil {
			return nil, err
		} else if !columns.Equals(s.columns) {
			return nil, s.conflict()
		}
	}
	if err = cmp.Or(txn.AssertRefSnapshotID(table.MainBranch), txn.SetProperties(s.progress(id))); err != nil {
		return nil, err
	} else if s.deletes != nil {
		return txn, txn.NewRowDelta(summary).AddRows(s.added...).AddDeletes(s.deletes...).Commit(ctx)
	}
	return txn, txn.ReplaceDataFilesWithDataFiles(ctx, removed, s.added, summary, table.WithoutAutoNameMapping(), table.WithoutDuplicateCheck())
}

func (s *store) checkProgress(t *table.Table) error {
	epoch, err := s.epochOf(t)
	if err == nil && epoch != s.epoch {
		return errors.New("another run has committed with this checkpoint meanwhile; nothing of this commit was written")
	} else if err != nil || s.options.Share == nil {
		return err
	}
	positions, err := s.positionsOf(t)
	for partition := range s.options.Share.Next {
		if err == nil && positions[partition] != s.options.Share.Committed[partition] {
			return flow.Lost{Err: errors.New("another copy has committed these offsets")}
		}
	}
	return err
}

func (s *store) conflict() error {
	err := errors.New("another writer has changed it meanwhile, which conflicts with this job; nothing of this commit was written")
	if s.options.Share != nil { // it can be made again, on top of the other
		return flow.Lost{Err: err}
	}
	return err
}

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
			return nil, errors.New("it has files that are partitioned in an earlier way, so overwrite_partitions cannot tell which to replace")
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
