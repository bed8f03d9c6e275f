package sqlstore

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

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
	*link
	// linkKey is the same for the sinks of one link.
	linkKey string
	options flow.Options
	groups  grouped.Gatherer
	// epoch is the epoch of the last commit.
	epoch uint64
	// committed has the group's positions as of the last commit, and move is what the next one does to them.
	committed group.Positions
	move      group.Move

	// isOpen is set while the sink needs its link's connection.
	isOpen bool
	// hasEntered is set once the transaction under way has what this sink needs before it writes.
	hasEntered    bool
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
	// stored is nil unless the sink has been opened on a link that it shares, or deletes by key.
	stored *Footprint
	guard  keyGuard
	// held has the rows that wait for the commit: those that may refer to another sink's, those that may delete one
	// that another sink's refer to, and those of a trial of an upsert, until it is known that none has a stored key.
	held disk.Spool[[]byte]
	// undone is nil unless the deletes among the held rows have been applied.
	undone *undoneRows
}

func (d *Driver) newSink(table *schema.Table) *sink {
	s := &sink{store: store{driver: d, table: table}, isFirstCommit: true}
	s.link = &link{members: []*sink{s}}
	return s
}

func (s *sink) Settings() []*setting.Setting { return s.flags(connector.Sink) }

func (s *sink) mode() string { return connector.SQLWrite.In(s.table.Settings) }

func (s *sink) name() string { return s.driver.Dialect.TableName(s.table.Settings) }

func (s *sink) Caps() flow.SinkCaps {
	return flow.SinkCaps{
		Overwrites: s.mode() == "overwrite", Upserts: s.mode() == "upsert",
		Claim: s.claim, Overlap: s.overlap, Replaces: s.replacesRows, NewScreen: s.newScreen,
		Keeper: s.keeper, Destination: s.destination(), Identify: s.identify, SharedTransaction: s.server(),
	}
}

// server names the server, the database and the login, as the URL spells them.
func (s *sink) server() string { return fmt.Sprintf("%q", s.table.Settings[s.driver.URL.Name]) }

func (s *sink) destination() string { return s.server() + " " + s.name() }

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
			s.isConnected = true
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
	s.isOpen = true
	switch {
	case s.isConnected:
	case s.conn == nil:
		err = s.reconnect(ctx)
	default: // The server has answered for an earlier assignment, so a failure may pass.
		err = retry.Do(ctx, s.table, options.Warn, func(bool) error { return s.reconnect(ctx) })
	}
	switch {
	case err != nil:
	case options.CheckpointID != "":
		err = s.outsideTransaction(ctx, func() (err error) {
			s.epoch, err = s.lastEpoch(ctx)
			return err
		})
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
	if err == nil && options.DryRun {
		err = s.inspectOnly(ctx)
	}
	if options.DryRun {
		return s.epoch, s.named(err)
	}
	s.needsCreatorLock = s.mode() == "overwrite" || s.mode() == "create" && s.epoch == 0 && options.Assignment == nil
	if err == nil && s.needsCreatorLock {
		err = s.lockOutCreators(ctx)
	}
	switch {
	case err != nil:
	case s.driver.UndoesCreate:
		err = s.openTable(ctx)
	default: // To make the table would commit another sink's transaction.
		err = s.outsideTransaction(ctx, func() error { return s.openTable(ctx) })
	}
	const groupBytes = 2 << 20
	s.groups = grouped.Gatherer{
		MaxRows: math.MaxInt, MaxBytes: groupBytes, Queue: grouped.NewQueue(options, groupBytes),
	}
	s.groups.Encode = func(pieces []*flow.Rows) (func() error, error) {
		texts := s.layout().spell(pieces)
		if s.holdsBack() {
			return func() error { return s.held.Put(texts.pack()) }, nil
		}
		return func() error { return s.use(ctx, func() error { return s.write(ctx, texts) }) }, nil
	}
	return s.epoch, s.named(err)
}

// openTable makes the table if need be, and learns all that the sink must know of it.
func (s *sink) openTable(ctx context.Context) error {
	err := s.inspect(ctx)
	if err == nil && s.replacer != nil {
		err = s.replacer.inspect()
	}
	if err == nil && s.options.IsTrial && s.mode() == "overwrite" {
		s.replaces, err = s.wouldOverwriteRows(ctx)
	}
	if err == nil && (s.isShared() || s.hasDeletes()) {
		err = s.findReferences(ctx)
	}
	return err
}

