package kafka

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// sideTopic is a topic that a group keeps in its stream's cluster, with a partition for each of the stream's. Its
// messages stay until the job deletes them.
type sideTopic struct {
	topic
	partitions int
	// holds says what its messages are, for errors and warnings.
	holds string
	warn  func(string, ...any)
	// client sends each message to the partition that it names.
	client    *kgo.Client
	hasWarned bool
}

var illegalInTopic = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// beside returns a side topic, which need not exist. A name that is changed or ambiguous gets a digest, so that two
// groups never share a topic.
func (t topic) beside(assignment *group.Assignment, suffix, holds string, warn func(string, ...any)) *sideTopic {
	const longest = 200
	plain := assignment.Group + "." + assignment.Topic
	name := illegalInTopic.ReplaceAllString(plain, "_")
	if name != plain || len(name) > longest || strings.Contains(assignment.Group, ".") {
		digest := sha256.Sum256([]byte(plain))
		name = fmt.Sprintf("%.*s-%x", longest, name, digest[:6])
	}
	settings := maps.Clone(t.table.Settings)
	settings[connector.Topic.Name] = []string{name + suffix}
	return &sideTopic{
		topic:      topic{&schema.Table{Name: t.table.Name, Settings: settings}},
		partitions: assignment.TotalPartitions, holds: holds, warn: warn,
	}
}

// open makes the client, unless there is one.
func (t *sideTopic) open() (err error) {
	if t.client == nil {
		t.client, err = t.connect(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedBytes(bufferBytes),
			kgo.ProducerLinger(0))
	}
	return err
}

// Close implements group.Spools and group.Logs.
func (t *sideTopic) Close() {
	if t.client != nil {
		t.client.Close()
		t.client = nil
	}
}

func (t *sideTopic) failed(err error) error {
	if err == nil {
		return nil
	}
	return abortIfTransient(classify(fmt.Errorf("topic %s: %w", t.name(), err)))
}

// ensure makes the topic, or adds to its partitions.
func (t *sideTopic) ensure(ctx context.Context) error {
	if err := t.open(); err != nil {
		return err
	}
	if err := t.withRetries(ctx, t.warn, t.createMissing); err != nil {
		return fmt.Errorf("%w\nThe group keeps %s in the topic %s, which needs %d partitions and retention.ms=-1; "+
			"make it, or let the job", err, t.holds, t.name(), t.partitions)
	}
	return nil
}

// createMissing asks only for what is missing, as the job may lack the right to ask.
func (t *sideTopic) createMissing(ctx context.Context) error {
	admin := kadm.NewClient(t.client)
	found, err := t.describe(ctx, t.client, false)
	switch {
	case errors.Is(err, errNoTopic):
		const usualReplicas = -1
		configs := map[string]*string{
			"cleanup.policy": new("delete"), "retention.ms": new("-1"), "retention.bytes": new("-1"),
		}
		_, err = admin.CreateTopic(ctx, int32(t.partitions), usualReplicas, configs, t.name())
	case err == nil && len(found.leaders) < t.partitions:
		var answers kadm.CreatePartitionsResponses
		answers, err = admin.UpdatePartitions(ctx, t.partitions, t.name())
		err = cmp.Or(err, answers.Error())
	}
	if errors.Is(err, kerr.TopicAlreadyExists) || errors.Is(err, kerr.InvalidPartitions) { // another copy was first
		return nil
	}
	return err
}

// Trim implements group.Logs. It does not wait for long, and only warns if it fails, as the next call covers these
// messages too.
func (t *sideTopic) Trim(ctx context.Context, before map[int32]int64) {
	var starts kadm.Offsets
	for partition, offset := range before {
		starts.AddOffset(t.name(), partition, offset, -1)
	}
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers, err := kadm.NewClient(t.client).DeleteRecords(ctx, starts)
	if err := cmp.Or(err, answers.Error()); err != nil && !t.hasWarned {
		t.hasWarned = true
		t.warn("the topic %s keeps %s that are no longer needed, and grows until the job can delete them: %v",
			t.name(), t.holds, err)
	}
}

// span is some offsets of one partition.
type span struct {
	partition   int32
	first, last int64
}

// spanReader reads the messages of a span. It must be closed.
type spanReader struct {
	of       *sideTopic
	consumer *kgo.Client
	left     span
}

// read returns group.ErrGone unless the topic has both ends of a span.
func (t *sideTopic) read(ctx context.Context, at span) (*spanReader, error) {
	if err := t.open(); err != nil {
		return nil, err
	}
	var isKept bool
	err := t.withRetries(ctx, t.warn, func(ctx context.Context) (err error) {
		isKept, err = t.keeps(ctx, at)
		return err
	})
	if err != nil || !isKept {
		return nil, cmp.Or(t.failed(err), group.ErrGone)
	}
	consumer, err := t.connect(kgo.ConsumePartitions(startingAt(t.name(), offsets{at.partition: at.first})),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.FetchMaxPartitionBytes(fetchBytes),
		kgo.FetchMaxWait(pollTimeout/2))
	return &spanReader{t, consumer, at}, err
}

func (t *sideTopic) keeps(ctx context.Context, at span) (bool, error) {
	if _, err := t.describe(ctx, t.client, false); errors.Is(err, errNoTopic) {
		return false, nil
	}
	earliest, err := t.list(ctx, t.client, connector.Earliest)
	if err != nil {
		return false, err
	}
	ends, err := t.list(ctx, t.client, connector.Latest)
	return at.first >= earliest[at.partition] && at.last < ends[at.partition], err
}

// next returns the next messages, which may be none. Its error may be io.EOF or group.ErrGone.
func (r *spanReader) next(ctx context.Context) ([]*kgo.Record, error) {
	if r.left.first > r.left.last {
		return nil, io.EOF
	}
	var fetches kgo.Fetches
	err := endpoint.Timed(ctx, r.of.table, func(ctx context.Context) error {
		fetches = r.consumer.PollFetches(ctx)
		return cmp.Or(context.Cause(ctx), fetches.Err())
	})
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return nil, group.ErrGone
	} else if err != nil {
		return nil, r.of.failed(err)
	}
	messages := fetches.Records()
	if len(messages) > 0 {
		r.left.first = messages[len(messages)-1].Offset + 1
	}
	return slices.DeleteFunc(messages, func(m *kgo.Record) bool { return m.Offset > r.left.last }), nil
}

func (r *spanReader) Close() error {
	r.consumer.Close()
	return nil
}
