// Package kafka is the store of topics: read by one job or by a consumer group, and written in transactions.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// topic is a table in Kafka.
type topic struct{ table *schema.Table }

func (t topic) Table() *schema.Table { return t.table }

func (t topic) name() string { return setting.Topic.In(t.table.Settings) }

// connect returns a client, which connects when it is first used.
func (t topic) connect(options ...kgo.Opt) (*kgo.Client, error) {
	settings := t.table.Settings
	options = append(options, kgo.SeedBrokers(slices.Concat(setting.Brokers.All(settings)...)...), kgo.ClientID("lookupgen"), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(time.Second),
		// From 4.0 on, brokers also take a second protocol of transactions. One is enough, and every broker takes this.
		kgo.MaxVersions(kversion.V3_7_0()))
	files := url.Values{
		"sslrootcert": {setting.TLSAuthority.In(settings)}, "sslcert": {setting.TLSCertificate.In(settings)}, "sslkey": {setting.TLSKey.In(settings)},
	}
	secured, err := endpoint.TLS(&url.URL{RawQuery: files.Encode()}, setting.TLS.In(settings))
	if err != nil {
		return nil, err
	} else if secured != nil {
		options = append(options, kgo.DialTLSConfig(secured))
	}
	mechanism, user, password := setting.SASLMechanism.In(settings), setting.SASLUser.In(settings), setting.SASLPassword.In(settings)
	if (mechanism == "") != (user == "") || (user == "") != (password == "") {
		return nil, setting.Misusef("sasl takes all of mechanism, user and password")
	} else if mechanism != "" {
		options = append(options, kgo.SASL(map[string]sasl.Mechanism{
			"plain":         plain.Auth{User: user, Pass: password}.AsMechanism(),
			"scram-sha-256": scram.Auth{User: user, Pass: password}.AsSha256Mechanism(),
			"scram-sha-512": scram.Auth{User: user, Pass: password}.AsSha512Mechanism(),
		}[mechanism]))
	}
	return kgo.NewClient(options...)
}

// outrun are the refusals that say that a transaction, or a generation of a group, has been overtaken.
var outrun = []error{
	kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress, kerr.FencedInstanceID, kerr.ProducerFenced, kerr.InvalidProducerEpoch,
	kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID, kerr.OperationNotAttempted, kerr.TransactionAbortable,
	kerr.ConcurrentTransactions, kerr.OutOfOrderSequenceNumber,
}

// failure marks an error as transient, unless it is a refusal that will not pass.
func failure(err error) error {
	var refusal *kerr.Error
	if err == nil || errors.As(err, new(setting.Misuse)) ||
		errors.As(err, &refusal) && !refusal.Retriable && !slices.ContainsFunc(outrun, func(known error) bool { return errors.Is(err, known) }) {
		return err
	}
	return lookup.Transient{Err: err}
}

// timed runs a request within the table's timeout.
func (t topic) timed(ctx context.Context, request func(context.Context) error) error {
	return endpoint.Timed(ctx, t.table, func(ctx context.Context) error { return failure(request(ctx)) })
}

// patiently is timed, again and again while that may help.
func (t topic) patiently(ctx context.Context, warn func(string, ...any), request func(context.Context) error) error {
	return endpoint.Retry(ctx, t.table, warn, func(bool) error { return t.timed(ctx, request) })
}

// description is what the cluster says of a topic.
type description struct {
	cluster string
	id      [16]byte
	// leaders has the broker of each partition.
	leaders []int32
}

// describe asks the cluster, which may then make a topic that is to be written.
func (t topic) describe(ctx context.Context, client *kgo.Client, isWritten bool) (d description, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: new(t.name())}}, isWritten
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return d, fmt.Errorf("cannot reach the brokers: %w", err)
	}
	for _, found := range response.Topics {
		if err := kerr.ErrorForCode(found.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
			return d, fmt.Errorf("there is no topic %s", t.name())
		} else if err != nil && !errors.Is(err, kerr.LeaderNotAvailable) { // as of one that has just been made
			return d, fmt.Errorf("topic %s: %w", t.name(), err)
		}
		d.id, d.leaders = found.TopicID, make([]int32, len(found.Partitions))
		for _, partition := range found.Partitions {
			if int(partition.Partition) < len(d.leaders) {
				d.leaders[partition.Partition] = partition.Leader
			}
		}
	}
	if response.ClusterID != nil {
		d.cluster = *response.ClusterID
	}
	return d, nil
}

// offsets are by partition.
type offsets map[int32]int64

// list returns the offsets at a setting.Start. Latest is the end of what is committed.
func (t topic) list(ctx context.Context, client *kgo.Client, at int64) (offsets, error) {
	var listed kadm.ListedOffsets
	var err error
	switch admin := kadm.NewClient(client); at {
	case setting.Earliest:
		listed, err = admin.ListStartOffsets(ctx, t.name())
	case setting.Latest:
		listed, err = admin.ListCommittedOffsets(ctx, t.name())
	default:
		listed, err = admin.ListOffsetsAfterMilli(ctx, at, t.name())
	}
	found := offsets{}
	listed.Each(func(o kadm.ListedOffset) { found[o.Partition] = o.Offset })
	return found, cmp.Or(err, listed.Error())
}
