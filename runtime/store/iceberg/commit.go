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

	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// Commit tries on top of whatever the table has become, for as long as that does not conflict. Each try holds only if
// the table is still as it was found. So if a reply is lost, at most one of that try and the next takes effect.
func (w *writer) Commit() error {
	ctx := context.Background()
	// inDoubt is the table on which a try was made that may have taken effect, or may yet.
	var inDoubt *table.Table
	err := retry.Do(ctx, w.table, w.warn, func(bool) error {
		t, err := w.reload()
		if err != nil || w.isCommittedIn(t) {
			return err
		}
		if inDoubt != nil && headOf(t) != headOf(inDoubt) {
			if len(w.progressProperties(nil)) == 0 && !showsSuccessor(t, inDoubt) {
				return errors.New("the reply to a commit was lost, and the catalog no longer has the snapshots that " +
					"would tell what became of it")
			}
			inDoubt = nil
		}
		txn, err := w.transaction(ctx, t)
		if err != nil {
			return err
		}
		w.staged = nil
		_, err = txn.Commit(ctx)
		if errors.Is(err, table.ErrCommitFailed) {
			return lookup.Transient{Err: errors.New("other writers keep committing first")}
		}
		inDoubt = t
		return err
	})
	if err != nil && inDoubt != nil {
		return fmt.Errorf("%w\nThe commit may have taken effect: then a snapshot has %s=%s, "+
			"and with a checkpoint the next run finds out", err, commitKey, w.commitID())
	} else if err != nil {
		return err
	}
	w.run.Advance(w.epoch)
	if w.run.Mode == tablelog.ModeOverwritePartitions {
		for _, f := range w.added {
			w.written[f.FilePath()] = true
		}
	}
	return nil
}

func (w *writer) commitID() string { return strconv.FormatUint(w.epoch, 10) }

// isCommittedIn reports whether an earlier try of the commit under way has taken effect.
func (w *writer) isCommittedIn(t *table.Table) bool {
	return t.Properties()[epochProperty(w.run)] == w.commitID() ||
		slices.ContainsFunc(t.Metadata().Snapshots(), func(snapshot table.Snapshot) bool {
			return snapshot.Summary != nil && snapshot.Summary.Properties[commitKey] == w.commitID()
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

// transaction builds the commit under way on a state of the table, unless it conflicts with that.
func (w *writer) transaction(ctx context.Context, t *table.Table) (*table.Transaction, error) {
	w.committingOn = t
	stored, err := readProgress(t, w.run)
	if err != nil {
		return nil, err
	}
	if err := w.run.Check(stored); err != nil {
		return nil, err
	}
	txn := t.NewTransaction()
	removed := w.removed
	if w.run.Mode.Updates() {
		err = w.rebaseUpdate(t, txn)
	} else {
		removed, err = w.overwritten(t, stored)
	}
	if err != nil {
		return nil, err
	}
	progress := w.progressProperties(t.Properties())
	if err := cmp.Or(txn.AssertRefSnapshotID(table.MainBranch), txn.SetProperties(progress)); err != nil {
		return nil, err
	}
	summary := iceberg.Properties{commitKey: w.commitID()}
	if w.run.Checkpoint != "" {
		summary[checkpointKey] = w.run.Checkpoint
	}
	if w.deletes != nil {
		return txn, txn.NewRowDelta(summary).AddRows(w.added...).AddDeletes(w.deletes...).Commit(ctx)
	}
	return txn, txn.ReplaceDataFilesWithDataFiles(ctx, removed, w.added, summary, table.WithoutAutoNameMapping(),
		table.WithoutDuplicateCheck())
}
