package lookup

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Duplicates is what a repeated key in a scanned table does.
type Duplicates uint8

// The choices.
const (
	Fail Duplicates = iota
	KeepFirst
	KeepLast
)

// scanned is a table that the job holds, with an index for each join to it. It implements flow.Joined.
type scanned struct {
	source  flow.Source
	newSet  func() column.Set
	where   filter
	indexes []*index

	// keyColumns is nil if the table has no key. Otherwise that is the first index.
	keyColumns []string
	duplicates Duplicates
	// versioned is set if the rows of a key are its versions. deletes may be nil.
	versioned bool
	deletes   filter
	bad       badRows

	isFollowed bool
	loaded     atomic.Pointer[snapshot]
	// background is what refreshes or follows the table, until stop is called.
	background sync.WaitGroup
	stop       func()
}

// snapshot is a table as it was at one moment. It does not change.
type snapshot struct {
	// rows is nil if the versions have their own, or there is an outage.
	rows *rowset
	// segments has the indexes, unless the table is versioned. There is one unless there is a generation.
	segments []*segment
	versions []*table.Snapshot
	// generation is nil if every row is shown. Otherwise it has the rows' states, and sequence is the snapshot's
	// number.
	generation *generation
	sequence   uint32

	// shown and bad count the rows of those kinds.
	shown, bad int
	loadedAt   time.Time
	// freshAt is the latest moment by which a followed table is known to have had no further change.
	freshAt time.Time
	period  time.Duration
	// outage, unless it is nil, is why that table is being loaded again, or if hasFailed is set, why it never will be.
	outage    error
	hasFailed bool
}

// index adds an index by a key, and within each key by up to two bounds.
func (s *scanned) index(encode encoder, bounds boundsEncoder) *index {
	x := &index{table: s, number: len(s.indexes), encode: encode, bounds: bounds}
	s.indexes = append(s.indexes, x)
	return x
}

// isLatestState reports whether the table is what a change log has come to.
func (s *scanned) isLatestState() bool { return !s.versioned && change.Position(s.Table()) >= 0 }

// Table implements flow.Store.
func (s *scanned) Table() *schema.Table { return s.source.Table() }

// Settings implements flow.Store.
func (s *scanned) Settings() []*setting.Setting {
	own := s.source.Settings()
	switch {
	case !s.isAlwaysFollowed():
		return append(own, setting.Refresh.Setting)
	case slices.Contains(own, setting.RetryFor.Setting):
		return own
	}
	return append(own, setting.RetryFor.Setting)
}

func (s *scanned) isAlwaysFollowed() bool { return connector.Follow.In(s.Table().Settings) }

// Files implements flow.Joined.
func (s *scanned) Files() []string {
	if files := s.source.Caps().Files; files != nil {
		return files()
	}
	return nil
}

// IsLive implements flow.Joined.
func (s *scanned) IsLive() bool {
	return s.isAlwaysFollowed() || setting.Refresh.In(s.Table().Settings) > 0
}

// CheckFields implements flow.Joined. The fields were checked before each snapshot.
func (*scanned) CheckFields() error { return nil }

// Open loads the table.
func (s *scanned) Open(ctx context.Context, options flow.Options) (waiting int, err error) {
	every, caps := setting.Refresh.In(s.Table().Settings), s.source.Caps()
	if every > 0 && slices.Contains(s.Files(), "-") {
		return 0, setting.Misusef("table %s: standard input cannot be read again, so it has no refresh", s.Table().Name)
	}
	s.bad.table, s.bad.warn, s.bad.isLive = s.Table().Name, options.Warn, caps.Follow != nil
	s.bad.skips, s.bad.hasKey = setting.OnBadRow.IsIn(s.Table().Settings), len(s.Table().Key) > 0
	s.isFollowed = caps.Follow != nil && (s.IsLive() || caps.Pace == flow.Endless && options.IsLasting)
	ctx, s.stop = context.WithCancel(ctx)
	if s.isFollowed {
		err = s.startFollowing(ctx, options)
	} else {
		err = s.reload(ctx, options)
	}
	if err != nil {
		s.stop()
		return 0, fmt.Errorf("table %s: %w", s.Table().Name, err)
	}
	if every > 0 && !s.isFollowed {
		s.background.Go(func() { s.refresh(ctx, options, every) })
	}
	return 0, nil
}

func (s *scanned) refresh(ctx context.Context, options flow.Options, every time.Duration) {
	for retry.Sleep(ctx, every) == nil {
		if err := s.reload(ctx, options); err != nil && ctx.Err() == nil {
			options.Warn("table %s keeps its old rows, as its refresh failed: %v", s.Table().Name, err)
		}
	}
}

func (s *scanned) reload(ctx context.Context, options flow.Options) error {
	loaded, err := s.load(ctx, options)
	if err == nil {
		s.publish(loaded)
	}
	return err
}

// publish swaps in a new snapshot, which each worker sees from its next batch. Rows that it does not share with the old
// one are freed once no batch has that.
func (s *scanned) publish(next *snapshot) {
	if old := s.loaded.Swap(next); old != nil && old.rows != nil && old.rows != next.rows {
		old.rows.room.Release()
	}
}

// seenBy returns the snapshot that a batch first met.
func (s *scanned) seenBy(ctx context.Context, b *flow.Batch) (*snapshot, error) {
	if seen := b.Snapshots[s]; seen != nil {
		return seen.(*snapshot), nil
	}
	loaded, err := s.await(ctx)
	if err != nil {
		return nil, err
	}
	if b.Snapshots == nil {
		b.Snapshots = map[flow.Store]any{}
	}
	b.Snapshots[s] = loaded
	return loaded, nil
}

// versionsBy returns the function that gets a batch's versions under one of the table's keyings.
func (s *scanned) versionsBy(keying int) snapshotFunc {
	return func(ctx context.Context, b *flow.Batch, _ *key.Batch) (*table.Snapshot, error) {
		seen, err := s.seenBy(ctx, b)
		if err != nil {
			return nil, err
		}
		return seen.versions[keying], nil
	}
}

// Measure implements flow.Joined.
func (s *scanned) Measure(report flow.Report) {
	loaded, name := s.loaded.Load(), s.Table().Name
	report("table_rows", float64(loaded.shown), "table", name)
	report("table_loaded_timestamp_seconds", float64(max(loaded.loadedAt.Unix(), 0)), "table", name)
	if !s.isFollowed {
		return
	}
	report("table_lag_seconds", time.Since(loaded.freshAt).Seconds(), "table", name)
	report(flow.SourceUp, float64(value.IntFromBool(!loaded.isStale())), "table", name)
	report("table_bad_keys", float64(loaded.bad), "table", name)
	report("table_bad_changes_total", float64(s.bad.counted()), "table", name)
}

// Close implements flow.Joined.
func (s *scanned) Close() error {
	s.stop()
	s.background.Wait()
	s.loaded.Load().rows.close()
	return nil
}
