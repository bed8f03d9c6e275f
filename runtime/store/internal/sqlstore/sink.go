package sqlstore

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// Sink is a table on a server, to which each commit is one transaction. It implements flow.Sink.
type Sink struct {
	Store
	options flow.Options
	conn    Writer
	groups  grouped.Gatherer
	epoch   uint64 // of the last commit
	// inTransaction is set from a commit's first write, and isFirst until the first commit.
	inTransaction, isFirst bool
	// excludes is set if the first commit must be the only one that creates or overwrites the table.
	excludes bool
	// isClaimed is set if Claim has connected and locked the table.
	isClaimed bool
	// isCleared is set once overwrite has deleted the rows, and replaces if the commit under way replaces or deletes
	// any.
	isCleared, replaces bool
	// trial holds the rows of a trial of an upsert, until it is known that none has a stored key.
	trial disk.Spool[[]byte]
}

// NewSink returns a table that is written. The driver's connections are Writers.
func NewSink(driver *Driver, table *schema.Table) *Sink {
	return &Sink{Store: Store{driver: driver, table: table}, isFirst: true}
}

// Settings implements flow.Store.
func (s *Sink) Settings() []*setting.Setting {
	return s.driver.Descriptor.Flags(connector.Sink, nil, s.table)
}

func (s *Sink) mode() string { return connector.SQLWrite.In(s.table.Settings) }

func (s *Sink) name() string { return s.driver.Dialect.TableName(s.table.Settings) }

// Caps implements flow.Sink.
func (s *Sink) Caps() flow.SinkCaps {
	return flow.SinkCaps{
		Overwrites: s.mode() == "overwrite", Claim: s.Claim, Replaces: s.Replaces, NewScreen: s.NewScreen,
	}
}

// timed runs one step within the timeout, and keeps the password out of its error.
func (s *Sink) timed(ctx context.Context, step func(context.Context) error) error {
	return endpoint.Timed(ctx, s.table, func(ctx context.Context) error { return s.failure(step(ctx)) })
}

func (s *Sink) exec(ctx context.Context, statement string, args ...string) (rows [][]string, err error) {
	err = s.timed(ctx, func(ctx context.Context) (err error) {
		rows, err = s.conn.Exec(ctx, statement, args...)
		return err
	})
	return rows, err
}

func (s *Sink) reconnect(ctx context.Context) error {
	return endpoint.Timed(ctx, s.table, func(ctx context.Context) error {
		conn, err := s.connect(ctx)
		if err == nil {
			s.conn = conn.(Writer)
		}
		return err
	})
}

// start connects, and finds the checkpoint's last commit.
func (s *Sink) start(ctx context.Context, options flow.Options) (err error) {
	s.options = options
	if s.isClaimed {
		return nil
	}
	s.inTransaction = false
	if s.conn == nil {
		err = s.reconnect(ctx)
	} else { // for another share
		err = retry.Do(ctx, s.table, options.Warn, func(bool) error { return s.reconnect(ctx) })
	}
	if err == nil && options.CheckpointID != "" {
		s.epoch, err = s.lastEpoch(ctx)
	} else if err == nil && options.Assignment != nil {
		err = s.keepPositions(ctx)
	}
	return err
}

// Open implements flow.Sink.
func (s *Sink) Open(ctx context.Context, options flow.Options) (epoch uint64, err error) {
	if err := connector.CheckUpsert(s.table.Name, s.mode(), s.table.Key != nil); err != nil {
		return 0, setting.Misusef("%v in the spec", err)
	}
	err = s.start(ctx, options)
	s.excludes = s.mode() == "overwrite" || s.mode() == "create" && s.epoch == 0 && options.Assignment == nil
	if err == nil && s.excludes {
		err = s.exclude(ctx)
	}
	if err == nil {
		err = s.inspect(ctx)
	}
	if err == nil && options.IsTrial && s.mode() == "overwrite" {
		s.replaces, err = s.hasRows(ctx)
	}
	const groupBytes = 2 << 20
	s.groups = grouped.Gatherer{
		MaxRows: math.MaxInt, MaxBytes: groupBytes, Queue: grouped.NewQueue(options, groupBytes),
	}
	s.groups.Encode = func(group []*flow.Rows) (func() error, error) {
		texts := s.spell(group)
		if options.IsTrial && s.mode() == "upsert" {
			return func() error { return s.trial.Put(texts.pack()) }, nil
		}
		return func() error { return s.write(ctx, texts) }, nil
	}
	return s.epoch, endpoint.Writing(s.table, err)
}

