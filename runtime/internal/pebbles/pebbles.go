// Package pebbles is how a job opens Pebble.
package pebbles

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/runtime/internal/memory"
)

// quiet keeps Pebble's log off a job's standard error. What matters comes back as errors.
type quiet struct{}

func (quiet) Infof(string, ...any)  {}
func (quiet) Errorf(string, ...any) {}

// Fatalf is called only for a bug in Pebble. A failure of the disk never reaches it; see guardedFS.
func (quiet) Fatalf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

const leastCacheBytes = 8 << 20

// Reserve reserves the memory of a database that is read or written, and returns its size. A cache gains little from
// being larger than an eighth of --memory, as the system caches the files too.
func Reserve(pool *memory.Pool, isWritten bool) (*memory.Reservation, int) {
	most := pool.Limit() / 8
	if isWritten { // for two memtables besides
		return pool.Reserve(1, leastCacheBytes+2*leastMemTableBytes, 3*most)
	}
	return pool.Reserve(1, leastCacheBytes, most)
}

// Options pins Pebble's own format, so that a newer library writes nothing that an older job cannot read.
func Options(cacheBytes int) *pebble.Options {
	return &pebble.Options{
		FormatMajorVersion: pebble.FormatColumnarBlocks, CacheSize: int64(max(cacheBytes, leastCacheBytes)),
		Logger: quiet{},
		// A read then returns the error, where by default it would end the process.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
}
