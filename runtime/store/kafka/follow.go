package kafka

import (
	"context"
	"errors"
	"io"
	"maps"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// follower is the reader of a joined topic. It reads each partition up to its end, one after another, so that a topic
// always loads in the same order. From there on it takes the messages of all as they come.
type follower struct {
	*reader
	// opened is before the ends were listed.
	opened time.Time
	// cursor is nil until the topic is loaded.
	cursor *cursor
	// goal is the ends that it has to reach for its next Sync with a time, or nil. last is the latest that it has had.
	goal, last *endOffsets
	// polled is when it last asked for messages, and fed when it last got some or took a goal.
	polled, fed time.Time
	needsSync   bool
}

// gone is an error after which offsets of the topic mean nothing.
type gone struct{ error }

func (s *source) follow(ctx context.Context, options flow.Options) (flow.Reader, error) {
	opened := time.Now()
	r, err := s.open(ctx, options)
	if err != nil {
		return nil, err
	}
	return &follower{reader: r, opened: opened}, nil
}

func (f *follower) Next(ctx context.Context) (flow.Split, error) {
	split, err := f.next(ctx)
	switch {
	case errors.As(err, new(gone)):
		return nil, retry.Transient{Err: errors.New("the topic " + f.name() +
			" was made again, or has lost messages that were not yet read")}
	case err != nil: // An outage has been waited out already.
		return nil, errors.New(err.Error())
	}
	return split, nil
}

func (f *follower) next(ctx context.Context) (flow.Split, error) {
	if f.cursor == nil {
		split, err := f.reader.Next(ctx)
		if err != io.EOF {
			return split, err
		}
		f.cursor = &cursor{reader: f.reader, fetched: maps.Clone(f.stops)}
		f.stops, f.last = nil, &endOffsets{ends: f.stops, at: f.opened}
		return flow.Sync{At: f.opened, Partitions: len(f.cursor.fetched)}, f.cursor.connect()
	}
	c := f.cursor
	for len(c.ready) == 0 {
		if err := f.chooseGoal(); err != nil {
			return nil, err
		}
		isReached := f.goal != nil && f.behind() < 0
		if isReached || f.needsSync {
			sync := flow.Sync{Partitions: len(c.fetched)}
			if isReached {
				sync.At, f.goal = f.goal.at, nil
			}
			f.needsSync = false
			return sync, nil
		}
		if err := f.poll(ctx); err != nil {
			return nil, err
		}
	}
	f.needsSync, f.fed = true, time.Now()
	return c.Next(ctx)
}

// chooseGoal takes the newest ends, unless it has yet to reach some.
func (f *follower) chooseGoal() error {
	seen := f.watch.latest.Load()
	if isNew := seen.err == nil && seen.at.After(f.last.at); f.goal != nil || !isNew {
		return nil
	}
	for partition, end := range f.last.ends {
		if seen.ends[partition] < end {
			return f.madeAgain("it has become shorter")
		}
	}
	f.goal, f.last, f.fed = seen, seen, time.Now()
	return nil
}

// behind returns a partition that is short of the goal, or -1.
func (f *follower) behind() int32 {
	for partition, end := range f.goal.ends {
		if f.cursor.fetched[partition] < end {
			return partition
		}
	}
	return -1
}

func (f *follower) poll(ctx context.Context) error {
	if err := retry.Sleep(ctx, flow.SyncEvery-time.Since(f.polled)); err != nil {
		return err
	}
	c := f.cursor
	f.polled = time.Now()
	if err := c.poll(ctx, watchEvery/4); err != nil || len(c.ready) > 0 || f.goal == nil {
		return err
	}
	c.number = f.behind()
	isReachable := f.watch.latest.Load().err == nil
	if c.number < 0 || time.Since(f.fed) < pollTimeout || !isReachable {
		return nil
	}
	f.fed = time.Now()
	return c.crossGap(ctx, f.goal.ends[c.number])
}

func (f *follower) Close() error {
	if f.cursor != nil {
		_ = f.cursor.Close() // which cannot fail
	}
	return f.reader.Close()
}
