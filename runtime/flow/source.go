package flow

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// Source is a table that can be read from start to end.
type Source interface {
	Store
	// Open starts a reading.
	Open(ctx context.Context, options Options) (Reading, error)
}

// Reading cuts a source into splits. Where it cuts depends on the data alone.
type Reading interface {
	// Next returns the next split, or io.EOF. Calls are sequential.
	Next(ctx context.Context) (Split, error)
	// Progress returns how much of the source has been handed out. total is 0 if it is not known.
	// It may be called at any time.
	Progress() (done, total int64)
	// Close is called once no split is in use.
	Close() error
}

// Pace is how a source's rows arrive.
type Pace uint8

// The paces.
const (
	// Bounded rows are all there.
	Bounded Pace = iota
	// Piped rows may be slow to come, and come only once.
	Piped
	// Endless rows keep coming.
	Endless
)

// Paced is a Source that need not be Bounded. Unless it is Piped, its Reading must be Resumable.
type Paced interface{ Pace() Pace }

// Resumable is a Reading that can go on from a checkpoint.
type Resumable interface {
	// Resume comes before Next. token is nil in a new checkpoint, and name is free for files of the checkpoint.
	Resume(from *checkpoint.Checkpoint, name string, token []byte) error
	// Save returns a token, which becomes JSON, for the place after the splits that were released.
	Save() (token any, err error)
}

// Watching is a Reading that waits for more.
type Watching interface {
	// IsAtEnd reports whether its source can be reached, and all that is there has been handed out.
	IsAtEnd() bool
}

// Changing is a Source that can tell cheaply whether a whole reading would find more than the last did.
type Changing interface {
	HasChanged(ctx context.Context) (bool, error)
}

// Partial is a Split of a Resumable that can be saved halfway.
type Partial interface {
	// Consumed notes that the rows before a position are done with, as are all earlier splits.
	Consumed(position int64)
}

// PaceOf returns that of any source.
func PaceOf(source Source) Pace {
	if paced, ok := source.(Paced); ok {
		return paced.Pace()
	}
	return Bounded
}

// Split is a run of rows that any worker can decode by itself.
type Split interface {
	// Count returns the number of rows, malformed ones included.
	Count() int64
	// Read decodes the first limit rows. For each batch it resets b, fills input, sets
	// b.Len, b.Origin and b.Positions, counts the rows as read, and calls emit.
	Read(b *Batch, input column.Set, limit int64, emit func() error) error
	// Release is called once this split and all before it are done with.
	Release()
}
