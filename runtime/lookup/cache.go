package lookup

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// cache holds whole results by key. A nil cache holds nothing.
type cache struct {
	results     results
	keepsMisses bool
}

// results is otter's cache. As a field's type, that would be compiled again in every generated package.
type results interface {
	GetIfPresent(key string) (cached, bool)
	Set(key string, result cached) (cached, bool)
	WeightedSize() uint64
	StopAllGoroutines() bool
}

// cached is the rows of one key, packed. A miss has none.
type cached struct {
	rows   int
	packed []byte
}

func newCache(settings setting.Values) *cache {
	const usualRows, forever = 100_000, 100 * 365 * 24 * time.Hour
	rows := setting.CacheRows.In(settings)
	ttl := setting.CacheTTL.In(settings)
	missTTL := setting.CacheMissTTL.In(settings)
	if rows == 0 && ttl == 0 && missTTL == 0 {
		return nil
	}
	return &cache{keepsMisses: missTTL > 0, results: otter.Must(&otter.Options[string, cached]{
		MaximumWeight: uint64(cmp.Or(rows, usualRows)),
		Weigher:       func(_ string, result cached) uint32 { return uint32(min(max(result.rows, 1), math.MaxInt32)) },
		ExpiryCalculator: otter.ExpiryWritingFunc(func(entry otter.Entry[string, cached]) time.Duration {
			if entry.Value.rows == 0 {
				return missTTL
			}
			return cmp.Or(ttl, forever)
		}),
	})}
}

func (c *cache) get(key string) (cached, bool) {
	if c == nil {
		return cached{}, false
	}
	return c.results.GetIfPresent(key)
}

func (c *cache) put(key string, result cached) {
	if result.rows > 0 || c.keepsMisses {
		c.results.Set(strings.Clone(key), result)
	}
}

func (c *cache) close() {
	if c != nil {
		c.results.StopAllGoroutines()
	}
}
