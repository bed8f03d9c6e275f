package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/health"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// bufferBytes bounds the messages that are on their way, and so any one of them.
const bufferBytes = 16 << 20

// producer makes transactions one after another, until one fails. Its errors have been classified.
type producer struct {
	*kgo.Client
	id, cluster string
	timeout     time.Duration
	health      *health.Record
	// batchLimits has each topic's limit, which the client reads when it gets the first message for that topic.
	batchLimits sync.Map
	// sending is held by send, which each sink that shares the producer calls from a goroutine of its own.
	sending sync.Mutex
	// open is nil between transactions. It ends when the broker would abort the one under way.
	open   context.Context
	end    func()
	failed atomic.Pointer[error]
	closed bool
	// unanswered is the request to commit that has failed, and may have taken effect all the same.
	unanswered *kmsg.EndTxnRequest
}

func (p *producer) isOpen() bool { return p.open != nil }

func (p *producer) hasExpired() bool {
	return p.isOpen() && errors.Is(p.open.Err(), context.DeadlineExceeded)
}

func (p *producer) batchLimit(topic string) int32 {
	if limit, isKnown := p.batchLimits.Load(topic); isKnown {
		return limit.(int32)
	}
	return bufferBytes
}

// noteSent takes the outcome of a message.
func (p *producer) noteSent(record *kgo.Record, err error) {
	if errors.Is(err, kerr.MessageTooLarge) {
		err = fmt.Errorf(
			"a row is too large for a message, whose limit is %d bytes here; see the topic's max.message.bytes: %w",
			p.batchLimit(record.Topic), err)
	}
	if err != nil {
		_ = p.fail(fmt.Errorf("topic %s: %w", record.Topic, err)) // the next call returns it
	}
}

func (p *producer) fail(err error) error {
	if err != nil {
		p.failed.CompareAndSwap(nil, new(classify(err)))
	}
	if first := p.failed.Load(); first != nil {
		return *first
	}
	return nil
}

// send waits only while the client's buffer is full.
func (p *producer) send(ctx context.Context, topic string, messages []format.Message) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	defer p.health.Ask()()
	if !p.isOpen() {
		p.open, p.end = context.WithTimeout(ctx, p.timeout)
		_ = p.fail(p.BeginTransaction()) // it is returned below
	}
	records, sent := make([]kgo.Record, len(messages)), p.noteSent
	for i := 0; i < len(messages) && p.failed.Load() == nil; i++ {
		m, record := &messages[i], &records[i]
		record.Topic, record.Key, record.Value = topic, m.Key, m.Value
		if m.Millis >= 0 {
			record.Timestamp = time.UnixMilli(m.Millis)
		}
		for _, header := range m.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader(header))
		}
		p.Produce(p.open, record, sent)
	}
	return p.fail(nil)
}

func (p *producer) flush() error {
	if err := p.fail(nil); err != nil || !p.isOpen() {
		return err
	}
	defer p.health.Ask()()
	return p.fail(p.Flush(p.open))
}

func (p *producer) commit() error {
	if err := p.flush(); err != nil || !p.isOpen() {
		return err
	}
	defer p.health.Ask()()
	// An interruption would only leave the outcome unknown.
	ctx, cancel := context.WithTimeout(context.Background(), min(p.timeout, time.Minute))
	defer cancel()
	id, epoch, err := p.ProducerID(ctx)
	if err != nil {
		return p.fail(err)
	}
	if err := p.fail(p.EndTransaction(ctx, kgo.TryCommit)); err != nil {
		p.unanswered = &kmsg.EndTxnRequest{TransactionalID: p.id, ProducerID: id, ProducerEpoch: epoch, Commit: true}
		return err
	}
	p.end()
	p.open = nil
	return nil
}

// settle repeats the unanswered request to commit. The broker accepts that if the transaction is committed or still
// open, and refuses it if it has been aborted. After an error the outcome is still unknown.
func (p *producer) settle(ctx context.Context) (isCommitted bool, err error) {
	response, err := p.unanswered.RequestWith(ctx, p.Client)
	if err != nil {
		return false, err
	}
	refusal := kerr.ErrorForCode(response.ErrorCode)
	if errors.Is(refusal, kerr.ConcurrentTransactions) || refusal != nil && !isFenced(refusal) {
		return false, refusal
	}
	if refusal == nil {
		p.end()
		p.open = nil
	}
	return refusal == nil, nil
}

// abort ends the open transaction by starting a new epoch of the transactional id. Unlike the client's own abort,
// that waits for no message that is on its way, and works after any failure.
func (p *producer) abort() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &p.id, int32(p.timeout.Milliseconds())
	for {
		response, err := request.RequestWith(ctx, p.Client)
		if err != nil || response.ErrorCode != kerr.ConcurrentTransactions.Code ||
			retry.Sleep(ctx, 20*time.Millisecond) != nil {
			return
		}
	}
}

// close aborts what is open. If the brokers cannot be reached, they do at the timeout.
func (p *producer) close() {
	if p.closed {
		return
	}
	p.closed = true
	if p.isOpen() {
		p.end()
		p.abort()
	}
	p.Close()
}
