package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
)

// follower is the reader of a table that is followed. It makes a temporary slot, scans the snapshot at which that
// starts, and then takes the slot's changes. The slot ends with its connection, so no job leaves one behind.
type follower struct {
	sqlstore.Followed
	// queries is an ordinary connection, and replication has the slot.
	queries, replication *conn
	slot                 pglogrepl.CreateReplicationSlotResult
	// setup is the table's as JSON, and relation its number.
	setup    string
	relation uint32
	// opened is before the snapshot was taken.
	opened time.Time

	// scan is nil before the first Next. splits is nil until the scan has ended, and is closed after err is set.
	scan   flow.Reader
	splits chan flow.Split
	err    error
	cancel func()
}

// replicationSettings spell values as transactionSettings do. The snapshot keeps a transaction open during the scan.
const replicationSettings = `set timezone = 'UTC'; set datestyle = 'ISO'; set intervalstyle = 'iso_8601';
	set extra_float_digits = 3; set bytea_output = 'hex'; set idle_in_transaction_session_timeout = 0`

func follow(ctx context.Context, table sqlstore.Followed) (flow.Reader, error) {
	f := &follower{Followed: table, queries: table.Conn.(*conn), opened: time.Now(), cancel: func() {}}
	if err := f.open(ctx); err != nil {
		_ = f.Close() // which cannot fail
		return nil, err
	}
	return f, nil
}

// timed runs a step within the timeout.
func (f *follower) timed(ctx context.Context, step func(context.Context) error) error {
	return endpoint.Timed(ctx, f.Query.Table, func(ctx context.Context) error { return f.Failure(step(ctx)) })
}

func (f *follower) open(ctx context.Context) error {
	err := f.timed(ctx, func(ctx context.Context) (err error) {
		f.setup, err = f.queries.describeSetup(ctx, f.Query.Table)
		return err
	})
	if err != nil {
		return err
	}
	if f.relation, err = checkSetup(f.setup, f.Query); err != nil {
		return err
	}
	err = f.timed(ctx, func(ctx context.Context) (err error) {
		server := *connector.PostgresURL.In(f.Query.Settings)
		if f.replication, err = dial(ctx, server, map[string]string{"replication": "database"}); err != nil {
			return fmt.Errorf("cannot connect for replication, which no pooler passes through: %w", err)
		}
		return f.replication.PgConn.Exec(ctx, replicationSettings).Close()
	})
	if err != nil {
		return err
	}
	if err := f.timed(ctx, f.createSlot); err != nil {
		return fmt.Errorf("making a replication slot, which waits for the transactions under way: %w", err)
	}
	return f.timed(ctx, func(ctx context.Context) error {
		return f.queries.PgConn.Exec(ctx, "begin isolation level repeatable read read only; set transaction snapshot "+
			literal(f.slot.SnapshotName)+"; "+transactionSettings).Close()
	})
}

func (f *follower) createSlot(ctx context.Context) (err error) {
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"}
	name := "lookupgen_" + strings.ToLower(rand.Text())
	f.slot, err = pglogrepl.CreateReplicationSlot(ctx, f.replication.PgConn, name, "pgoutput", options)
	return err
}

// literal quotes text for a command of replication, in which a backslash is itself.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (*follower) Caps() flow.ReaderCaps { return flow.ReaderCaps{} }

func (*follower) Progress() (done, total int64) { return 0, 0 }

func (f *follower) Next(ctx context.Context) (flow.Split, error) {
	if f.scan == nil {
		f.scan = f.Scan(ctx)
	}
	if f.splits == nil {
		split, err := f.scan.Next(ctx)
		if err != io.EOF {
			return split, err
		}
		return flow.Sync{At: f.opened}, f.startReplication(ctx)
	}
	select {
	case split, isOpen := <-f.splits:
		if !isOpen {
			return nil, f.err
		}
		return split, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *follower) startReplication(ctx context.Context) error {
	start, err := pglogrepl.ParseLSN(f.slot.ConsistentPoint)
	if err != nil {
		return err
	}
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{
		"proto_version '1'", "publication_names " + literal(dialect.Quote(publicationOf(f.Query.Table))),
	}}
	err = f.timed(ctx, func(ctx context.Context) error {
		if err := f.queries.PgConn.Exec(ctx, "commit").Close(); err != nil {
			return err
		}
		return pglogrepl.StartReplication(ctx, f.replication.PgConn, f.slot.SlotName, start, options)
	})
	if err == nil {
		err = f.checkUnchanged(ctx)
	}
	if err != nil {
		return err
	}
	ctx, f.cancel = context.WithCancel(ctx)
	f.splits = make(chan flow.Split)
	go func() {
		defer close(f.splits)
		f.err = newReceiver(f, start).run(ctx)
	}()
	return nil
}

// errAltered has the table checked and loaded again.
var errAltered = retry.Transient{
	Err: errors.New("its definition, or that of its publication, has changed on the server"),
}

func (f *follower) checkUnchanged(ctx context.Context) error {
	var setup string
	err := f.timed(ctx, func(ctx context.Context) (err error) {
		setup, err = f.queries.describeSetup(ctx, f.Query.Table)
		return err
	})
	if err == nil && setup != f.setup {
		return errAltered
	}
	return err
}

// Close drops errors, as the table was only read.
func (f *follower) Close() error {
	f.cancel()
	if f.splits != nil {
		for range f.splits { //nolint:revive // It waits for the receiver to end.
		}
	}
	if f.replication != nil {
		_ = f.replication.Close()
	}
	_ = f.queries.Close()
	return nil
}
