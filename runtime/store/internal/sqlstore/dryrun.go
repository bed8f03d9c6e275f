package sqlstore

import (
	"cmp"
	"context"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// inspectOnly is openTable for a dry run, which makes no table and adds no column.
func (s *sink) inspectOnly(ctx context.Context) error {
	live, err := s.lookAt(ctx, s.table)
	if err != nil {
		return err
	}
	stored := sqltext.WithColumns(s.table, s.table.Stored())
	if live == nil {
		s.query, err = match(stored, s.assumed(stored.Columns), checkWritten)
		return cmp.Or(s.checkNotGone(), err)
	}
	missing, err := s.newColumns(live)
	if err != nil {
		return adviseOnLack(err)
	}
	if s.query, err = match(stored, append(live, s.assumed(missing)...), checkWritten); err != nil {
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

// assumed describes the columns that a real run would make.
func (s *sink) assumed(columns []schema.Column) (lives []*sqltext.Live) {
	for _, c := range columns {
		live := s.driver.Dialect.Created(c.Type)
		live.Name = c.Path()[0]
		lives = append(lives, live)
	}
	return lives
}

// storedEpoch is lastEpoch for a dry run, which adds neither the table of commits nor a row of it.
func (s *sink) storedEpoch(ctx context.Context) (uint64, error) {
	if live, err := s.lookAt(ctx, sqltext.CommitsTable(s.table.Settings)); err != nil || live == nil {
		return 0, err
	}
	epoch, _, err := s.lockEpoch(ctx)
	return epoch, err
}
