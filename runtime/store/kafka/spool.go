package kafka

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// spools implements group.Spools with a topic in the stream's cluster. A spool is messages that have its id as their
// key, in the partition whose number is the assignment's lowest.
//
// A commit that has a spool moves the position of that partition. So once it is complete, each spool before it belongs
// to a commit that is complete too or can never be made, and all of them can be deleted.
type spools struct {
	stream     topic
	assignment *group.Assignment
	warn       func(string, ...any)
	// kept is the topic of the spools. It and client are set by connect.
	kept   topic
	client *kgo.Client
}

// spoolMessageBytes is far below the brokers' usual limit of a message.
const spoolMessageBytes = 256 << 10

// extent is where a spool's messages are. Those of another copy's spool may lie among them.
type extent struct {
	partition   int32
	first, last int64
	id          string
}

const extentLayout = "%d@%d-%d/%s"

func (e extent) String() string { return fmt.Sprintf(extentLayout, e.partition, e.first, e.last, e.id) }

func parseExtent(place string) (e extent, err error) {
	if _, err := fmt.Sscanf(place, extentLayout, &e.partition, &e.first, &e.last, &e.id); err != nil {
		return e, fmt.Errorf("the place of the group's spool is damaged: %q", place)
	}
	return e, nil
}

func (s *spools) connect() (err error) {
	if s.client != nil {
		return nil
	}
	s.kept = s.stream.beside(s.assignment, ".spool")
	s.client, err = s.kept.connect(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedBytes(bufferBytes),
		kgo.ProducerLinger(0))
	return err
}

// Check makes the topic, with a partition for each of the stream's, unless it is there.
func (s *spools) Check(ctx context.Context) error {
	if err := s.connect(); err != nil {
		return err
	}
	err := s.kept.withRetries(ctx, s.warn, func(ctx context.Context) error {
		return s.kept.ensure(ctx, s.client, s.assignment.TotalPartitions)
	})
	if err != nil {
		return fmt.Errorf("%w\nA group that writes to several stores passes rows through the topic %s, which needs %d "+
			"partitions and retention.ms=-1; make it, or let the job", err, s.kept.name(), s.assignment.TotalPartitions)
	}
	return nil
}

func (s *spools) failed(err error) error {
	if err == nil {
		return nil
	}
	return abortIfTransient(classify(fmt.Errorf("topic %s: %w", s.kept.name(), err)))
}

func (s *spools) timeout() time.Duration { return setting.Timeout.In(s.stream.table.Settings) }

// Create implements group.Spools.
func (s *spools) Create(ctx context.Context) (group.SpoolWriter, error) {
	w := &spoolWriter{spools: s, extent: extent{partition: s.assignment.Partitions[0], first: -1, id: rand.Text()[:16]}}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	return w, nil
}

type spoolWriter struct {
	*spools
	// ctx ends at the first failure, which is its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mutex  sync.Mutex
	extent extent
}

// timed fails the spool if a step waits for the brokers for longer than the timeout.
func (w *spoolWriter) timed(step func()) error {
	timer := time.AfterFunc(w.timeout(), func() { w.cancel(retry.TimedOut(w.timeout())) })
	defer timer.Stop()
	step()
	return w.failed(context.Cause(w.ctx))
}

func (w *spoolWriter) Write(p []byte) (int, error) {
	key := []byte(w.extent.id)
	for part := range slices.Chunk(p, spoolMessageBytes) {
		record := &kgo.Record{Topic: w.kept.name(), Partition: w.extent.partition, Key: key, Value: bytes.Clone(part)}
		if err := w.timed(func() { w.client.Produce(w.ctx, record, w.noteSent) }); err != nil {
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
	err = w.timed(func() { _ = w.client.Flush(w.ctx) }) // which fails only if ctx ends
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.extent.String(), err
}

func (w *spoolWriter) Abandon() { w.cancel(nil) }

// Open implements group.Spools.
func (s *spools) Open(ctx context.Context, place string) (io.ReadCloser, error) {
	at, err := parseExtent(place)
	if err := cmp.Or(err, s.connect()); err != nil {
		return nil, err
	}
	var isKept bool
	err = s.kept.withRetries(ctx, s.warn, func(ctx context.Context) (err error) {
		isKept, err = s.keeps(ctx, at)
		return err
	})
	if err != nil || !isKept {
		return nil, cmp.Or(s.failed(err), group.ErrNoSpool)
	}
	start := map[string]map[int32]kgo.Offset{s.kept.name(): {at.partition: kgo.NewOffset().At(at.first)}}
	client, err := s.kept.connect(kgo.ConsumePartitions(start), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(bufferBytes))
	return &spoolReader{spools: s, ctx: ctx, consumer: client, left: at}, err
}

// keeps reports whether the topic still has the offsets of a spool.
func (s *spools) keeps(ctx context.Context, at extent) (bool, error) {
	if _, err := s.kept.describe(ctx, s.client, false); errors.Is(err, errNoTopic) {
		return false, nil
	}
	earliest, err := s.kept.list(ctx, s.client, connector.Earliest)
	if err != nil {
		return false, err
	}
	ends, err := s.kept.list(ctx, s.client, connector.Latest)
	return at.first >= earliest[at.partition] && at.last < ends[at.partition], err
}

type spoolReader struct {
	*spools
	ctx      context.Context
	consumer *kgo.Client
	// left is what has not been fetched, and fetched what has and is not read.
	left    extent
	fetched bytes.Buffer
}

func (r *spoolReader) Read(p []byte) (int, error) {
	for r.fetched.Len() == 0 && r.left.first <= r.left.last {
		if err := r.fetch(); err != nil {
			return 0, err
		}
	}
	return r.fetched.Read(p)
}

func (r *spoolReader) fetch() error {
	ctx, cancel := context.WithTimeoutCause(r.ctx, r.timeout(), retry.TimedOut(r.timeout()))
	defer cancel()
	fetches := r.consumer.PollFetches(ctx)
	err := cmp.Or(context.Cause(ctx), fetches.Err())
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return group.ErrNoSpool
	}
	for record := range fetches.RecordsAll() {
		if record.Offset <= r.left.last && string(record.Key) == r.left.id {
			r.fetched.Write(record.Value)
		}
		r.left.first = record.Offset + 1
	}
	return r.failed(err)
}

func (r *spoolReader) Close() error {
	r.consumer.Close()
	return nil
}

// Drop only warns if it fails, as the next call covers this spool too.
func (s *spools) Drop(ctx context.Context, place string) error {
	at, err := parseExtent(place)
	if err != nil {
		return err
	}
	var before kadm.Offsets
	before.AddOffset(s.kept.name(), at.partition, at.last+1, -1)
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers, err := kadm.NewClient(s.client).DeleteRecords(ctx, before)
	if err := cmp.Or(err, answers.Error()); err != nil {
		s.warn("the topic %s keeps rows that are committed, and grows until the job can delete them: %v",
			s.kept.name(), err)
	}
	return nil
}

// Close implements group.Spools.
func (s *spools) Close() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}
