package flow

import (
	"context"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Store is a table of the spec in the place where it is kept.
type Store interface {
	Table() *schema.Table
	// Settings lists what the store takes. Each becomes a flag.
	Settings() []*setting.Setting
}

// Joined is a table that stages consult while the stream runs.
type Joined interface {
	Store
	// Files returns the files on this machine that it would read now.
	Files() []string
	// IsLive reports whether it may show what is committed to its store after Open.
	IsLive() bool
	// Open makes it ready for the first row. It returns how many workers may be waiting for it at once.
	Open(ctx context.Context, options Options) (waiting int, err error)
	// CheckFields returns an error if none of the records found so far has had an essential field. It and Measure
	// follow Open, and are safe for concurrent use.
	CheckFields() error
	Measure(report Report)
	// Close follows an Open that succeeded, once no worker runs.
	Close() error
}

// Report takes the present value of a metric. labels are names and values in turn.
type Report func(metric string, value float64, labels ...string)

// SourceUp is the metric that is 0 while a table cannot be reached, or cannot be followed.
const SourceUp = "source_up"
