package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
)

// commitsVersion rises with any change to what a row of lookupgen_commits means.
const commitsVersion = 1

func (s *sink) commitsTable() string {
	return s.driver.Dialect.TableName(sqltext.CommitsTable(s.table.Settings).Settings)
}

func (s *sink) commitID() []string {
	return []string{s.options.CheckpointID, connector.SQLTable.In(s.table.Settings)}
}

const whereCommitID = " where checkpoint = ? and target = ?"

// lastEpoch returns the epoch in the checkpoint's row. It adds the row if there is none.
func (s *sink) lastEpoch(ctx context.Context) (uint64, error) {
	if s.options.DryRun {
		return s.storedEpoch(ctx)
	}
	if err := s.ensureBookkeeping(ctx, sqltext.CommitsTable(s.table.Settings)); err != nil {
		return 0, err
	}
	epoch, found, err := s.lockEpoch(ctx)
	if err == nil && !found {
		_, err = s.exec(ctx, fmt.Sprintf("insert into %s (checkpoint, target, epoch, version) values (?, ?, 0, %d)",
			s.commitsTable(), commitsVersion), s.commitID()...)
	}
	return epoch, err
}

// lockEpoch reads and locks the checkpoint's row. It waits for the transaction of a run that has died, because the
// server may yet commit that.
func (s *sink) lockEpoch(ctx context.Context) (epoch uint64, found bool, err error) {
	rows, err := s.exec(ctx, "select epoch, version from "+s.commitsTable()+whereCommitID+" for update",
		s.commitID()...)
	if err != nil || rows == nil {
		return 0, false, err
	}
	if err := checkVersion(s.commitsTable(), rows[0][1], commitsVersion); err != nil {
		return 0, false, err
	}
	epoch, err = strconv.ParseUint(rows[0][0], 10, 64)
	return epoch, true, err
}

// recordEpoch writes the commit's epoch in its transaction, unless another job has moved the stored one.
func (s *sink) recordEpoch(ctx context.Context, epoch uint64) error {
	last, found, err := s.lockEpoch(ctx)
	if err != nil {
		return err
	}
	if !found || last != s.epoch {
		return errors.New("another job has committed with a copy of this checkpoint, or its row of " +
			s.commitsTable() + " was changed")
	}
	s.epoch = epoch
	_, err = s.exec(ctx, fmt.Sprintf("update %s set epoch = %d%s", s.commitsTable(), epoch, whereCommitID),
		s.commitID()...)
	return err
}
