package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// receiver takes the messages of a slot, and makes splits of them. A Sync comes only between transactions.
//
// The stream does not say whether it is up to date. So the receiver keeps asking where the server's log ends, and the
// table is known to be as of that question once the stream has come so far.
type receiver struct {
	*follower
	tuples *tuples
	// received is how far the stream has come, in whole transactions.
	received      pglogrepl.LSN
	inTransaction bool
	// goal is nil once it is reached.
	goal *goal
	// asked is when the last goal was set, checked when the setup was last compared, and heard when a message last
	// came.
	asked, checked, heard time.Time
	// checkEvery grows with the time that a comparison takes.
	checkEvery time.Duration
	// unsynced is when the first change since the last Sync came, or zero.
	unsynced time.Time
}

// goal is where the server's log ended at a moment.
type goal struct {
	end pglogrepl.LSN
	at  time.Time
	// isReached is set by a message, so that an end which has not moved still takes an answer from the stream.
	isReached bool
}

const askEvery = 250 * time.Millisecond

func newReceiver(f *follower, start pglogrepl.LSN) *receiver {
	return &receiver{follower: f, tuples: newTuples(f.Query, f.relation), received: start, heard: time.Now()}
}

func (r *receiver) run(ctx context.Context) error {
	timeout := setting.Timeout.In(r.Query.Settings)
	for ctx.Err() == nil {
		if time.Since(r.asked) >= askEvery {
			if err := r.ask(ctx); err != nil {
				return err
			}
		}
		if err := r.receiveSome(ctx); err != nil {
			return err
		}
		if time.Since(r.heard) > timeout {
			return retry.TimedOut(timeout)
		}
		if err := r.handOver(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// logEnd takes the process that sends the changes. The end of what is flushed may lie inside a record, at the end of a
// page. The sender cannot reach that, and if it is waiting it has sent all that there is.
const logEnd = `select case when (lsn - '0/0') % current_setting('wal_block_size')::int = 0 and exists (
		select from pg_stat_activity where pid = ?::int and lower(wait_event) = 'walsenderwaitforwal')
	then '0/0' else lsn end
from (select case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_flush_lsn() end) as t(lsn)`

// ask sets a goal, unless there is one, and has the stream say how far it is.
func (r *receiver) ask(ctx context.Context) error {
	r.asked = time.Now()
	if time.Since(r.checked) >= r.checkEvery {
		r.checked = r.asked
		if err := r.checkUnchanged(ctx); err != nil {
			return err
		}
		r.checkEvery = min(20*time.Since(r.checked), time.Second)
	}
	err := r.timed(ctx, func(ctx context.Context) error {
		rows, err := r.queries.Select(ctx, logEnd, strconv.Itoa(int(r.replication.PID())))
		if err != nil {
			return err
		}
		end, err := pglogrepl.ParseLSN(rows[0][0])
		if r.goal == nil || end < r.goal.end {
			r.goal = &goal{end: end, at: r.checked} // A later change may be one that the log leaves out.
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.report(ctx, true)
}

// report lets the server drop its log up to what has come. The job needs none of it again, as it would load anew.
func (r *receiver) report(ctx context.Context, wantsAnswer bool) error {
	status := pglogrepl.StandbyStatusUpdate{WALWritePosition: r.received, ReplyRequested: wantsAnswer}
	return r.Failure(pglogrepl.SendStandbyStatusUpdate(ctx, r.replication.PgConn, status))
}

// receiveSome takes messages until there is something to hand over, or to ask.
func (r *receiver) receiveSome(ctx context.Context) error {
	deadline, wasSynced := r.asked.Add(askEvery), r.unsynced.IsZero()
	if gathered := r.unsynced.Add(flow.SyncEvery); !wasSynced && time.Now().Before(gathered) {
		deadline = gathered
	}
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for !r.tuples.isFull() && !r.isSyncDue() && wasSynced == r.unsynced.IsZero() {
		message, err := r.replication.ReceiveMessage(waiting)
		if pgconn.Timeout(err) && waiting.Err() != nil {
			return nil
		} else if err != nil {
			return r.Failure(err)
		}
		r.heard = time.Now()
		switch message := message.(type) {
		case *pgproto3.CopyData:
			err = r.take(ctx, message.Data)
		case *pgproto3.ErrorResponse:
			// What keeps a slot from going on, such as a publication that is gone, shows when the table is checked.
			err = retry.Transient{Err: r.Failure(pgconn.ErrorResponseToPgError(message))}
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = retry.Transient{Err: errors.New("the server has ended the replication")}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) take(ctx context.Context, data []byte) error {
	switch {
	case len(data) == 0:
	case data[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if err != nil {
			return err
		}
		if !r.inTransaction {
			r.advance(keepalive.ServerWALEnd)
		}
		if keepalive.ReplyRequested {
			return r.report(ctx, false)
		}
	case data[0] == pglogrepl.XLogDataByteID:
		logged, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil || len(logged.WALData) == 0 {
			return err
		}
		message, err := pglogrepl.Parse(logged.WALData)
		if err != nil {
			return fmt.Errorf("a message of its replication cannot be read: %w", err)
		}
		return r.takeLogical(message)
	}
	return nil
}

func (r *receiver) takeLogical(message pglogrepl.Message) error {
	switch message := message.(type) {
	case *pglogrepl.BeginMessage:
		r.inTransaction = true
	case *pglogrepl.CommitMessage:
		r.inTransaction = false
		r.advance(message.TransactionEndLSN)
	}
	err := r.tuples.take(message)
	if r.unsynced.IsZero() && len(r.tuples.changes) > 0 {
		r.unsynced = time.Now()
	}
	return err
}

func (r *receiver) advance(to pglogrepl.LSN) {
	r.received = max(r.received, to)
	if r.goal != nil && r.received >= r.goal.end {
		r.goal.isReached = true
	}
}

func (r *receiver) isSyncDue() bool {
	hasGathered := !r.unsynced.IsZero() && time.Since(r.unsynced) >= flow.SyncEvery
	return !r.inTransaction && (hasGathered || r.goal != nil && r.goal.isReached)
}

func (r *receiver) handOver(ctx context.Context) error {
	isSyncDue := r.isSyncDue()
	if len(r.tuples.changes) > 0 && (isSyncDue || r.tuples.isFull()) {
		err := r.timed(ctx, func(ctx context.Context) error { return r.tuples.convert(ctx, r.queries) })
		if err == nil {
			err = r.send(ctx, r.tuples.split())
		}
		if err != nil {
			return err
		}
	}
	if !isSyncDue {
		return nil
	}
	var sync flow.Sync
	if r.goal != nil && r.goal.isReached {
		sync.At, r.goal = r.goal.at, nil
	}
	r.unsynced = time.Time{}
	return r.send(ctx, sync)
}

// send keeps the connection alive while the table is busy.
func (r *receiver) send(ctx context.Context, split flow.Split) error {
	for {
		select {
		case r.splits <- split:
			r.heard = time.Now()
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(askEvery):
			if err := r.report(ctx, false); err != nil {
				return err
			}
		}
	}
}
