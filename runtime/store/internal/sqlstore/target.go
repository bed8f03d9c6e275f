package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// target is a table on a server that is updated. A commit is one transaction. Each pass in it locks the rows that it
// reads, copies their keys and new values to a temporary table, and updates the table from there.
type target struct {
	// sink has the connection and the transaction. Its table and query have only the key and the updated columns.
	*sink
	read *store
	plan *update.Plan
	// written has the positions of the updated columns that the server has. Only in a dry run may it lack one.
	written []int
	// spool holds a pass's edits while the connection is busy with its rows.
	spool disk.Spool[[]byte]
	// others are the tables that the job reads.
	others []flow.Store
}

func (t *target) Settings() []*setting.Setting { return t.flags(connector.Target) }

func (t *target) Caps() update.Caps { return update.Caps{Claim: t.claim, Keeper: t.keeper} }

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
	columns, err := t.addColumns(ctx)
	if err == nil {
		t.read.query, err = match(t.read.table, columns, checkRead)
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
	return t.timed(ctx, func(ctx context.Context) error { return t.conn.Check(ctx, t.query, false) })
}

// addColumns adds the columns that the update creates and the table lacks. It returns the live columns.
func (t *target) addColumns(ctx context.Context) ([]*sqltext.Live, error) {
	describe := func() ([]*sqltext.Live, error) { return t.describe(ctx, t.table, t.read.noSuchTable) }
	columns, err := describe()
	if err != nil || t.options.DryRun {
		return columns, err
	}
	for _, c := range t.plan.Updated.Read() {
		isSame := func(live *sqltext.Live) bool { return schema.Fold(live.Name) == schema.Fold(c.Path()[0]) }
		if !c.HasDefault || slices.ContainsFunc(columns, isSame) {
			continue
		}
		if err := t.addColumn(ctx, c); err != nil {
			if t.options.Assignment == nil {
				return nil, err
			}
			if now, _ := describe(); len(now) > len(columns) { // Another copy has just added it.
				return nil, group.Aborted{Err: err}
			}
			return nil, err
		}
		columns, err = describe()
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// addColumn has no timeout, because it may take as long as the table is large.
func (t *target) addColumn(ctx context.Context, c *schema.Column) error {
	err := t.beginAdding(ctx)
	if err == nil {
		_, err = t.conn.Exec(ctx, t.driver.Dialect.AddColumn(t.table, c))
	}
	return t.failure(err)
}

// beginAdding starts the first commit's transaction if the server can roll a new column back. Adding a column keeps
// readers out until it is committed, so if this job also reads the table, the column is committed by itself.
func (t *target) beginAdding(ctx context.Context) error {
	if !t.driver.UndoesCreate || t.options.Assignment != nil || t.inTransaction {
		return nil
	}
	if read, err := t.findReads(ctx, t.others); err != nil || read.isOnSameServer() {
		return err
	}
	return t.begin(ctx)
}

// writtenValues takes a vector for each updated column, and returns the ones whose columns the server has.
func (t *target) writtenValues(values []column.Vector) (written []column.Vector) {
	for _, i := range t.written {
		written = append(written, values[i])
	}
	return written
}

func (t *target) Apply(ctx context.Context, pass *update.Pass) (func() error, error) {
	screen := t.screenOf(len(t.table.Key))
	evaluator := pass.NewEvaluator(t.read.table, func(values []column.Vector, n int, report func(int, error)) {
		screen(t.writtenValues(values), n, report)
	})
	conn := newKeyRecorder(t.conn, t.read.query)
	take := func(edits *rowedit.Edits) error {
		if slices.ContainsFunc(edits.Keys, func(key column.Vector) bool { return key.NullMask().Any() }) {
			return fmt.Errorf("its key (%s) does not identify its rows: one that was hit has NULL there",
				strings.Join(t.table.Key, ", "))
		}
		rows := &flow.Rows{
			Vectors: append(conn.storedKeys(edits), t.writtenValues(edits.Values)...), Len: len(edits.Positions),
		}
		return t.spool.Put(t.spell([]*flow.Rows{rows}).pack())
	}
	// A pass that was not kept has left its edits in the spool.
	err := cmp.Or(t.spool.Drain(func([]byte) error { return nil }), t.begin(ctx))
	if err == nil {
		err = t.watched(ctx, func() error {
			if t.plan.Changes != nil {
				return evaluator.Lookup(ctx, &timedReader{Reader: t.read.readerOn(conn), table: t.table}, take)
			}
			return t.read.scanOn(ctx, conn, func(scan flow.Reader) error {
				return evaluator.Scan(ctx, conn.Splits(scan), take)
			})
		})
	}
	return func() error {
		return endpoint.Writing(t.table,
			t.spool.Drain(func(packed []byte) error { return t.send(ctx, packed, pass.Work) }))
	}, endpoint.Writing(t.table, err)
}

func (t *target) send(ctx context.Context, packed []byte, work *update.Work) error {
	texts := unpackTexts(packed, len(t.table.Columns))
	work.Encoded(t.plan.Names()...)
	work.Wrote(len(texts.Data))
	if t.written == nil {
		return nil
	}
	statements := t.driver.Dialect.Update(t.query)
	return t.timed(ctx, func(ctx context.Context) error {
		found, err := t.stage(ctx, statements, texts)
		if err != nil {
			return err
		}
		// Other rows than those that were hit would change.
		if hit := texts.Len() / texts.Width; found != strconv.Itoa(hit) {
			return fmt.Errorf("its key (%s) does not identify its rows: the keys of the %d that were hit find %s; "+
				"a key is unique, and never NULL",
				strings.Join(t.table.Key, ", "), hit, found)
		}
		if _, err := t.conn.Exec(ctx, statements.Apply); err != nil {
			return err
		}
		_, err = t.conn.Exec(ctx, statements.Clear)
		return err
	})
}

func (t *target) Prepare(ctx context.Context, epoch uint64, _ *update.Work) error {
	return t.recordProgress(ctx, epoch)
}

func (t *target) Close() {
	t.spool.Close()
	t.sink.Close()
}