// begin brings the sink into a commit's transaction, unless that has been done.
func (s *sink) begin(ctx context.Context) error {
	if s.hasEntered {
		return nil
	}
	s.hasEntered = true
	switch err := s.beginTransaction(ctx); {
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

// beginTransaction starts the link's transaction, unless that has been done. Between commits a lost connection loses
// nothing, so it is made again.
func (s *sink) beginTransaction(ctx context.Context) error {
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
	if err != nil || !s.hasRivals() {
		return err
	}
	return s.noteSession(ctx)
}

// beginWriting starts the transaction. In the first commit of an overwrite, it then deletes the old rows.
func (s *sink) beginWriting(ctx context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	return s.clear(ctx)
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
	if s.hasDeletes() {
		return s.writeWithDeletes(ctx, texts)
	}
	return s.send(ctx, texts)
}

// send appends or upserts rows that have only the stored columns.
func (s *sink) send(ctx context.Context, texts *Texts) error {
	if err := s.beginWriting(ctx); err != nil || texts.Len() == 0 {
		return err
	}
	s.guard.hasNewRows = true
	err := s.timed(ctx, func(ctx context.Context) error {
		return s.conn.Write(ctx, s.query, texts, s.mode() == "upsert")
	})
	if err != nil && s.options.Assignment != nil && s.isFenced(ctx) {
		return group.ErrFenced
	}
	return err
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error {
	return s.named(s.groups.Append(rows))
}

func (s *sink) Prepare(ctx context.Context, epoch uint64) error {
	if err := s.finishRows(ctx); err != nil {
		return err
	}
	if err := s.use(ctx, func() error { return s.beginWriting(ctx) }); err != nil {
		return err
	}
	return s.recordProgress(ctx, epoch)
}

// recordProgress puts the checkpoint's epoch or the group's positions in the transaction, and sees that no key repeats.
// It is the last step before a commit.
func (s *sink) recordProgress(ctx context.Context, epoch uint64) error {
	return s.use(ctx, func() error {
		err := s.begin(ctx)
		switch {
		case err != nil:
		case s.options.CheckpointID != "" && !s.options.DryRun:
			err = s.recordEpoch(ctx, epoch)
		case s.options.Assignment != nil:
			err = s.recordPositions(ctx)
		}
		if err != nil { // If another copy has written the same rows, this says more than their repeated keys would.
			return err
		}
		return s.checkKeys(ctx)
	})
}

func (s *sink) Commit(ctx context.Context) error {
	err := s.use(ctx, func() error { return s.commitTransaction(ctx) })
	if err == nil {
		maps.Copy(s.committed, s.move.To)
	}
	s.isFirstCommit = false
	s.replaces = false
	return err
}

// commitTransaction commits the link's transaction, unless another sink has. It has no timeout, as giving up would only
// leave its outcome unknown.
func (s *sink) commitTransaction(ctx context.Context) error {
	if !s.inTransaction {
		return nil
	}
	_, err := s.conn.Exec(ctx, "commit")
	if err == nil && s.options.Assignment != nil && s.driver.AllowIdling != "" {
		_, _ = s.exec(ctx, s.driver.AllowIdling) // If this fails, the next commit may have to connect again.
	}
	s.endTurns(ctx)
	s.endTransaction()
	if err != nil && s.driver.IsTransient(err) {
		wayOut := "look at the table before running the job again, or use --checkpoint, which finds out"
		if s.options.CheckpointID != "" || s.options.Assignment != nil {
			wayOut = "the next run will find out"
		}
		return fmt.Errorf("%w\nThe commit may have taken effect; %s", s.failure(err), wayOut)
	}
	return s.failure(err)
}

func (s *sink) Close() {
	if s.groups.Queue != nil {
		s.groups.Queue.Close()
	}
	s.held.Close()
	s.isOpen = false
	if !slices.ContainsFunc(s.members, func(member *sink) bool { return member.isOpen }) {
		s.disconnect()
	}
}
