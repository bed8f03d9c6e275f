package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// lockOutCreators refuses to run beside another job that creates or overwrites the table. It waits a little,
// in case the lock is held by the session of a job that has died. Runs that each replace a part of the table are
// meant to be started together, so they wait their turn for as long as retry_for.
func (s *sink) lockOutCreators(ctx context.Context) error {
	const pause = 100 * time.Millisecond
	patience := 3 * time.Second
	if s.replacer != nil {
		patience = max(patience, setting.RetryFor.In(s.table.Settings))
	}
	for range patience / pause {
		rows, err := s.exec(ctx, s.driver.TryLock, "lookupgen "+connector.SQLTable.In(s.table.Settings),
			connector.SQLSchema.In(s.table.Settings))
		if err != nil || rows[0][0] == "1" {
			return err
		}
		time.Sleep(pause)
	}
	return errors.New("another job is creating or overwriting it")
}

// describe returns the columns of a table, which it creates if need be.
func (s *sink) describe(
	ctx context.Context, table *schema.Table, beforeCreating func() error,
) (columns []*sqltext.Live, err error) {
	if columns, err = s.lookAt(ctx, table); err != nil || columns != nil {
		return columns, err
	}
	if err = beforeCreating(); err == nil {
		_, err = s.exec(ctx, s.driver.Dialect.CreateTable(table))
	}
	if err == nil {
		return s.lookAt(ctx, table)
	}
	if !s.inTransaction {
		if made, _ := s.lookAt(ctx, table); made != nil { // Another job has just made it.
			return made, nil
		}
	}
	return nil, err
}

// lookAt returns the columns of a table, or none if there is no such table.
func (s *sink) lookAt(ctx context.Context, table *schema.Table) (columns []*sqltext.Live, err error) {
	err = s.timed(ctx, func(ctx context.Context) (err error) {
		columns, _, err = s.conn.Describe(ctx, table.Settings)
		return err
	})
	return columns, err
}

// inspect checks the spec against the live table, which it creates if need be.
func (s *sink) inspect(ctx context.Context) error {
	columns, err := s.describe(ctx, s.table, func() error { return s.beforeCreating(ctx) })
	if err == nil {
		columns, err = s.growTable(ctx, columns)
	}
	if err == nil {
		s.query, err = match(sqltext.WithColumns(s.table, s.table.Stored()), columns, checkWritten)
	}
	if err == nil {
		err = s.timed(ctx, func(ctx context.Context) error { return s.conn.Check(ctx, s.query, s.mode() == "upsert") })
	}
	if err != nil {
		return adviseOnLack(err)
	}
	if s.table.Key != nil && s.mode() != "upsert" { // An upsert has been refused if it lacks its index.
		rules, err := s.findRules(ctx)
		if err != nil {
			return err
		}
		s.guardKey(rules)
	}
	return s.checkCreatable(ctx)
}

// checkNotGone refuses to make a table again that this job has written to.
func (s *sink) checkNotGone() error {
	if len(s.committed) > 0 {
		return fmt.Errorf("the group has written to it, and it is gone; to start again, take a new group, "+
			"or remove its rows of %s", s.offsetsTable())
	}
	if s.epoch > 0 {
		return errors.New("the checkpoint has written to it, and it is gone; to start again, remove the checkpoint")
	}
	return nil
}

// beforeCreating starts the first commit's transaction if the server can roll back the making of a table, so that a run
// which fails leaves no table.
func (s *sink) beforeCreating(ctx context.Context) error {
	if err := s.checkNotGone(); err != nil {
		return err
	}
	if name := connector.SQLTable.In(s.table.Settings); strings.Contains(name, ".") {
		s.options.Warn("creating a table whose own name is %q; a schema is named by the setting schema", name)
	}
	if !s.driver.UndoesCreate || s.options.Assignment != nil {
		return nil
	}
	s.hasEntered = true
	if err := s.beginTransaction(ctx); err != nil || !s.needsCreatorLock {
		return err
	}
	return s.lockOutCreators(ctx)
}

func (s *sink) hasRows(ctx context.Context) (bool, error) {
	rows, err := s.exec(ctx, "select 1 from "+s.name()+" limit 1")
	return rows != nil, err
}

// checkCreatable refuses the mode create if the table has rows that this checkpoint or group has not written.
func (s *sink) checkCreatable(ctx context.Context) error {
	if s.mode() != "create" || s.epoch > 0 {
		return nil
	}
	hasRows, err := s.hasRows(ctx)
	if hasRows && s.options.Assignment != nil { // The rows are the group's own if it has committed, even just now.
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
