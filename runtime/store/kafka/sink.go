package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/grouped"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// Sink returns a table that is written to a topic.
func Sink(table *schema.Table, output format.MessageOutput) flow.Sink {
	return &sink{topic: topic{table}, output: output, id: "lookupgen-" + rand.Text()}
}

// sink makes each commit a transaction. If one fails, a job in a group reads its rows again. Any other sends them again
// from a spool.
type sink struct {
	topic
	output format.MessageOutput
	// id is the process's own, so that each new producer ends what the last left open.
	id      string
	options flow.Options
	encode  func(values *column.Bytes, rows *flow.Rows) error
	groups  grouped.Gatherer
	// holdsOffsets is set if its transactions carry a group's positions. moved has the positions of the next one.
	holdsOffsets bool
	moved        group.Positions
	// producer is nil before the first Open.
	producer *producer
	spool    disk.Spool[spooled]
	// leader is nil unless another sink makes the transactions, which are then also those of its followers.
	leader    *sink
	followers []*sink
}

func (s *sink) Settings() []*setting.Setting {
	return connector.Kafka.Flags(connector.Sink, s.output.Format(), s.table)
}

func (s *sink) Caps() flow.SinkCaps {
	return flow.SinkCaps{
		NoEpoch: true, CheapCommits: true, NewScreen: s.NewScreen, Keeper: func() group.Keeper { return s },
	}
}

// Stored implements group.Keeper.
func (s *sink) Stored() (group.Storage, group.Positions) {
	if s.holdsOffsets {
		return group.InTransaction, nil
	}
	return group.InGroup, nil
}

// Stage implements group.Keeper.
func (s *sink) Stage(move group.Move) { s.moved = move.To }

func (s *sink) Open(ctx context.Context, options flow.Options) (_ uint64, err error) {
	s.options = options
	if options.DryRun {
		return 0, s.inspect(ctx)
	}
	s.leader, s.followers = nil, nil
	if s.producer == nil {
		err = s.reconnect(ctx)
	} else {
		err = retry.Do(ctx, s.table, options.Warn, func(bool) error { return s.reconnect(ctx) })
	}
	if err == nil && s.encode == nil {
		err = s.register(ctx)
	}
	if err != nil {
		return 0, endpoint.Writing(s.table, err)
	}
	s.holdsOffsets = options.Assignment != nil && options.Assignment.Cluster == s.producer.cluster
	if assignment := options.Assignment; assignment != nil && !s.holdsOffsets {
		options.Warn("%s is in another cluster than the stream, so its transactions cannot hold the group's offsets, "+
			"and a crash may repeat rows", s.table.Name)
	}
	if leader, isTopic := options.Transaction.(*sink); isTopic && s.holdsOffsets {
		if err := s.checkReachedBy(ctx, leader); err != nil {
			return 0, endpoint.Writing(s.table, err)
		}
		s.follow(leader)
	}
	const groupBytes = 512 << 10
	s.groups = grouped.Gatherer{
		MaxRows: math.MaxInt, MaxBytes: groupBytes, Queue: grouped.NewQueue(options, groupBytes),
	}
	s.groups.Encode = func(pieces []*flow.Rows) (func() error, error) {
		messages, err := s.messagesOf(pieces)
		return func() error { return s.send(ctx, messages) }, err
	}
	return 0, nil
}

// checkReachedBy refuses a leader whose brokers do not have this very topic. Clusters that were set up from one image
// have one id, and the rows would go to the wrong one.
func (s *sink) checkReachedBy(ctx context.Context, leader *sink) error {
	if slices.Equal(s.table.Settings[connector.Brokers.Name], leader.table.Settings[connector.Brokers.Name]) {
		return nil
	}
	return s.withRetries(ctx, s.options.Warn, func(ctx context.Context) error {
		own, err := s.describe(ctx, s.producer.Client, false)
		if err != nil {
			return err
		}
		found, err := s.describe(ctx, leader.producer.Client, false)
		if errors.Is(err, errNoTopic) || err == nil && found.id != own.id {
			return fmt.Errorf("its brokers and those of %s are two clusters that both have the id %q, "+
				"so they cannot be told apart; give one of them another", leader.table.Name, own.cluster)
		}
		return err
	})
}

// follow has the sink write in the transactions of another, and so by that one's connection.
func (s *sink) follow(leader *sink) {
	s.leader = leader
	leader.followers = append(leader.followers, s)
	leader.producer.batchLimits.Store(s.name(), s.producer.batchLimit(s.name()))
	s.producer.close()
	for _, shared := range []*setting.Setting{
		connector.Compression.Setting, connector.TransactionTimeout.Setting, connector.SASLUser.Setting,
		connector.TLSCertificate.Setting,
	} {
		own := s.table.Settings[shared.Name]
		if own != nil && !slices.Equal(own, leader.table.Settings[shared.Name]) {
			s.options.Warn("%s is written in the transactions of %s, so it takes that table's %s and not its own",
				s.table.Name, leader.table.Name, shared.Name)
		}
	}
}

// register leaves encode nil if it fails, as it does when an assignment is revoked meanwhile.
func (s *sink) register(ctx context.Context) error {
	registry, err := s.openRegistry(s.Settings(), s.options.Warn)
	if err != nil {
		return err
	}
	encode, err := s.output.EncodeMessages(ctx, s.table, registry)
	if err == nil {
		s.encode = encode
	}
	return err
}

var codecs = map[string]kgo.CompressionCodec{
	"snappy": kgo.SnappyCompression(), "gzip": kgo.GzipCompression(), "lz4": kgo.Lz4Compression(),
	"zstd": kgo.ZstdCompression(), "none": kgo.NoCompression(),
}

