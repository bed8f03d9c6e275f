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

func (s *Sink) commitsTable() string {
	return s.driver.Dialect.TableName(sqltext.CommitsTable(s.table.Settings).Settings)
}

func (s *Sink) commitID() []string {
	return []string{s.options.CheckpointID, connector.SQLTable.In(s.table.Settings)}
}

const ofCommitID = " where checkpoint = ? and target = ?"

// lastEpoch returns that of the checkpoint's row, which it adds if there is none.
func (s *Sink) lastEpoch(ctx context.Context) (uint64, error) {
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

// lockEpoch waits for the transaction of a run that has died, which the server may yet commit.
func (s *Sink) lockEpoch(ctx context.Context) (epoch uint64, found bool, err error) {
	rows, err := s.exec(ctx, "select epoch, version from "+s.commitsTable()+ofCommitID+" for update", s.commitID()...)
	if err != nil || rows == nil {
		return 0, false, err
	}
	if err := checkVersion(s.commitsTable(), rows[0][1], commitsVersion); err != nil {
		return 0, false, err
	}
	epoch, err = strconv.ParseUint(rows[0][0], 10, 64)
	return epoch, true, err
}

// claimEpoch puts the commit's id in its transaction.
func (s *Sink) claimEpoch(ctx context.Context, epoch uint64) error {
	last, found, err := s.lockEpoch(ctx)
	if err != nil {
		return err
	} else if !found || last != s.epoch {
		return errors.New("another job has committed with a copy of this checkpoint, or its row of " +
			s.commitsTable() + " was changed")
	}
	s.epoch = epoch
	_, err = s.exec(ctx, fmt.Sprintf("update %s set epoch = %d%s", s.commitsTable(), epoch, ofCommitID),
		s.commitID()...)
	return err
}
