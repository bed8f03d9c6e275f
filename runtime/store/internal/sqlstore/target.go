package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// target is a table on a server that is updated. A commit is one transaction. Each pass in it locks the rows that it
// reads. It then deletes and updates rows by the keys and values that it copies to temporary tables, and last it
// inserts.
type target struct {
	// sink has the connection and the transaction. Its table and query have only the key and the updated columns.
	*sink
	read *store
	plan *update.Plan
	// written has the positions of the updated columns that the server has. Only in a dry run may it lack one.
	written []int
	// updated and deleted hold a pass's edits while the connection is busy with its rows.
	updated, deleted disk.Spool[[]byte]
	// inserter is nil unless the plan inserts.
	inserter *inserter
	// others are the tables that the job reads.
	others []flow.Store
}

func (t *target) Settings() []*setting.Setting { return t.flags(connector.Target) }

func (t *target) Caps() update.Caps {
	return update.Caps{Claim: t.claim, Overlap: t.read.overlap, Keeper: t.keeper}
}

// claim only notes what the job reads. An update locks the rows that it changes and keeps all others. It shares its
// link with no sink, as a pass keeps the connection busy.
func (t *target) claim(_ context.Context, options flow.Options, read []flow.Store) (isRead bool, err error) {
	t.join(options, "")
	t.others = read
	return false, nil
}

func (t *target) Open(ctx context.Context, options flow.Options, plan *update.Plan) (_ uint64, err error) {
	t.plan = plan
	t.table = t.read.table
	t.written = nil
	if err = t.driver.checkNames(sqltext.Narrowed(t.table, plan.Updated.Columns)); err == nil {
		err = t.start(ctx, options)
	}
	if err == nil {
		err = t.inspect(ctx)
	}
	return t.epoch, endpoint.Writing(t.table, err)
}

func (t *target) inspect(ctx context.Context) error {
	columns, err := t.addUpdatedColumns(ctx)
	if err == nil {
		t.read.query, err = match(t.read.table, columns, checkRead)
	}
	if err == nil {
		err = checkVerbatim(t.read.query)
	}
	if err == nil {
		t.query, err = match(sqltext.Narrowed(t.read.table, t.plan.Updated.Columns), columns, checkWritten)
	}
	if err != nil {
		return err
	}
	t.read.query.Locks = true
	t.read.spellings = newSpellings(t.driver.Dialect, t.read.query)
	warnOfPredicates(t.read.query, false, t.options.Warn)
	t.read.query, t.read.bound = bind(t.read.query)
	var present []schema.Column
	for i, c := range t.plan.Updated.Columns {
		if t.query.Live[c.Name] != nil {
			t.written = append(t.written, i)
			present = append(present, c)
		}
	}
	t.table = sqltext.Narrowed(t.read.table, present)
	t.query.Table = t.table
	if err := t.timed(ctx, func(ctx context.Context) error { return t.conn.Check(ctx, t.query, false) }); err != nil {
		return err
	}
	return t.inspectMerge(ctx, columns)
}

// checkVerbatim refuses a table in which a column of the setting verbatim may not hold what was written to it.
func checkVerbatim(q *sqltext.Query) error {
	for _, name := range q.Settings[connector.Verbatim.Name] {
		live := q.Live[name]
		if live == nil {
			return fmt.Errorf("verbatim names %q, which is not a column that the update reads", name)
		}
		if c := q.Column(name); !live.IsVerbatim(c.Type) {
			return fmt.Errorf("column %q is %s on the server, so it may not have the very %s that was written; "+
				"if it has, take it out of verbatim", name, live.FullType, c.Type)
		}
	}
	return nil
}

// inspectMerge checks what the plan needs of the table in order to insert and delete.
func (t *target) inspectMerge(ctx context.Context, columns []*sqltext.Live) (err error) {
	if t.plan.Inserted != nil {
		t.inserter, err = t.newInserter(ctx, columns)
	}
	if err != nil || !t.plan.Deletes {
		return err
	}
	if err := t.findReferences(ctx); err != nil {
		return err
	}
	if t.cascadesToItself() && t.plan.Changes != nil && (t.plan.Inserted != nil || !t.plan.SetsNothing) {
		return errors.New("a foreign key passes its deletes on to its own rows, which the later changes of a batch " +
			"would not see; delete in a job of its own, or use write: upsert with delete_when")
	}
	return nil
}

func (t *target) cascadesToItself() bool {
	return t.plan.Deletes && t.stored.isAmong(t.stored.CascadesFrom)
}

// addUpdatedColumns adds the columns that the update creates and the table lacks. It returns the live columns.
func (t *target) addUpdatedColumns(ctx context.Context) ([]*sqltext.Live, error) {
	columns, err := t.describe(ctx, t.table, t.read.noSuchTable)
	if err != nil || t.options.DryRun {
		return columns, err
	}
	_, missing := partByPresence(t.plan.Updated.Columns, columns)
	missing = slices.DeleteFunc(missing, func(c schema.Column) bool { return !c.HasDefault })
	if len(missing) == 0 {
		return columns, nil
	}
	if err := t.beginAdding(ctx); err != nil {
		return nil, err
	}
	return t.addColumns(ctx, missing)
}

// beginAdding starts the first commit's transaction if the server can roll a new column back. Adding a column keeps
// readers out until it is committed, so if this job also reads the table, the column is committed by itself.
func (t *target) beginAdding(ctx context.Context) error {
	if !t.canAddInTransaction() {
		return nil
	}
	if read, err := t.findReads(ctx, t.others); err != nil || read.isOnSameServer() {
		return err
	}
	return t.begin(ctx)
}

func (t *target) Prepare(ctx context.Context, epoch uint64, _ *update.Work) error {
	return t.recordProgress(ctx, epoch)
}

func (t *target) Close() {
	t.updated.Close()
	t.deleted.Close()
	t.sink.Close()
}
