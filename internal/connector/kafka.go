package connector

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// Kafka is the store of topics.
var Kafka = &Store{
	Name: "kafka",
	Common: settings{
		Brokers.Setting, Topic.Setting, TLS.Setting, TLSAuthority.Setting, TLSCertificate.Setting, TLSKey.Setting,
		SASLMechanism.Setting, SASLUser.Setting, SASLPassword.Setting,
		setting.Timeout.Setting, setting.RetryFor.Setting, MessageFormat.Setting,
	},
	Roles: Roles{
		Source: {Group.Setting, Start.Setting, Stop.Setting, SessionTimeout.Setting},
		Sink:   {TransactionTimeout.Setting, Compression.Setting},
	},

	Formats:       messageFormats,
	HoldsMessages: true,
	WritesByKey:   true,
}

var messageFormats = []*Format{JSON, Debezium, Avro}

// The settings of Kafka.
var (
	Brokers = setting.Define(setting.Setting{
		Name: "brokers", Required: true, List: true, Help: "some of the cluster's brokers, like a:9092,b:9092",
	}, addresses)
	Topic = setting.Define(setting.Setting{Name: "topic", Required: true, Help: "the topic's name"}, topicName)

	MessageFormat = formatSetting(messageFormats, JSON.Name)

	Group = setting.Define(setting.Setting{
		Name: "group", Help: "the consumer group in which copies of the job share the stream",
	}, setting.AnyText)
	Start = setting.Define(setting.Setting{
		Name: "start", Default: "earliest",
		Help: "earliest, latest, or a time like 2026-01-02T15:04:05Z; what is committed comes first",
	}, start)
	Stop = setting.Define(setting.Setting{
		Name: "stop", Default: "never", Help: "never, or end for the offsets that the job sees as it starts",
	}, setting.OneOf("never", "end"))

	SessionTimeout = setting.Define(setting.Setting{
		Name: "session_timeout", Default: "15s", Help: "after how long a silence the group takes a copy for dead",
	}, setting.ParsePeriod)
	TransactionTimeout = setting.Define(setting.Setting{
		Name: "transaction_timeout",
		Help: "after how long the broker aborts a commit; 10s and twice --commit-interval, " +
			"or in a job of one commit, 15m",
	}, setting.ParsePeriod)

	Registry = setting.Define(setting.Setting{
		Name: "registry", Required: true, Secret: true, Form: setting.URL,
		Help: "the schema registry, like https://user:password@host",
	}, urlWithScheme("https", "http"))

	TLS = setting.Define(setting.Setting{Name: "tls", Help: "true for TLS, which any of its settings implies"},
		setting.Boolean)
	TLSAuthority = setting.Define(setting.Setting{
		Name: "tls.ca", Form: setting.Path, Help: "a PEM file of the authorities to trust, in place of the system's",
	}, setting.SomeText)
	TLSCertificate = setting.Define(setting.Setting{
		Name: "tls.cert", Form: setting.Path, Help: "a PEM file of the client's certificate",
	}, setting.SomeText)
	TLSKey = setting.Define(setting.Setting{Name: "tls.key", Form: setting.Path, Help: "a PEM file of its key"},
		setting.SomeText)
	SASLMechanism = setting.Define(setting.Setting{
		Name: "sasl.mechanism", Help: "plain, scram-sha-256 or scram-sha-512",
	}, mechanism)
	SASLUser     = setting.Define(setting.Setting{Name: "sasl.user", Help: "the user's name"}, setting.SomeText)
	SASLPassword = setting.Define(setting.Setting{
		Name: "sasl.password", Secret: true, Help: "the password, as ${NAME}",
	}, setting.SomeText)
)

func addresses(text string) (all []string, err error) {
	for address := range strings.SplitSeq(text, ",") {
		address = strings.TrimSpace(address)
		if _, _, err := net.SplitHostPort(address); address == "" || strings.ContainsAny(address, "/@ ") ||
			err != nil && strings.Contains(address, ":") {
			return nil, errors.New("a broker is host:port, with nothing before it")
		}
		all = append(all, address)
	}
	return all, nil
}

func topicName(text string) (string, error) {
	const longest = 249
	if text == "" || len(text) > longest ||
		strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
		return "", fmt.Errorf("%q is not a topic's name, which has letters, digits, . _ and -", text)
	}
	return text, nil
}

// The values of Start that are not times.
const (
	Earliest = math.MinInt64
	Latest   = math.MaxInt64
)

// start returns milliseconds since 1970. A time without a zone is in UTC.
func start(text string) (int64, error) {
	if named, found := map[string]int64{"earliest": Earliest, "latest": Latest}[text]; found {
		return named, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return max(t.UnixMilli(), 0), nil
		}
	}
	return 0, fmt.Errorf("%q is not earliest, latest, or a time like 2026-01-02T15:04:05Z", text)
}

// CheckLoadedStart refuses to start at the end of a topic that a join loads.
func CheckLoadedStart(table string, startsAtLatest bool) error {
	if startsAtLatest {
		return fmt.Errorf("%q is loaded up to its end, so with start: latest it would always be empty; "+
			"start at earliest, or at a time", table)
	}
	return nil
}

func mechanism(text string) (string, error) {
	return setting.OneOf("plain", "scram-sha-256", "scram-sha-512")(strings.ToLower(text))
}
