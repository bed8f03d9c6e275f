// Package pebbles is how a job opens Pebble.
package pebbles

import (
	"fmt"
	"os"

	"github.com/cockroachdb/pebble/v2"
)

// quiet keeps Pebble's log off a job's standard error. What matters comes back as errors.
type quiet struct{}

func (quiet) Infof(string, ...any)              {}
func (quiet) Errorf(string, ...any)             {}
func (quiet) Fatalf(format string, args ...any) { fatal(fmt.Errorf(format, args...)) }

// fatal is for the failures after which Pebble must not be returned to. Nothing committed has been changed by then.
func fatal(err error) {
	fmt.Fprintln(os.Stderr, "Pebble failed:", err)
	os.Exit(1)
}

// Options pins Pebble's own format, so that a newer library writes nothing that an older job cannot read.
func Options(memory int) *pebble.Options {
	return &pebble.Options{
		FormatMajorVersion: pebble.FormatColumnarBlocks, CacheSize: int64(max(memory/8, 8<<20)), Logger: quiet{},
		// A read then returns the error, where by default it would end the process.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
}

// Scratch is for writing a database that is of no use unless it is finished, so that a log would have nothing to recover.
func Scratch(memory int) *pebble.Options {
	options := Options(memory)
	options.DisableWAL, options.MemTableSize = true, uint64(min(max(memory/8, 4<<20), 128<<20))
	options.CacheSize += 2 * int64(options.MemTableSize) // Pebble takes the memtables out of it
	options.EventListener.BackgroundError = fatal        // Pebble would try again for ever, as on a full disk
	return options
}
