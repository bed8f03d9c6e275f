package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// exclude refuses to run beside another job that creates or overwrites the table. It waits a little, for the session of
// one that has died.
func (s *Sink) exclude(ctx context.Context) error {
	for range 30 {
		rows, err := s.exec(ctx, s.driver.TryLock, "lookupgen "+connector.SQLTable.In(s.table.Settings),
			connector.SQLSchema.In(s.table.Settings))
		if err != nil || rows[0][0] == "1" {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("another job is creating or overwriting it")
}

// describe returns the columns of a table, which it creates if need be.
func (s *Sink) describe(
	ctx context.Context, table *schema.Table, beforeCreating func() error,
) (columns []*sqltext.Live, err error) {
	look := func(ctx context.Context) (err error) {
		columns, _, err = s.conn.Describe(ctx, table.Settings)
		return err
	}
	if err = s.timed(ctx, look); err != nil || columns != nil {
		return columns, err
	}
	if err = beforeCreating(); err == nil {
		_, err = s.exec(ctx, s.driver.Dialect.CreateTable(table))
	}
	if err == nil {
		err = s.timed(ctx, look)
	} else if !s.inTransaction && s.timed(ctx, look) == nil && columns != nil { // another job has just made it
		err = nil
	}
	return columns, err
}

// inspect holds the spec to the live table. Where a transaction can hold the making of a table, the first commit does.
func (s *Sink) inspect(ctx context.Context) error {
	columns, err := s.describe(ctx, s.table, func() (err error) {
		if share := s.options.Assignment; share != nil && len(share.Committed) > 0 {
			return fmt.Errorf("the group has written to it, and it is gone; to start again, take a new group, "+
				"or remove its rows of %s", s.offsetsTable())
		} else if s.epoch > 0 {
			return errors.New("the checkpoint has written to it, and it is gone; to start again, remove the checkpoint")
		} else if name := connector.SQLTable.In(s.table.Settings); strings.Contains(name, ".") {
			s.options.Warn("creating a table whose own name is %s; a schema is named by the setting schema", name)
		}
		if !s.driver.UndoesCreate || s.options.Assignment != nil {
			return nil
		}
		s.inTransaction = true
		if err = s.timed(ctx, s.conn.Begin); err != nil || !s.excludes {
			return err
		}
		return s.exclude(ctx)
	})
	if err == nil {
		s.query, err = match(s.table, columns, checkWritten)
	}
	if lacks := new(schema.Lack); errors.As(err, lacks) {
		return fmt.Errorf(
			"%s; add it to the table, leave it out of select, or give the column a field if its name differs",
			string(*lacks))
	}
	if err == nil {
		err = s.timed(ctx, func(ctx context.Context) error { return s.conn.Check(ctx, s.query, s.mode() == "upsert") })
	}
	if err != nil {
		return err
	}
	return s.refuseRows(ctx)
}

func (s *Sink) hasRows(ctx context.Context) (bool, error) {
	rows, err := s.exec(ctx, "select 1 from "+s.name()+" limit 1")
	return rows != nil, err
}

// refuseRows holds create to a table that is empty, or that only this checkpoint or group has written.
func (s *Sink) refuseRows(ctx context.Context) error {
	if s.mode() != "create" || s.epoch > 0 {
		return nil
	}
	hasRows, err := s.hasRows(ctx)
	if hasRows && s.options.Assignment != nil { // they are its own if the group has committed, even just now
		if committed, err := s.positions(ctx, fmt.Sprintf(" and next_offset <> %d", noOffset)); err != nil ||
			len(committed) > 0 {
			return err
		}
	}
	if hasRows {
		return errors.New("it has rows, and write is create; set write to append, upsert or overwrite")
	}
	return err
}
