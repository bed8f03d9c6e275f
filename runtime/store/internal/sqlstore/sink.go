package sqlstore

import (
	"context"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// sink is a table on a server, to which each commit is one transaction.
type sink struct {
	store
	options flow.Options
	conn    Conn
	groups  grouped.Gatherer
	// epoch is the epoch of the last commit.
	epoch uint64
	// committed has the group's positions as of the last commit, and move is what the next one does to them.
	committed group.Positions
	move      group.Move

	// inTransaction is set from a commit's first write.
	inTransaction bool
	isFirstCommit bool
	// needsCreatorLock is set if no other job may create or overwrite the table before the first commit.
	needsCreatorLock bool
	// isClaimed is set if claim has connected and locked the table.
	isClaimed bool
	// isCleared is set once an overwrite has deleted the old rows.
	isCleared bool
	// replaces is set if the commit under way replaces or deletes any row.
	replaces bool
	// replacer is nil unless the table has replace_where.
	replacer *replacer
	// trial holds the rows of a trial of an upsert, until it is known that none has a stored key.
	trial disk.Spool[[]byte]
}

func (d *Driver) newSink(table *schema.Table) *sink {
	return &sink{store: store{driver: d, table: table}, isFirstCommit: true}
}

func (s *sink) Settings() []*setting.Setting { return s.flags(connector.Sink) }

func (s *sink) mode() string { return connector.SQLWrite.In(s.table.Settings) }

func (s *sink) name() string { return s.driver.Dialect.TableName(s.table.Settings) }

func (s *sink) Caps() flow.SinkCaps {
	return flow.SinkCaps{
		Overwrites: s.mode() == "overwrite", Upserts: s.mode() == "upsert",
		Claim: s.claim, Replaces: s.replacesRows, NewScreen: s.newScreen,
		Keeper: s.keeper, Destination: s.destination(), Identify: s.identify,
	}
}

func (s *sink) destination() string {
	return fmt.Sprintf("%q %s", s.table.Settings[s.driver.URL.Name], s.name())
}

// timed runs one step within the timeout, and keeps the password out of its error.
func (s *sink) timed(ctx context.Context, step func(context.Context) error) error {
	return endpoint.Timed(ctx, s.table, func(ctx context.Context) error { return s.failure(step(ctx)) })
}

func (s *sink) exec(ctx context.Context, statement string, args ...string) (rows [][]string, err error) {
	err = s.timed(ctx, func(ctx context.Context) (err error) {
		rows, err = s.conn.Exec(ctx, statement, args...)
		return err
	})
	return rows, err
}

func (s *sink) reconnect(ctx context.Context) error {
	return endpoint.Timed(ctx, s.table, func(ctx context.Context) error {
		conn, err := s.connect(ctx)
		if err == nil {
			s.conn = conn
		}
		return err
	})
}

// start connects, and finds how far the checkpoint or the group has come.
func (s *sink) start(ctx context.Context, options flow.Options) (err error) {
	s.options = options
	if s.isClaimed {
		return nil
	}
	s.inTransaction = false
	if s.conn == nil {
		err = s.reconnect(ctx)
	} else { // The server has answered for an earlier assignment, so a failure may pass.
		err = retry.Do(ctx, s.table, options.Warn, func(bool) error { return s.reconnect(ctx) })
	}
	switch {
	case err != nil:
	case options.CheckpointID != "":
		s.epoch, err = s.lastEpoch(ctx)
	case options.Assignment != nil:
		err = s.loadPositions(ctx)
	}
	return err
}

func (s *sink) Open(ctx context.Context, options flow.Options) (epoch uint64, err error) {
	if err := connector.CheckUpsert(s.table.Name, s.mode(), s.table.Key != nil); err != nil {
		return 0, setting.Misusef("%v in the spec", err)
	}
	err = s.start(ctx, options)
	s.needsCreatorLock = s.mode() == "overwrite" || s.mode() == "create" && s.epoch == 0 && options.Assignment == nil
	if err == nil && s.needsCreatorLock {
		err = s.lockOutCreators(ctx)
	}
	if err == nil {
		err = s.inspect(ctx)
	}
	if err == nil && s.replacer != nil {
		err = s.replacer.inspect()
	}
	if err == nil && options.IsTrial && s.mode() == "overwrite" {
		s.replaces, err = s.wouldOverwriteRows(ctx)
	}
	const groupBytes = 2 << 20
	s.groups = grouped.Gatherer{
		MaxRows: math.MaxInt, MaxBytes: groupBytes, Queue: grouped.NewQueue(options, groupBytes),
	}
	s.groups.Encode = func(pieces []*flow.Rows) (func() error, error) {
		texts := s.spell(pieces)
		if options.IsTrial && s.mode() == "upsert" {
			return func() error { return s.trial.Put(texts.pack()) }, nil
		}
		return func() error { return s.write(ctx, texts) }, nil
	}
	return s.epoch, endpoint.Writing(s.table, err)
}

// begin starts a commit's transaction, unless that has been done. Between commits a lost connection loses nothing, so
// it is made again.
func (s *sink) begin(ctx context.Context) error {
	if s.inTransaction {
		return nil
	}
	err := retry.Do(ctx, s.table, s.options.Warn, func(again bool) error {
		if again {
			_ = s.conn.Close() // It has failed already.
			if err := s.reconnect(ctx); err != nil {
				return err
			}
		}
		return s.timed(ctx, s.conn.Begin)
	})
	s.inTransaction = true
	switch {
	case err != nil:
		return err
	case s.needsCreatorLock && s.isFirstCommit:
		// The lock that Open took went with its transaction or its connection, so another job may have written since.
		if err := s.lockOutCreators(ctx); err != nil {
			return err
		}
		return s.checkCreatable(ctx)
	case s.options.Assignment != nil:
		return s.limitIdling(ctx)
	}
	return nil
}

// beginWriting starts the transaction. In the first commit of an overwrite, it then deletes the old rows.
func (s *sink) beginWriting(ctx context.Context) error {
	if err := s.begin(ctx); err != nil || s.mode() != "overwrite" || s.isCleared {
		return err
	}
	deleted, err := s.deleteOverwritten(ctx)
	s.isCleared = true
	s.replaces = deleted > 0
	return err
}

// deleteOverwritten has no timeout, as it takes as long as the table is large.
func (s *sink) deleteOverwritten(ctx context.Context) (int64, error) {
	if s.replacer != nil {
		return s.replacer.deleteRows(ctx)
	}
	deleted, err := s.conn.Delete(ctx, "delete from "+s.name(), nil)
	return deleted, s.failure(err)
}

func (s *sink) wouldOverwriteRows(ctx context.Context) (bool, error) {
	if s.replacer != nil {
		return s.replacer.findsAny(ctx)
	}
	return s.hasRows(ctx)
}

func (s *sink) write(ctx context.Context, texts *Texts) error {
	if err := s.beginWriting(ctx); err != nil {
		return err
	}
	err := s.timed(ctx, func(ctx context.Context) error {
		return s.conn.Write(ctx, s.query, texts, s.mode() == "upsert")
	})
	if err != nil && s.options.Assignment != nil && s.isFenced(ctx) {
		return group.ErrFenced
	}
	return err
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error {
	return endpoint.Writing(s.table, s.groups.Append(rows))
}

func (s *sink) Prepare(ctx context.Context, epoch uint64) error {
	err := s.groups.Flush()
	if err == nil {
		err = s.groups.Queue.Wait()
	}
	if err == nil {
		err = s.writeTrial(ctx)
	}
	if err == nil {
		err = s.beginWriting(ctx)
	}
	if err != nil {
		return endpoint.Writing(s.table, err)
	}
	return s.recordProgress(ctx, epoch)
}

// recordProgress puts the checkpoint's epoch or the group's positions in the transaction. It is the last step before a
// commit.
func (s *sink) recordProgress(ctx context.Context, epoch uint64) error {
	err := s.begin(ctx)
	switch {
	case err != nil:
	case s.options.CheckpointID != "":
		err = s.recordEpoch(ctx, epoch)
	case s.options.Assignment != nil:
		err = s.recordPositions(ctx)
	}
	return endpoint.Writing(s.table, err)
}

// Commit has no timeout, as giving up would only leave its outcome unknown.
func (s *sink) Commit(ctx context.Context) error {
	_, err := s.conn.Exec(ctx, "commit")
	if err == nil && s.options.Assignment != nil && s.driver.AllowIdling != "" {
		_, _ = s.exec(ctx, s.driver.AllowIdling) // If this fails, the next commit may have to connect again.
	}
	if err == nil {
		maps.Copy(s.committed, s.move.To)
	}
	s.inTransaction = false
	s.isFirstCommit = false
	s.replaces = false
	if err != nil && s.driver.IsTransient(err) {
		wayOut := "look at the table before running the job again, or use --checkpoint, which finds out"
		if s.options.CheckpointID != "" || s.options.Assignment != nil {
			wayOut = "the next run will find out"
		}
		return endpoint.Writing(s.table, fmt.Errorf("%w\nThe commit may have taken effect; %s", s.failure(err), wayOut))
	}
	return endpoint.Writing(s.table, s.failure(err))
}

// Close leaves it to the server to roll back what is not committed.
func (s *sink) Close() {
	if s.groups.Queue != nil {
		s.groups.Queue.Close()
	}
	s.trial.Close()
	if s.conn == nil {
		return
	}
	if s.inTransaction { // An explicit rollback frees the locks before the job has ended.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = s.conn.Exec(ctx, "rollback")
	}
	_ = s.conn.Close()
}
