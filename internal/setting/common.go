package setting

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// The settings of every store that is reached over a network.
var (
	Timeout  = Define(Setting{Name: "timeout", Default: "30s", Help: "how long a request may take"}, ParsePeriod)
	RetryFor = Define(Setting{
		Name: "retry_for", Default: "30s",
		Help: "how long a request that fails is tried again; in an endless job, 5m if not set",
	}, ParseDuration)
)

// The settings of joined tables, whatever their store.
var (
	MaxKeys     = Define(Setting{Name: "max_keys", Default: "4096", Help: "the most keys in one request"}, ParseCount)
	Connections = Define(Setting{
		Name: "connections", Default: "2", Help: "how many requests each join has under way",
	}, parseConnections)

	CacheRows = Define(Setting{
		Name: "cache.rows", Help: "cache this many rows of lookups; 100000 if only a ttl is set",
	}, ParseCount)
	CacheTTL = Define(Setting{
		Name: "cache.ttl", Help: "how long a hit stays in the cache; for ever if not set",
	}, ParsePeriod)
	CacheMissTTL = Define(Setting{
		Name: "cache.miss_ttl", Help: "how long a miss does; not at all if not set",
	}, ParsePeriod)

	Refresh  = Define(Setting{Name: "refresh", Help: "how often the table is loaded again"}, ParsePeriod)
	OnBadRow = Define(Setting{
		Name: "on_bad_row", Compiled: true, Choices: []string{"skip"},
		Help: "skip to pass over a change that cannot be read, where it would stop the job",
	}, OneOf("skip"))
)

// The settings of the event time of a table that is read as a stream.
var (
	Lateness = Define(Setting{
		Name: "time.lateness", Required: true, Help: "how far out of order its rows may be",
	}, ParseDuration)
	Idle = Define(Setting{
		Name: "time.idle", Help: "after how long a silence it stops holding the join back; never if not set",
	}, ParsePeriod)
	MaxAhead = Define(Setting{
		Name: "time.max_ahead", Default: "24h",
		Help: "in a job that does not end, how far past the clock a time may be and still count, or never",
	}, parseMaxAhead)
	CoPartitioned = Define(Setting{
		Name: "co_partitioned", Compiled: true, Choices: []string{"true", "false"},
		Help: "true to share a versioned topic out among the copies of a group, as the stream is",
	}, Boolean)
)

// Never is the MaxAhead under which every time counts.
const Never = time.Duration(math.MaxInt64)

func parseMaxAhead(text string) (time.Duration, error) {
	if text == "never" {
		return Never, nil
	}
	return ParseDuration(text)
}

// The settings of a join's retry_miss.
var (
	RetryTimes   = Define(Setting{Name: "times", Required: true}, ParseCount)
	RetryEvery   = Define(Setting{Name: "every", Required: true}, ParseDuration)
	RetryOrdered = Define(Setting{Name: "ordered", Default: "true"}, Boolean)
)

// The settings of rejects.
var (
	RejectsPath = Define(Setting{
		Name: "path", Form: Path, Help: "append rows that cannot be processed to this `file`, and go on",
	}, LocalPath)
	RejectsInto = &Setting{Name: "into", Compiled: true, Help: "the table that takes rejected rows, in place of a file"}
	RejectsMax  = Define(Setting{
		Name: "max", Default: "1000", Help: "fail past this `count` of rejected rows, or unlimited",
	}, parseRejectLimit)
)

func parseConnections(text string) (int, error) {
	const most = 256
	n, err := ParseCount(text)
	if n > most {
		return 0, fmt.Errorf("it is over the limit of %d", most)
	}
	return n, err
}

func parseRejectLimit(text string) (int64, error) {
	if text == "unlimited" {
		return math.MaxInt64, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is neither a count nor unlimited", text)
	}
	return n, nil
}
