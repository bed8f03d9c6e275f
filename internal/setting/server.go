package setting

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// The settings of servers.
var (
	PostgresURL = serverURL("postgres", "postgresql")
	MySQLURL    = serverURL("mysql", "mariadb")
	RedisURL    = serverURL("redis", "rediss")

	Table  = define(Setting{Name: "table", Required: true, Help: "the table's name, as it is"}, someText)
	Schema = define(Setting{Name: "schema", Help: "its schema, if not the connection's own"}, someText)

	MaxKeys     = define(Setting{Name: "max_keys", Default: "4096", Help: "the most keys in one request"}, ParseCount)
	Connections = define(Setting{Name: "connections", Default: "2", Help: "how many requests each join has under way"},
		connections)
	Timeout  = define(Setting{Name: "timeout", Default: "30s", Help: "how long a request may take"}, ParsePeriod)
	RetryFor = define(Setting{
		Name: "retry_for", Default: "30s",
		Help: "how long a request that fails is tried again; in an endless job, 5m if not set",
	}, parseDuration)
)

// The modes of writing to servers.
var (
	SQLWrite = define(Setting{
		Name: "write", Default: "append",
		Help: "append, upsert by key, overwrite, or create to refuse a table with rows",
	},
		oneOf("create", "append", "overwrite", "upsert"))
	RedisWrite = define(Setting{Name: "write", Default: "upsert", Help: "upsert"}, oneOf("upsert"))
)

// The settings of Pebble tables.
var (
	Folder      = define(Setting{Name: "path", Required: true, Help: "the table's folder"}, localPath)
	PebbleWrite = define(Setting{Name: "write", Default: "create", Help: "create, overwrite, append, or upsert by key"},
		oneOf("create", "overwrite", "append", "upsert"))
)

// The settings of joined tables, whatever their store.
var (
	CacheRows = define(Setting{
		Name: "cache.rows", Help: "cache this many rows of lookups; 100000 if only a ttl is set",
	}, ParseCount)
	CacheTTL = define(Setting{Name: "cache.ttl", Help: "how long a hit stays in the cache; for ever if not set"},
		ParsePeriod)
	CacheMissTTL = define(Setting{Name: "cache.miss_ttl", Help: "how long a miss does; not at all if not set"},
		ParsePeriod)
	Refresh = define(Setting{Name: "refresh", Help: "how often the table is loaded again"}, ParsePeriod)
)

// The settings of the event time of a table that is read as a stream.
var (
	Lateness = define(Setting{Name: "time.lateness", Required: true, Help: "how far out of order its rows may be"},
		parseDuration)
	Idle = define(Setting{
		Name: "time.idle", Help: "after how long a silence it stops holding the join back; never if not set",
	}, ParsePeriod)
)

// The settings of a join's retry_miss.
var (
	RetryTimes = define(Setting{Name: "times", Required: true}, ParseCount)
	RetryEvery = define(Setting{Name: "every", Required: true}, parseDuration)
)

// Settings by what a store does.
var (
	SQLTable = []*Setting{Table.Setting, Schema.Setting, Timeout.Setting}
	// Lookup is for every store that is asked for keys, and ServerLookup for those that may be slow or away.
	Lookup       = []*Setting{MaxKeys.Setting, CacheRows.Setting, CacheTTL.Setting, CacheMissTTL.Setting}
	ServerLookup = append([]*Setting{Connections.Setting, RetryFor.Setting}, Lookup...)
)

// The settings of Redis that shape the code.
const (
	KeyTemplateName = "key_template"
	ValueName       = "value"
)

// serverURL never repeats a value in its errors, which may hold a password.
func serverURL(schemes ...string) Typed[*url.URL] {
	s := Setting{
		Name: "url", Required: true, Secret: true, Help: "like " + schemes[0] + "://user:password@host:port/database",
	}
	return define(s, func(text string) (*url.URL, error) {
		parsed, err := url.Parse(text)
		// An @ past the host means that a password held a character which ends it.
		if !strings.Contains(text, "://") {
			return nil, fmt.Errorf("it must start with %s://", strings.Join(schemes, ":// or "))
		} else if err != nil || strings.Contains(parsed.EscapedPath()+parsed.EscapedFragment(), "@") ||
			parsed.User == nil && parsed.Port() != "" && strings.Contains(text, "@") {
			return nil, errors.New(
				"it is not a URL; in a password, characters such as @ : / # ? and % must be percent-encoded")
		}
		if !slices.Contains(schemes, parsed.Scheme) || parsed.Opaque != "" {
			return nil, fmt.Errorf("it must start with %s://", strings.Join(schemes, ":// or "))
		}
		return parsed, nil
	})
}

func connections(text string) (int, error) {
	const most = 256
	n, err := ParseCount(text)
	if n > most {
		return 0, fmt.Errorf("it is over the limit of %d", most)
	}
	return n, err
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration, like 90s or 24h", text)
	}
	return d, nil
}

// ParsePeriod reads a duration that is longer than nothing.
func ParsePeriod(text string) (time.Duration, error) {
	d, err := parseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("it must be longer than 0s")
	}
	return d, err
}
