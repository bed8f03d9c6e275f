package sqlstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
)

// offsetsVersion rises with any change to what a row of lookupgen_offsets means.
// From version 2 the column waiting has all of a position's metadata. The table keeps its columns, so no job needs the
// right to alter it.
const offsetsVersion = 2

// noOffset is the offset of a partition without a commit. Such a partition has a row so that it can be locked.
const noOffset = -1

func (s *sink) offsetsTable() string {
	return s.driver.Dialect.TableName(sqltext.OffsetsTable(s.table.Settings).Settings)
}

// offsetsID returns the name of the rows of this group, topic and table. It also returns a digest of the name, which is
// their key because every collation tells digests apart.
func (s *sink) offsetsID() (about, id string) {
	about = fmt.Sprintf("group %q of %s into %q", s.options.Assignment.Group, s.options.Assignment.Topic,
		connector.SQLTable.In(s.table.Settings))
	return about, fmt.Sprintf("%x", sha256.Sum256([]byte(about)))[:32]
}

// loadPositions reads the assignment's committed positions from the server, which keeps them from then on.
func (s *sink) loadPositions(ctx context.Context) error {
	assignment := s.options.Assignment
	if err := s.ensureBookkeeping(ctx, sqltext.OffsetsTable(s.table.Settings)); err != nil {
		return err
	}
	about, id := s.offsetsID()
	stored, err := s.positions(ctx, "")
	for _, partition := range assignment.Partitions {
		if _, isKnown := stored[partition]; !isKnown && err == nil {
			insert := fmt.Sprintf(
				"insert into %s (id, part, about, next_offset, waiting, version) values (?, %d, ?, %d, '', %d)",
				s.offsetsTable(), partition, noOffset, offsetsVersion)
			if _, err = s.exec(ctx, insert, id, about); err != nil {
				if again, _ := s.positions(ctx, ""); len(again) > len(stored) { // Another copy was there first.
					return group.Aborted{Err: err}
				}
			}
			stored[partition] = group.Position{Offset: noOffset}
		}
	}
	maps.DeleteFunc(stored, func(_ int32, p group.Position) bool { return p.Offset == noOffset })
	s.committed, s.move = stored, group.Move{}
	return err
}

func (s *sink) keeper() group.Keeper { return s }

// Stored implements group.Keeper.
func (s *sink) Stored() (group.Storage, group.Positions) {
	return group.InOutput, maps.Clone(s.committed)
}

// Stage implements group.Keeper.
func (s *sink) Stage(move group.Move) { s.move = move }

func (s *sink) positions(ctx context.Context, clauses string) (group.Positions, error) {
	_, id := s.offsetsID()
	rows, err := s.exec(ctx,
		"select part, next_offset, waiting, version from "+s.offsetsTable()+" where id = ?"+clauses, id)
	stored := group.Positions{}
	for _, row := range rows {
		if err := checkVersion(s.offsetsTable(), row[3], offsetsVersion); err != nil {
			return stored, err
		}
		partition, _ := strconv.ParseInt(row[0], 10, 32)
		offset, _ := strconv.ParseInt(row[1], 10, 64)
		position, err := group.ParsePosition(offset, row[2])
		if err != nil {
			return stored, fmt.Errorf("%s: %w", s.offsetsTable(), err)
		}
		stored[int32(partition)] = position
	}
	return stored, err
}

// isFenced ends a transaction that has failed, and reports whether another copy has since committed these partitions.
// That would explain the failure, since both copies write the same keys.
func (s *sink) isFenced(ctx context.Context) bool {
	s.endTransaction()
	_, _ = s.exec(ctx, "rollback") // If this fails, so does the query.
	stored, err := s.positions(ctx, fmt.Sprintf(" and next_offset <> %d", noOffset))
	assignment := s.options.Assignment
	return err == nil && slices.ContainsFunc(assignment.Partitions, func(partition int32) bool {
		return stored[partition] != s.committed[partition]
	})
}

// limitIdling has the server end the transaction of a copy that hangs, whose locks would hold up the next owner.
func (s *sink) limitIdling(ctx context.Context) error {
	const spare = 10 * time.Second
	_, err := s.exec(ctx, fmt.Sprintf(s.driver.LimitIdling, (spare+2*s.options.CommitEvery)/time.Second))
	return err
}

// recordPositions writes the assignment's next positions in the transaction, unless another copy has moved one of them.
func (s *sink) recordPositions(ctx context.Context) error {
	_, id := s.offsetsID()
	// Every copy locks the rows in the same order, so that two cannot deadlock.
	for _, partition := range slices.Sorted(maps.Keys(s.move.To)) {
		stored, err := s.positions(ctx, fmt.Sprintf(" and part = %d for update", partition))
		if err != nil {
			return err
		}
		expected, isKnown := s.move.From[partition]
		if !isKnown {
			expected.Offset = noOffset
		}
		if found, hasRow := stored[partition]; !hasRow || found != expected {
			return group.ErrFenced
		}
		next := s.move.To[partition]
		update := fmt.Sprintf("update %s set next_offset = %d, waiting = ?, version = %d where id = ? and part = %d",
			s.offsetsTable(), next.Offset, offsetsVersion, partition)
		if _, err := s.exec(ctx, update, next.Metadata(), id); err != nil {
			return err
		}
	}
	return nil
}
