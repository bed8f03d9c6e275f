// Package kafka is the store of topics: read by one job or by a consumer group, and written in transactions.
package kafka

import (
	"net/url"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// topic is a table in Kafka.
type topic struct{ table *schema.Table }

func (t topic) Table() *schema.Table { return t.table }

func (t topic) name() string { return connector.Topic.In(t.table.Settings) }

// maxVersions returns the newest version of each request that the clients send.
func maxVersions() *kversion.Versions {
	// From 4.0 on, brokers also take a second protocol of transactions. One is enough, and every broker takes this.
	versions := kversion.V3_7_0()
	// Later versions of OffsetCommit cannot say how long the offsets are to be kept.
	const lastWithRetention = 4
	versions.SetMaxKeyVersion(int16(kmsg.OffsetCommit), lastWithRetention)
	return versions
}

// connect returns a client, which connects when it is first used.
func (t topic) connect(options ...kgo.Opt) (*kgo.Client, error) {
	settings := t.table.Settings
	options = append(options, kgo.SeedBrokers(slices.Concat(connector.Brokers.All(settings)...)...),
		kgo.ClientID("lookupgen"), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(time.Second),
		kgo.MaxVersions(maxVersions()))
	if (connector.TLSCertificate.In(settings) == "") != (connector.TLSKey.In(settings) == "") {
		return nil, setting.Misusef("tls takes cert and key together")
	}
	files := url.Values{
		"sslrootcert": {connector.TLSAuthority.In(settings)}, "sslcert": {connector.TLSCertificate.In(settings)},
		"sslkey": {connector.TLSKey.In(settings)},
	}
	secured, err := endpoint.TLS(&url.URL{RawQuery: files.Encode()}, connector.TLS.In(settings))
	if err != nil {
		return nil, err
	} else if secured != nil {
		options = append(options, kgo.DialTLSConfig(secured))
	}
	mechanism := connector.SASLMechanism.In(settings)
	user := connector.SASLUser.In(settings)
	password := connector.SASLPassword.In(settings)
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
