package lookup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// readerPool shares a store's readers among the workers, and rides out its failures.
type readerPool struct {
	store Store
	// free has a place for each reader, which is nil until it is first needed.
	free    chan Reader
	timeout time.Duration
	// room is the most bytes that one reply may take.
	room    int
	warn    func(string, ...any)
	failing atomic.Bool
}

func newReaderPool(store Store, readers, room int, warn func(string, ...any)) *readerPool {
	settings := store.Table().Settings
	p := &readerPool{
		store: store, free: make(chan Reader, readers), room: room, warn: warn,
		timeout: setting.Timeout.In(settings),
	}
	for range readers {
		p.free <- nil
	}
	return p
}

// reply is the rows of one request, and the ordinal of each.
type reply struct {
	vectors  []column.Vector
	ordinals []int32
}

// request fills into with a whole reply, or fails.
func (p *readerPool) request(
	ctx context.Context, params column.Set, n int, into *reply, counts *flow.JoinCounts,
) error {
	warnOnce := func(message string, args ...any) {
		if !p.failing.Swap(true) {
			p.warn(message, args...)
		}
	}
	defer p.failing.Store(false)
	return retry.Do(ctx, p.store.Table(), warnOnce, func(again bool) error {
		if again {
			counts.Retries++
		}
		return p.try(ctx, params, n, into, counts)
	})
}

func (p *readerPool) try(
	ctx context.Context, params column.Set, n int, into *reply, counts *flow.JoinCounts,
) (err error) {
	var reader Reader
	select {
	case reader = <-p.free:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer p.store.Table().Health().Ask()()
	started := time.Now()
	timed, cancel := context.WithDeadline(ctx, started.Add(p.timeout))
	if reader == nil {
		reader, err = p.store.NewReader(timed)
	}
	if err == nil {
		err = p.read(timed, cancel, reader, params, n, into)
	}
	counts.RequestMicros += time.Since(started).Microseconds()
	if err != nil && errors.As(err, new(Transient)) && time.Since(started) >= p.timeout {
		err = retry.TimedOut(p.timeout)
	}
	cancel()
	if err != nil && reader != nil {
		_ = reader.Close() // it has failed already
	}
	if err != nil {
		reader = nil
	}
	p.free <- reader
	return err
}

func (p *readerPool) read(
	ctx context.Context, abandon func(), reader Reader, params column.Set, n int, into *reply,
) error {
	into.ordinals = into.ordinals[:0]
	column.ResetAll(into.vectors)
	cursor, err := reader.Lookup(ctx, params, n)
	if err != nil {
		return err
	}
	for checkAt := 16; err == nil; {
		var ordinal int
		ordinal, err = cursor.Next(into.vectors)
		switch {
		case err != nil:
		case ordinal < 0 || ordinal >= n:
			err = fmt.Errorf("the store answered for key %d of %d", ordinal+1, n)
		default:
			into.ordinals = append(into.ordinals, int32(ordinal))
			if rows := len(into.ordinals); rows == checkAt {
				checkAt, err = rows+max(16, rows/8), checkRoom(into.vectors, rows, p.room)
			}
		}
	}
	if err == io.EOF {
		return cursor.Close()
	}
	abandon()
	_ = cursor.Close() // the first error says more
	return err
}

func checkRoom(vectors []column.Vector, rows, room int) error {
	room -= 8 * rows
	for _, vector := range vectors {
		room -= vector.Size(0, rows)
	}
	if room < 0 {
		return fmt.Errorf("the keys of one batch match over %d rows, more than --memory has room for; "+
			"narrow the join, lower --batch-rows or raise --memory", rows)
	}
	return nil
}

// close must follow every request.
func (p *readerPool) close() (err error) {
	for range cap(p.free) {
		if reader := <-p.free; reader != nil {
			err = errors.Join(err, reader.Close())
		}
	}
	return err
}
