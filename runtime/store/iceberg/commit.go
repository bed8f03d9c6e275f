package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// Commit tries on top of whatever the table has become, for as long as that does not conflict. Each try holds only if
// the table is still as it was found, so of one whose reply is lost and the next, one at most takes effect.
func (s *store) Commit(epoch uint64) error {
	ctx, id := context.Background(), strconv.FormatUint(epoch, 10)
	// doubted is the table on which a try was made that may have taken effect, or may yet.
	var doubted *table.Table
	err := retry.Do(ctx, s.table, s.warn, func(bool) error {
		t, err := s.loadExisting()
		if err != nil || s.holds(t, id) {
			return err
		}
		if doubted != nil && headOf(t) != headOf(doubted) {
			if len(s.progress(id)) == 0 && !showsSuccessor(t, doubted) {
				return errors.New("the reply to a commit was lost, and the catalog no longer has the snapshots that " +
					"would tell what became of it")
			}
			doubted = nil
		}
		txn, err := s.transaction(ctx, t, id)
		if err != nil {
			return err
		}
		s.staged = nil
		if _, err = txn.Commit(ctx); errors.Is(err, table.ErrCommitFailed) {
			return lookup.Transient{Err: errors.New("other writers keep committing first")}
		}
		doubted = t
		return err
	})
	if err != nil && doubted != nil {
		return fmt.Errorf("%w\nThe commit may have taken effect: then a snapshot has %s=%s, "+
			"and with a checkpoint the next run finds out", err, commitKey, id)
	} else if err != nil {
		return err
	}
	s.hasCommitted = true
	if s.options.CheckpointID != "" {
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

const noSnapshot = -1

func headOf(t *table.Table) int64 {
	if head := t.CurrentSnapshot(); head != nil {
		return head.SnapshotID
	}
	return noSnapshot
}

// showsSuccessor reports whether a table has the snapshot that came next after an earlier state of it.
// That may have expired, and some catalogs show only the current one.
func showsSuccessor(t, earlier *table.Table) bool {
	return slices.ContainsFunc(t.Metadata().Snapshots(), func(snapshot table.Snapshot) bool {
		return *cmp.Or(snapshot.ParentSnapshotID, new(int64(noSnapshot))) == headOf(earlier) &&
			snapshot.SequenceNumber <= earlier.Metadata().LastSequenceNumber()+1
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
	return txn, txn.ReplaceDataFilesWithDataFiles(ctx, removed, s.added, summary, table.WithoutAutoNameMapping(),
		table.WithoutDuplicateCheck())
}
