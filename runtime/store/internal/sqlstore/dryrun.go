package sqlstore

import (
	"context"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// inspectOnly is openTable for a dry run, which makes no table and adds no column. It takes a column that would be
// made to be as the spec declares it.
func (s *sink) inspectOnly(ctx context.Context) error {
	live, err := s.lookAt(ctx, s.table)
	if err != nil {
		return err
	}
	stored := sqltext.WithColumns(s.table, s.table.Stored())
	if live == nil {
		s.query = sqltext.Assume(stored)
		return s.checkNotGone()
	}
	missing, err := s.newColumns(live)
	if err != nil {
		return adviseOnLack(err)
	}
	if s.query, err = match(stored, append(live, assumed(missing)...), checkWritten); err != nil {
		return adviseOnLack(err)
	}
	if missing == nil {
		err = s.timed(ctx, func(ctx context.Context) error { return s.conn.Check(ctx, s.query, s.mode() == "upsert") })
	}
	if err == nil && s.mode() == "overwrite" && s.replacer == nil {
		s.replaces, err = s.hasRows(ctx)
	}
	if err != nil {
		return err
	}
	return s.checkCreatable(ctx)
}

func assumed(columns []schema.Column) []*sqltext.Live {
	return slices.Collect(maps.Values(sqltext.Assume(&schema.Table{Columns: columns}).Live))
}

// storedEpoch is lastEpoch for a dry run, which adds neither the table of commits nor a row of it.
func (s *sink) storedEpoch(ctx context.Context) (uint64, error) {
	if live, err := s.lookAt(ctx, sqltext.CommitsTable(s.table.Settings)); err != nil || live == nil {
		return 0, err
	}
	epoch, _, err := s.lockEpoch(ctx)
	return epoch, err
}
