package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// Target is a table on a server that is updated. A commit is one transaction, in which each pass locks the rows
// that it reads, copies their keys and new values to a temporary table, and updates from that. It implements
// update.Target.
type Target struct {
	// Sink has the connection and the transaction. Its table and query are of the key and the updated columns.
	*Sink
	read *Store
	plan *update.Plan
	// written has the places, among the updated columns, of those that the server has. Only in a dry run are there
	// others.
	written []int
	// spool holds a pass's edits while the connection is busy with its rows.
	spool disk.Spool[[]byte]
	// others are the tables that the job reads.
	others []flow.Store
}

// NewTarget returns a table that is updated. The driver's connections are Writers.
func NewTarget(driver *Driver, table *schema.Table) *Target {
	return &Target{Sink: NewSink(driver, table), read: New(driver, table)}
}

// Settings implements flow.Store.
func (t *Target) Settings() []*setting.Setting {
	return t.driver.Descriptor.Flags(connector.Target, nil, t.table)
}

// Caps implements update.Target.
func (t *Target) Caps() update.Caps { return update.Caps{Claim: t.Claim} }

// Claim serves update.Caps. An update locks the rows that it changes and keeps all others, so it claims nothing.
func (t *Target) Claim(_ context.Context, _ flow.Options, read []flow.Store) (isRead bool, err error) {
	t.others = read
	return false, nil
}

// Open implements update.Target.
func (t *Target) Open(ctx context.Context, options flow.Options, plan *update.Plan) (_ uint64, err error) {
	t.plan, t.table, t.written = plan, t.read.table, nil
	if err = t.driver.checkNames(sqltext.Narrowed(t.table, plan.Updated.Columns)); err == nil {
		err = t.start(ctx, options)
	}
	if err == nil {
		err = t.inspect(ctx)
	}
	return t.epoch, endpoint.Writing(t.table, err)
}

func (t *Target) inspect(ctx context.Context) error {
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
	var present []schema.Column
	for i, c := range t.plan.Updated.Columns {
		if t.query.Live[c.Name] != nil {
			t.written, present = append(t.written, i), append(present, c)
		}
	}
	t.table = sqltext.Narrowed(t.read.table, present)
	t.query.Table = t.table
	return t.timed(ctx, func(ctx context.Context) error { return t.conn.Check(ctx, t.query, false) })
}

// addColumns returns the live columns. Where a transaction can hold the adding of one, the first commit does.
func (t *Target) addColumns(ctx context.Context) ([]*sqltext.Live, error) {
	describe := func() ([]*sqltext.Live, error) {
		return t.describe(ctx, t.table, func() error { return t.read.noSuchTable() })
	}
	columns, err := describe()
	for _, c := range t.plan.Updated.Read() {
		if err != nil || !c.HasDefault || t.options.DryRun || slices.ContainsFunc(columns,
			func(live *sqltext.Live) bool { return schema.Fold(live.Name) == schema.Fold(c.Path()[0]) }) {
			continue
		}
		err = t.beginAdding(ctx)
		if err == nil {
			// this may take as long as the table is large
			_, err = t.conn.Exec(ctx, t.driver.Dialect.AddColumn(t.table, c))
		}
		if err = t.failure(err); err == nil {
			columns, err = describe()
		} else if t.options.Assignment != nil {
			if now, _ := describe(); len(now) > len(columns) { // another copy has just added it
				err = flow.Lost{Err: err}
			}
		}
	}
	return columns, err
}

// beginAdding starts the transaction that holds a new column, where one can. Adding a column keeps readers out until
// it is committed, so if this job is one of them, the column is committed by itself.
func (t *Target) beginAdding(ctx context.Context) error {
	if !t.driver.UndoesCreate || t.options.Assignment != nil || t.inTransaction {
		return nil
	}
	if read, err := t.findReads(ctx, t.others); err != nil || read.isOnSameServer() {
		return err
	}
	return t.begin(ctx)
}

// narrow returns, of a vector for each updated column, those that are written.
func (t *Target) narrow(values []column.Vector) (written []column.Vector) {
	for _, i := range t.written {
		written = append(written, values[i])
	}
	return written
}

// Apply implements update.Target.
func (t *Target) Apply(ctx context.Context, pass *update.Pass) (func() error, error) {
	screen := t.screenOf(len(t.table.Key))
	evaluator := pass.NewEvaluator(t.read.table, func(values []column.Vector, n int, report func(int, error)) {
		screen(t.narrow(values), n, report)
	})
	conn := newKeyRecorder(t.conn, t.read.query)
	take := func(edits *flow.Edits) error {
		if slices.ContainsFunc(edits.Keys, func(key column.Vector) bool { return key.NullMask().Any() }) {
			return fmt.Errorf("its key (%s) does not identify its rows: one that was hit has NULL there",
				strings.Join(t.table.Key, ", "))
		}
		rows := &flow.Rows{
			Vectors: append(conn.storedKeys(edits), t.narrow(edits.Values)...), Len: len(edits.Positions),
		}
		return t.spool.Put(t.spell([]*flow.Rows{rows}).pack())
	}
	// a pass that was not kept has left its edits
	err := cmp.Or(t.spool.Drain(func([]byte) error { return nil }), t.begin(ctx))
	if err == nil && t.plan.Changes != nil {
		decoder := rawrows.NewDecoder(t.read.table, t.read.fields(t.read.query, 1))
		err = evaluator.Lookup(ctx,
			&timedReader{Reader: &reader{store: t.read, conn: conn, decoder: decoder}, table: t.table}, take)
	} else if err == nil {
		err = t.read.scanOn(ctx, conn, func(reading flow.Reader) error {
			return evaluator.Scan(ctx, recordedReading{reading, conn}, take)
		})
	}
	return func() error {
		return endpoint.Writing(t.table,
			t.spool.Drain(func(packed []byte) error { return t.send(ctx, packed, pass.Work) }))
	}, endpoint.Writing(t.table, err)
}

func (t *Target) send(ctx context.Context, packed []byte, work *update.Work) error {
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
			return fmt.Errorf("its key (%s) does not identify its rows: that of the %d that were hit finds %s; "+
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

// Prepare implements update.Target.
func (t *Target) Prepare(ctx context.Context, epoch uint64, _ *update.Work) error {
	return t.seal(ctx, epoch)
}

// Close implements update.Target.
func (t *Target) Close() {
	t.spool.Close()
	t.Sink.Close()
}