func (s *sink) reconnect(ctx context.Context) error {
	const spare, longest = 10 * time.Second, 15 * time.Minute
	timeout := longest
	if every := s.options.CommitEvery; every > 0 {
		timeout = min(spare+2*every, longest)
	}
	if last := s.producer; last != nil && last.hasExpired() { // or the same rows would take too long again
		timeout = min(2*last.timeout, longest)
	}
	timeout = cmp.Or(connector.TransactionTimeout.In(s.table.Settings), timeout)
	if timeout <= s.options.CommitEvery {
		return setting.Misusef("a transaction stays open for --commit-interval, so that must be shorter than its "+
			"transaction_timeout of %s", timeout)
	}
	p := &producer{id: s.id, timeout: timeout, health: s.table.Health()}
	client, err := s.connect(kgo.TransactionalID(s.id), kgo.TransactionTimeout(timeout),
		kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchCompression(codecs[cmp.Or(connector.Compression.In(s.table.Settings), "snappy")]),
		kgo.ProducerBatchMaxBytesFn(p.batchLimit),
		kgo.MaxBufferedBytes(bufferBytes), kgo.MaxBufferedRecords(1<<17), kgo.ProducerLinger(5*time.Millisecond))
	if err != nil {
		return err
	} else if s.producer != nil {
		s.producer.close()
	}
	p.Client, s.producer = client, p
	return s.withTimeout(ctx, func(ctx context.Context) error {
		d, err := s.describeWritten(ctx, client)
		p.cluster = d.cluster
		if err == nil {
			p.batchLimits.Store(s.name(), s.batchLimit(ctx, client))
			_, _, err = client.ProducerID(ctx)
		}
		return err
	})
}

func (s *sink) send(ctx context.Context, messages []format.Message) error {
	if s.options.Assignment != nil {
		return abortIfTransient(cmp.Or(s.leader, s).producer.send(ctx, s.name(), messages))
	} else if err := s.spool.Put(spooledOf(messages)); err != nil {
		return err
	}
	if err := s.producer.send(ctx, s.name(), messages); !errors.As(err, new(retry.Transient)) {
		return err
	}
	return nil // Prepare sends them again
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error {
	return endpoint.Writing(s.table, s.groups.Append(rows))
}

// sendAll gives the producer every row that was appended.
func (s *sink) sendAll() error {
	err := s.groups.Flush()
	if err == nil {
		err = s.groups.Queue.Wait()
	}
	return endpoint.Writing(s.table, err)
}

// Prepare covers the followers too, which have been given all of their rows by then.
func (s *sink) Prepare(ctx context.Context, _ uint64) (err error) {
	if s.leader != nil {
		return nil
	}
	for _, each := range append([]*sink{s}, s.followers...) {
		if err := each.sendAll(); err != nil {
			return err
		}
	}
	if assignment := s.options.Assignment; assignment == nil {
		err = s.retryInNewTransaction(ctx, (*producer).flush)
	} else {
		if err = s.producer.flush(); err == nil && s.holdsOffsets {
			err = s.producer.addOffsets(assignment, s.moved)
		}
		err = abortIfTransient(err)
	}
	return endpoint.Writing(s.table, err)
}

// retryInNewTransaction takes a step of the transaction, and while that fails, takes it in a new one that has the same
// messages.
func (s *sink) retryInNewTransaction(ctx context.Context, step func(*producer) error) error {
	return retry.Do(ctx, s.table, s.options.Warn, func(again bool) (err error) {
		if again {
			if err = s.reconnect(ctx); err == nil {
				err = s.spool.Each(func(messages spooled) error {
					return s.producer.send(ctx, s.name(), messages.restored())
				})
			}
		}
		if err != nil {
			return err
		}
		return step(s.producer)
	})
}

// commitOnce commits a transaction, and looks up an outcome that is unknown. Its error is transient only if
// the transaction is known not to be committed, so that sending its messages again repeats none.
func (s *sink) commitOnce(ctx context.Context, p *producer) error {
	commitErr := p.commit()
	if p.unanswered == nil || !errors.As(commitErr, new(retry.Transient)) {
		return commitErr
	}
	var isCommitted bool
	err := s.withRetries(ctx, s.options.Warn, func(ctx context.Context) (err error) {
		isCommitted, err = p.settle(ctx)
		return err
	})
	if err != nil {
		return permanent{
			fmt.Errorf("%w\nThe commit may have taken effect; look at the topic before running the job again", err),
		}
	}
	if isCommitted {
		return nil
	}
	return commitErr
}

func (s *sink) Commit(ctx context.Context) (err error) {
	switch assignment := s.options.Assignment; {
	case s.leader != nil: // which has just committed
	case assignment == nil:
		if err = s.retryInNewTransaction(ctx, func(p *producer) error { return s.commitOnce(ctx, p) }); err == nil {
			err = s.spool.Clear()
		}
	case s.producer.isOpen():
		err = abortIfTransient(s.producer.commit())
	case s.holdsOffsets: // without rows there is no transaction, and no need of one
		err = abortIfTransient(s.withTimeout(ctx, func(ctx context.Context) error {
			return commitOffsets(ctx, s.producer.Client, assignment, group.InTransaction, s.moved)
		}))
	}
	return endpoint.Writing(s.table, err)
}

func (s *sink) Close() {
	for _, each := range append([]*sink{s}, s.followers...) { // so that none sends while the producer closes
		if each.groups.Queue != nil {
			each.groups.Queue.Close()
		}
	}
	s.spool.Close()
	if s.producer != nil {
		s.producer.close()
	}
}
