package setting

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"time"
)

// The settings of Kafka.
var (
	Brokers = define(Setting{
		Name: "brokers", Required: true, List: true, Help: "some of the cluster's brokers, like a:9092,b:9092",
	}, addresses)
	Topic = define(Setting{Name: "topic", Required: true, Help: "the topic's name"}, topicName)
	Group = define(Setting{Name: "group", Help: "the consumer group in which copies of the job share the stream"},
		anyText)
	Start = define(Setting{
		Name: "start", Default: "earliest",
		Help: "earliest, latest, or a time like 2026-01-02T15:04:05Z; what is committed comes first",
	}, start)
	Stop = define(Setting{
		Name: "stop", Default: "never", Help: "never, or end for the offsets that the job sees as it starts",
	}, oneOf("never", "end"))

	SessionTimeout = define(Setting{
		Name: "session_timeout", Default: "15s", Help: "after how long a silence the group takes a copy for dead",
	}, ParsePeriod)
	TransactionTimeout = define(Setting{
		Name: "transaction_timeout",
		Help: "after how long the broker aborts a commit; 10s and twice --commit-interval, " +
			"or in a job of one commit, 15m",
	}, ParsePeriod)

	Registry = define(Setting{
		Name: "registry", Required: true, Secret: true, Help: "the schema registry, like https://user:password@host",
	}, serverURL("https", "http").parse)

	TLS          = define(Setting{Name: "tls", Help: "true for TLS, which any of its settings implies"}, boolean)
	TLSAuthority = define(Setting{
		Name: "tls.ca", Help: "a PEM file of the authorities to trust, in place of the system's",
	}, someText)
	TLSCertificate = define(Setting{Name: "tls.cert", Help: "a PEM file of the client's certificate"}, someText)
	TLSKey         = define(Setting{Name: "tls.key", Help: "a PEM file of its key"}, someText)
	SASLMechanism  = define(Setting{Name: "sasl.mechanism", Help: "plain, scram-sha-256 or scram-sha-512"}, mechanism)
	SASLUser       = define(Setting{Name: "sasl.user", Help: "the user's name"}, someText)
	SASLPassword   = define(Setting{Name: "sasl.password", Secret: true, Help: "the password, as ${NAME}"}, someText)
)

// Settings by what is done with a topic.
var (
	KafkaTopic = []*Setting{
		Brokers.Setting, Topic.Setting, TLS.Setting, TLSAuthority.Setting, TLSCertificate.Setting, TLSKey.Setting,
		SASLMechanism.Setting, SASLUser.Setting, SASLPassword.Setting, Timeout.Setting, RetryFor.Setting,
	}
	KafkaInput  = []*Setting{Group.Setting, Start.Setting, Stop.Setting, SessionTimeout.Setting}
	KafkaOutput = []*Setting{TransactionTimeout.Setting, Compression.Setting}
	// JSONMessages is for reading JSON from a topic.
	JSONMessages = []*Setting{Nulls.Setting, DecimalMark.Setting, Thousands.Setting}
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

// All returns the parsed values of a list.
func (s Typed[T]) All(values Values) (all []T) {
	for _, text := range values[s.Name] {
		parsed, _ := s.parse(text)
		all = append(all, parsed)
	}
	return all
}

func topicName(text string) (string, error) {
	const longest = 249
	if text == "" || len(text) > longest ||
		strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
		return "", fmt.Errorf("%q is not a topic's name, which has letters, digits, . _ and -", text)
	}
	return text, nil
}

// The values of Start that are no time.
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

func mechanism(text string) (string, error) {
	return oneOf("plain", "scram-sha-256", "scram-sha-512")(strings.ToLower(text))
}
