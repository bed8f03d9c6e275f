package kafka

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// spools implements group.Spools. A spool is messages that have its id as their key, in the partition whose number is
// the assignment's lowest.
//
// A commit that has a spool moves the position of that partition. So once it is complete, each spool before it belongs
// to a commit that is complete too or can never be made, and all of them can be deleted.
type spools struct {
	*sideTopic
	assignment *group.Assignment
}

func (t topic) spools(assignment *group.Assignment, warn func(string, ...any)) spools {
	return spools{t.beside(assignment, ".spool", "rows on their way to an output", warn), assignment}
}

// spoolMessageBytes is far below the brokers' usual limit of a message.
const spoolMessageBytes = 256 << 10

// extent is where a spool's messages are. Those of another copy's spool may lie among them.
type extent struct {
	span
	id string
}

const extentLayout = "%d@%d-%d/%s"

func (e extent) String() string { return fmt.Sprintf(extentLayout, e.partition, e.first, e.last, e.id) }

func parseExtent(place string) (e extent, err error) {
	if _, err := fmt.Sscanf(place, extentLayout, &e.partition, &e.first, &e.last, &e.id); err != nil {
		return e, fmt.Errorf("the place of the group's spool is damaged: %q", place)
	}
	return e, nil
}

// Check implements group.Spools.
func (s spools) Check(ctx context.Context) error { return s.ensure(ctx) }

// Create implements group.Spools.
func (s spools) Create(ctx context.Context) (group.SpoolWriter, error) {
	w := &spoolWriter{to: s.sideTopic}
	w.extent = extent{span{partition: s.assignment.Partitions[0], first: -1}, rand.Text()[:16]}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	return w, nil
}

type spoolWriter struct {
	to *sideTopic
	// ctx ends at the first failure, which is its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mutex  sync.Mutex
	extent extent
}

// timed fails the spool if a step waits for the brokers for longer than the timeout.
func (w *spoolWriter) timed(step func()) error {
	timeout := setting.Timeout.In(w.to.table.Settings)
	timer := time.AfterFunc(timeout, func() { w.cancel(retry.TimedOut(timeout)) })
	defer timer.Stop()
	step()
	return w.to.failed(context.Cause(w.ctx))
}

func (w *spoolWriter) Write(p []byte) (int, error) {
	key := []byte(w.extent.id)
	for part := range slices.Chunk(p, spoolMessageBytes) {
		record := &kgo.Record{Topic: w.to.name(), Partition: w.extent.partition, Key: key, Value: bytes.Clone(part)}
		if err := w.timed(func() { w.to.client.Produce(w.ctx, record, w.noteSent) }); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (w *spoolWriter) noteSent(record *kgo.Record, err error) {
	if err != nil {
		w.cancel(err)
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.extent.first < 0 {
		w.extent.first = record.Offset
	}
	w.extent.last = record.Offset
}

func (w *spoolWriter) Seal() (place string, err error) {
	defer w.Abandon()
	err = w.timed(func() { _ = w.to.client.Flush(w.ctx) }) // which fails only if ctx ends
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.extent.String(), err
}

func (w *spoolWriter) Abandon() { w.cancel(nil) }

// Open implements group.Spools.
func (s spools) Open(ctx context.Context, place string) (io.ReadCloser, error) {
	at, err := parseExtent(place)
	if err != nil {
		return nil, err
	}
	messages, err := s.read(ctx, at.span)
	if err != nil {
		return nil, err
	}
	return &spoolReader{spanReader: messages, ctx: ctx, id: at.id}, nil
}

type spoolReader struct {
	*spanReader
	ctx context.Context
	id  string
	// fetched is what has been fetched and is not read.
	fetched bytes.Buffer
}

func (r *spoolReader) Read(p []byte) (int, error) {
	for r.fetched.Len() == 0 {
		messages, err := r.next(r.ctx)
		if err != nil {
			return 0, err
		}
		for _, message := range messages {
			if string(message.Key) == r.id {
				r.fetched.Write(message.Value)
			}
		}
	}
	return r.fetched.Read(p)
}

// Drop implements group.Spools.
func (s spools) Drop(ctx context.Context, place string) error {
	at, err := parseExtent(place)
	if err == nil {
		s.Trim(ctx, map[int32]int64{at.partition: at.last + 1})
	}
	return err
}