// begin starts a commit's transaction, unless that has been done. Between commits a lost connection loses nothing, so
// it is made again.
func (s *Sink) begin(ctx context.Context) error {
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
	case s.excludes && s.isFirst:
		// The lock that Open took went with its transaction or its connection, so another job may have written since.
		if err := s.exclude(ctx); err != nil {
			return err
		}
		return s.refuseRows(ctx)
	case s.options.Assignment != nil:
		return s.limitIdling(ctx)
	}
	return nil
}

// beginWriting is begin, after which overwrite deletes the table's rows once.
func (s *Sink) beginWriting(ctx context.Context) error {
	if err := s.begin(ctx); err != nil || s.mode() != "overwrite" || s.isCleared {
		return err
	}
	deleted, err := s.conn.DeleteAll(ctx, s.table.Settings) // This takes as long as the table is large.
	s.isCleared, s.replaces = true, deleted > 0
	return s.failure(err)
}

func (s *Sink) write(ctx context.Context, texts *Texts) error {
	if err := s.beginWriting(ctx); err != nil {
		return err
	}
	err := s.timed(ctx, func(ctx context.Context) error {
		return s.conn.Write(ctx, s.query, texts, s.mode() == "upsert")
	})
	if err != nil && s.options.Assignment != nil && s.isOutrun(ctx) {
		return errOutrun
	}
	return err
}

// Append implements flow.Sink.
func (s *Sink) Append(_ context.Context, rows *flow.Rows) error {
	return endpoint.Writing(s.table, s.groups.Append(rows))
}

// Prepare implements flow.Sink.
func (s *Sink) Prepare(ctx context.Context, epoch uint64) error {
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
	return s.seal(ctx, epoch)
}

// seal is the last step before a commit.
func (s *Sink) seal(ctx context.Context, epoch uint64) error {
	err := s.begin(ctx)
	if err == nil && s.options.CheckpointID != "" {
		err = s.claimEpoch(ctx, epoch)
	} else if err == nil && s.options.Assignment != nil {
		err = s.claimPositions(ctx)
	}
	return endpoint.Writing(s.table, err)
}

// Commit implements flow.Sink. It has no timeout, as giving up would only leave its outcome unknown.
func (s *Sink) Commit(ctx context.Context) error {
	_, err := s.conn.Exec(ctx, "commit")
	if err == nil && s.options.Assignment != nil && s.driver.AllowIdling != "" {
		_, _ = s.exec(ctx, s.driver.AllowIdling) // without which the next commit only has to connect again
	}
	s.inTransaction, s.isFirst, s.replaces = false, false, false
	if err != nil && s.driver.IsTransient(err) {
		wayOut := "look at the table before running the job again, or use --checkpoint, which finds out"
		if s.options.CheckpointID != "" || s.options.Assignment != nil {
			wayOut = "the next run will find out"
		}
		return endpoint.Writing(s.table, fmt.Errorf("%w\nThe commit may have taken effect; %s", s.failure(err), wayOut))
	}
	return endpoint.Writing(s.table, s.failure(err))
}

// Close implements flow.Sink. The server rolls back what is not committed.
func (s *Sink) Close() {
	if s.groups.Queue != nil {
		s.groups.Queue.Close()
	}
	s.trial.Close()
	if s.conn == nil {
		return
	}
	if s.inTransaction { // so that the locks are free when the job has ended
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = s.conn.Exec(ctx, "rollback")
	}
	_ = s.conn.Close()
}
